"""The `perception` node: cameras or detections in, the object map and people's cues out."""

import threading
import time
from dataclasses import dataclass, replace
from typing import Any

from vision_msgs.msg import Detection3DArray

from vil3drel.core.errors import InputError
from vil3drel.inputs.detections import scene_from_detections
from vil3drel.perception.config import NO_MODEL, PerceptionConfig
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.cache_repair import mending_numba
from vil3drel.pipeline.rehearsal import rehearse
from vil3drel.pipeline.stream import SceneStream, StreamConfig
from vil3drel.ros.camera_input import CameraInput, published_cameras
from vil3drel.ros.map_services import MapServices
from vil3drel.ros.node import StackNode, gist
from vil3drel.ros.parameters import declare, setting
from vil3drel.ros.scene_outlet import SceneOutlet
from vil3drel.ros.scheduling import give_way
from vil3drel.ros.storage import STORAGE_HELP, Storage
from vil3drel.ros.transform_listener import listen_to_tf

BUSY_WAIT_S = 0.03  # how soon the worker looks again while a frame waits for its TF or its partner
IDLE_WAIT_S = 0.5  # often enough for the scene's heartbeat
STALLED_S = 2.0  # without a reading for this long, the node says why
SEARCH_PERIOD_S = 1.0


@dataclass(frozen=True)
class PerceptionSettings:
    fixed_frame: str = setting("", "The z-up TF frame of the map. Empty finds map, odom or world")
    extra_cameras: tuple[str, ...] = setting((), "Names of more cameras, each on NAME/color/image_raw and so on")
    use_color: bool = setting(True, "False for a camera that gives depth only")
    max_rate_hz: float = setting(10.0, "The most frames a second that are used from each camera", 0.1, 100)
    body_frames: tuple[str, ...] = setting((), "TF frames of the robot's own parts, which are kept out of the map")
    body_radii_m: tuple[float, ...] = setting((), "The radius of the sphere around each of body_frames")
    storage: str = setting("", STORAGE_HELP)

    def __post_init__(self) -> None:
        if len(self.body_frames) != len(self.body_radii_m) or str in map(type, self.body_radii_m):
            raise InputError("body_radii_m needs one number, with no quotes or unit, for each of body_frames")


class PerceptionNode(StackNode):
    """Callbacks only store messages. One worker thread takes the newest, so that frames are dropped, never queued."""

    def __init__(self) -> None:
        super().__init__("perception")
        give_way()  # DDS's threads are running already, and keep their share
        self._settings = settings = declare(self, PerceptionSettings())
        self._perceiver = Perceiver(declare(self, PerceptionConfig()))
        self._perceiver.warm_up()
        # Otherwise the first frames would wait for Numba. The networks are slow, and need no rehearsal.
        geometry = Perceiver(replace(self._perceiver.config, namer=NO_MODEL, segmenter=NO_MODEL, detector=NO_MODEL))
        mending_numba(lambda: rehearse(geometry))
        self._tree = listen_to_tf(self)
        body = dict(zip(settings.body_frames, settings.body_radii_m, strict=True))
        self._stream = SceneStream(self._perceiver, StreamConfig(body=body), tree=self._tree, background=True)
        self._woken, self._closing = threading.Event(), threading.Event()
        self._outlet = SceneOutlet(self, self._stream, self._woken.set)
        self._stream.on_change = self._outlet.mark_changed
        MapServices(self, self._stream, self._outlet, Storage(settings.storage, self.get_namespace()))

        self._cameras = [
            CameraInput(self, name, self._tree, settings.fixed_frame, settings.use_color, self._woken.set)
            for name in ("", *settings.extra_cameras)
        ]
        self._detections: list[Detection3DArray] = []
        self.listen(Detection3DArray, "detections", self._on_detections, depth=1, replay=True)
        self.every(SEARCH_PERIOD_S, self._search)
        self._bad_reading, self._work_s = "", 0.0
        self._used, self._counted_s = 0, time.monotonic()
        self._told, self._started_s = "", time.monotonic()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()
        self.get_logger().info(f"Ready, on {self._device()}.")

    def health(self) -> tuple[str, dict[str, Any]]:
        now_s = time.monotonic()
        rate_hz, self._used, self._counted_s = self._used / (now_s - self._counted_s), 0, now_s
        scene = self._stream.scene()
        lame = (camera.feed.pose_problem or camera.problem for camera in self._cameras if self._stream.latest)
        problem = self._stall() or next(filter(None, lame), "")
        if gist(problem) != self._told and now_s - self._started_s > STALLED_S:
            self._told = gist(problem)
            self.get_logger().info(f"{problem or 'Frames are arriving'} ({self._stream.mode})")
        return problem, {
            "mode": self._stream.mode,
            "rate (Hz)": rate_hz,
            "latency (ms)": 1000 * self._work_s,
            "data age (s)": self._outlet.age_s,
            "dropped frames": sum(camera.feed.dropped for camera in self._cameras),
            "objects": len(scene.objects) if scene else 0,
            "device": self._device(),
        }

    def close(self) -> None:
        self._closing.set()
        self._woken.set()
        self._worker.join()
        self._stream.close()

    def _device(self) -> str:
        return " and ".join(sorted(set(self._perceiver.devices.values()))) or "cpu"

    def _stall(self) -> str:
        """Why no reading is being used, or ""."""
        if self._outlet.age_s < STALLED_S:
            return ""
        newest = max(self._cameras, key=lambda camera: camera.arrived_s)
        if time.monotonic() - newest.arrived_s > STALLED_S:
            return newest.problem or self._bad_reading or "the camera has stopped publishing"
        return self._bad_reading or newest.problem or "frames arrive, but this machine is too busy to keep up"

    def _search(self) -> None:
        if unheard := [camera for camera in self._cameras if camera.unheard]:
            cameras = published_cameras(self)
            for camera in unheard:
                camera.look_among(cameras)

    def _on_detections(self, message: Detection3DArray) -> None:
        self._detections[:] = [message]
        self._woken.set()

    def _work(self) -> None:
        while not self._closing.is_set():
            busy = self._outlet.changed or any(camera.feed.pending for camera in self._cameras)
            self._woken.wait(BUSY_WAIT_S if busy else IDLE_WAIT_S)
            self._woken.clear()
            start_s, used = time.monotonic(), self._used
            for source in (*self._cameras, None):
                try:
                    self._use_camera(source) if source else self._use_detections()
                except Exception as error:
                    self._bad_reading = self.report(error)
            self.guarded(self._outlet.publish_if_due)(self._stall)
            if self._used > used:
                self._work_s = time.monotonic() - start_s
                self._closing.wait(1 / self._settings.max_rate_hz - self._work_s)

    def _use_camera(self, camera: CameraInput) -> None:
        taken_s = self.running_s()
        if reading := camera.feed.take(time.monotonic()):
            self._stream.feed(reading, source=camera.name)
            self._outlet.publish_cues(reading.frame_id)
            self._count(taken_s)

    def _use_detections(self) -> None:
        if self._detections:
            scene = scene_from_detections(self._detections.pop(), self._tree, self._settings.fixed_frame)
            self._stream.feed_detections(scene)
            self._count(self.running_s())

    def _count(self, taken_s: float) -> None:
        self._bad_reading, self._used = "", self._used + 1
        self._outlet.mark_fresh(taken_s)


def create() -> StackNode:
    return PerceptionNode()
