"""What the networks have examined already, so that a moving camera spends them on the rest only."""

from collections import deque

import cv2
import numpy as np

from vil3drel.core.frame import Camera, Frame
from vil3drel.core.geometry import Array, transform_points
from vil3drel.perception.mapping.view import PRESENT, View, probe_image

MAX_LOOKS = 30
# A look keeps about this many columns of its depth, and a view is compared with it at every second one.
COLUMNS_KEPT = 160
SLACK_M = 0.03
# A place is examined again from under this share of the range that it was seen from.
MUCH_NEARER = 0.6
_SPECK = np.ones((3, 3), np.uint8)


class Coverage:
    def __init__(self) -> None:
        self._looks: deque[tuple[Array, Array, Array]] = deque(maxlen=MAX_LOOKS)

    def add(self, view: View, unfinished: list[int]) -> None:
        """The pieces with these ids were too little in view to count."""
        if isinstance(frame := view.reading, Frame):
            step = _step(frame)
            depth_m = frame.depth_m[::step, ::step] * ~np.isin(view.observation.mask[::step, ::step], unfinished)
            self._looks.append((depth_m.astype(np.float32), view.lens / step, np.linalg.inv(view.sensor_to_map)))

    def clear(self) -> None:
        self._looks.clear()

    def examined(self, view: View) -> Array | None:
        """A boolean image, which is also set where there is no depth. None before the first look, and for a cloud."""
        if not (self._looks and isinstance(frame := view.reading, Frame)):
            return None
        step = 2 * _step(frame)
        depth_m = frame.depth_m[::step, ::step]
        camera = Camera(*(view.lens / step), *depth_m.shape[::-1])
        points = camera.unproject(depth_m).reshape(-1, 3).astype(float)
        done = (points[:, 2] == 0) | (points[:, 2] > view.max_range_m)
        for seen_m, lens, map_to_sensor in self._looks:
            rest = np.flatnonzero(~done)
            then = transform_points(map_to_sensor @ view.sensor_to_map, points[rest])
            present = probe_image(then, seen_m, lens, SLACK_M, view.max_range_m)[0] == PRESENT
            done[rest] = present & (points[rest, 2] > MUCH_NEARER * then[:, 2])
        image = cv2.morphologyEx(done.reshape(depth_m.shape).view(np.uint8), cv2.MORPH_CLOSE, _SPECK)
        return cv2.resize(image, frame.depth_m.shape[::-1], interpolation=cv2.INTER_NEAREST).view(bool)


def _step(frame: Frame) -> int:
    return max(1, frame.camera.width // COLUMNS_KEPT)
