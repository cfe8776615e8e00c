"""The models of Debian's `sweethome3d-furniture`, converted on first use into a cache."""

import io
import os
import re
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from vil3drel.core.errors import SetupError
from vil3drel.sim.models.importing import Y_UP_TO_Z_UP, finish, read_parts
from vil3drel.sim.models.mesh import Mesh, load_mesh, save_mesh

DEFAULT_FOLDER = "/usr/share/sweethome3d/furniture"
LIBRARIES = {"cc0": "BlendSwap-CC-0", "ccby": "BlendSwap-CC-BY", "kator": "KatorLegaz", "scopia": "Scopia"}
# Raise this whenever the conversion changes.
CACHE_VERSION = 1


@dataclass(frozen=True)
class Entry:
    archive: Path
    properties: dict[str, str]

    @property
    def credit(self) -> str:
        name, creator, licence = (self.properties[key] for key in ("name", "creator", "license"))
        return f'"{name}" by {creator}, from the Sweet Home 3D library {self.archive.stem}. {licence}'


def entry(source: str) -> Entry:
    """`source` is library:id, such as `scopia:toaster`."""
    library, name = source.split(":")
    archive = Path(os.environ.get("VIL3DREL_FURNITURE", DEFAULT_FOLDER)) / f"{LIBRARIES[library]}.sh3f"
    if not archive.is_file():
        raise SetupError(
            f"the simulator needs {archive}: run `sudo apt install sweethome3d-furniture`, "
            "or set VIL3DREL_FURNITURE to a folder with that package's .sh3f files"
        )
    if name not in _catalogue(archive):
        raise SetupError(f"{archive} has no model {name}; install sweethome3d-furniture 1.8 or later")
    return Entry(archive, _catalogue(archive)[name])


@cache
def _catalogue(archive: Path) -> dict[str, dict[str, str]]:
    with zipfile.ZipFile(archive) as file:
        text = file.read("PluginFurnitureCatalog.properties").decode("unicode_escape")
    licence = " ".join(re.findall(r"^license=(.*)", text, re.MULTILINE)[0].split())
    models: dict[str, dict[str, str]] = {}
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)", text, re.MULTILINE):
        models.setdefault(number, {"license": licence})[key] = value.strip()
    return {model["id"].split("#")[1]: model for model in models.values()}


def load_furniture(source: str, paintable: bool) -> Mesh:
    """The model at its real size, standing on the origin."""
    found = entry(source)
    name = f"{source.replace(':', '-')}{'-paintable' * paintable}.npz"
    path = user_cache_path("vil3drel") / f"furniture-{CACHE_VERSION}" / name
    if not path.is_file():
        save_mesh(path, _convert(found, paintable))
    return load_mesh(path)


def _convert(found: Entry, paintable: bool) -> Mesh:
    folder, _, model = found.properties["model"].lstrip("/").rpartition("/")
    with zipfile.ZipFile(found.archive) as file:
        names = [name for name in file.namelist() if name.startswith(folder + "/")]
        files = {name.removeprefix(folder + "/"): file.read(name) for name in names}
    turn = np.array(found.properties.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    parts = [part.moved(linear=Y_UP_TO_Z_UP @ turn) for part in read_parts(io.BytesIO(files[model]), "obj", files)]
    size_m = [float(found.properties[key]) / 100 for key in ("width", "depth", "height")]
    return finish(list(Mesh(tuple(parts)).standing(size_m).parts), paintable).standing()
