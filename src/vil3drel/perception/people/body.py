"""The points around a possible head, and whether they make a person."""

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.people.patch import Patch

HEAD_RADIUS_M = 0.095
HEAD_WIDTH_M = (0.11, 0.27)
MAX_AROUND_HEAD = 0.2
# The trunk is looked for in these bands under the head's middle, and this far to each side of its own middle.
TRUNK_BANDS_M = np.arange(0.24, 0.55, 0.06)
TRUNK_HALF_WIDTH_M = 0.3
# Its visible width is between that of a slim profile and that of broad shoulders with both arms.
TRUNK_WIDTH_M = (0.17, 0.68)
# It is at least this much wider than the neck, which a bottle, a lamp or a stack of boxes mostly is not.
TRUNK_OVER_NECK = 1.35
# Furniture goes on sideways. Beside a trunk there is no more surface than that of an arm or two, as a share of its own.
MAX_BESIDE_TRUNK = 0.45
# A face has at least this share of skin colour. The range of chroma (Cr, Cb) holds for light and dark skin alike.
MIN_SKIN = 0.1
SKIN_CR, SKIN_CB = (134, 178), (85, 129)


def head_centre(patch: Patch, view: Array) -> Array:
    """The middle of the ball that fits the points near the origin. It holds when the image cuts off the crown."""
    centre = 0.8 * HEAD_RADIUS_M * view
    points = patch.points[np.linalg.norm(patch.points - centre, axis=1) < 0.2]
    for _ in range(8):
        offsets = points - centre
        distances = np.linalg.norm(offsets, axis=1).clip(1e-6)
        errors = distances - HEAD_RADIUS_M
        weights = np.exp(-((errors / 0.03) ** 2)) * (offsets[:, 2] > -0.09)  # the neck would pull it down
        normals = offsets / distances[:, None]
        weighted = normals.T * weights
        centre = centre + np.linalg.solve(
            weighted @ normals + (0.03 * weights.sum() + 1e-6) * np.eye(3), weighted @ errors
        )
    return centre


def skin_pixels(frame: Frame, pixels: tuple[Array, Array]) -> Array:
    assert frame.color is not None
    colours = cv2.cvtColor(frame.color[pixels][None], cv2.COLOR_RGB2YCrCb)
    return cv2.inRange(colours, np.array([15, SKIN_CR[0], SKIN_CB[0]]), np.array([250, SKIN_CR[1], SKIN_CB[1]]))[0] > 0


def find_chest(patch: Patch, head: Array) -> Array | None:
    """The middle of the chest's visible surface, if a neck and a trunk of human width are under `head`."""
    x, y, z = (patch.points - head).T
    on_head = (np.hypot(x, y) < 0.17) & (z > -0.06) & (z < 0.14)
    under = (np.hypot(x, y) < TRUNK_HALF_WIDTH_M + 0.08) & (-z > TRUNK_BANDS_M[0]) & (-z < TRUNK_BANDS_M[-1])
    if min(on_head.sum(), under.sum()) < 8 or not HEAD_WIDTH_M[0] < _width(x[on_head]) < HEAD_WIDTH_M[1]:
        return None
    # A head stands free: there is little in the shell around it, except behind, where a wall may be.
    radius = np.sqrt(x * x + y * y + z * z)
    shell = (radius > 0.16) & (radius < 0.26) & (z > -0.07) & (y < 0.04)
    if patch.area_m2[shell].sum() > MAX_AROUND_HEAD * patch.area_m2[on_head].sum():
        return None
    chest = np.median(patch.points[under] - head, axis=0)
    aside, level = abs(x - chest[0]), (y > chest[1] - 0.2) & (y < chest[1] + 0.15)
    bands = np.digitize(-z, TRUNK_BANDS_M)
    trunk = level & (aside < TRUNK_HALF_WIDTH_M + 0.06) & (bands > 0) & (bands < len(TRUNK_BANDS_M))
    if np.count_nonzero(np.bincount(bands[trunk]) >= 3) < len(TRUNK_BANDS_M) - 2:
        return None
    width = _width(x[trunk])
    necks = [x[band] for top in (0.08, 0.11, 0.14) if (band := (np.hypot(x, y) < 0.2) & (abs(z + top) < 0.02)).any()]
    neck = min((_width(band) for band in necks), default=0.0)
    beside = level & (aside > TRUNK_HALF_WIDTH_M + 0.06) & (bands > 0) & (bands < len(TRUNK_BANDS_M) - 2)
    alone = patch.area_m2[beside].sum() < MAX_BESIDE_TRUNK * patch.area_m2[trunk].sum()
    human = TRUNK_WIDTH_M[0] < width < TRUNK_WIDTH_M[1] and width > TRUNK_OVER_NECK * neck
    return chest + head if alone and human else None


def _width(values: Array) -> float:
    """Of an evenly filled span, unmoved by a few strays."""
    ordered = np.sort(values)
    margin = len(ordered) // 20
    return float(ordered[-1 - margin] - ordered[margin]) / 0.9
