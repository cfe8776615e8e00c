"""Triangle meshes with colours and textures. Metres, z up; a model's front faces -y."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.files import atomic_path
from vil3drel.core.geometry import Array

# Columns of `Part.vertices`. RGB is from 0 to 1; where PAINT is 1, the colour of the placed item multiplies it.
POSITION, NORMAL, UV, RGB, PAINT, GLOSS = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 11), 11, 12
COLUMNS = 13
# Enough surface samples to tell an object's colour shares to a few per cent.
SAMPLES = 256
# The outside is what is seen from these directions (as by people around a table), on a grid this fine.
_OUTSIDE_VIEWS = ((1, 0.3, 0.6), (-1, -0.3, 0.6), (0.3, -1, 0.6), (-0.3, 1, 0.6))
_OUTSIDE_GRID = 32


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles that share one texture (uint8 RGB, or RGBA where it has holes; row 0 is v = 0), or have none."""

    vertices: Array
    faces: Array
    texture: Array | None = None

    def moved(self, offset: ArrayLike = (0, 0, 0), linear: ArrayLike | None = None) -> "Part":
        """`linear` (3x3), then `offset`."""
        matrix = np.eye(3) if linear is None else np.asarray(linear, dtype=float)
        vertices = self.vertices.copy()
        vertices[:, POSITION] = vertices[:, POSITION] @ matrix.T + np.asarray(offset)
        vertices[:, NORMAL] = unit(vertices[:, NORMAL] @ np.linalg.inv(matrix))
        return replace(self, vertices=vertices)

    def areas(self) -> Array:
        a, b, c = self.vertices[:, POSITION][self.faces.T]
        return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


@dataclass(frozen=True, eq=False)
class Mesh:
    parts: tuple[Part, ...]

    @cached_property
    def positions(self) -> Array:
        return np.concatenate([part.vertices[:, POSITION] for part in self.parts])

    @cached_property
    def bounds(self) -> Array:
        return np.array([self.positions.min(0), self.positions.max(0)], dtype=float)

    @property
    def size(self) -> Array:
        return self.bounds[1] - self.bounds[0]

    @cached_property
    def outline(self) -> Array:
        """The convex hull seen from above, (n, 2), to within 0.3 mm."""
        hull = cv2.convexHull(np.ascontiguousarray(self.positions[:, :2]) * 1000)
        return cv2.approxPolyDP(hull, 0.3, closed=True)[:, 0] / 1000

    @cached_property
    def outside(self) -> Array:
        """Samples of the surface that can be seen, as rows like a vertex's with the texture's colour multiplied in."""
        rng = np.random.default_rng(0)
        samples = sample_surface(self.parts, 60 * SAMPLES, rng)
        seen = nearest_to_viewers(samples[:, POSITION])
        return samples[rng.choice(seen, SAMPLES)]

    def moved(self, offset: ArrayLike = (0, 0, 0), linear: ArrayLike | None = None) -> "Mesh":
        mesh = Mesh(tuple(part.moved(offset, linear) for part in self.parts))
        if "outside" in vars(self):  # slow to find, and much the same after a move
            vars(mesh)["outside"] = Part(self.outside, np.empty((0, 3))).moved(offset, linear).vertices
        return mesh

    def standing(self, size: ArrayLike | None = None) -> "Mesh":
        """Centred over the origin with its lowest point at z = 0, and stretched to `size` if that is given."""
        scale = np.ones(3) if size is None else np.asarray(size) / np.maximum(self.size, 1e-9)
        base = np.append(self.bounds.mean(0)[:2], self.bounds[0, 2])
        return self.moved(-base * scale, np.diag(scale))


def unit(vectors: ArrayLike) -> Array:
    values = np.asarray(vectors)
    return values / np.maximum(np.sqrt((values * values).sum(-1, keepdims=True)), 1e-12)


def smooth_normals(positions: Array, faces: Array) -> Array:
    a, b, c = positions[faces.T]
    normals = np.zeros_like(positions, dtype=float)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return unit(normals)


def make_part(
    positions: ArrayLike,
    faces: ArrayLike,
    rgb: ArrayLike | None = None,
    gloss: float = 0.2,
    normals: ArrayLike | None = None,
    uv: ArrayLike = (0, 0),
    texture: Array | None = None,
) -> Part:
    """`rgb` is from 0 to 255, for the part or for each vertex. With None, the part takes its item's paint."""
    points, triangles = np.asarray(positions, dtype=float), np.asarray(faces, dtype=np.int32)
    vertices = np.empty((len(points), COLUMNS), np.float32)
    vertices[:, POSITION] = points
    vertices[:, NORMAL] = smooth_normals(points, triangles) if normals is None else normals
    vertices[:, UV] = uv
    vertices[:, RGB] = 1 if rgb is None else np.divide(rgb, 255)
    vertices[:, PAINT], vertices[:, GLOSS] = rgb is None, gloss
    return Part(vertices, triangles, texture)


def assemble(parts: Iterable[Part]) -> Mesh:
    """One mesh, with the parts that share a texture joined so that each takes one draw call."""
    groups: dict[int, list[Part]] = {}
    for part in parts:
        groups.setdefault(id(part.texture), []).append(part)
    joined = []
    for group in groups.values():
        starts = np.cumsum([0] + [len(part.vertices) for part in group[:-1]])
        faces = np.concatenate([part.faces + start for part, start in zip(group, starts, strict=True)])
        joined.append(Part(np.concatenate([p.vertices for p in group]), faces.astype(np.int32), group[0].texture))
    return Mesh(tuple(joined))


def sample_surface(parts: Iterable[Part], count: int, rng: np.random.Generator) -> Array:
    """About `count` rows like a vertex's, evenly over the area, with the texture's colour multiplied in."""
    with_areas = [(part, part.areas().astype(float) + 1e-15) for part in parts]
    total = sum(areas.sum() for _, areas in with_areas)
    found = []
    for part, areas in with_areas:
        faces = part.faces[rng.choice(len(areas), round(count * areas.sum() / total), p=areas / areas.sum())]
        rows = np.einsum("nk,nkc->nc", rng.dirichlet((1, 1, 1), len(faces)), part.vertices[faces])
        if part.texture is not None:
            height, width = part.texture.shape[:2]
            x, y = (rows[:, UV] % 1 * (width - 1, height - 1)).astype(int).T
            rows[:, RGB] *= part.texture[y, x, :3] / 255
            rows = rows[(part.texture[y, x, 3:] > 127).all(1)]
        found.append(rows)
    return np.concatenate(found)


def nearest_to_viewers(points: Array) -> Array:
    """Indices of the points that a coarse depth buffer keeps, once for each direction that sees them."""
    seen = []
    for toward in unit(_OUTSIDE_VIEWS):
        across = unit(np.cross(toward, (0, 0, 1)))
        flat = points @ np.stack([across, np.cross(toward, across)], axis=1)
        cells = ((flat - flat.min(0)) / np.linalg.norm(np.ptp(points, axis=0)) * _OUTSIDE_GRID).astype(int)
        order = np.argsort(-points @ toward)
        seen.append(order[np.unique(cells[order] @ (1, _OUTSIDE_GRID + 1), return_index=True)[1]])
    return np.concatenate(seen)


def save_mesh(path: Path, mesh: Mesh) -> None:
    arrays = {f"{key}{index}": value for index, part in enumerate(mesh.parts) for key, value in vars(part).items()}
    with atomic_path(path) as partial:
        np.savez(partial, outside=mesh.outside, **{key: value for key, value in arrays.items() if value is not None})


def load_mesh(path: Path) -> Mesh:
    with np.load(path) as file:
        count = sum(key.startswith("faces") for key in file)
        mesh = Mesh(tuple(Part(file[f"vertices{i}"], file[f"faces{i}"], file.get(f"texture{i}")) for i in range(count)))
        vars(mesh)["outside"] = file["outside"]
    return mesh
