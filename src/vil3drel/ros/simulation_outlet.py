"""Publishes a simulation: what a robot would see and hear, and apart from that, the truth."""

from dataclasses import replace

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import ColorRGBA, String
from tf2_msgs.msg import TFMessage
from vil3drel_msgs import msg
from visualization_msgs.msg import Marker, MarkerArray

from vil3drel.bridge.snapshot import VIEWS, Snapshot
from vil3drel.core.geometry import Vector, matrix_to_quaternion
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.sensor_messages import CameraPublisher, cloud_message

WORLD = "map"
JOINT_SIZE_M = 0.04


class SimulationOutlet:
    def __init__(self, node: StackNode) -> None:
        self.query = node.publisher(String, "query")
        self._clock = node.publisher(Clock, "/clock")
        self._tf = node.publisher(TFMessage, "/tf", depth=100)
        self._cameras = {view: CameraPublisher(node, f"{view}/") for view in VIEWS}
        self._clouds = {view: node.publisher(PointCloud2, f"{view}/points", depth=2) for view in VIEWS}
        self._skeleton = node.publisher(MarkerArray, "avatar/skeleton")
        self._phase = node.publisher(String, "avatar/phase")
        self._truth = node.publisher(msg.Truth, "truth", latched=True)

    def tick(self, snapshot: Snapshot, stamp_s: float) -> None:
        """The time and the poses. Those go in one message, or a busy node's TF would fall behind its images."""
        self._clock.publish(Clock(clock=convert.time_message(stamp_s)))
        transforms = [
            convert.transform(WORLD, _optical(view), stamp_s, pose[:3, 3], matrix_to_quaternion(pose[:3, :3]))
            for view, frame in snapshot.frames.items()
            if (pose := frame.camera_to_world) is not None
        ]
        self._tf.publish(TFMessage(transforms=transforms))

    def show(self, snapshot: Snapshot, stamp_s: float) -> None:
        for view, frame in snapshot.frames.items():
            self._cameras[view].publish(replace(frame, camera_to_world=None, frame_id=_optical(view)), stamp_s)
            if self._clouds[view].get_subscription_count() and frame.color is not None:
                seen, header = frame.depth_m > 0, convert.header(_optical(view), stamp_s)
                points = frame.camera.unproject(frame.depth_m)[seen]
                self._clouds[view].publish(cloud_message(points, header, frame.color[seen]))
        self.tick(snapshot, stamp_s)  # after the images, which could push it out of the transport's buffer
        self._phase.publish(String(data=snapshot.phase))
        if self._skeleton.get_subscription_count():
            joints = [_joint(name, position, stamp_s) for name, position in snapshot.joints.items()]
            self._skeleton.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *joints]))

    def say(self, snapshot: Snapshot, stamp_s: float) -> None:
        plain = {key: getattr(snapshot, key) for key in _TRUTH_FIELDS}
        objects = [convert.object_message(item) for item in snapshot.objects]
        self._truth.publish(msg.Truth(header=convert.header(WORLD, stamp_s), objects=objects, **plain))
        self.query.publish(String(data=snapshot.sentence))


_TRUTH_FIELDS = ("episode", "seed", "setting", "sentence", "expected", "target")


def truth_from(message: msg.Truth) -> Snapshot:
    """A snapshot with no frames."""
    plain = {key: getattr(message, key) for key in _TRUTH_FIELDS}
    return Snapshot(time_s=0.0, frames={}, objects=tuple(map(convert.object_from, message.objects)), **plain)


def _optical(view: str) -> str:
    return f"{view}_optical_frame"


def _joint(name: str, position: Vector, stamp_s: float) -> Marker:
    marker = Marker(header=convert.header(WORLD, stamp_s), ns=name, type=Marker.SPHERE)
    marker.pose.position, marker.color = convert.point(position), ColorRGBA(r=1.0, g=0.3, b=0.6, a=1.0)
    marker.scale.x = marker.scale.y = marker.scale.z = JOINT_SIZE_M
    return marker
