"""Floor, walls and tables: the planes that other things stand on or against."""

from dataclasses import dataclass

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.planes import PARALLEL, PERPENDICULAR, Plane, on_plane
from vil3drel.perception.surfels import Surfels, components, members, thinned

FLOOR, WALL, TABLE, CEILING = "floor", "wall", "table", "ceiling"

# Normals are blurred where an object meets its support, so a surface takes those within 65 degrees.
LOOSE_DIRECTION = 0.42
# A level surface smaller than this is the top of a thing, such as a large box, and not a table.
MIN_TABLE_AREA_M2 = 0.13
MIN_TABLE_WIDTH_M = 0.3
# In one view, objects may hide this much of a table between two glimpses of it.
HIDDEN_TOP_M = 0.25
# The lowest surface is the floor if it is this far under the camera, or reaches farther than a table does.
FLOOR_BELOW_CAMERA_M = 1.05
FLOOR_REACH_M = 2.0
# Level planes within this height of the floor are parts of it that depth distortion has bent.
FLOOR_BAND_M = 0.07
# A wall is at least this large, and has no more than this share of the reading well behind it.
MIN_WALL_AREA_M2 = 0.7
MIN_WALL_HEIGHT_M = 0.45
MAX_BEHIND_WALL = 0.06
WELL_BEHIND_M = 0.2
# In a whole scan, a wall is taller than the side of a bed; one with rooms on both sides, than a refrigerator.
SCANNED_WALL_HEIGHT_M = 1.0
INNER_WALL_HEIGHT_M = 1.9
# A ceiling is at least this far above the floor.
MIN_CEILING_HEIGHT_M = 2.1


@dataclass(frozen=True, eq=False)
class Surface:
    """`indices` are its surfels, and `outline` the convex hull of their footprint."""

    kind: str
    plane: Plane
    indices: Array
    outline: Array

    def height_at(self, xy: Array) -> float:
        normal = self.plane.normal
        return float((self.plane.offset - normal[0] * xy[0] - normal[1] * xy[1]) / normal[2])

    def covers(self, xy: Array, margin_m: float = 0.03) -> bool:
        return cv2.pointPolygonTest(self.outline, (float(xy[0]), float(xy[1])), True) > -margin_m


def find_surfaces(surfels: Surfels, planes: list[Plane]) -> list[Surface]:
    """Surfels and planes are in a z-up frame; for an image, its origin is the camera."""
    free = surfels.area_m2 > 0
    sample = thinned(np.flatnonzero(free), 1500)
    points, margin = surfels.points[sample], WELL_BEHIND_M + surfels.noise_m[sample]
    surfaces: list[Surface] = []

    def inliers(plane: Plane) -> Array:
        arrays = (surfels.points, surfels.normals, surfels.noise_m)
        return on_plane(*arrays, plane.normal, plane.offset, LOOSE_DIRECTION, surfels.facing) & free

    def add(kind: str, plane: Plane, indices: Array) -> None:
        free[indices] = False
        surfaces.append(Surface(kind, plane, indices, _outline(surfels, indices)))

    def behind(plane: Plane) -> float:
        distance = points @ plane.normal - plane.offset
        back = float((distance < -margin).mean())
        return back if surfels.facing else min(back, float((distance > margin).mean()))

    level = [plane for plane in planes if abs(plane.normal[2]) > PARALLEL]
    heights = {plane: float(np.median(points[near, 2])) for plane in level if (near := _near(points, plane)).any()}
    floor_z = None
    for plane in sorted(heights, key=lambda plane: (round(heights[plane] / FLOOR_BAND_M), -plane.share)):
        indices, z = np.flatnonzero(inliers(plane)), heights[plane]
        if len(indices) < 3:
            continue
        if floor_z is not None and z - floor_z < FLOOR_BAND_M:
            floor = surfaces.pop(0)
            add(FLOOR, floor.plane, np.concatenate([floor.indices, indices]))
        elif plane.normal[2] < 0 if surfels.facing else floor_z is not None and z - floor_z > MIN_CEILING_HEIGHT_M:
            if behind(plane) < MAX_BEHIND_WALL or not surfels.facing:
                add(CEILING, plane, indices)
        elif not surfaces and _is_floor(surfels, indices, z, float((points[:, 2] < z - margin).mean())):
            add(FLOOR, plane, indices)
            floor_z = z
        else:
            for piece in _table_tops(surfels, indices, plane.share):
                add(TABLE, plane, piece)
    for plane in planes:
        if abs(plane.normal[2]) > PERPENDICULAR or plane.width_m < MIN_TABLE_WIDTH_M:
            continue
        outer = behind(plane) < MAX_BEHIND_WALL
        if outer or not surfels.facing:
            indices = np.flatnonzero(inliers(plane))
            height_m = MIN_WALL_HEIGHT_M if surfels.facing else SCANNED_WALL_HEIGHT_M if outer else INNER_WALL_HEIGHT_M
            for piece in [indices] if outer else _pieces(surfels, indices):
                large = surfels.area_m2[piece].sum() > MIN_WALL_AREA_M2 * (1 if outer else 2)
                if large and np.ptp(surfels.points[piece, 2]) > height_m:
                    add(WALL, plane, piece)
    return surfaces


def _pieces(surfels: Surfels, indices: Array) -> list[Array]:
    """The connected ones, largest first."""
    groups = np.zeros(len(surfels.points), np.int32)
    groups[indices] = 1
    return sorted(members(components(surfels.neighbours, groups), at_least=4).values(), key=len, reverse=True)


def _near(points: Array, plane: Plane) -> Array:
    return abs(points @ plane.normal - plane.offset) < 0.02


def _outline(surfels: Surfels, indices: Array) -> Array:
    return cv2.convexHull(np.ascontiguousarray(surfels.points[thinned(indices, 1500), :2]))


def _is_floor(surfels: Surfels, indices: Array, z: float, share_below: float) -> bool:
    reach = max(cv2.minAreaRect(_outline(surfels, indices))[1])
    return share_below < 0.02 and (reach > FLOOR_REACH_M or (surfels.facing and -z > FLOOR_BELOW_CAMERA_M))


def _table_tops(surfels: Surfels, indices: Array, share: float) -> list[Array]:
    """The connected pieces that are large enough, each with the glimpses of it that show between objects."""
    if surfels.area_m2[indices].sum() < MIN_TABLE_AREA_M2 and share < 0.3:
        return []
    tops: list[tuple[Array, list[Array]]] = []
    for piece in _pieces(surfels, indices):
        rim = surfels.points[thinned(piece, 12), :2].tolist()
        reach = HIDDEN_TOP_M if surfels.facing else 0.0
        near = (parts for hull, parts in tops if any(cv2.pointPolygonTest(hull, xy, True) > -reach for xy in rim))
        home = next(near, None)
        if home is not None:
            home.append(piece)
        elif share >= 0.3 and not tops:  # it fills the view, so the camera is too close to see how large it is
            tops.append((_outline(surfels, piece), [piece]))
        elif surfels.area_m2[piece].sum() > MIN_TABLE_AREA_M2:
            outline = _outline(surfels, piece)
            if min(cv2.minAreaRect(outline)[1]) > MIN_TABLE_WIDTH_M:
                tops.append((outline, [piece]))
    return [np.concatenate(parts) for _, parts in tops]
