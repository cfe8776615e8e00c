"""Oriented boxes."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import (
    IDENTITY,
    Array,
    Quaternion,
    Vector,
    as_quaternion,
    as_vector,
    matrix_to_quaternion,
    quaternion_to_matrix,
    transform_points,
)

_CORNER_OFFSETS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Pairs of indices into `Box.corners()`.
EDGES = tuple((a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit)


@dataclass(frozen=True)
class Box:
    """`size` is along the box's own axes. An upright box has its own z pointing against gravity."""

    center: Vector
    size: Vector
    orientation: Quaternion = IDENTITY

    def __post_init__(self) -> None:
        object.__setattr__(self, "center", as_vector(self.center, "center"))
        object.__setattr__(self, "size", as_vector(self.size, "size"))
        object.__setattr__(self, "orientation", as_quaternion(self.orientation, "orientation"))
        if min(self.size) < 0:
            raise InputError(f"size must not be negative, but is {list(self.size)}")

    @property
    def rotation(self) -> Array:
        return quaternion_to_matrix(self.orientation)

    def corners(self) -> Array:
        """(8, 3)."""
        return (_CORNER_OFFSETS * self.size) @ self.rotation.T + self.center

    def transformed(self, a_to_b: Array) -> "Box":
        center = as_vector(transform_points(a_to_b, self.center))
        return Box(center, self.size, matrix_to_quaternion(a_to_b[:3, :3] @ self.rotation))

    def to_dict(self) -> dict[str, list[float]]:
        return {"center": list(self.center), "size": list(self.size), "orientation": list(self.orientation)}
