"""Listens to the live graph for `doctor`. It only subscribes."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from diagnostic_msgs.msg import DiagnosticStatus

from vil3drel.core.errors import SetupError
from vil3drel.pipeline.checkup import NOTE, OK, CameraCheck, Finding
from vil3drel.ros.camera_input import DEPTH, TYPES, published_cameras
from vil3drel.ros.client import Observer, connect
from vil3drel.ros.transform_listener import listen_to_tf

DISCOVERY_S = 2.0  # DDS has met every participant on a quiet network by then
SLOW_DISCOVERY_S = 8.0  # and on a busy one, this much later


@dataclass(frozen=True)
class Survey:
    cameras: list[CameraCheck]
    simulated_time: bool
    nodes: list[Finding]


def survey(seconds: float, fixed_frame: str = "") -> Survey:
    with connect(kind=Observer) as node:
        tree = listen_to_tf(node)
        node.pause(max(DISCOVERY_S, seconds / 2))
        with suppress(SetupError):
            node.wait(lambda: published_cameras(node), "a camera", SLOW_DISCOVERY_S)
        checks = [CameraCheck(camera, tree, fixed_frame) for camera in published_cameras(node)]
        for check in checks:
            for role, topic in check.camera.roles():
                listener = node.listen(TYPES[role], topic, partial(check.add, role), DEPTH, replay=True)
                check.delivery[role] = listener.delivery
        node.pause(seconds)
        ours = [status for status in node.diagnostics.values() if status.hardware_id == "vil3drel"]
        return Survey(checks, node.count_publishers("/clock") > 0, list(map(_running, ours)))


def _running(status: DiagnosticStatus) -> Finding:
    devices = "".join(f"; on {entry.value}" for entry in status.values if entry.key == "device")
    return Finding(OK if status.level == DiagnosticStatus.OK else NOTE, status.name, status.message + devices)
