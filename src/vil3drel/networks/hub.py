"""Pretrained files, from a folder or from Hugging Face. What is already cached makes no request."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from vil3drel.core.errors import SetupError


def cache_folder() -> Path:
    """Where compiled networks and converted assets are kept. `VIL3DREL_CACHE` moves it."""
    return Path(os.environ.get("VIL3DREL_CACHE") or user_cache_path("vil3drel"))


def pretrained_file(model: str, filename: str, revision: str | None = None) -> Path:
    """One file of `model`, which is a folder or a Hugging Face name."""
    if Path(model).is_dir():
        if not (Path(model) / filename).is_file():
            raise SetupError(f"the model folder {model} has no {filename}")
        return Path(model) / filename

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, filename, revision=revision)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, filename, revision=revision))
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise SetupError(f"cannot download {filename} of {model}: {cause}") from error
