"""A simulated place: things, walls and lights, in a z-up world whose floor is at z = 0. It knows no renderer."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, Vector, as_vector, transform_points, yaw_to_quaternion
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.language.colours import colour_name
from vil3drel.sim.cameras import Shot
from vil3drel.sim.models.library import Model
from vil3drel.sim.models.mesh import PAINT, POSITION, RGB, Mesh
from vil3drel.sim.models.shapes import about_z

# In an instance mask, 0 is the walls, floor and ceiling, and an item is its id.
TABLE_ID, PERSON_ID = 1, 255
# A colour word is true of an object when it covers this much of what can be seen of it.
MAIN_COLOUR_SHARE = 0.55


@dataclass(frozen=True, eq=False)
class Item:
    """A mesh in its place. `position` is the middle of its underside, and `support` the id of what it rests on."""

    id: int
    category: str
    mesh: Mesh
    position: Vector = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    scale: Vector = (1.0, 1.0, 1.0)
    paint: Vector | None = None
    support: int = 0
    model: Model | None = None

    @cached_property
    def size(self) -> Array:
        return self.mesh.size * self.scale

    @property
    def top(self) -> float:
        return float(self.position[2] + self.size[2])

    @property
    def radius(self) -> float:
        """Of a circle around its footprint."""
        return math.hypot(*self.size[:2]) / 2

    @property
    def traits(self) -> frozenset[str]:
        return self.model.traits if self.model else frozenset()

    @cached_property
    def box(self) -> Box:
        x, y, z = self.position
        return Box((x, y, z + self.size[2] / 2), as_vector(self.size), yaw_to_quaternion(self.yaw))

    @cached_property
    def to_world(self) -> Array:
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([about_z(self.yaw) * self.scale, self.position])
        return matrix

    @cached_property
    def footprint(self) -> Array:
        """The convex outline seen from above, (n, 2) as float32."""
        return (self.mesh.outline @ self.to_world[:2, :2].T + self.position[:2]).astype(np.float32)

    @cached_property
    def points(self) -> Array:
        """Samples of the outside, in the world."""
        return transform_points(self.to_world, self.mesh.outside[:, POSITION])

    @cached_property
    def colours(self) -> tuple[tuple[Vector, float], ...]:
        """As in `SceneObject`: the surface's own colours, whatever the light."""
        samples = self.mesh.outside
        rgb = samples[:, RGB] * (255 + samples[:, PAINT, None] * (np.array(self.paint or (255, 255, 255)) - 255))
        names = np.array([colour_name(row) for row in rgb.tolist()])
        groups = sorted((rgb[names == name] for name in np.unique(names)), key=len, reverse=True)[:3]
        return tuple((_typical(group), len(group) / len(rgb)) for group in groups)

    @property
    def colour(self) -> str | None:
        """Its colour in a word, if it has one."""
        rgb, share = self.colours[0]
        return colour_name(rgb) if share >= MAIN_COLOUR_SHARE else None

    def at(self, position: ArrayLike, **changes: object) -> "Item":
        return replace(self, position=as_vector(np.asarray(position)), **changes)  # type: ignore[arg-type]


def _typical(rgb: Array) -> Vector:
    """The sample nearest the mean. The mean itself may have another name than all of them."""
    return as_vector(rgb[np.abs(rgb - rgb.mean(0)).sum(1).argmin()])


@dataclass(frozen=True)
class Light:
    position: Vector
    intensity: float
    kelvin: float

    @property
    def rgb(self) -> Array:
        """As a camera sees it whose white balance is set for daylight and makes up most of the difference."""
        warmth = 1e3 / self.kelvin - 1e3 / 5500
        return np.array([1 + 0.7 * warmth, 1, 1 - 1.3 * warmth])


@dataclass(frozen=True, eq=False)
class Stage:
    """The first light casts the shadows, within `reach_m` of `focus`; `ambient` is the light from everywhere."""

    objects: tuple[Item, ...]
    furniture: tuple[Item, ...]
    shell: Mesh
    lights: tuple[Light, ...]
    ambient: float
    wall_rgb: Vector
    focus: Vector
    reach_m: float

    def __post_init__(self) -> None:
        ids = [item.id for item in self.items]
        if len(set(ids)) < len(ids) or not all(0 < id_ < PERSON_ID for id_ in ids):
            raise InputError(f"each item needs an id of its own from 1 to {PERSON_ID - 1}, but they have {ids}")

    @property
    def items(self) -> tuple[Item, ...]:
        return self.objects + self.furniture

    def __getitem__(self, id_: int) -> Item:
        for item in self.items:
            if item.id == id_:
                return item
        raise InputError(f"there is no item {id_}. There are: {', '.join(f'{i.id} {i.category}' for i in self.items)}")

    def scene(self, observer: Shot | None = None, stamp: float = 0.0) -> Scene:
        """The truth: every item that an instance mask can show, loose objects first."""
        objects = (SceneObject(i.id, i.box, ((i.category, 1.0),), i.colours, stamp, i.points) for i in self.items)
        return Scene(tuple(objects), "world", stamp, observer=observer.pose if observer else None)
