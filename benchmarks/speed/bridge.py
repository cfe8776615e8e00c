"""Frames a second from a replaying peer, through gRPC and the bridge node, to a subscriber of all six images."""

import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import count

from benchmarks.speed.harness import Row
from vil3drel.bridge.snapshot import VIEWS, Snapshot

SIZE, RECORDED_FRAMES, SECONDS = (480, 320), 10, 6.0


class Replay:
    """Rendered once and played in a loop. Each frame is encoded as PNG afresh, as Unity would."""

    def __init__(self) -> None:
        from vil3drel.bridge.builtin import BuiltInWorld

        world, self._steps = BuiltInWorld(SIZE, fps=4), count()
        self._frames = [world.reset(0, "both_gaze_gesture").frames]
        self._frames += [world.step().frames for _ in range(RECORDED_FRAMES - 1)]

    def reset(self, seed: int, setting: str) -> Snapshot:
        return self.step("")

    def step(self, reply: str) -> Snapshot:
        step = next(self._steps)
        return Snapshot(step / 15, 1, 0, self._frames[step % RECORDED_FRAMES])


def rows() -> list[Row]:
    from sensor_msgs.msg import Image

    from vil3drel.ros.client import connect
    from vil3drel.ros.plan import plan
    from vil3drel.ros.supervisor import Supervisor

    replay = {"simulator": sys.executable, "simulator_args": "-m benchmarks.speed.bridge"}
    (node,) = (node for node in plan("simulation", rviz="false", speed="0", **replay) if node.name == "unity_bridge")
    node = replace(node, parameters={**node.parameters, "lockstep": False})
    topics, received = [f"{view}/{kind}/image_raw" for view in VIEWS for kind in ("color", "depth")], Counter()
    with Supervisor([node]) as nodes, connect(check=nodes.check) as client:
        for topic in topics:
            client.listen(Image, topic, lambda _, topic=topic: received.update([topic]))
        client.wait(lambda: all(received[topic] > 10 for topic in topics), "the replay")
        received.clear()
        start = time.perf_counter()
        client.pause(SECONDS)
        rate = min(received[topic] for topic in topics) / (time.perf_counter() - start)
    return [Row("Three 480x320 RGB-D views from a replaying peer to topics", rate, "frames/s", higher_is_better=True)]


if __name__ == "__main__":
    from vil3drel.bridge.peer import play

    play(Replay(), int(sys.argv[-1]))
