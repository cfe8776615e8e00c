"""Runs the simulation's nodes for some episodes, and reports what happens on their topics."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

from sensor_msgs.msg import CameraInfo, Image
from vil3drel_msgs import msg

from vil3drel.bridge.snapshot import EPISODE_GAP_S, Snapshot, Take
from vil3drel.core.cues import Cues
from vil3drel.core.errors import SetupError
from vil3drel.core.scene import Scene
from vil3drel.inputs.camera_feed import CameraFeed
from vil3drel.inputs.messages import stamp_s
from vil3drel.ros import convert
from vil3drel.ros.client import FIRST_START_S, Client, connect
from vil3drel.ros.pairing import Pairing
from vil3drel.ros.plan import plan
from vil3drel.ros.simulation_outlet import WORLD, truth_from
from vil3drel.ros.supervisor import Supervisor
from vil3drel.ros.transform_listener import listen_to_tf

CUES_SHOWN_S = 0.5  # perception runs behind the camera, and skips frames


def play_in_graph(episodes: int, log: IO[Any], **arguments: str) -> Iterator[Take]:
    """`arguments` are those of simulation.launch.py. Only a take with an answer holds the truth."""
    nodes = plan("simulation", rviz="false", speed="0", episodes=str(episodes), **arguments)
    with Supervisor(nodes, log) as running, connect(check=running.check) as client:
        watcher = _Watcher(client)
        while client.wait(lambda: watcher.takes or watcher.finished() == episodes, "the simulation", FIRST_START_S):
            if not watcher.takes:
                return
            yield watcher.takes.popleft()


class _Watcher:
    def __init__(self, client: Client):
        self.takes: deque[Take] = deque()
        self._client, self._feed = client, CameraFeed(listen_to_tf(client), WORLD)
        self._seen, pairing = Snapshot(0.0, 0, 0, {}), Pairing(self._on_answer)
        self._cues: Cues | None = None
        client.listen(CameraInfo, "exo/color/camera_info", partial(self._on_camera, "color_info"))
        client.listen(Image, "exo/color/image_raw", partial(self._on_camera, "color"))
        client.listen(Image, "exo/depth/image_raw", partial(self._on_camera, "depth"))
        client.listen(msg.Cues, "cues", lambda message: setattr(self, "_cues", convert.cues_from(message)))
        client.listen(msg.Truth, "truth", pairing.add_truth, replay=True)
        client.listen(msg.Answer, "answer", pairing.add_answer)

    def finished(self) -> int:
        """The number of episodes. Here a lost simulator is an error, where the bridge would try for ever."""
        status = self._client.diagnostics.get(f"{self._client.prefix}unity_bridge")
        figures = {entry.key: entry.value for entry in status.values} if status else {}
        if figures.get("simulator lost") == "True":
            raise SetupError(figures["last error"])
        return int(figures.get("episodes finished", 0))

    def _on_camera(self, role: str, message: Any) -> None:
        self._feed.add(role, message, time.monotonic())
        frame = self._feed.take(time.monotonic())
        if frame and frame.frame_id == WORLD:
            episode = self._seen.episode + (frame.stamp - self._seen.time_s > EPISODE_GAP_S / 2)
            self._seen = Snapshot(frame.stamp, episode, 0, {"exo": frame})  # type: ignore[dict-item]
            self._add(self._seen, None)

    def _on_answer(self, truth: msg.Truth, message: msg.Answer) -> None:
        self._add(replace(truth_from(truth), time_s=self._seen.time_s, frames=self._seen.frames), message)

    def _add(self, snapshot: Snapshot, answer: msg.Answer | None) -> None:
        objects, cues = self._client.objects, self._cues
        current = objects and snapshot.time_s - stamp_s(objects.header.stamp) < EPISODE_GAP_S / 2
        scene = convert.scene_from(objects) if current else Scene()
        people = (cues,) if cues and snapshot.time_s - cues.stamp < CUES_SHOWN_S else ()
        self.takes.append(Take(snapshot, scene, people, answer and convert.answer_from(answer)))
