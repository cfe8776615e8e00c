"""Frames and clouds as the messages that a camera driver would send."""

from array import array

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from vil3drel.core.frame import Camera, Frame
from vil3drel.core.geometry import Array, matrix_to_quaternion
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode


def _bytes(values: Array) -> "array[int]":
    return array("B", values.tobytes())  # rclpy checks any other sequence element by element


def image_message(pixels: Array, encoding: str, header: Header) -> Image:
    height, width = pixels.shape[:2]
    step = pixels.nbytes // height
    return Image(header=header, height=height, width=width, encoding=encoding, step=step, data=_bytes(pixels))


def info_message(camera: Camera, header: Header) -> CameraInfo:
    k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], dtype=float)
    return CameraInfo(
        header=header,
        width=int(camera.width),
        height=int(camera.height),
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.c_[k, np.zeros(3)].ravel(),
    )


def cloud_message(points: Array, header: Header) -> PointCloud2:
    fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in enumerate("xyz")]
    size = {"height": 1, "width": len(points), "point_step": 12, "row_step": 12 * len(points)}
    return PointCloud2(header=header, fields=fields, is_dense=True, data=_bytes(points.astype("<f4")), **size)


class CameraPublisher:
    """Publishes frames on `PREFIXcolor/image_raw` and its siblings, and their poses, if any, on /tf."""

    def __init__(self, node: StackNode, prefix: str = "", optical_frame: str = "camera") -> None:
        self.color = node.publisher(Image, f"{prefix}color/image_raw", depth=2)
        self.depth = node.publisher(Image, f"{prefix}depth/image_raw", depth=2)
        self.info = node.publisher(CameraInfo, f"{prefix}color/camera_info", depth=2)
        self.tf = node.publisher(TFMessage, "/tf", depth=100)
        self._optical_frame = optical_frame

    def connected(self) -> bool:
        return all(publisher.get_subscription_count() for publisher in (self.color, self.depth, self.info, self.tf))

    def publish(self, frame: Frame, stamp_s: float) -> None:
        to_world = frame.camera_to_world
        header = convert.header(frame.frame_id if to_world is None else self._optical_frame, stamp_s)
        if to_world is not None:
            place = to_world[:3, 3], matrix_to_quaternion(to_world[:3, :3])
            self.tf.publish(TFMessage(transforms=[convert.transform(frame.frame_id, header.frame_id, stamp_s, *place)]))
        self.info.publish(info_message(frame.camera, header))
        if frame.color is not None:
            self.color.publish(image_message(frame.color, "rgb8", header))
        self.depth.publish(image_message(frame.depth_m.astype("<f4", copy=False), "32FC1", header))
