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
MIN_SIZE_M = 0.004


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


def fit_bounds(points: Array, normals: Array) -> Bounds:
    # Four times the normal's heading is the same for all sides of a box.
    sides = np.square(np.square(normals[:, 0] + 1j * normals[:, 1]))
    total, upright = complex(sides.sum()), float(abs(sides).sum())
    if upright > 0.2 * len(points) and abs(total) > MIN_SQUARENESS * upright:
        yaw = math.atan2(total.imag, total.real) / 4
    else:
        yaw = math.radians(cv2.minAreaRect(np.ascontiguousarray(points[:, :2]))[2])
    turned = np.sort(_turn(yaw) @ points.T, axis=1)
    skip = int(TRIM * len(points))
    return Bounds(turned[:, skip].copy(), turned[:, -1 - skip].copy(), yaw)
