"""A PLY or PCD file as a cloud in metres that knows which way is up. Neither format states its unit or its axes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud
from vil3drel.core.geometry import Array, as_vector
from vil3drel.inputs.cloud_formats import read_records
from vil3drel.inputs.cloud_image import MIN_POINTS, as_image
from vil3drel.inputs.images import shows_colour
from vil3drel.inputs.json_file import blaming
from vil3drel.inputs.points import cloud_from_records

SUFFIXES = (".ply", ".pcd")
UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001}
AXES = {sign + name: np.eye(3)[axis] * int(f"{sign}1") for axis, name in enumerate("xyz") for sign in ("", "-")}
# A cloud narrower than the first is in metres. One wider than the second is in millimetres: few scans span 20 m.
MAX_WIDTH_IN_METRES = 50
MIN_WIDTH_IN_MILLIMETRES = 2_000
SAMPLE_POINTS = 50_000
# A floor or a table is a slab this thick that holds at least this share of the points.
SLAB_M = 0.12
MIN_SLAB_SHARE = 0.05
MAX_ROOM_HEIGHT_M = 4.0
# A mesh whose vertices are further apart than this is sampled, at this spacing.
MESH_SPACING_M = 0.01
MAX_MESH_SAMPLES = 500_000


def read_cloud(path: Path, unit: str = "", up: str = "") -> Cloud:
    """`unit` is one of UNITS_M, and `up` one of AXES. Left empty, each is read from the cloud's shape."""
    for value, choices, what in ((unit, UNITS_M, "unit"), (up, AXES, "up")):
        if value and value not in choices:
            raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r:.40}")
    with blaming(path):
        records, faces = read_records(path)
        cloud = cloud_from_records(records)
        if not len(cloud.points):
            raise InputError("the cloud has no valid point")
        scale = UNITS_M[unit or _unit(cloud.points)]
        cloud = replace(cloud, points=cloud.points * scale)
        if faces:
            cloud = _sample_mesh(path, scale, cloud)
        if up:
            return replace(cloud, gravity=as_vector(-AXES[up]))
        if not faces and as_image(as_view := replace(cloud, frame_id="camera"), resample=False):
            return as_view
        if up := _up(cloud.points):
            return replace(cloud, gravity=as_vector(-AXES[up]))
        if not faces and as_image(as_view):
            return as_view
        if len(cloud.points) < MIN_POINTS:  # a lone object, with no ground to go by
            return cloud
        raise InputError(f"the cloud does not show which way is up; give --up with one of {', '.join(AXES)}")


def _sample(points: Array) -> Array:
    return points[:: len(points) // SAMPLE_POINTS | 1].astype(float)


def _unit(points: Array) -> str:
    low, high = np.percentile(_sample(points), (0.5, 99.5), axis=0)
    width = (high - low).max()
    if MAX_WIDTH_IN_METRES < width < MIN_WIDTH_IN_MILLIMETRES:
        raise InputError(f"the cloud is {width:.0f} units wide, which leaves its unit open; give --unit mm, cm or m")
    return "m" if width <= MAX_WIDTH_IN_METRES else "mm"


def _up(points: Array) -> str:
    """z or y, whichever has a ground with things on it, or "" where that is in doubt."""
    sample = _sample(points)
    scores = {name: _ground_score(sample @ AXES[name]) for name in ("z", "y", "-y", "-z")}
    best = max(scores.values())
    if best and scores["z"] >= 0.8 * best:  # z up is the rule in robotics, so it need only be no worse
        return "z"
    return "y" if scores.pop("y") > 1.5 * max(scores.values()) else ""


def _ground_score(heights: Array) -> float:
    """The share of the points in the fullest slab that has little under it, or 0 where there is none.

    A wall is such a slab too. But a room is wider than it is high, and fuller at the bottom than at the top.
    """
    ordered = np.sort(heights)
    count = len(ordered)
    low, high = ordered[count // 300], ordered[-1 - count // 300]
    below, ends = np.arange(count), np.searchsorted(ordered, ordered + SLAB_M)
    share = float(np.max((ends - below) * (below <= (count - ends) / 2))) / count
    if high - low > MAX_ROOM_HEIGHT_M or share < MIN_SLAB_SHARE:
        return 0.0
    end_m = 0.15 * (high - low)
    return share * float(np.clip(np.sum(ordered <= low + end_m) / np.sum(ordered >= high - end_m), 0.5, 8))


def _sample_mesh(path: Path, scale: float, vertices: Cloud) -> Cloud:
    """A model's flat faces have points only at their corners."""
    import trimesh

    try:
        mesh = trimesh.load_mesh(path, file_type="ply", process=False)
        count = min(int(mesh.area * (scale / MESH_SPACING_M) ** 2), MAX_MESH_SAMPLES)
        if count < 4 * len(vertices.points):
            return vertices
        points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)[:2]
        visual: Any = mesh.visual
        visual = visual.to_color() if visual.kind == "texture" else visual
        colours = np.asarray(visual.face_colors)[faces, :3]
    except (ValueError, IndexError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"the mesh's faces are damaged: {error!s:.200}") from error
    return Cloud(np.asarray(points) * scale, colours if shows_colour(colours) else None)
