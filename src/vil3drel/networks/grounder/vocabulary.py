"""Words and labels as vectors, looked up with NumPy."""

import gzip
import json
import re
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.hub import pretrained_file

MAX_TOKENS = 512  # the positions that BERT has
MAX_CACHED_LABELS = 50_000


class Vocabulary:
    """`table[encode(text)]` are a sentence's word vectors, between a start and an end token."""

    table: Array
    words: dict[str, int]

    def __init__(self) -> None:
        self._labels: dict[str, Array] = {}

    def encode(self, text: str) -> list[int]:
        raise NotImplementedError

    def label_vectors(self, labels: list[str]) -> Array:
        """(labels, 2, width): unit vectors of the whole label, and of its last word, which is usually its noun."""
        if len(self._labels) > MAX_CACHED_LABELS:
            self._labels = {}
        known = self._labels
        for label in labels:
            if label not in known:
                parts = (label, label.rsplit(" ", 1)[-1])
                vectors = np.stack([self.table[self.encode(part)[1:-1]].sum(axis=0) for part in parts])
                known[label] = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
        return np.array([known[label] for label in labels], np.float32)


class WordPieces(Vocabulary):
    def __init__(self, model: str, revision: str):
        super().__init__()
        self._tokenizer = Tokenizer.from_file(str(pretrained_file(model, "tokenizer.json", revision or None)))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self.words = self._tokenizer.get_vocab()
        with safe_open(pretrained_file(model, "model.safetensors", revision or None), "np") as file:
            name = next(key for key in list(file.keys()) if key.endswith("word_embeddings.weight"))
            self.table = file.get_tensor(name).astype(np.float32, copy=False)

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text).ids


class Glove(Vocabulary):
    """From GloVe's text format, or from gzipped JSON that maps words or whole labels to vectors."""

    def __init__(self, path: Path):
        super().__init__()
        try:
            if path.name.endswith(".json.gz"):
                vectors = json.loads(gzip.decompress(path.read_bytes()))
            else:
                with path.open(encoding="utf-8-sig") as file:
                    vectors = {row[0]: np.array(row[1:], np.float32) for row in map(str.split, file) if row}
            table = np.array(list(vectors.values()), np.float32)
            self.table = np.concatenate([np.zeros((1, table.shape[1]), np.float32), table])  # 0 is any unknown word
        except (ValueError, IndexError) as error:
            raise InputError(f"{path} does not hold GloVe vectors: {error}") from error
        self.words = {word: index for index, word in enumerate(vectors, 1)}

    def encode(self, text: str) -> list[int]:
        words = [text] if text in self.words else re.findall(r"\w+|\S", text)
        return [0, *(self.words.get(word, 0) for word in words[:MAX_TOKENS]), 0]


@cache
def _vocabulary(source: str, revision: str, glove: bool) -> Vocabulary:
    return Glove(Path(source)) if glove else WordPieces(source, revision)


def sentence_vocabulary(config: NetworkConfig) -> Vocabulary:
    return _vocabulary(config.text_model, config.text_revision, config.text_encoder == "gru")


def label_vocabulary(config: NetworkConfig) -> Vocabulary:
    return _vocabulary(config.glove, "", True) if config.glove else sentence_vocabulary(config)
