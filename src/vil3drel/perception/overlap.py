"""The overlap of upright boxes, and which of two scenes' objects are the same by it."""

import math

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from vil3drel.core.box import Box
from vil3drel.core.scene import Scene, SceneObject

MIN_IOU = 0.25
STRUCTURE = ("floor", "wall", "ceiling")


def box_iou(a: Box, b: Box) -> float:
    """Intersection over union of two boxes that stand upright in a z-up frame, at any heading."""
    if math.dist(a.center, b.center) > (math.hypot(*a.size) + math.hypot(*b.size)) / 2:
        return 0.0
    corners = [box.corners() - a.center for box in (a, b)]
    height = min(own[:, 2].max() for own in corners) - max(own[:, 2].min() for own in corners)
    # In millimetres, since OpenCV's tolerances are meant for pixels.
    outlines = [(1000 * own[[0, 2, 6, 4], :2]).astype(np.float32) for own in corners]
    shared = max(0.0, height) * cv2.intersectConvexConvex(outlines[0], outlines[1])[0] / 1e6
    return float(shared / max(math.prod(a.size) + math.prod(b.size) - shared, 1e-12))


def match(truth: Scene, mapped: Scene) -> dict[int, int]:
    """True ids to mapped ids, one to one, so that a double counts as wrong."""

    def overlap(a: SceneObject, b: SceneObject) -> float:
        return box_iou(a.box, b.box) if b.label not in STRUCTURE else 0.0

    ious = np.array([overlap(a, b) for a in truth.objects for b in mapped.objects])
    ious = np.where(ious >= MIN_IOU, ious, 0).reshape(len(truth.objects), len(mapped.objects))
    pairs = zip(*linear_sum_assignment(ious, maximize=True), strict=True)
    return {truth.objects[row].id: mapped.objects[column].id for row, column in pairs if ious[row, column]}
