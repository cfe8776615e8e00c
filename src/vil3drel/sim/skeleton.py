"""The skeleton view: a person's bones as lines on black, through the same camera as a colour view."""

import cv2
import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.sim.cameras import Shot, Size
from vil3drel.sim.people.avatar import FINGERS, PARENTS

COLOURS = {"left": (70, 170, 255), "right": (255, 140, 60)}
NEAREST_M = 0.1
# OpenCV draws at fractions of a pixel when given this many further bits.
SHIFT = 4


def draw_skeleton(joints: dict[str, Array], shot: Shot, size: Size) -> Array:
    image, camera = np.zeros((size[1], size[0], 3), np.uint8), shot.camera(size)
    for joint, parent in ((joint, parent) for joint, parent in PARENTS.items() if parent):
        far, near = sorted(shot.to_optical([joints[joint], joints[parent]]), key=lambda point: -point[2])
        if far[2] > NEAREST_M:
            near = near if near[2] >= NEAREST_M else far + (near - far) * (far[2] - NEAREST_M) / (far[2] - near[2])
            start, end = np.rint(camera.project([far, near]) * 2**SHIFT).astype(int).tolist()
            thickness = max(round(size[1] / (480 if any(finger in joint for finger in FINGERS) else 160)), 1)
            cv2.line(
                image, start, end, COLOURS.get(joint.split("_")[0], (240, 240, 240)), thickness, cv2.LINE_AA, SHIFT
            )
    return image
