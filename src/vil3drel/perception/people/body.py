"""The points around a possible head, and whether they make a person."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.people.patch import Patch
from vil3drel.perception.surfels import compiled

HEAD_RADIUS_M = 0.095
MIN_HEAD_WIDTH_M = 0.11
MIN_HEAD_AREA_M2 = 0.012
# This share of a head's surface is this near the ball. More is asked when it does not stand free, that is, when the
# space around it holds more than a trace of other surface: a headrest, or the rest of a cupboard whose corner it is.
ROUND_WITHIN_M = 0.025
MIN_ROUNDNESS, MIN_ROUNDNESS_CROWDED = 0.8, 0.95
MAX_AROUND_HEAD = 0.05
# The chest is no further than this from straight under the head.
MAX_LEAN_M = 0.24
# The trunk is looked for in these bands under the head's middle, and this far to each side of its own middle.
TRUNK_BANDS_M = np.arange(0.24, 0.55, 0.06)
TRUNK_HALF_WIDTH_M = 0.3
# Its visible width is between that of a slim profile and that of broad shoulders with both arms.
TRUNK_WIDTH_M = (0.17, 0.68)
# It fills this share of its outline, as a chair's back or a plant does not.
MIN_TRUNK_FILL = 0.5
# It is at least this much wider than the neck, which a bottle, a lamp or a stack of boxes mostly is not.
TRUNK_OVER_NECK = 1.25
# Furniture goes on sideways. On at least one side of a trunk there is only this share of its surface, such as an arm.
MAX_BESIDE_TRUNK = 0.25
# A pumpkin on a dresser has a level top this far under its middle, and one larger than shoulders and an arm.
LEVEL_DROPS_M, LEVEL_CELL_M, MAX_LEVEL_AREA_M2 = (0.05, 0.28), 0.06, 0.14
# With no colour to show a face, only square-on shoulders this wide make a person.
FACELESS_WIDTH_M = 0.33
FACELESS_OVER_NECK = 2.0


def head_centre(patch: Patch, view: Array) -> Array:
    """The middle of the ball that fits the points near the origin. It holds when the image cuts off the crown."""
    centre = 0.8 * HEAD_RADIUS_M * view
    offsets = patch.points - centre
    points = patch.points[np.einsum("ij,ij->i", offsets, offsets) < 0.2**2]
    for _ in range(8):
        sums = _pull_on_ball(points, centre)
        centre = centre + np.linalg.solve(sums[:, :3] + (0.03 * sums.trace() + 1e-6) * np.eye(3), sums[:, 3])
    return centre


@compiled
def _pull_on_ball(points: Array, centre: Array) -> Array:
    """The weighted normal equations, (3, 4), for the step that brings the ball's surface onto the points."""
    sums = np.zeros((3, 4))
    for i in range(len(points)):
        x, y, z = points[i, 0] - centre[0], points[i, 1] - centre[1], points[i, 2] - centre[2]
        if z > -0.09:  # the neck would pull it down
            distance = max(np.sqrt(x * x + y * y + z * z), 1e-6)
            terms = (x / distance, y / distance, z / distance, distance - HEAD_RADIUS_M)
            weight = np.exp(-((terms[3] / 0.03) ** 2))
            for row in range(3):
                for column in range(4):
                    sums[row, column] += weight * terms[row] * terms[column]
    return sums


def is_head(patch: Patch, head: Array) -> bool:
    """Whether the surface at `head` is a ball of the right size."""
    offsets = patch.points - head
    radius, above_neck = np.linalg.norm(offsets, axis=1), offsets[:, 2] > -0.08
    on_head, around = above_neck & (radius < 0.14), (offsets[:, 2] > -0.05) & (radius > 0.15)
    area_m2 = patch.area_m2[on_head].sum()
    if area_m2 < MIN_HEAD_AREA_M2 or _width(offsets[on_head, 0]) < MIN_HEAD_WIDTH_M:
        return False
    roundness = (abs(radius[on_head] - HEAD_RADIUS_M) < ROUND_WITHIN_M).mean()
    free = patch.area_m2[around].sum() < MAX_AROUND_HEAD * area_m2
    return bool(roundness >= (MIN_ROUNDNESS if free else MIN_ROUNDNESS_CROWDED))


def find_chest(patch: Patch, head: Array, face: bool) -> Array | None:
    """The middle of the chest's visible surface, if a neck and a trunk of human width are under `head`."""
    x, y, z = (patch.points - head).T
    under = (np.hypot(x, y) < TRUNK_HALF_WIDTH_M + 0.08) & (-z > TRUNK_BANDS_M[0]) & (-z < TRUNK_BANDS_M[-1])
    if under.sum() < 8:
        return None
    chest = np.median(patch.points[under] - head, axis=0)
    if np.hypot(*chest[:2]) > MAX_LEAN_M:
        return None
    aside, level = abs(x - chest[0]), (y > chest[1] - 0.2) & (y < chest[1] + 0.15)
    bands = np.digitize(-z, TRUNK_BANDS_M)
    trunk = level & (aside < TRUNK_HALF_WIDTH_M + 0.06) & (bands > 0) & (bands < len(TRUNK_BANDS_M))
    if np.count_nonzero(np.bincount(bands[trunk]) >= 3) < len(TRUNK_BANDS_M) - 2:
        return None
    width = _width(x[trunk])
    necks = [x[band] for top in (0.08, 0.11, 0.14) if (band := (np.hypot(x, y) < 0.2) & (abs(z + top) < 0.02)).any()]
    neck = min((_width(band) for band in necks), default=0.0)
    beside = level & (aside > TRUNK_HALF_WIDTH_M + 0.06) & (bands > 0) & (bands < len(TRUNK_BANDS_M) - 2)
    sides = (beside & (x < chest[0]), beside & (x > chest[0]))
    alone = min(patch.area_m2[side].sum() for side in sides) < MAX_BESIDE_TRUNK * patch.area_m2[trunk].sum()
    human = TRUNK_WIDTH_M[0] < width < TRUNK_WIDTH_M[1] and width > TRUNK_OVER_NECK * neck
    human &= patch.area_m2[trunk].sum() > MIN_TRUNK_FILL * width * np.ptp(TRUNK_BANDS_M)
    human &= face or width > max(FACELESS_WIDTH_M, FACELESS_OVER_NECK * neck)
    return chest + head if alone and human and _level_area_m2(x, y, z) < MAX_LEVEL_AREA_M2 else None


def _level_area_m2(x: Array, y: Array, z: Array) -> float:
    """Seen from above, the most that one thin layer under the head covers, leaving out what is behind the back."""
    under = (-z > LEVEL_DROPS_M[0]) & (-z < LEVEL_DROPS_M[1]) & (y < 0.2) & (np.hypot(x, y) < 0.6)
    cells = np.floor(np.column_stack([x, y])[under] / LEVEL_CELL_M) @ (1, 1000)
    layers = (abs(z[under] + drop) < 0.015 for drop in np.arange(*LEVEL_DROPS_M, 0.015))
    return max(len(np.unique(cells[layer])) for layer in layers) * LEVEL_CELL_M**2


def _width(values: Array) -> float:
    """Of an evenly filled span, unmoved by a few strays."""
    ordered = np.sort(values)
    margin = len(ordered) // 20
    return float(ordered[-1 - margin] - ordered[margin]) / 0.9
