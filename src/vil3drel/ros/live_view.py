"""Fills the browser view from a running graph, and asks it what is typed."""

import threading
import time
import uuid
from collections.abc import Callable, Mapping

from sensor_msgs.msg import PointCloud2
from vil3drel_msgs import msg

from vil3drel.core.errors import InputError, SetupError
from vil3drel.core.scene import Scene
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.ros import convert
from vil3drel.ros.client import Client
from vil3drel.viz.display import Display

SPIN_S = 0.1  # a typed sentence waits at most this long for its turn
DISCOVERY_S = 15.0  # DDS can take several of its 3 s announcements to find a node that has just started


class LiveView:
    """`attention` gives the network's attention by object id, which no message carries."""

    def __init__(self, client: Client, display: Display, attention: Callable[[Scene, str], Mapping[int, float]]):
        self._client, self._display, self._attention = client, display, attention
        self._scene, self._conversation = Scene(), f"view-{uuid.uuid4().hex[:8]}"
        self._turn = threading.Lock()
        self._objects = client.listen(msg.Scene, client.prefix + "objects", self._on_objects, depth=1, replay=True)
        client.listen(msg.Answer, client.prefix + "answer", self._on_answer)
        client.listen(
            PointCloud2, client.prefix + "cloud", lambda got: display.show_reading(decode_cloud(got)), depth=1
        )

    def spin(self) -> None:
        with self._turn:
            self._client.pause(SPIN_S)
        time.sleep(0.001)  # a lock is not fair, and `ask` must get it
        if self._objects.problem:
            cause = f"{self._objects.problem}. Is the stack running, in this ROS_DOMAIN_ID and namespace?"
            self._display.show_scene(self._scene, cause)

    def ask(self, sentence: str) -> None:
        """The answer comes back on the topic, like anyone else's."""
        if not sentence.strip():  # as a goal, it would mean "wait for the next thing said"
            raise InputError("the sentence is empty")
        with self._turn:
            try:
                self._client.wait_for_grounder(DISCOVERY_S)
            except SetupError:
                raise SetupError(f"no grounder is running in {self._client.prefix}") from None
            self._client.ask(sentence, conversation=self._conversation)

    def _on_objects(self, message: msg.Scene) -> None:
        self._scene = convert.scene_from(message)
        self._display.show_scene(self._scene, message.problem)

    def _on_answer(self, message: msg.Answer) -> None:
        attention = self._attention(self._scene, message.sentence) if message.candidates else {}
        self._display.show_answer(convert.answer_from(message), attention)
