"""Examines a few seconds of a camera's messages, live or from a bag, by running them through the real input path."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.inputs.bag import Bag
from vil3drel.inputs.camera_feed import CameraFeed
from vil3drel.inputs.image_pair import sensor_frame
from vil3drel.inputs.messages import stamp_s
from vil3drel.inputs.topics import CameraTopics, find_cameras
from vil3drel.inputs.transforms import TransformTree
from vil3drel.networks.runtime import choose_device

OK, NOTE, FIX = "ok", "note", "FIX"
# No indoor depth camera's median range is outside this, so such a median means a wrong unit.
PLAUSIBLE_RANGE_M = (0.05, 30.0)
# Less depth than this share of the image means a covered lens, or a camera too near to something.
MIN_DEPTH_SHARE = 0.05
# Stamps further than this from the clock are in another time, such as a bag's.
OTHER_CLOCK_S = 2.0
NVIDIA_DRIVERS = (Path("/proc/driver/nvidia"), Path("/etc/nv_tegra_release"))


@dataclass(frozen=True)
class Finding:
    """`level` is OK, NOTE (it works, with a limit) or FIX (it does not work)."""

    level: str
    subject: str
    text: str


class CameraCheck:
    def __init__(self, camera: CameraTopics, tree: TransformTree, fixed_frame: str = "") -> None:
        self.camera = camera
        self.delivery: dict[str, str] = {}
        self._feed = CameraFeed(tree, fixed_frame, camera.rectified, colour=bool(camera.color))
        self._times: dict[str, list[float]] = defaultdict(list)
        self._last: dict[str, Any] = {}

    def add(self, role: str, message: Any, time_s: float | None = None) -> None:
        """`time_s` is the time of recording, in a bag."""
        self._times[role].append(time.time() if time_s is None else time_s)
        self._last[role] = message
        self._feed.add(role, message, self._times[role][-1])

    def findings(self) -> list[Finding]:
        findings = [self._topic(role, topic) for role, topic in self.camera.roles()]
        try:
            reading = self._feed.take(np.inf)
        except InputError as error:
            return [*findings, Finding(FIX, "frames", str(error))]
        if reading is None:
            return [*findings, Finding(FIX, "frames", self._feed.waiting_for or "no whole frame arrived")]
        return [*findings, *self._alignment(), _range(reading), self._stamps(reading), self._pose(reading)]

    def _topic(self, role: str, topic: str) -> Finding:
        if role not in self._last:
            return Finding(NOTE if role.endswith("_info") else FIX, role, f"{topic}: no message arrived")
        message, times = self._last[role], self._times[role]
        facts = [getattr(message, "encoding", "") or getattr(message, "format", "")]
        facts.append(f"{message.width}x{message.height}" if hasattr(message, "width") else "")
        facts.append(f"{(len(times) - 1) / (times[-1] - times[0]):.0f} Hz" if times[-1] > times[0] else "sent once")
        return Finding(OK, role, f"{topic}: {', '.join(filter(None, [*facts, self.delivery.get(role, '')]))}")

    def _alignment(self) -> list[Finding]:
        if not self.camera.color:
            return [Finding(NOTE, "colour", "no colour image, so names are weak")]
        colour, depth = (sensor_frame(self._last[role]) for role in ("color", "depth"))
        text = f"both are in {colour}" if colour == depth else f"depth in {depth} is registered to colour in {colour}"
        return [Finding(OK, "alignment", text)]

    def _stamps(self, reading: Frame | Cloud) -> Finding:
        role = "depth" if isinstance(reading, Frame) else "points"
        behind_s = self._times[role][-1] - stamp_s(self._last[role].header.stamp)
        if abs(behind_s) < OTHER_CLOCK_S:
            return Finding(OK, "stamps", f"{1000 * behind_s:.0f} ms old on arrival")
        return Finding(NOTE, "stamps", f"{behind_s:,.0f} s behind the clock; age is counted from arrival")

    def _pose(self, reading: Frame | Cloud) -> Finding:
        if not self._feed.pose_problem:
            return Finding(OK, "TF", f"objects are mapped in {reading.frame_id}")
        advice = "There is no map, and answers come from the newest frame; fixed_frame chooses another frame"
        return Finding(NOTE, "TF", f"{self._feed.pose_problem}. {advice}")


def _range(reading: Frame | Cloud) -> Finding:
    if isinstance(reading, Frame):
        ranges = reading.depth_m[reading.depth_m > 0]
        share = ranges.size / reading.depth_m.size
    else:
        ranges, share = np.linalg.norm(reading.points, axis=1), float(len(reading.points) > 0)
    if share < MIN_DEPTH_SHARE:
        return Finding(FIX, "range", f"only {share:.0%} of the view has depth; is the lens covered, or too near?")
    median_m = float(np.median(ranges))
    if not PLAUSIBLE_RANGE_M[0] < median_m < PLAUSIBLE_RANGE_M[1] and isinstance(reading, Frame):
        return Finding(FIX, "range", f"the median is {median_m:.3g} m; 16-bit depth must be in mm, and float in m")
    return Finding(OK, "range", f"the median is {median_m:.2f} m")


def check_bag(path: Path, seconds: float, fixed_frame: str = "") -> list[CameraCheck]:
    """Each camera of a bag, fed the first `seconds` of its messages."""
    tree = TransformTree()
    with Bag(path) as bag:
        checks = [CameraCheck(camera, tree, fixed_frame) for camera in find_cameras(bag.topics)]
        transforms = {topic for topic, kind in bag.topics.items() if kind.endswith("/TFMessage")}
        topics = transforms | {topic for check in checks for _, topic in check.camera.roles()}
        end_s = np.inf
        for topic, time_s, message in bag.messages(topics if checks else ()):
            if time_s > end_s:
                break
            if topic in transforms:
                tree.add_message(message, topic.endswith("tf_static"))
                continue
            end_s = min(end_s, time_s + seconds)
            for check in checks:
                for role in (role for role, name in check.camera.roles() if name == topic):
                    check.add(role, message, time_s)
    return checks


def check_gpu() -> list[Finding]:
    """A GPU that goes unused, as when pip has replaced a Jetson's own PyTorch."""
    if any(path.exists() for path in NVIDIA_DRIVERS) and choose_device("auto") == "cpu":
        return [Finding(NOTE, "GPU", "there is an NVIDIA driver, but this PyTorch cannot use it; see docs/robot.md")]
    return []
