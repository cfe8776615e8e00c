"""Upright boxes around the visible part of a thing, in a z-up frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vil3drel.core.geometry import Array

# This share of the points at each end of each axis is taken for noise.
TRIM = 0.006
# Upright faces set the heading where their normals agree this well (1 for a box, 0 for a cylinder).
MIN_SQUARENESS = 0.3
# They do not where another heading needs under this share of the footprint: a carrot's normals lean toward the camera.
TIGHT_SHARE, MIN_AREA_M2 = 0.65, 1e-4
MIN_SIZE_M = 0.004
# A round thing's normals fan out this much (0.5 all round, 0 for a plane), and miss its axis by under this share of
# its radius. Larger curved things are seldom whole circles.
MIN_FAN = 0.12
MAX_MISS = 0.3
MAX_RADIUS_M = 0.16


@dataclass(eq=False)
class Bounds:
    """`low` and `high` are along axes turned by `yaw` about z."""

    low: Array
    high: Array
    yaw: float

    @property
    def size(self) -> Array:
        return np.maximum(self.high - self.low, MIN_SIZE_M)

    @cached_property
    def axes(self) -> Array:
        """One a row."""
        return _turn(self.yaw)

    @property
    def centre(self) -> Array:
        return (self.low + self.high) / 2 @ self.axes

    def covers(self, point: Array) -> bool:
        x, y, _ = self.axes @ point
        return bool(self.low[0] <= x <= self.high[0] and self.low[1] <= y <= self.high[1])


def _turn(yaw: float) -> Array:
    cosine, sine = math.cos(yaw), math.sin(yaw)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def completed(points: Array, normals: Array) -> Array:
    """A round thing's points with its hidden back, turned about the upright axis that all its normals point from."""
    middle = points[:, :2].mean(0)
    across = normals[:, 1::-1] * np.array([1, -1], np.float32)
    offsets = ((points[:, :2] - middle) * across).sum(1)
    (xx, xy), (_, yy) = (across.T @ across).tolist()
    if xx * yy - xy * xy < (MIN_FAN * len(points)) ** 2:
        return points
    shift = np.array([[yy, -xy], [-xy, xx]]) @ (offsets @ across) / (xx * yy - xy * xy)
    miss_m = math.sqrt(np.square(offsets - across @ shift).sum() / (xx + yy))
    radius_m = float(np.hypot(*(points[:, :2] - middle - shift).T).mean())
    if miss_m > MAX_MISS * radius_m or radius_m > MAX_RADIUS_M:
        return points
    back = points.copy()
    back[:, :2] = 2 * (middle + shift) - points[:, :2]
    return np.concatenate([points, back])


def fit_bounds(points: Array, normals: Array) -> Bounds:
    # Four times the normal's heading is the same for all sides of a box.
    sides = np.square(np.square(normals[:, 0] + 1j * normals[:, 1]))
    total, upright = complex(sides.sum()), float(abs(sides).sum())
    _, (width, depth), degrees = cv2.minAreaRect(np.ascontiguousarray(points[:, :2]))
    if upright > 0.2 * len(normals) and abs(total) > MIN_SQUARENESS * upright:
        square = _bounds_at(points, math.atan2(total.imag, total.real) / 4)
        if TIGHT_SHARE * square.size[0] * square.size[1] < width * depth + MIN_AREA_M2:
            return square
    return _bounds_at(points, math.radians(degrees))


def _bounds_at(points: Array, yaw: float) -> Bounds:
    turned = np.sort(_turn(yaw) @ points.T, axis=1)
    skip = int(TRIM * len(points))
    return Bounds(turned[:, skip].copy(), turned[:, -1 - skip].copy(), yaw)
