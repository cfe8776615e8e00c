"""Whether an arm is pointing, from a few joints."""

import math

import numpy as np

from vil3drel.core.geometry import Array

# In real poses, 99% of pointing fingertips are over 0.45 m from the eyes. A hand at the face or chest is nearer.
MIN_REACH_M = 0.4
MAX_REACH_M = 1.1
# A hanging arm ends more steeply below the eyes than this; pointing at the floor a metre away is less steep.
STEEPEST_SINE = math.sin(math.radians(62.0))
# A hand straight above the head is waving or stretching.
HIGHEST_SINE = math.sin(math.radians(65.0))
# Folded arms, a hand on the hip and a carried cup all bend the elbow by more than this.
MAX_BEND_COSINE = math.cos(math.radians(65.0))


def is_pointing(
    head: Array, fingertip: Array, up: Array, shoulder: Array | None = None, elbow: Array | None = None
) -> bool:
    ray = fingertip - head
    reach = float(np.linalg.norm(ray))
    if not (MIN_REACH_M < reach < MAX_REACH_M and -STEEPEST_SINE < ray @ up / reach < HIGHEST_SINE):
        return False
    if shoulder is None or elbow is None:
        return True
    upper, lower = elbow - shoulder, fingertip - elbow
    return bool(upper @ lower >= MAX_BEND_COSINE * np.linalg.norm(upper) * np.linalg.norm(lower))
