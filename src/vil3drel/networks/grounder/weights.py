"""Files of trained weights: safetensors, with the configuration and a format version inside. No PyTorch."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from vil3drel.core.errors import InputError
from vil3drel.core.files import atomic_path, shipped
from vil3drel.core.geometry import Array
from vil3drel.networks.grounder.config import NetworkConfig, from_mapping

FORMAT, VERSION = "vil3drel-grounder", 1


def find_weights(model: str | Path) -> Path:
    """`model` is a shipped model's name, a weights file, or the folder of a training run."""
    known = {path.stem: path for path in shipped("models").glob("*.safetensors") if path.with_suffix(".md").exists()}
    path = known.get(str(model), Path(model).expanduser())
    path = path / "model.safetensors" if path.is_dir() else path
    if not path.is_file():
        raise InputError(
            f"no model {str(model)!r}; choose {', '.join(sorted(known))}, or give the path of trained weights"
        )
    return path.resolve()


def read_config(path: Path) -> NetworkConfig:
    try:
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
    except SafetensorError as error:
        raise InputError(f"{path} is not a whole safetensors file: {error}") from error
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} does not hold a grounder's weights")
    if int(metadata["version"]) > VERSION:
        raise InputError(f"{path} has format version {metadata['version']}; update vil3drel to read it")
    return from_mapping(NetworkConfig, json.loads(metadata["config"]), str(path))


def fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def write_weights(path: Path, config: NetworkConfig, tensors: dict[str, Array]) -> None:
    with atomic_path(path) as partial:
        save_file(tensors, partial, {"format": FORMAT, "version": str(VERSION), "config": json.dumps(asdict(config))})
        partial.chmod(0o644)
