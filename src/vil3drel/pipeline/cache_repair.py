"""Finds cached files that are damaged, and removes them so that they are fetched or compiled again."""

import hashlib
import logging
import pickle
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

log = logging.getLogger(__name__)
Result = TypeVar("Result")

BLOCK_BYTES = 2**22
SHA1_DIGITS, SHA256_DIGITS = 40, 64


def remove_damaged_downloads(models: Iterable[str], cache: Path | None = None) -> list[Path]:
    """The Hugging Face cache names each file by its hash. Only the files of `models` are looked at."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folders = [Path(cache or HF_HUB_CACHE) / f"models--{model.replace('/', '--')}" for model in models]
    damaged = [blob for folder in folders for blob in folder.glob("blobs/*") if not _is_whole(blob)]
    for blob in damaged:
        blob.unlink()
    return damaged


def mending_numba(call: Callable[[], Result]) -> Result:
    """Numba stops at a cache file that a power cut has left short, where it could compile again."""
    try:
        return call()
    except (EOFError, pickle.UnpicklingError):
        log.warning("Some compiled routines are damaged, and are compiled again.")
        for path in _numba_files():
            path.unlink(missing_ok=True)
        return call()


def _numba_files() -> Iterator[Path]:
    from numba import config
    from platformdirs import user_cache_path

    package = Path(__file__).resolve().parents[1]
    yield from package.rglob("*.nb[ic]")
    # Elsewhere, each folder of the package has a cache folder that starts with its name.
    names = {path.parent.name for path in package.rglob("__init__.py")}
    modules = {path.stem for path in package.rglob("*.py")}
    for path in Path(vars(config)["CACHE_DIR"] or user_cache_path("numba")).glob("*/*.nb[ic]"):
        if path.parent.name.rpartition("_")[0] in names and path.name.partition(".")[0] in modules:
            yield path


def _is_whole(blob: Path) -> bool:
    if len(blob.name) == SHA256_DIGITS:
        digest = hashlib.sha256()
    elif len(blob.name) == SHA1_DIGITS:  # a small file is named as git names it
        digest = hashlib.sha1(f"blob {blob.stat().st_size}\0".encode(), usedforsecurity=False)
    else:  # an interrupted download, which the hub never takes for the file
        return True
    with blob.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest() == blob.name
