"""One camera's subscriptions, filling a `CameraFeed`."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from vil3drel.inputs.camera_feed import CameraFeed
from vil3drel.inputs.topics import CameraTopics, find_cameras, is_rectified
from vil3drel.inputs.transforms import TransformTree
from vil3drel.ros.node import StackNode
from vil3drel.ros.plan import CAMERA_TOPICS, camera_arguments

TYPES: dict[str, list[type]] = {
    "color": [Image, CompressedImage],
    "depth": [Image, CompressedImage],
    "color_info": [CameraInfo],
    "depth_info": [CameraInfo],
    "points": [PointCloud2],
}
DEPTH = 2  # old frames are dropped, never queued


def published_cameras(node: StackNode) -> list[CameraTopics]:
    """The cameras on the graph, apart from the stack's own preview cloud."""
    topics = {name: kinds[0] for name, kinds in node.get_topic_names_and_types()}
    previews = {name for name in topics if name.endswith("/cloud") and name[: -len("cloud")] + "objects" in topics}
    return find_cameras({name: topics[name] for name in topics.keys() - previews if node.count_publishers(name)})


class CameraInput:
    def __init__(
        self, node: StackNode, name: str, tree: TransformTree, fixed_frame: str, colour: bool, wake: Callable[[], None]
    ) -> None:
        self.name, self._wake = name or "camera", wake
        topics = {role: f"{name}/{topic}".lstrip("/") for role, topic in CAMERA_TOPICS.items()}
        self._new_feed = partial(CameraFeed, tree, fixed_frame, colour=colour)
        self._listeners = {
            role: node.listen(TYPES[role], topic, partial(self._add, role), DEPTH, replay=True)
            for role, topic in topics.items()
        }
        self._main = self._listeners["color" if colour else "depth"]
        self._rectified = is_rectified(self._main.source)
        self.feed = self._new_feed(self._rectified)
        self._others: list[CameraTopics] = []
        self.arrived_s = -math.inf

    @property
    def unheard(self) -> bool:
        """Whether a topic that it needs has no publisher."""
        return bool(self._listeners["points"].problem and (self._main.problem or self._listeners["depth"].problem))

    @property
    def problem(self) -> str:
        if not self.unheard:
            return self.feed.waiting_for
        missing = self._listeners["depth"].problem or self._main.problem
        found = " or ".join(camera_arguments(camera) for camera in self._others[:3])
        return f"{missing}; launch with {found}" if found else missing

    def look_among(self, cameras: list[CameraTopics]) -> None:
        """A driver's version and settings rename some of its topics, so one that is ours stands for its siblings."""
        self._others = cameras
        ours = {listener.source for listener in self._listeners.values() if not listener.problem}
        for camera in cameras:
            if ours & {camera.color, camera.depth}:
                for role, topic in camera.roles():
                    self._listeners[role].fallback = topic

    def _add(self, role: str, message: Any) -> None:
        if is_rectified(self._main.source) != self._rectified:
            self._rectified = not self._rectified
            self.feed = self._new_feed(self._rectified)
        if role in ("depth", "points"):
            self.arrived_s = time.monotonic()
        self.feed.add(role, message, time.monotonic())
        self._wake()
