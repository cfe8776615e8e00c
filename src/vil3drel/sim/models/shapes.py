"""Solids from which models are built. Keyword arguments are those of `make_part`."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.geometry import Array
from vil3drel.sim.models.mesh import Part, make_part, unit

# Turns what stands along z so that it lies along x.
LYING = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])


def about_z(angle: float) -> Array:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def sheet(rings: Array, **look: Any) -> Part:
    """A tube-like surface through `rings` (rows, columns, 3), whose last column repeats the first."""
    rows, columns = rings.shape[:2]
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    faces = (corner + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])).reshape(-1, 3)
    around = np.roll(rings[:, :-1], -1, axis=1) - np.roll(rings[:, :-1], 1, axis=1)
    normals = unit(np.cross(np.concatenate([around, around[:, :1]], axis=1), np.gradient(rings, axis=0)))
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1)
    return make_part(rings.reshape(-1, 3), faces, normals=normals.reshape(-1, 3), uv=uv.reshape(-1, 2), **look)


def lathe(profile: ArrayLike, sides: int = 24, lobes: tuple[int, float] = (0, 0.0), **look: Any) -> Part:
    """`profile` is (radius, z), from the bottom up the outside. A repeated point makes a sharp edge."""
    radius, z = np.asarray(profile, dtype=float).T
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    reach = np.maximum(radius, 1e-5)[:, None] * (1 + lobes[1] * np.abs(np.cos(lobes[0] * angle / 2)))
    return sheet(np.stack([reach * np.cos(angle), reach * np.sin(angle), reach * 0 + z[:, None]], axis=-1), **look)


def cylinder(radius: float, bottom: float, top: float, **look: Any) -> Part:
    return lathe([(0, bottom), *[(radius, bottom)] * 2, *[(radius, top)] * 2, (0, top)], **look)


def oval(radius: float, height: float, taper: float = 0.0, dimple: float = 0.0, rows: int = 14) -> Array:
    """The profile of an ellipsoid, narrowed toward the top by `taper` and pressed in at both ends by `dimple`."""
    angle = np.linspace(0, np.pi, rows)
    z = -np.cos(angle) * (1 - dimple * np.exp(-((np.sin(angle) / 0.4) ** 2)))
    return np.stack([radius * np.sin(angle) * (1 - taper * z), (z + 1) * height / 2], axis=1)


def tube(path: ArrayLike, radius: ArrayLike, sides: int = 10, **look: Any) -> Part:
    """A round bar along a path that lies in a plane through the x axis or parallel to one."""
    points = np.asarray(path, dtype=float)
    along = unit(np.gradient(points, axis=0))
    across = np.array([0.0, 0, 1] if np.ptp(points[:, 2]) < np.ptp(points[:, 1]) else [0, 1.0, 0])
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = np.cos(angle) * across + np.sin(angle) * np.cross(along, across)[:, None]
    return sheet(points[:, None] + np.reshape(radius, (-1, 1, 1)) * ring, **look)


def block(size: Sequence[float], base: Sequence[float] = (0, 0, 0), tile_m: float | None = None, **look: Any) -> Part:
    """A box whose bottom face is centred on `base`. A texture covers each face once, or repeats every `tile_m`."""
    positions, normals, uv = [], [], []
    for (across, up, out), sign in product(((1, 2, 0), (0, 2, 1), (0, 1, 2)), (-1, 1)):
        for u, v in ((0, 0), (1, 0), (1, 1), (0, 1)):
            corner = np.zeros(3)
            corner[[across, up, out]] = (u - 0.5) * (-sign if out == 1 else sign), v - 0.5, sign / 2
            positions.append((corner + np.array([0, 0, 0.5])) * size + base)
            normals.append(np.eye(3)[out] * sign)
            uv.append((u * size[across] / tile_m, v * size[up] / tile_m) if tile_m else (u, v))
    faces = (np.arange(0, 24, 4)[:, None, None] + np.array([[0, 1, 2], [0, 2, 3]])).reshape(-1, 3)
    return make_part(positions, faces, normals=normals, uv=uv, **look)


def panel(corner: ArrayLike, across: ArrayLike, up: ArrayLike, tile_m: float | None = None, **look: Any) -> Part:
    """A rectangle with the edges `across` and `up`."""
    steps, edges = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), np.array([across, up], dtype=float)
    uv = steps * np.linalg.norm(edges, axis=1) / tile_m if tile_m else steps
    return make_part(steps @ edges + corner, [(0, 1, 2), (0, 2, 3)], uv=uv, **look)
