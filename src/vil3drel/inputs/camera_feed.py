"""One camera's messages, from topics or from a bag, as posed frames or clouds. It never queues: the newest wins."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array
from vil3drel.inputs.cloud_image import OPTICAL_TO_BODY
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.inputs.image_pair import Unregistered, frame_from_messages, sensor_frame
from vil3drel.inputs.stamp_matcher import MAX_APART_S, Arrival, StampMatcher
from vil3drel.inputs.transforms import NotAtThatTime, NoTransform, TransformTree

ROLES = ("color", "depth", "color_info", "depth_info", "points")
# Images give more than the cloud made from them, so a cloud is ignored for this long after a pair of images.
IMAGES_PREFERRED_S = 2.0
MAX_TF_LAG_S = 5.0

Pair = tuple[Arrival, Arrival | None]


class CameraFeed:
    """`add` is cheap, for a subscriber's callback; `take` decodes, and may run on another thread.

    An empty `fixed_frame` means map, odom or world, whichever TF has. `rectified` says that the colour topic is
    already undistorted. `colour=False` is for a camera that gives depth only. `now_s` is any steady clock.
    """

    def __init__(
        self,
        tree: TransformTree,
        fixed_frame: str = "",
        rectified: bool = False,
        tf_wait_s: float = 0.5,
        colour: bool = True,
    ):
        self.pose_problem = ""
        self._tree, self._fixed_frame, self._tf_wait_s = tree, fixed_frame, tf_wait_s
        self._rectified, self._colour = rectified, colour
        self._images, self._clouds = StampMatcher(), StampMatcher()
        self._infos: dict[str, Any] = {}
        self._received = dict.fromkeys(ROLES, 0)
        self._taken = 0
        self._images_taken_s = -np.inf
        self._unconnected = False
        self._held_back: tuple[Pair, tuple[int, int]] | None = None
        self._awaited: Pair | None = None  # kept even when newer pairs have pushed it out of the queue
        self._tf_reached = (0.0, 0.0)
        self._body_axes: dict[str, bool] = {}
        self._lock = threading.Lock()

    def add(self, role: str, message: Any, now_s: float) -> None:
        with self._lock:
            self._received[role] += 1
            if role.endswith("_info"):
                self._infos[role] = message
            elif role != "points":
                self._images.add(message, role == "color", now_s)
            elif now_s - self._images_taken_s > IMAGES_PREFERRED_S:
                self._clouds.add(message, False, now_s)

    def take(self, now_s: float) -> Frame | Cloud | None:
        """The newest reading whose pose is known. After `tf_wait_s` without one, the newest reading with no pose."""
        with self._lock:
            matcher, pairs = self._ready(now_s)
            pairs += [self._awaited] if self._awaited and pairs else []
            chosen = self._choose(pairs, now_s)
            if chosen is None:
                return None
            (depth, colour), fixed_frame, pose = chosen
            matcher.consume(depth, colour)
            self._awaited = None
            infos, known, self._held_back = dict(self._infos), self._calibration_known(), None
            self._taken += 1
            if matcher is self._images:
                self._images_taken_s = now_s
                self._clouds.depths.clear()
        if matcher is self._clouds:
            cloud = decode_cloud(depth.message)
            return cloud if pose is None else replace(cloud, sensor_to_world=pose, frame_id=fixed_frame)
        try:
            frame = frame_from_messages(depth.message, colour and colour.message, infos, self._tree, self._rectified)
        except Unregistered:
            with self._lock:
                self._held_back = (depth, colour), known
            raise
        if pose is None:
            return frame
        return replace(frame, camera_to_world=self._optical(frame.frame_id, pose), frame_id=fixed_frame)

    @property
    def pending(self) -> bool:
        """Whether a later `take` may give something even if no message comes."""
        with self._lock:
            return bool(self._ready(np.inf)[1])

    @property
    def dropped(self) -> int:
        """Readings that were passed over for newer ones."""
        with self._lock:
            waiting = len(self._images.depths) + len(self._clouds.depths)
            return max(0, (self._received["depth"] or self._received["points"]) - self._taken - waiting)

    @property
    def waiting_for(self) -> str:
        """Why nothing comes, or "" when nothing is missing."""
        with self._lock:
            if self._received["points"]:
                return ""
            needed = {"depth": "depth image", "color": "colour image"} if self._colour else {"depth": "depth image"}
            missing = [what for role, what in needed.items() if not self._received[role]]
            if missing := missing + ([] if self._infos else ["camera info"]):
                return f"no {' and no '.join(missing)} has arrived"
            depths, colours = self._images.depths, self._images.colours
            if self._colour and len(depths) == depths.maxlen and not colours:
                return "colour images have stopped"
            if len(colours) == colours.maxlen and not depths:
                return "depth images have stopped"
            if depths and colours and not self._images.pairs(np.inf):
                apart_s = abs(colours[-1].stamp - depths[-1].stamp)
                return f"colour and depth stamps are {apart_s:.3f} s apart; they must be within {MAX_APART_S} s"
            return ""

    def _calibration_known(self) -> tuple[int, int]:
        return len(self._infos), len(self._tree.frames())

    def _ready(self, now_s: float) -> tuple[StampMatcher, list[Pair]]:
        if self._infos:
            alone: list[Pair] = [(depth, None) for depth in reversed(self._images.depths)]
            if pairs := list[Pair](self._images.pairs(now_s)) if self._colour else alone:
                return self._images, pairs
        if self._held_back and self._held_back[1] != self._calibration_known():
            return self._images, [self._held_back[0]]
        return self._clouds, [(cloud, None) for cloud in reversed(self._clouds.depths)]

    def _choose(self, pairs: list[Pair], now_s: float) -> tuple[Pair, str, Array | None] | None:
        if not pairs:
            return None
        arrived_s = max(arrival.arrived_s for arrival in pairs[-1] if arrival)
        queue_full = len(pairs) >= (self._images.depths.maxlen or 0) - 1
        waited = now_s - arrived_s >= self._tf_wait_s or queue_full
        problem: NoTransform | None = None
        for hold in (False, True) if waited else (False,):
            for pair in pairs:
                try:
                    fixed_frame, pose = self._pose(pair, hold)
                except NoTransform as error:
                    problem = problem or error
                    continue
                self.pose_problem, self._unconnected = "", False
                return pair, fixed_frame, pose
        if isinstance(problem, NotAtThatTime) and self._catching_up(problem.reached, pairs[0][0].stamp, now_s):
            self._awaited = self._awaited or pairs[0]
            return None
        unconnected = not isinstance(problem, NotAtThatTime)
        # A camera that is known to have no TF is not made to wait for it on every frame.
        if not waited and not (unconnected and self._unconnected):
            return None
        self.pose_problem, self._unconnected = str(problem), unconnected
        return pairs[0], "", None

    def _catching_up(self, reached: float, stamp: float, now_s: float) -> bool:
        """On a busy computer TF can run seconds behind the images. So long as it advances, it is worth the wait."""
        if reached != self._tf_reached[0]:
            self._tf_reached = reached, now_s
        return 0 < stamp - reached < MAX_TF_LAG_S and now_s - self._tf_reached[1] < self._tf_wait_s

    def _pose(self, pair: Pair, hold: bool) -> tuple[str, Array]:
        depth, colour = pair
        source = sensor_frame(colour and colour.message, depth.message, *self._infos.values())
        fixed_frame = self._tree.fixed_frame(source, self._fixed_frame)
        if "optical" in fixed_frame or (fixed_frame == source and not hasattr(depth.message, "point_step")):
            raise NoTransform(f"the fixed frame {fixed_frame!r} is a camera's own, and a map needs one with z up")
        return fixed_frame, self._tree.lookup(fixed_frame, source, depth.stamp, hold)

    def _optical(self, name: str, pose: Array) -> Array:
        """Simulators often stamp images with the camera's link, whose x looks forward and whose z is up.

        Read as optical axes, that would be a camera on its side that looks at the ceiling.
        """
        looks_like_body = "optical" not in name and abs(pose[2, 1]) < 0.1 and pose[2, 2] > 0.3
        return pose @ OPTICAL_TO_BODY if self._body_axes.setdefault(name, looks_like_body) else pose
