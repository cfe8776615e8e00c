"""Recovers the image behind a depth camera's cloud, so that its objects are found and named as in any frame.

Such a cloud's directions x/z and y/z lie on an even lattice, whose spacing is one over the focal length.
"""

import numpy as np

from vil3drel.core import limits
from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.geometry import Array
from vil3drel.inputs.images import MAX_DEPTH_M
from vil3drel.inputs.points import OrganisedCloud

# From x right, y down, z forward to x forward, y left, z up (REP 103).
OPTICAL_TO_BODY = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
SAMPLE_POINTS = 20_000
MIN_POINTS = 2_000  # fewer make no useful image
MAX_FOCAL_PX = 4_000
MIN_FOCAL_PX = 50
# Points scattered at random miss the lattice by 0.45 pixels at the 90th percentile.
MAX_LATTICE_ERROR_PX = 0.2
# Where rows and columns are given, only lens distortion is left to miss by.
MAX_ORGANISED_ERROR_PX = 1.5
MIN_FILLED_SHARE = 0.05
# A thinned or rounded cloud is drawn on ever larger pixels, until this share of them have their neighbours,
MIN_JOINED_SHARE = 0.85
# provided that it is one view: under 150 degrees wide, with few points hidden well behind others.
MAX_TANGENT = 3.7
MAX_HIDDEN_SHARE = 0.05
SAME_SURFACE_SHARE = 0.04  # of the depth

Axis = tuple[float, float]  # focal length and centre, in pixels


def as_image(cloud: Cloud, resample: bool = True) -> tuple[Frame, Array] | None:
    """The frame, with no pose, and the 4x4 matrix from its optical axes to the cloud's. None for any other cloud.

    `resample` also takes a single view that has no lattice, at a coarser resolution.
    """
    if len(cloud.points) < MIN_POINTS:
        return None
    stride = slice(None, None, len(cloud.points) // SAMPLE_POINTS | 1)
    for turn in (np.eye(4), OPTICAL_TO_BODY):
        forward = cloud.points[:, 2 if turn[2, 2] else 0]
        if forward.min() <= 0 or np.median(forward[stride]) > MAX_DEPTH_M:
            continue
        optical = cloud.points if turn[2, 2] else cloud.points @ turn[:3, :3].astype(cloud.points.dtype)
        directions = [optical[:, axis] / forward for axis in (0, 1)]
        frame = _from_grid(cloud, directions, forward, stride) if isinstance(cloud, OrganisedCloud) else None
        if frame is None:
            x = _lattice(directions[0][stride])
            y = _lattice(directions[1][stride]) if x else None
            frame = _draw(cloud, directions, forward, x, y) if x and y else None
            if frame is None and (resample or y):
                frame = _resampled(cloud, directions, forward)
        if frame is not None:
            return frame, turn
    return None


def _from_grid(cloud: OrganisedCloud, directions: list[Array], depth_m: Array, stride: slice) -> Frame | None:
    assert cloud.valid is not None
    height, width = cloud.valid.shape
    rows, columns = np.divmod(np.flatnonzero(cloud.valid)[stride], width)
    x = _fit(directions[0][stride], columns, MAX_ORGANISED_ERROR_PX)
    y = _fit(directions[1][stride], rows, MAX_ORGANISED_ERROR_PX)
    if x is None or y is None:
        return None
    image = np.zeros((height, width), np.float32)
    image[cloud.valid] = depth_m
    camera = Camera(x[0], y[0], x[1], y[1], width, height)
    return Frame(image, cloud.image, camera, None, cloud.frame_id, cloud.stamp, cloud.colors is not None)


def _resampled(cloud: Cloud, directions: list[Array], depth_m: Array) -> Frame | None:
    if max(np.abs(direction).max() for direction in directions) > MAX_TANGENT:
        return None
    focal = 2 * np.sqrt(len(depth_m) / max(np.ptp(directions[0]) * np.ptp(directions[1]), 1e-6))
    while focal > MIN_FOCAL_PX:
        if frame := _draw(cloud, directions, depth_m, (float(focal), 0), (float(focal), 0)):
            for image in (frame.depth_m, frame.depth_m.T) * 2:
                _close_cracks(image)
            return frame
        focal *= 0.85
    return None


def _close_cracks(depth_m: Array) -> None:
    """A pixel that no point fell on, between two of one surface, would cut that surface in two."""
    above, here, below = depth_m[:-2], depth_m[1:-1], depth_m[2:]
    crack = (here == 0) & (abs(above - below) < SAME_SURFACE_SHARE * above)
    here[crack] = (above[crack] + below[crack]) / 2


def _draw(cloud: Cloud, directions: list[Array], depth_m: Array, x: Axis, y: Axis) -> Frame | None:
    columns, rows = (np.rint(d * f + c).astype(np.int64) for d, (f, c) in zip(directions, (x, y), strict=True))
    left, top = int(columns.min()), int(rows.min())
    width, height = int(columns.max()) - left + 1, int(rows.max()) - top + 1
    if not 0 < width * height <= min(limits.PIXELS.most, len(depth_m) / MIN_FILLED_SHARE):
        return None
    pixels = (rows - top) * width + columns - left
    image = np.zeros((height, width), np.float32)
    image.ravel()[pixels] = depth_m
    seen = image > 0
    if np.count_nonzero(seen[1:, 1:] & seen[1:, :-1] & seen[:-1, 1:]) < MIN_JOINED_SHARE * np.count_nonzero(seen):
        return None
    if np.mean(np.abs(image.ravel()[pixels] - depth_m) > 2 * SAME_SURFACE_SHARE * depth_m) > MAX_HIDDEN_SHARE:
        return None
    colour = None
    if cloud.colors is not None:
        colour = np.zeros((height, width, 3), np.uint8)
        colour.reshape(-1, 3)[pixels] = cloud.colors
        colour = _fill_holes(colour, ~seen)
    camera = Camera(x[0], y[0], x[1] - left, y[1] - top, width, height)
    return Frame(image, colour, camera, None, cloud.frame_id, cloud.stamp, colour is not None)


def _lattice(direction: Array) -> Axis | None:
    ordered = np.sort(direction.astype(float))
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > 1 / MAX_FOCAL_PX)
    if len(starts) < 3:
        return None
    counts = np.diff(starts, append=len(ordered))
    gaps = np.diff(np.add.reduceat(ordered, starts) / counts)
    pixel = np.concatenate([[0], np.cumsum(np.rint(gaps / np.median(gaps)))])
    return _fit(ordered, np.repeat(pixel, counts), MAX_LATTICE_ERROR_PX)


def _fit(direction: Array, pixel: Array, max_error_px: float) -> Axis | None:
    """Focal length and centre of pixel = focal * direction + centre."""
    direction = direction.astype(float)
    offset = direction - direction.mean()
    focal = offset @ pixel / max(offset @ offset, 1e-12)
    centre = pixel.mean() - focal * direction.mean()
    error_px = np.percentile(np.abs(focal * direction + centre - pixel), 90)
    return (float(focal), float(centre)) if MIN_FOCAL_PX < focal < MAX_FOCAL_PX and error_px < max_error_px else None


def _fill_holes(colour: Array, holes: Array) -> Array:
    """Black holes would look like things, so each takes the nearest colour."""
    import cv2

    _, nearest = cv2.distanceTransformWithLabels(holes.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)
    colour[holes] = colour.reshape(-1, 3)[np.flatnonzero(~holes)[nearest[holes].astype(np.intp) - 1]]
    return colour
