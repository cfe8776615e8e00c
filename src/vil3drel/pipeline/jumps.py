"""Notices when the fixed frame leaps, as it does when a robot finds out where it is."""

from contextlib import suppress

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, transform_points
from vil3drel.inputs.transforms import NoTransform, TransformTree

# A move is measured by how far it takes what the camera sees at about this range.
LEVER_M = 1.5
# The map absorbs a smaller move by itself, as it does the noise of a pose.
MIN_JUMP_M = 0.08
MIN_JUMP_WITHOUT_ODOMETRY_M = 0.2
# A smaller jump mends recent drift, so objects that were mapped long ago are where they should be.
RELOCATION_M = 1.0
RECENT_S = 30.0
# A camera that has not moved sees this share of its depth within this much of what it was.
STILL_SHARE = 0.9
STILL_DEPTH_SHARE = 0.02
STILL_MIN_OBJECTS = 2


class JumpWatcher:
    def __init__(self, tree: TransformTree | None):
        self._tree = tree
        self._odometry: Array | None = None
        self._last: dict[str, tuple[Array, Array]] = {}

    def jump(self, reading: Frame | Cloud, pose: Array, source: str, object_count: int) -> tuple[Array, float] | None:
        """The move from the frame as it was to the frame as it is, and since when objects should go with it."""
        move, least_m = None, MIN_JUMP_M
        odometry, self._odometry = self._odometry, self._odometry_pose(reading)
        if odometry is not None and self._odometry is not None:
            move = self._odometry @ np.linalg.inv(odometry)
        elif isinstance(reading, Frame):
            depth_m, last = reading.depth_m[::16, ::16].copy(), self._last.get(source)
            self._last[source] = pose, depth_m
            # A bare floor or wall looks the same from a camera that glides along it. Objects do not.
            if last and object_count >= STILL_MIN_OBJECTS and _unchanged(last[1], depth_m):
                move, least_m = pose @ np.linalg.inv(last[0]), MIN_JUMP_WITHOUT_ODOMETRY_M
        if move is None:
            return None
        seen = transform_points(pose, [(0, 0, 0), (0, 0, LEVER_M)])
        size_m = np.linalg.norm(transform_points(move, seen) - seen, axis=1).max()
        if size_m < least_m:
            return None
        self._last = {name: last for name, last in self._last.items() if name == source}
        return move, -np.inf if size_m > RELOCATION_M else reading.stamp - RECENT_S

    def _odometry_pose(self, reading: Frame | Cloud) -> Array | None:
        odometry = [name for name in self._tree.frames() if name.rpartition("/")[2] == "odom"] if self._tree else []
        if self._tree and len(odometry) == 1:
            with suppress(NoTransform):
                return self._tree.lookup(reading.frame_id, odometry[0], reading.stamp, hold=True)
        return None


def _unchanged(before: Array, now: Array) -> bool:
    if before.shape != now.shape or not (both := (before > 0) & (now > 0)).any():
        return False
    return bool(np.mean(abs(before - now)[both] < STILL_DEPTH_SHARE * now[both]) > STILL_SHARE)
