"""Which models stand for which category, and in what colours they come."""

import csv
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Vector, as_vector
from vil3drel.inputs.object_table import plain_name
from vil3drel.sim.models import furniture
from vil3drel.sim.models.homemade import MAKERS
from vil3drel.sim.models.importing import Y_UP_TO_Z_UP, finish, read_parts
from vil3drel.sim.models.mesh import Mesh, assemble
from vil3drel.sim.models.shapes import LYING, about_z
from vil3drel.world.catalogue import CATALOGUE

ASSETS = Path(__file__).parents[1] / "assets"
# How many differently shaped and printed models each home-made source gives.
VARIANTS = 6
USER_SUFFIXES = (".obj", ".glb", ".gltf", ".ply", ".stl")
# What fits on a table among other things. Anything else is in other units, such as millimetres.
USER_SIZE_M = (0.03, 0.45)
PAINTS = {
    "red": (196, 36, 34),
    "orange": (240, 125, 24),
    "yellow": (238, 208, 44),
    "green": (52, 150, 66),
    "blue": (40, 92, 196),
    "purple": (122, 56, 168),
    "pink": (238, 120, 178),
    "brown": (118, 74, 42),
    "beige": (212, 190, 150),
    "white": (238, 238, 235),
    "grey": (122, 124, 128),
    "black": (28, 28, 30),
}


@dataclass(frozen=True)
class Model:
    """`source` is `made:<maker>`, `file:<path>` or a furniture library's `<library>:<id>`.

    `traits`: `paint` (comes in many colours), `flat` (things stack on it), `hollow` (holds fruit), `lies` (may be
    found on its side) and `lying` (always is).
    """

    category: str
    source: str
    longest_m: float | None = None
    traits: frozenset[str] = frozenset()
    variant: int = 0
    tipped: bool = False

    @property
    def mesh(self) -> Mesh:
        return _mesh(self)

    @property
    def credit(self) -> str | None:
        return furniture.entry(self.source).credit if self.source.split(":")[0] in furniture.LIBRARIES else None

    def random_paint(self, rng: np.random.Generator) -> Vector | None:
        if "paint" not in self.traits:
            return None
        usual = CATALOGUE[self.category].colours if self.category in CATALOGUE else ()
        name = rng.choice([name for name in usual if name in PAINTS] or list(PAINTS))
        return as_vector(np.clip(PAINTS[name] * rng.uniform(0.98, 1.02, 3) * rng.uniform(0.93, 1.05), 0, 255).round())


Models = dict[str, tuple[Model, ...]]


@cache
def built_in(use: str) -> Models:
    """The models of each category, for the `tabletop` or the `room`."""
    models: Models = {}
    with (ASSETS / "models.csv").open(encoding="utf-8") as file:
        for row in (row for row in csv.DictReader(file) if row["use"] == use):
            longest_m = float(row["longest_cm"]) / 100 if row["longest_cm"] else None
            variants = range(VARIANTS if row["source"].startswith("made:") else 1)
            traits = frozenset(row["traits"].split())
            found = tuple(Model(row["category"], row["source"], longest_m, traits, variant) for variant in variants)
            models[row["category"]] = models.get(row["category"], ()) + found
    return models


def user_models(folder: Path) -> Models:
    """`mug.obj`, or any number of files in `mug/`, are mugs. They are in metres, with y up except in PLY and STL."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of meshes")
    models: Models = {}
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder).parts
        if path.suffix.lower() in USER_SUFFIXES and not any(name.startswith((".", "__MACOSX")) for name in inside):
            category = plain_name(inside[0] if len(inside) > 1 else path.stem)
            models[category] = (*models.get(category, ()), Model(category, f"file:{path.resolve()}"))
    if not models:
        raise InputError(f"{folder} holds no meshes; the kinds that are read are {', '.join(USER_SUFFIXES)}")
    return models


def known_categories(names: Sequence[str], models: Models) -> list[str]:
    wanted = [plain_name(name) for name in ([names] if isinstance(names, str) else names)]
    if unknown := [name for name in wanted if name not in models]:
        raise InputError(f"there is no model of {unknown[0]!r}. There are: {', '.join(sorted(models))}")
    return wanted


def tabletop_models(meshes: Path | None = None, categories: tuple[str, ...] = ()) -> Models:
    """The built-in models with the user's `meshes`, which replace those of their category, cut to `categories`."""
    models = built_in("tabletop") | (user_models(meshes) if meshes else {})
    wanted = known_categories(categories, models)
    return {name: found for name, found in models.items() if not wanted or name in wanted}


def fingerprint(models: Models) -> str:
    """Changes when the choice of models, or the shape or colour of a user's mesh, does."""
    digest = hashlib.sha256()
    for model in (model for found in models.values() for model in found):
        digest.update(model.category.encode())
        users = model.source.startswith("file:")
        digest.update(model.mesh.outside.round(3).tobytes() if users else model.source.encode())
    return digest.hexdigest()[:16]


@lru_cache(maxsize=512)
def _mesh(model: Model) -> Mesh:
    kind, name = model.source.split(":", 1)
    if kind == "made":
        mesh = assemble(MAKERS[name](np.random.default_rng([model.variant, *name.encode()]))).standing()
    elif kind == "file":
        mesh = _user_mesh(Path(name))
    else:
        mesh = furniture.load_furniture(model.source, "paint" in model.traits)
    if model.longest_m:
        mesh = mesh.standing(mesh.size * model.longest_m / mesh.size.max())
    if model.tipped or "lying" in model.traits:
        mesh = mesh.moved(linear=LYING @ about_z(-np.pi / 2)).standing()
    return mesh


def _user_mesh(path: Path) -> Mesh:
    try:
        parts = read_parts(path)
    except Exception as error:  # each of trimesh's parsers fails in its own way
        raise InputError(f"{path} is not a mesh that can be read: {error!r:.120}") from error
    if not parts or not all(np.isfinite(part.vertices).all() for part in parts):
        raise InputError(f"{path} has no triangles, or has coordinates that are not numbers")
    longest = Mesh(tuple(parts)).size.max()
    if not USER_SIZE_M[0] <= longest <= USER_SIZE_M[1]:
        raise InputError(f"{path} is {longest:.3g} long; it must be in metres, {USER_SIZE_M[0]} to {USER_SIZE_M[1]}")
    upright = None if path.suffix.lower() in (".ply", ".stl") else Y_UP_TO_Z_UP
    return finish([part.moved(linear=upright) for part in parts], paintable=False).standing()
