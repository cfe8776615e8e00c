"""The overlap of upright boxes."""

import math

import cv2
import numpy as np

from vil3drel.core.box import Box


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
