"""Publishes what perception knows: `objects` and `cues`, and for rviz `markers` and `cloud`."""

import math
import random
import time
from collections.abc import Callable

from sensor_msgs.msg import PointCloud2
from vil3drel_msgs import msg
from visualization_msgs.msg import MarkerArray

from vil3drel.pipeline.stream import SceneStream
from vil3drel.ros import convert
from vil3drel.ros.markers import scene_markers
from vil3drel.ros.node import StackNode
from vil3drel.ros.sensor_messages import preview_message

# The grounder prepares each scene, and cannot answer meanwhile. So scenes are spaced out, and large ones more.
MIN_PERIOD_S = 0.18
PERIOD_PER_OBJECT_S = 0.0005
HEARTBEAT_S = 1.0  # an unchanged scene is sent again, with its age, for a grounder that has just started


class SceneOutlet:
    def __init__(self, node: StackNode, stream: SceneStream, wake: Callable[[], None]) -> None:
        self._node, self._stream, self._wake = node, stream, wake
        self._objects = node.publisher(msg.Scene, "objects", depth=1, latched=True)
        self._cues = node.publisher(msg.Cues, "cues", depth=50)
        self._markers = node.publisher(MarkerArray, "markers")
        self._cloud = node.publisher(PointCloud2, "cloud", depth=1)
        self._message, self.changed = msg.Scene(), False
        self._data_s, self._published_s = math.inf, -math.inf
        self.mark_replaced()

    @property
    def age_s(self) -> float:
        """Of the newest reading, counted from its arrival."""
        return abs(self._node.running_s() - self._data_s)

    def mark_changed(self) -> None:
        self.changed = True
        self._wake()

    def mark_replaced(self) -> None:
        """For a map whose ids may mean other objects than before."""
        self._map_id = random.randrange(1, 2**32)
        self.mark_changed()

    def mark_fresh(self, arrived_s: float) -> None:
        self._data_s, self.changed = arrived_s, True

    def publish_cues(self, frame_id: str) -> None:
        for cues in self._stream.people:
            self._cues.publish(convert.cues_message(cues, frame_id))

    def publish_if_due(self, problem: Callable[[], str]) -> None:
        period_s = max(MIN_PERIOD_S, PERIOD_PER_OBJECT_S * len(self._message.objects))
        if time.monotonic() - self._published_s < (period_s if self.changed else max(period_s, HEARTBEAT_S)):
            return
        changed, self.changed, self._published_s = self.changed, False, time.monotonic()
        map_id, naming, scene, reading = self._map_id, self._stream.naming, self._stream.scene(), self._stream.latest
        if changed:
            self._message = convert.scene_message(scene) if scene else msg.Scene()
            self._message.map_id = map_id
        if scene and self._data_s == math.inf:  # a saved map, loaded before any camera has started
            self._data_s = self._node.running_s()
        self._message.age_s = self.age_s if scene else math.inf
        self._message.problem = problem() or ("" if scene else "the map is empty until a new frame has been looked at")
        self._message.naming = naming
        self._objects.publish(self._message)
        if scene and self._markers.get_subscription_count():
            self._markers.publish(scene_markers(scene))
        if changed and reading and self._cloud.get_subscription_count():
            self._cloud.publish(preview_message(reading))
