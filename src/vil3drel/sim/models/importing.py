"""Model files as `Mesh`: materials read, triangles smaller than a pixel merged, and a main part made paintable."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.sim.models.mesh import (
    NORMAL,
    PAINT,
    POSITION,
    RGB,
    UV,
    Mesh,
    Part,
    assemble,
    make_part,
    nearest_to_viewers,
    sample_surface,
    smooth_normals,
    unit,
)

Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
# Software rendering pays by the triangle. An object a hundred pixels across gains nothing from more than these.
MAX_TRIANGLES = 4000
MAX_TEXTURE_PX = 256
# The renderer has no transparency. Clear parts are left out, so that a clock's face shows, unless they are the object.
CLEAR_OPACITY, CLEAR_SHARE = 0.65, 0.3
# Faces that meet at more than about 40 degrees keep a sharp edge.
CREASE_COSINE = 0.75


def read_parts(source: Any, file_type: str | None = None, resolver: Any = None) -> list[Part]:
    """One part a material, in the file's own axes and units."""
    import trimesh

    scene = trimesh.load_scene(source, file_type=file_type, resolver=resolver, process=False)
    shapes = [shape for shape in scene.dump() if isinstance(shape, trimesh.Trimesh) and len(shape.faces)]
    read = [_part(shape) for shape in shapes]
    clear = sum(part.areas().sum() for part, opacity in read if opacity < CLEAR_OPACITY)
    keep_clear = clear > CLEAR_SHARE * sum(part.areas().sum() for part, _ in read)
    return [part for part, opacity in read if keep_clear or opacity >= CLEAR_OPACITY]


def finish(parts: list[Part], paintable: bool) -> Mesh:
    return simplified(assemble(_with_main_part_paintable(parts) if paintable else parts))


def _part(shape: Any) -> tuple[Part, float]:
    visual, texture, uv, gloss = shape.visual, None, np.zeros((len(shape.vertices), 2)), 0.2
    if (material := getattr(visual, "material", None)) is None:
        rgba, opacity = visual.vertex_colors, 1.0
    else:
        material = material.to_simple() if hasattr(material, "to_simple") else material
        rgba, opacity = material.diffuse, float(np.ravel(material.kwargs.get("d", 1.0))[-1])
        gloss = float(np.clip(np.mean(material.specular[:3]) / 255, 0.05, 0.7))
        if material.image is not None and visual.uv is not None:
            rgba, uv, texture = np.full(4, 255), np.nan_to_num(visual.uv[:, :2]), _texture(material.image)
    corners = shape.faces.ravel()
    rgb = np.broadcast_to(rgba[..., :3], (len(uv), 3))[corners]
    faces = np.arange(len(corners)).reshape(-1, 3)
    normals = _corner_normals(np.asarray(shape.vertices), np.asarray(shape.faces))
    return make_part(shape.vertices[corners], faces, rgb, gloss, normals, uv[corners], texture), opacity


def _corner_normals(positions: Array, faces: Array) -> Array:
    points, welded = np.unique(positions, axis=0, return_inverse=True)
    faces = welded.reshape(-1)[faces]
    a, b, c = points[faces.T]
    flat, smooth = unit(np.cross(b - a, c - a))[:, None], smooth_normals(points, faces)[faces]
    return np.where((flat * smooth).sum(-1, keepdims=True) > CREASE_COSINE, smooth, flat).reshape(-1, 3)


def _texture(image: Any) -> Array:
    pixels = np.asarray(image.convert("RGBA"))[::-1]
    size = np.minimum(pixels.shape[1::-1], MAX_TEXTURE_PX)
    pixels = cv2.resize(pixels, tuple(size.tolist()), interpolation=cv2.INTER_AREA)
    return pixels if pixels[..., 3].min() < 128 else pixels[..., :3].copy()


def _with_main_part_paintable(parts: list[Part]) -> list[Part]:
    """The part that shows most, and any of its colour, take the item's paint. A texture stays as light and shade."""
    numbered = [replace(part, vertices=part.vertices.copy()) for part in parts]
    for index, part in enumerate(numbered):
        part.vertices[:, PAINT] = index
    samples = sample_surface(numbered, 15000, np.random.default_rng(0))
    shown = np.rint(samples[nearest_to_viewers(samples[:, POSITION]), PAINT]).astype(int)
    main = parts[np.bincount(shown).argmax()]
    for index, (part, copy) in enumerate(zip(parts, numbered, strict=True)):
        plain = part.texture is None and main.texture is None
        paint = part is main or (plain and np.allclose(part.vertices[0, RGB], main.vertices[0, RGB], atol=0.03))
        copy.vertices[:, PAINT] = paint
        if paint:
            copy.vertices[:, RGB] = 1
        if paint and part.texture is not None:
            grey = part.texture[..., :3].mean(-1, keepdims=True) + 20
            shade = np.clip(grey / np.median(grey) * 235, 0, 255).astype(np.uint8)
            numbered[index] = replace(copy, texture=np.dstack([shade, shade, shade, part.texture[..., 3:]]))
    return numbered


def simplified(mesh: Mesh, max_triangles: int = MAX_TRIANGLES) -> Mesh:
    """Vertex clustering on ever coarser grids. Unlike edge collapse, it keeps textures and copes with loose faces."""
    for cells in (2000, 240, 170, 120, 90, 70, 55, 44, 36, 28):
        # Finer across a thin object than along it, so that a fork keeps its tines.
        cell_m = np.sqrt(np.maximum(mesh.size, 1e-4) * mesh.size.max()) / cells
        parts = [part for part in (_clustered(part, cell_m) for part in mesh.parts) if len(part.faces)]
        if sum(len(part.faces) for part in parts) <= max_triangles:
            break
    return Mesh(tuple(parts))


def _clustered(part: Part, cell_m: Array) -> Part:
    vertices = part.vertices.copy()
    look = np.rint(vertices[:, RGB.start :] * 16)
    cluster = _groups(np.hstack([np.floor(vertices[:, POSITION] / cell_m), look]))
    vertices[:, POSITION] = _means(vertices[:, POSITION], cluster)[cluster]
    a, b, c = cluster[part.faces.T]
    kept = vertices[part.faces[(a != b) & (b != c) & (a != c)].ravel()]
    if not len(kept):
        return Part(kept, part.faces[:0])
    merged = _groups(np.hstack([kept[:, POSITION], np.rint(kept[:, NORMAL] * 1.5), np.rint(kept[:, UV] * 64)]))
    return Part(_means(kept, merged), merged.reshape(-1, 3).astype(np.int32), part.texture)


def _groups(rows: Array) -> Array:
    keys = np.ascontiguousarray(rows + 0.0)  # adding zero turns -0.0 into 0.0, which has other bytes
    return np.unique(keys.view(f"V{keys.strides[0]}").ravel(), return_inverse=True)[1].ravel()


def _means(rows: Array, groups: Array) -> Array:
    sums = np.stack([np.bincount(groups, column) for column in rows.T], axis=1)
    return (sums / np.bincount(groups)[:, None]).astype(np.float32)
