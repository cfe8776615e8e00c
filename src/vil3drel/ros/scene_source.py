"""The grounder's view of the world: the newest scene from `objects` or `detections`, and how old it is."""

import math
from collections.abc import Callable
from functools import cached_property

from vil3drel_msgs import msg
from vision_msgs.msg import Detection3DArray

from vil3drel.core.errors import InputError
from vil3drel.core.scene import Scene
from vil3drel.inputs.detections import scene_from_detections
from vil3drel.inputs.transforms import TransformTree
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.transform_listener import listen_to_tf


class SceneSource:
    """`changed` is called with each new scene, and with None when object ids have lost their meaning."""

    def __init__(self, node: StackNode, fixed_frame: str, changed: Callable[[Scene | None], None]) -> None:
        self.scene: Scene | None = None
        self._node, self._fixed_frame, self._changed = node, fixed_frame, changed
        self._problem, self._age_s, self._arrived_s = "", math.inf, 0.0
        self._map_id = 0
        self._objects = node.listen(msg.Scene, "objects", self._on_objects, depth=1, replay=True)
        self._detections = node.listen(Detection3DArray, "detections", self._on_detections, depth=1, replay=True)

    @cached_property
    def tree(self) -> TransformTree:
        """Made on first use, since a busy /tf would delay answers."""
        return listen_to_tf(self._node)

    @property
    def age_s(self) -> float:
        """Counted from arrival, because a bag's stamps and this machine's clock have nothing in common."""
        return self._age_s + abs(self._node.running_s() - self._arrived_s)

    @property
    def cause(self) -> str:
        """Why there may be no fresh scene, as a sentence."""
        silent = self._objects.problem and self._detections.problem
        cause = f"{self._objects.problem}; is the perception node running?" if silent else self._problem
        return cause and cause[0].upper() + cause[1:] + ("" if cause.endswith(("?", ".")) else ".")

    def _on_objects(self, message: msg.Scene) -> None:
        self._problem = message.problem
        has_data = message.age_s != math.inf
        # An idle perception node must not wipe out the scene of a user's own node, whose id is 0.
        if message.map_id != self._map_id and (has_data or self._map_id):
            self.scene, self._age_s, self._map_id = None, math.inf, message.map_id
            self._changed(None)
        if has_data:
            self._take(lambda: convert.scene_from(message), max(0.0, message.age_s))

    def _on_detections(self, message: Detection3DArray) -> None:
        if not self._node.count_publishers(self._objects.topic):  # else perception maps them
            self._problem = ""
            self._take(lambda: scene_from_detections(message, self.tree, self._fixed_frame), 0.0)

    def _take(self, read: Callable[[], Scene], age_s: float) -> None:
        try:
            scene = read()
        except InputError as error:
            self._problem = str(error)
            raise
        self._age_s, self._arrived_s = age_s, self._node.running_s()
        if scene != self.scene:
            self.scene = scene
            self._changed(scene)
