"""Objects of a cloud with no image, which may be a whole room."""

from collections.abc import Iterator

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.agglomeration import Group, agglomerate
from vil3drel.perception.boxes import fit_bounds
from vil3drel.perception.colours import LAB_WEIGHTS
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.patches import grow_patches
from vil3drel.perception.surfaces import CEILING, FLOOR, MIN_CEILING_HEIGHT_M, TABLE, WALL, Surface
from vil3drel.perception.surfels import components, members, thinned
from vil3drel.perception.things import Segment

# In surfels.
MIN_PATCH = 6
MIN_OBJECT = 25
# A scanned floor drifts by this much, and is level within 30 degrees.
BENT_FLOOR_M = 0.12
LEVEL_COSINE = 0.87
EYE_HEIGHT_M = 1.6
# In radians between neighbours.
CONCAVE_TURN = 0.15
# A door or a picture differs from its wall by this much in colour, over at least this area.
HUNG_CONTRAST = 18.0
MIN_HUNG_M2 = 0.1
# Thinner than this many times the noise is a sheet.
THIN = 4.0
WALL_CONTRAST = 8.0
REMNANT_HEIGHT_M = 0.5
# A level surface lower than this may be a seat, unless it is this large.
SEAT_HEIGHT_M = 0.6
SEAT_AREA_M2 = 0.45
# A patch with this share of its surfels on a table's top is all table.
MOSTLY_TABLE = 0.7


def cloud_segments(view: Levelled) -> list[Segment]:
    surfels = view.surfels
    lab = np.zeros_like(surfels.points)
    if view.rgb is not None:
        lab = cv2.cvtColor(view.rgb[None], cv2.COLOR_RGB2Lab)[0] * np.array(LAB_WEIGHTS, np.float32)
    free = np.ones(len(lab), bool)
    level, height = (
        abs(surfels.normals[:, 2]) > LEVEL_COSINE,
        surfels.points[:, 2] - np.quantile(surfels.points[:, 2], 0.01),
    )
    free[level & (height > MIN_CEILING_HEIGHT_M)] = False
    segments = []
    for surface in view.surfaces:
        if surface.kind == TABLE:
            continue
        distance = abs(surfels.points @ surface.plane.normal - surface.plane.offset)
        own = np.zeros(len(lab), bool)
        own[surface.indices] = True
        for _ in range(2):
            own[surfels.neighbours[own].ravel()] = True
            own &= distance < 2 * surfels.noise_m
        if surface.kind == FLOOR:
            own |= level & (distance < BENT_FLOOR_M)
        own &= free
        free &= ~own
        if surface.kind == WALL and own.any():
            odd = own & (np.linalg.norm(lab - np.median(lab[own], axis=0), axis=1) > HUNG_CONTRAST)
            for piece in members(components(surfels.neighbours, odd.astype(np.int32)), MIN_OBJECT).values():
                if surfels.area_m2[piece].sum() > MIN_HUNG_M2:
                    own[piece], free[piece] = False, True
        if surface.kind != CEILING and own.sum() >= MIN_OBJECT:
            segments.append(Segment(np.flatnonzero(own), surface))
    patches = grow_patches(surfels, free, free, MIN_PATCH, lab)
    tables = [surface for surface in view.surfaces if _is_table(view, surface) and free[surface.indices].mean() > 0.5]
    for table in tables:
        # Its rim goes with it, or that would be left over as a ring around everything on the table.
        sizes = np.bincount(patches)
        mostly = np.bincount(patches[table.indices], minlength=len(sizes)) > MOSTLY_TABLE * sizes
        patches[mostly[patches] & (patches > 0)] = patches[table.indices] = len(sizes)
    things = _join(view, patches, lab, tables)
    for indices in members(things, MIN_OBJECT).values():
        top = np.quantile(surfels.points[indices, 2], 0.95) - 3 * surfels.noise_m[0]
        tops = [t for t in tables if things[t.indices[0]] == things[indices[0]] and _height(view, t) > top]
        highest = max(tops, key=lambda t: _height(view, t), default=None)  # a model has the underside too
        if highest or not _is_remnant(view, indices, lab, segments):
            segments.append(Segment(indices, highest))
    return segments


def _is_remnant(view: Levelled, indices: Array, lab: Array, segments: list[Segment]) -> bool:
    """A sheet of a wall's colour, or a strip, that the planes did not take."""
    sample = thinned(indices, 200)
    width, depth, height = fit_bounds(view.surfels.points[sample], view.surfels.normals[sample]).size
    thin_m = THIN * view.surfels.noise_m[0]
    if sorted((width, depth, height))[1] < thin_m:
        return True
    walls = [s.indices for s in segments if s.surface and s.surface.kind == WALL and view.rgb is not None]
    alike = (
        np.linalg.norm(np.median(lab[thinned(wall, 200)], 0) - lab[sample].mean(0)) < WALL_CONTRAST for wall in walls
    )
    return min(width, depth) < 2 * thin_m and height > REMNANT_HEIGHT_M and any(alike)


def _height(view: Levelled, surface: Surface) -> float:
    return float(np.median(view.surfels.points[thinned(surface.indices, 200), 2]))


def _is_table(view: Levelled, surface: Surface) -> bool:
    if surface.kind != TABLE:
        return False
    floor = next((_height(view, other) for other in view.surfaces if other.kind == FLOOR), -np.inf)
    return _height(view, surface) - floor > SEAT_HEIGHT_M or view.surfels.area_m2[surface.indices].sum() > SEAT_AREA_M2


def _join(view: Levelled, patches: Array, lab: Array, tables: list[Surface]) -> Array:
    surfels = view.surfels
    # Furniture is mostly square to the room, so bounds are taken along its walls.
    points = surfels.points @ fit_bounds(thinned(surfels.points, 5000), thinned(surfels.normals, 5000)).axes.T
    groups = {
        patch: Group(len(own), lab[own].mean(0), points[own].min(0), points[own].max(0))
        for patch, own in members(patches).items()
    }
    for table in tables:
        groups[patches[table.indices[0]]].top = _height(view, table)
    for a, b, border in _borders(view, patches):
        groups[a].borders[b] = groups[b].borders[a] = border
    things = np.zeros(patches.max() + 1, np.int32)
    for patch, home in agglomerate(groups, 2 * float(surfels.noise_m[0])).items():
        things[patch] = home
    return things[patches]


def _borders(view: Levelled, patches: Array) -> Iterator[tuple[int, int, Array]]:
    """Each two patches that touch, with the number of links between them and of the concave ones."""
    points, neighbours = view.surfels.points, view.surfels.neighbours
    # A scan does not say which side of a surface was seen. It is mostly the one toward the middle of the room.
    eye = np.append(np.median(points[:, :2], axis=0), np.quantile(points[:, 2], 0.01) + EYE_HEIGHT_M)
    normals = view.surfels.normals * np.sign(((eye - points) * view.surfels.normals).sum(1))[:, None]
    here, side = np.nonzero((neighbours >= 0) & (patches[neighbours] != patches[:, None]) & (patches[neighbours] > 0))
    there = neighbours[here, side]
    step = points[there] - points[here]
    concave = ((normals[there] - normals[here]) * step).sum(1) < -CONCAVE_TURN * np.linalg.norm(step, axis=1)
    count = int(patches.max()) + 1
    pairs = np.sort([patches[here], patches[there]], axis=0).astype(np.int64)
    keys, pair = np.unique(pairs[0] * count + pairs[1], return_inverse=True)
    for key, border in zip(
        keys.tolist(), np.column_stack([np.bincount(pair), np.bincount(pair, concave)]), strict=True
    ):
        if key >= count:
            yield key // count, key % count, border
