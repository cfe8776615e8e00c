"""The tip of an outstretched arm: a point in free space that nothing continues beyond, with an arm leading up to it."""

import numpy as np
from scipy.spatial import cKDTree

from vil3drel.core.geometry import Array
from vil3drel.perception.people.patch import RING, Patch
from vil3drel.perception.people.posture import MAX_REACH_M, MIN_REACH_M, is_pointing

UP = np.array([0.0, 0.0, 1.0])
VOXEL_M = 0.03
# Nothing within this distance of a fingertip is farther from the neck. A hand on a knee or a table fails that.
TIP_CLEARANCE_M = 0.075
# Within this radius of the tip there is only a hand, which the camera sees as this much area; a surface is more.
HAND_RADIUS_M = 0.13
HAND_AREA_M2 = (0.001, 0.02)
# Seen from the camera, this share of a ring around the hand is at least this far behind it.
RING_RADIUS_M = 0.1
RING_BEHIND_M = 0.06
MIN_RING_CLEAR = 0.7
# From the head's middle down to the shoulders, and from the spine to either of them.
SHOULDER_DROP_M = 0.22
SHOULDER_SPAN_M = 0.17
ARM_LENGTH_M = (0.36, 0.92)
# The line from shoulder to tip lies within this distance of the arm's visible surface, over this share of its length.
ARM_RADIUS_M = 0.075
MIN_ARM_SEEN = 0.8
# A pointing arm may sag at the elbow by this much.
ELBOW_SAGS_M = (0.0, 0.06, 0.12)
# The hand continues the line of the arm to within about 55 degrees, as the top of a bottle in its way does not.
HAND_ALIGNMENT = 0.57

_ALONG = np.linspace(0.15, 0.95, 12)[:, None]
_AT_ELBOW = 1 - abs(_ALONG - 0.45) / 0.55


def find_fingertip(patch: Patch, head: Array, chest: Array) -> Array | None:
    """All in one z-up frame whose y leads away from the camera. None if no arm points."""
    points = patch.points
    neck = np.array([(head[0] + chest[0]) / 2, (head[1] + chest[1] + 0.1) / 2, head[2] - SHOULDER_DROP_M])
    distances = np.linalg.norm(points - neck, axis=1)
    # Each voxel is stood for by its point farthest from the neck, so that a fingertip survives.
    order = np.argsort(-distances)
    cells = np.floor(points[order] / VOXEL_M).astype(np.int64) @ (1 << 20, 1 << 10, 1)
    _, firsts, voxel = np.unique(cells, return_index=True, return_inverse=True)
    kept, area_m2 = order[np.sort(firsts)], np.bincount(voxel, patch.area_m2[order])[firsts.argsort()]
    points = points[kept]
    tree = cKDTree(points, balanced_tree=False)
    outermost = np.ones(len(points), bool)
    outermost[tree.query_pairs(TIP_CLEARANCE_M, output_type="ndarray")[:, 1]] = False
    reach = np.linalg.norm(points - head, axis=1)
    turns = np.exp(2j * np.pi * np.arange(12) / 12)
    shoulders = neck + SHOULDER_SPAN_M * np.stack([turns.real, turns.imag, 0 * turns.real], axis=1)

    best, best_score = None, 0.0
    for tip in points[outermost & (reach > MIN_REACH_M) & (reach < MAX_REACH_M)]:
        if not is_pointing(head, tip, UP):
            continue
        voxels = tree.query_ball_point(tip, HAND_RADIUS_M)
        hand = area_m2[voxels] @ points[voxels] / area_m2[voxels].sum()
        if not (HAND_AREA_M2[0] < area_m2[voxels].sum() < HAND_AREA_M2[1] and _stands_clear(patch, hand, tip)):
            continue
        arms = tip - shoulders
        lengths = np.linalg.norm(arms, axis=1)
        outward = tip - hand
        alignment = arms @ outward / (lengths * np.linalg.norm(outward) + 1e-9)
        usable = (alignment > HAND_ALIGNMENT) & (lengths > ARM_LENGTH_M[0]) & (lengths < ARM_LENGTH_M[1])
        if not usable.any():
            continue
        lines = shoulders[usable, None] + _ALONG * arms[usable, None]
        paths = lines - np.multiply.outer(ELBOW_SAGS_M, _AT_ELBOW * UP)[:, None]
        seen = (tree.query(paths, distance_upper_bound=ARM_RADIUS_M)[0] < np.inf).mean(axis=-1).max()
        # An elbow, or a thing just beyond the hand, may pass all of that too, but less well than the hand does.
        score = 2 * seen + alignment[usable].max() + 0.5 * patch.skin(kept[voxels]).mean() + np.hypot(*(tip - neck)[:2])
        if seen >= MIN_ARM_SEEN and score > best_score:
            best, best_score = tip, score
    return best


def _stands_clear(patch: Patch, hand: Array, tip: Array) -> bool:
    """Unlike a surface that only seems to end because something hides the rest."""
    behind = patch.depth_around(hand, RING_RADIUS_M)
    forward = (tip - hand) @ patch.axes
    weights = 1 + RING @ forward / (np.linalg.norm(forward) + 1e-9)  # the arm itself crosses the ring at the back
    return bool(np.average((behind > RING_BEHIND_M) + 0.75 * np.isnan(behind), weights=weights) >= MIN_RING_CLEAR)
