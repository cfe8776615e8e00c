"""Recognises a data folder's layout."""

from pathlib import Path

from vil3drel.core.errors import InputError
from vil3drel.training.corpus.records import Corpus
from vil3drel.training.corpus.tables import read_tables


def read_corpus(folder: Path, points: bool = False) -> Corpus:
    if (folder / "scenes.jsonl.gz").is_file():
        return read_tables(folder, points)
    raise InputError(f"{folder} holds no dataset")
