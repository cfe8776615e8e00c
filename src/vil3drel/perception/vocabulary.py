"""The phrases that a crop is compared with, and their embeddings.

Those of the default model are shipped; `python -m vil3drel.perception.vocabulary` makes that file again.
"""

import hashlib
import json
import logging
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from vil3drel.core.files import atomic_path, shipped
from vil3drel.core.geometry import Array
from vil3drel.networks.hub import cache_folder, pretrained_file
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.looks import BACKGROUND, OTHER_LOOKS, PARTS
from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.paint import COLOUR_WORDS

log = logging.getLogger(__name__)

FORMAT_VERSION = "1"
SHIPPED_NAME = "names.safetensors"
TEMPLATES = ("a photo of {}.", "a close-up photo of {} in a room.")
BATCH = 16

# (phrase, its category or None, whether it is only a part of that).
LOOKS: tuple[tuple[str, str | None, bool], ...] = (
    *((name, name, False) for name in CATALOGUE),
    *((phrase, name, False) for name, phrases in OTHER_LOOKS.items() for phrase in phrases),
    *((phrase, name, True) for name, phrases in PARTS.items() for phrase in phrases),
    *((phrase, None, False) for phrase in BACKGROUND),
)
PHRASES = (*(phrase for phrase, _, _ in LOOKS), *(f"{word} object" for word in COLOUR_WORDS))


def phrase_embeddings(model: str, device: str = "auto") -> Array:
    """A unit vector for each of `PHRASES`. The text tower runs only for phrases that are neither shipped nor cached."""
    cached = cache_folder() / "names" / f"{hashlib.sha256(model.encode()).hexdigest()[:20]}.safetensors"
    known = _read(cached, model) | _read(shipped("models") / SHIPPED_NAME, model)
    if missing := [phrase for phrase in PHRASES if phrase not in known]:
        log.warning("Embedding %d names with %s. This happens once.", len(missing), model)
        known.update(zip(missing, _embed(missing, model, device), strict=True))
        _write(cached, model, known)
    vectors = np.array([known[phrase] for phrase in PHRASES], np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _embed(phrases: list[str], model: str, device: str) -> Array:
    from tokenizers import Tokenizer

    config, special = (
        json.loads(pretrained_file(model, name).read_bytes()) for name in ("config.json", "tokenizer_config.json")
    )
    length = config["text_config"].get("max_position_embeddings", 77 if config["model_type"] == "clip" else 64)
    pad = special["pad_token"]
    tokenizer = Tokenizer.from_file(str(pretrained_file(model, "tokenizer.json")))
    tokenizer.enable_padding(
        length=length, pad_id=tokenizer.token_to_id(pad if isinstance(pad, str) else pad["content"])
    )
    tokenizer.enable_truncation(length)
    texts = [form.format(f"{'an' if p[0] in 'aeiou' else 'a'} {p}") for p in phrases for form in TEMPLATES]
    tokens = np.array([encoding.ids for encoding in tokenizer.encode_batch(texts)], np.int64)
    network = Network(NetworkSpec("namer:text_encoder", {"model": model, "length": length}), device)
    vectors = np.concatenate([network(tokens=tokens[i : i + BATCH])[0] for i in range(0, len(tokens), BATCH)])
    return vectors.reshape(len(phrases), len(TEMPLATES), -1).mean(1).astype(np.float16)


def _read(path: Path, model: str) -> dict[str, Array]:
    with suppress(OSError, SafetensorError), safe_open(path, "numpy") as file:
        about = file.metadata()
        if (about["version"], about["model"]) == (FORMAT_VERSION, model):
            return dict(zip(json.loads(about["phrases"]), file.get_tensor("vectors"), strict=True))
    return {}


def _write(path: Path, model: str, known: dict[str, Array]) -> None:
    about = {"version": FORMAT_VERSION, "model": model, "phrases": json.dumps(list(known))}
    with atomic_path(path) as partial:
        partial.write_bytes(save({"vectors": np.array(list(known.values()), np.float16)}, about))


if __name__ == "__main__":
    default = PerceptionConfig().namer
    embedded = dict(zip(PHRASES, phrase_embeddings(default), strict=True))
    _write(shipped("models") / SHIPPED_NAME, default, embedded)
