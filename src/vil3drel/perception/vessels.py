"""Mugs and bowls. Depth shows a vessel's inside and outside as separate things, but they share one round rim."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import compiled

# The rim is the band this far under a thing's highest point.
RIM_BAND_M = 0.015
# Points of a rim lie this close to its circle, on average.
RIM_ERROR_M = 0.005
RADIUS_M = (0.02, 0.2)
MIN_RIM_POINTS = 5
# The gap that a jump in depth leaves between two things, in surfels.
SEAM_PX = 4


@compiled
def shared_rims(points: Array, things: Array, tops: Array) -> Array:
    """Pairs of things, as a square matrix, that meet in the image `things` and have their tops on one level circle."""
    count = len(tops)
    rows, columns = things.shape
    meet = np.zeros((count, count), np.bool_)
    for row in range(rows - SEAM_PX):
        for column in range(columns - SEAM_PX):
            meet[things[row, column], things[row + SEAM_PX, column]] = True
            meet[things[row, column], things[row, column + SEAM_PX]] = True
    labels = things.ravel()
    # Sums of x^i y^j over each rim, from which the least-squares circle of any two rims follows.
    sums = np.zeros((count, 5, 5))
    for i in range(len(labels)):
        if labels[i] and points[i, 2] > tops[labels[i]] - RIM_BAND_M:
            for j in range(5):
                for k in range(5 - j):
                    sums[labels[i], j, k] += np.float64(points[i, 0]) ** j * np.float64(points[i, 1]) ** k
    pairs = np.zeros((count, count), np.bool_)
    for a in range(1, count):
        for b in range(1, a):
            level = abs(tops[a] - tops[b]) < RIM_BAND_M
            if level and (meet[a, b] or meet[b, a]) and min(sums[a, 0, 0], sums[b, 0, 0]) >= MIN_RIM_POINTS:
                pairs[a, b] = _is_circle((sums[a] / sums[a, 0, 0] + sums[b] / sums[b, 0, 0]) / 2)
    return pairs


@compiled
def _is_circle(m: Array) -> bool:
    """Regresses q = x^2 + y^2 on x and y. On a circle of radius r, a point d off it leaves a residual of 2 r d."""
    x, y, q = m[1, 0], m[0, 1], m[2, 0] + m[0, 2]
    xx, xy, yy = m[2, 0] - x * x, m[1, 1] - x * y, m[0, 2] - y * y
    xq, yq = m[3, 0] + m[1, 2] - x * q, m[2, 1] + m[0, 3] - y * q
    determinant = xx * yy - xy * xy
    if determinant < 1e-14:
        return False
    u, v = (yy * xq - xy * yq) / determinant, (xx * yq - xy * xq) / determinant
    residual = m[4, 0] + 2 * m[2, 2] + m[0, 4] - q * q - u * xq - v * yq
    radius = np.sqrt(xx + yy + (x - u / 2) ** 2 + (y - v / 2) ** 2)
    return RADIUS_M[0] < radius < RADIUS_M[1] and residual < (2 * radius * RIM_ERROR_M) ** 2
