"""Frames and clouds as the messages that a camera driver would send."""

from array import array

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.geometry import Array, matrix_to_quaternion, transform_points
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode

PREVIEW_POINTS = 60_000  # about 1 MB, which Wi-Fi carries to a laptop's rviz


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


def cloud_message(points: Array, header: Header, colors: Array | None = None) -> PointCloud2:
    """Points (n, 3), with their colours (n, 3) as uint8 RGB in PCL's packing."""
    names, rows = ["x", "y", "z"], points.astype("<f4")
    if colors is not None:
        bgra = np.zeros((len(colors), 4), np.uint8)
        bgra[:, 2::-1] = colors
        names, rows = [*names, "rgb"], np.hstack([rows, bgra.view("<f4")])
    fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in enumerate(names)]
    size = {"height": 1, "width": len(rows), "point_step": 4 * len(names), "row_step": rows.nbytes}
    return PointCloud2(header=header, fields=fields, is_dense=True, data=_bytes(rows), **size)


def preview_message(reading: Frame | Cloud) -> PointCloud2:
    """A thinned cloud of what perception was given, in the scene's frame."""
    if isinstance(reading, Frame):
        seen = reading.depth_m > 0
        points, to_world = reading.camera.unproject(reading.depth_m)[seen], reading.camera_to_world
        colors = None if reading.color is None else reading.color[seen]
    else:
        points, colors, to_world = reading.points, reading.colors, reading.sensor_to_world
    some = slice(None, None, len(points) // PREVIEW_POINTS + 1)
    points = points[some] if to_world is None else transform_points(to_world, points[some])
    return cloud_message(points, convert.header(reading.frame_id, 0), None if colors is None else colors[some])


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
        self.info.publish(info_message(frame.camera, header))
        if frame.color is not None:
            self.color.publish(image_message(frame.color, "rgb8", header))
        self.depth.publish(image_message(frame.depth_m.astype("<f4", copy=False), "32FC1", header))
        if to_world is not None:  # last, or the images could push it out of the transport's buffer
            place = to_world[:3, 3], matrix_to_quaternion(to_world[:3, :3])
            self.tf.publish(TFMessage(transforms=[convert.transform(frame.frame_id, header.frame_id, stamp_s, *place)]))
