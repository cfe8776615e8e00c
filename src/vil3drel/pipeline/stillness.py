"""Notices when a camera at rest sees something that its last keyframe did not.

Depth misses a pen or a magazine, so a robot that stops somewhere new, or sees one put down, takes a proper look.
"""

from collections import deque

import cv2
import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import median

THUMBNAIL = (80, 60)
# A cell has changed when a channel differs by this much, out of 255, once the exposure is allowed for.
CHANGED_LEVEL = 28
# The camera is at rest when under this share of the cells changed over these frames.
MAX_MOVING_SHARE = 0.05
STILL_FRAMES = 3
MIN_CHANGED_CELLS = 6  # a phone at 2 m
# After a look, a further one waits this many frames, so that a screen in view cannot keep the networks busy.
REST_FRAMES = 30
NEW_VIEW_SHARE = 0.1
# A camera on a mast or in a hand sways by up to this many cells, and sees nothing new by it.
SWAY_CELLS = 3


class StillWatcher:
    def __init__(self) -> None:
        self._recent: deque[Array] = deque(maxlen=STILL_FRAMES)
        self._examined: Array | None = None
        self._frames_since = 0

    def wants_a_look(self, reading: Frame | Cloud) -> bool:
        if (now := _thumbnail(reading)) is None or not isinstance(reading, Frame):
            return False
        self._recent.append(now)
        self._frames_since += 1
        if len(self._recent) < STILL_FRAMES or self._examined is None:
            return False
        moving = _changed(self._recent[0], now) | _changed(self._recent[-2], now)
        if moving.mean() > MAX_MOVING_SHARE:
            return False
        # People and the robot's own body have no depth here.
        measured = cv2.resize(reading.depth_m, THUMBNAIL, interpolation=cv2.INTER_NEAREST) > 0
        changed = _changed(self._examined, now, SWAY_CELLS) & ~moving
        if changed.mean() > NEW_VIEW_SHARE / 4 and _changed(self._examined, now).mean() > NEW_VIEW_SHARE:
            return True
        return self._frames_since >= REST_FRAMES and int(np.count_nonzero(changed & measured)) >= MIN_CHANGED_CELLS

    def examined(self, reading: Frame | Cloud) -> None:
        self._examined, self._frames_since = _thumbnail(reading), 0


def _thumbnail(reading: Frame | Cloud) -> Array | None:
    if isinstance(reading, Cloud) or reading.color is None:
        return None
    fine = cv2.resize(reading.color, (2 * THUMBNAIL[0], 2 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(fine, THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)


def _changed(before: Array, now: Array, slack: int = 0) -> Array:
    """The cells whose colour in either picture is not among those within `slack` cells in the other."""
    gain = median(((now[::3, ::3] + 10) / (before[::3, ::3] + 10)).reshape(-1, 3))
    before, square = gain * (before + 10) - 10, np.ones((2 * slack + 1,) * 2, np.uint8)
    excess = [
        np.maximum(a - cv2.dilate(b, square), cv2.erode(b, square) - a) for a, b in ((before, now), (now, before))
    ]
    return np.maximum.reduce(cv2.split(np.maximum(*excess))) > CHANGED_LEVEL
