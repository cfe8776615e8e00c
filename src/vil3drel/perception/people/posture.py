"""Whether an arm is pointing, from a few joints."""

import math

import numpy as np

from vil3drel.core.geometry import Array

# A hand at the face or the chest is nearer the eyes than this; 99% of real pointing fingertips are beyond 0.45 m.
MIN_REACH_M = 0.34
MAX_REACH_M = 1.1
# A hanging arm ends both this steeply and this far below the eyes. Pointing at the floor a metre away is less steep,
# and pointing at the near edge of a table is less far.
HANGING_SINE = math.sin(math.radians(64.0))
HANGING_DROP_M = 0.7
# A hand straight above the head is waving or stretching.
HIGHEST_SINE = math.sin(math.radians(65.0))
# Folded arms, a hand on the hip and a carried cup all bend the elbow by more than this.
MAX_BEND_COSINE = math.cos(math.radians(65.0))


def hangs(head_to_hand: Array, up: Array) -> bool:
    return bool(-head_to_hand @ up > max(HANGING_DROP_M, HANGING_SINE * float(np.linalg.norm(head_to_hand))))


def is_pointing(
    head: Array, fingertip: Array, up: Array, shoulder: Array | None = None, elbow: Array | None = None
) -> bool:
    ray = fingertip - head
    reach = float(np.linalg.norm(ray))
    if not MIN_REACH_M < reach < MAX_REACH_M or hangs(ray, up) or ray @ up > HIGHEST_SINE * reach:
        return False
    if shoulder is None or elbow is None:
        return True
    upper, lower = elbow - shoulder, fingertip - elbow
    return bool(upper @ lower >= MAX_BEND_COSINE * np.linalg.norm(upper) * np.linalg.norm(lower))
