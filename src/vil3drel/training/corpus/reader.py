"""Recognises a data folder's layout."""

import zlib
from pathlib import Path

from vil3drel.core.errors import InputError
from vil3drel.inputs.json_file import blaming
from vil3drel.training.corpus import own, scannet, tables
from vil3drel.training.corpus.records import Corpus

_LAYOUTS = {
    "scenes.jsonl.gz": tables.read_tables,
    "scan_data": scannet.read_prepared,
    "scans": scannet.read_official,
    "dataset.json": own.read_simulated,
    own.SENTENCES: own.read_own,
}


def read_corpus(folder: Path, points: bool = False) -> Corpus:
    """With `points`, objects carry their point clouds, where the layout has them."""
    read = next((read for marker, read in _LAYOUTS.items() if (folder / marker).exists()), None)
    if read is None:
        raise InputError(f"{folder} is not a data folder: it has none of {', '.join(_LAYOUTS)}")
    with blaming(folder):
        try:
            corpus = read(folder, points)
        except KeyError as error:
            raise InputError(f"a row has no field {error}") from error
        except (EOFError, zlib.error, SyntaxError) as error:
            raise InputError(f"a file is damaged: {error}") from error
        ids = {name: {item.id for item in scene.objects} for name, scene in corpus.scenes.items()}
        corpus.utterances = [
            u for u in corpus.utterances if u.scene_id in ids and ids[u.scene_id].issuperset(u.targets)
        ]
        if not corpus.utterances:
            raise InputError("it has no sentences about its scenes")
    return corpus
