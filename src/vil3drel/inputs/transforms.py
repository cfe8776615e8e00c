"""The tree of coordinate frames over time, as /tf and /tf_static describe it."""

import threading
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, as_quaternion, as_vector, rigid_transform
from vil3drel.inputs.messages import frame_name, stamp_s

HISTORY_S = 10.0  # as in tf2
# A stamp this far behind its predecessor is no late message: the clock was reset, or a bag started again.
JUMP_BACK_S = 1.0
SAME_STAMP_S = 1e-6  # what a double keeps of a stamp since 1970
# A link may be taken as unchanged for this long, if at its last speed it would have moved less than MAX_HELD_ERROR.
MAX_HOLD_S = 2.0
MAX_HELD_ERROR = 0.005  # metres, or half the angle in radians
# The frames that stay still and have z up (REP 105), best first.
FIXED_FRAMES = ("map", "odom", "world", "odom_combined")


class NoTransform(InputError):
    """The frames are not connected."""


class NotAtThatTime(NoTransform):
    """The frames are connected, but the stamp is outside what has arrived. TF has `reached` that other stamp."""

    def __init__(self, message: str, reached: float):
        super().__init__(message)
        self.reached = reached


@dataclass
class _Link:
    """A child's poses in its parent, each (x, y, z, qx, qy, qz, qw). A static link has one pose and no stamps."""

    parent: str
    stamps: list[float] = field(default_factory=list)
    poses: list[tuple[float, ...]] = field(default_factory=list)

    def insert(self, stamp: float, pose: tuple[float, ...]) -> None:
        index = bisect_left(self.stamps, stamp)
        same = index < len(self.stamps) and self.stamps[index] == stamp
        self.stamps[index : index + same], self.poses[index : index + same] = [stamp], [pose]
        old = min(bisect_left(self.stamps, self.stamps[-1] - HISTORY_S), max(0, len(self.stamps) - 2))
        del self.stamps[:old], self.poses[:old]

    def at(self, stamp: float | None, hold: bool) -> Array | None:
        if stamp is None or not self.stamps:
            return np.array(self.poses[-1])
        nearest = min(max(stamp, self.stamps[0]), self.stamps[-1])
        gap_s = abs(stamp - nearest)
        if gap_s > (MAX_HOLD_S if hold else SAME_STAMP_S):
            return None
        if len(self.stamps) == 1:
            return np.array(self.poses[0])
        index = max(1, bisect_left(self.stamps, nearest))
        before, after = np.array(self.poses[index - 1 : index + 1])
        after[3:] *= np.copysign(1, before[3:] @ after[3:])
        span_s = self.stamps[index] - self.stamps[index - 1]
        if np.abs(after - before).max() * gap_s / span_s > MAX_HELD_ERROR:
            return None
        return _interpolate(before, after, (nearest - self.stamps[index - 1]) / span_s)


def _interpolate(before: Array, after: Array, share: float) -> Array:
    """Linear in position, and along the great circle in orientation."""
    turn = np.arccos(min(1.0, float(before[3:] @ after[3:]))) / np.pi
    orientation = (1 - share) * np.sinc((1 - share) * turn) * before[3:] + share * np.sinc(share * turn) * after[3:]
    return np.concatenate([before[:3] + share * (after[:3] - before[:3]), orientation / np.linalg.norm(orientation)])


class TransformTree:
    """Safe to fill from one thread and read from another."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        self._lock = threading.RLock()

    def add(self, parent: str, child: str, translation: Any, rotation: Any, stamp: float | None = None) -> None:
        """The pose of `child` in `parent`. With no stamp it holds at all times."""
        parent, child = frame_name(parent), frame_name(child)
        what = f"the transform from {parent!r:.80} to {child!r:.80}"
        pose = as_vector(translation, f"the translation of {what}") + as_quaternion(rotation, f"the rotation of {what}")
        with self._lock:
            if not parent or not child or child in self._ancestors(parent):
                raise InputError(f"{what} has an empty frame name or makes a loop")
            link = self._links.get(child)
            if stamp is None:
                self._links[child] = _Link(parent, [], [pose])
            elif link and link.parent == parent and link.stamps and stamp >= link.stamps[-1] - JUMP_BACK_S:
                link.insert(stamp, pose)
            else:
                self._links[child] = _Link(parent, [stamp], [pose])

    def add_message(self, message: Any, static: bool = False) -> None:
        """A tf2_msgs/TFMessage. A bad entry raises `InputError`, once the good ones are in."""
        problem = None
        for entry in message.transforms:
            t, q = entry.transform.translation, entry.transform.rotation
            stamp = None if static else stamp_s(entry.header.stamp)
            try:
                self.add(entry.header.frame_id, entry.child_frame_id, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w), stamp)
            except InputError as error:
                problem = error
        if problem:
            raise problem

    def lookup(self, target: str, source: str, stamp: float | None = None, hold: bool = False) -> Array:
        """The 4x4 matrix from `source` to `target`, at `stamp` or else the latest.

        With `hold`, a link that was all but still may be used a little beyond its last stamp.
        """
        with self._lock:
            up, down = self._ancestors(frame_name(source)), self._ancestors(frame_name(target))
            if up[-1] != down[-1]:
                known = f"TF has: {', '.join(self.frames()):.300}" if self._links else "no TF has arrived"
                raise NoTransform(f"no transform from {up[0]!r} to {down[0]!r}; {known}")
            source_to_shared = self._chain([frame for frame in up if frame not in down], stamp, hold)
            target_to_shared = self._chain([frame for frame in down if frame not in up], stamp, hold)
        return np.linalg.solve(target_to_shared, source_to_shared)

    def nearest(self, target: str, source: str, stamp: float) -> Array:
        """At `stamp` where that is known, and otherwise the latest."""
        try:
            return self.lookup(target, source, stamp)
        except NotAtThatTime:
            return self.lookup(target, source)

    def newest_stamp(self, frame: str) -> float | None:
        """Of the frame's own link. None where that is static or unknown."""
        with self._lock:
            link = self._links.get(frame_name(frame))
            return link.stamps[-1] if link and link.stamps else None

    def fixed_frame(self, source: str, chosen: str = "") -> str:
        """`chosen`, or else the best standard fixed frame above `source`, with any prefix such as `robot1/`."""
        if frame_name(chosen):
            return frame_name(chosen)
        with self._lock:
            above = {frame.rpartition("/")[2]: frame for frame in self._ancestors(frame_name(source))}
        return next((above[name] for name in FIXED_FRAMES if name in above), FIXED_FRAMES[0])

    def frames(self) -> list[str]:
        with self._lock:
            return sorted({*self._links, *(link.parent for link in self._links.values())})

    def clear(self) -> None:
        """Static links stay, since they are sent only once."""
        with self._lock:
            self._links = {child: link for child, link in self._links.items() if not link.stamps}

    def _ancestors(self, frame: str) -> list[str]:
        path = [frame]
        while path[-1] in self._links:
            path.append(self._links[path[-1]].parent)
        return path

    def _chain(self, children: list[str], stamp: float | None, hold: bool) -> Array:
        matrix = np.eye(4)
        for child in children:
            link = self._links[child]
            pose = link.at(stamp, hold)
            if pose is None:
                assert stamp is not None
                late_s, early_s = stamp - link.stamps[-1], link.stamps[0] - stamp
                when = f"ends {late_s:.2f} s before" if late_s > 0 else f"starts {early_s:.2f} s after"
                raise NotAtThatTime(f"TF from {link.parent!r} to {child!r} {when} the data's stamp", link.stamps[-1])
            matrix = rigid_transform(pose[:3], pose[3:]) @ matrix
        return matrix
