"""How well a person's pointing and gaze fit each object."""

import math
from dataclasses import dataclass

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.grounding.aiming import GAZE, POINTING, sight_axes

# A ray that means no object falls anywhere in the half of the sphere in front of the person. A steradian.
STRAY_DENSITY = 1 / (2 * math.pi)
# Someone who points looks elsewhere, at the listener for one, about this often.
LOOKS_AWAY = 0.3
# A head turned to within this angle of the robot is a glance at it.
GLANCE_COSINE = math.cos(math.radians(15.0))
# People aim at the middle of an object: the spread of the aim point, as a share of the object's extent.
AIM_POINT_SPREAD = 0.2
# Nobody means what is this near their eyes, or within this share of the way to their fingertip, such as their sleeve.
MIN_DISTANCE_M = 0.3
WITHIN_REACH = 0.85
# What a depth camera adds to a person's own error, in radians.
POINTING_NOISE = 0.03
GAZE_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Gesture:
    """`ratios[i]` is how much likelier the rays are if object i is meant than if they are stray."""

    ratios: Array
    pointing: bool


def weigh_gesture(
    centers: Array, edges: Array, head: Array, pointing: Array | None, gaze: Array | None, robot: Array | None
) -> Gesture | None:
    """None when the body says nothing. All is z-up; `edges` (n, 3, 3) has each box's three edges as its columns."""
    if gaze is not None and robot is not None and gaze @ (robot - head) > GLANCE_COSINE * np.linalg.norm(robot - head):
        gaze = None
    if pointing is None and gaze is None:
        return None
    offsets = centers - head
    distances = np.linalg.norm(offsets, axis=1)
    axes = sight_axes(offsets)
    blur = ((axes[:, :2] @ edges) ** 2).sum(-1) * (AIM_POINT_SPREAD / distances.clip(MIN_DISTANCE_M)[:, None]) ** 2
    nearest_m = MIN_DISTANCE_M if pointing is None else max(MIN_DISTANCE_M, WITHIN_REACH * np.hypot.reduce(pointing))
    ratios = (distances > nearest_m).astype(float)
    if pointing is not None:
        ratios *= POINTING.likelihood(axes, pointing, blur + POINTING_NOISE**2) / STRAY_DENSITY
    if gaze is not None:
        looks = GAZE.likelihood(axes, gaze, blur + GAZE_NOISE**2) / STRAY_DENSITY
        ratios *= looks if pointing is None else LOOKS_AWAY + (1 - LOOKS_AWAY) * looks
    return Gesture(ratios, pointing is not None)
