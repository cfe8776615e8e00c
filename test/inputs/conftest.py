from dataclasses import replace

import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from vil3drel.core.geometry import matrix_to_quaternion
from vil3drel.inputs.frame_folder import read_frame
from vil3drel.inputs.moving import moved_scene
from vil3drel.language.colours import colour_name
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.overlap import box_iou
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.load import load_scene
from vil3drel.pipeline.rehearsal import TABLE, THINGS, view_of_blocks

STORE = get_typestore(Stores.ROS2_HUMBLE)
FIELD_TYPES = {"u1": 2, "u2": 4, "u4": 6, "f4": 7, "f8": 8}


def make(kind, *values):
    return STORE.types[kind.replace("/", "/msg/")](*values)


class Messages:
    """Builds the messages of a bag."""

    @staticmethod
    def header(frame="camera_optical", stamp=5.0):
        return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9)), frame)

    def image(self, pixels, encoding, padding=0, big_endian=False, **header):
        rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
        rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=77)
        size = (*pixels.shape[:2], encoding, int(big_endian), rows.shape[1])
        return make("sensor_msgs/Image", self.header(**header), *size, rows.ravel())

    def compressed(self, data, format_text, **header):
        return make("sensor_msgs/CompressedImage", self.header(**header), format_text, np.frombuffer(data, np.uint8))

    def info(self, camera, distortion=(0,) * 5, model="plumb_bob", **header):
        k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
        matrices = np.array(distortion, float), k.ravel(), np.eye(3).ravel(), np.c_[k, np.zeros(3)].ravel()
        roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        return make(
            "sensor_msgs/CameraInfo", self.header(**header), camera.height, camera.width, model, *matrices, 0, 0, roi
        )

    def cloud(self, columns, gap=0, row_padding=0, big_endian=False, **header):
        """`columns` maps names to arrays of shape (height, width)."""
        offsets = np.cumsum([0] + [column.itemsize + gap for column in columns.values()]).tolist()
        formats = [column.dtype.newbyteorder(">" if big_endian else "<") for column in columns.values()]
        layout = {"names": list(columns), "formats": formats, "offsets": offsets[:-1], "itemsize": offsets[-1]}
        records = np.zeros(next(iter(columns.values())).shape, np.dtype(layout))
        for name, column in columns.items():
            records[name] = column
        rows = np.pad(records.view(np.uint8), ((0, 0), (0, row_padding)))
        fields = [
            make("sensor_msgs/PointField", name, offset, FIELD_TYPES[column.dtype.str[1:]], 1)
            for (name, column), offset in zip(columns.items(), offsets, strict=False)
        ]
        steps = big_endian, offsets[-1], rows.shape[1]
        return make(
            "sensor_msgs/PointCloud2", self.header(**header), *records.shape, fields, *steps, rows.ravel(), False
        )

    def tf(self, parent, child, matrix, stamp=5.0):
        rotation = make("geometry_msgs/Quaternion", *matrix_to_quaternion(matrix[:3, :3]))
        move = make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *matrix[:3, 3]), rotation)
        return make(
            "tf2_msgs/TFMessage", [make("geometry_msgs/TransformStamped", self.header(parent, stamp), child, move)]
        )

    def camera(self, frame, stamp=5.0, name="camera"):
        """{topic: message} as a driver with aligned depth sends them, in the order of arrival."""
        header = {"frame": f"{name}_optical", "stamp": stamp}
        return {
            "/tf": self.tf("map", header["frame"], frame.camera_to_world, stamp),
            f"/{name}/color/camera_info": self.info(frame.camera, **header),
            f"/{name}/color/image_raw": self.image(frame.color, "rgb8", **header),
            f"/{name}/depth/image_raw": self.image(np.rint(frame.depth_m * 1000).astype("u2"), "16UC1", **header),
        }

    @staticmethod
    def bag(path, *moments, storage="mcap", compression=""):
        """Each moment is {topic: message}. They are recorded a fifth of a second apart, long after their stamps."""
        writer, connections = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]), {}
        if compression:
            writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
        with writer:
            for index, moment in enumerate(moments):
                for order, (topic, message) in enumerate(moment.items()):
                    kind = message.__msgtype__
                    if topic not in connections:
                        connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
                    time_ns = 10**18 + index * 200_000_000 + order * 1_000_000
                    writer.write(connections[topic], time_ns, STORE.serialize_cdr(message, kind))
        return path


@pytest.fixture(scope="session")
def messages():
    return Messages()


@pytest.fixture(scope="session")
def perceiver():
    return Perceiver(PerceptionConfig(namer="none", segmenter="none", device="cpu"))


@pytest.fixture(scope="session")
def made():
    return replace(view_of_blocks(TABLE + THINGS, (0.1, -0.9, 1.3)), frame_id="map")


@pytest.fixture(scope="session", params=["made", "real"])
def clean(request, made, perceiver):
    """A posed frame, in whole millimetres. The real one is posed by the gravity that perception finds in it."""
    frame = made
    if request.param == "real":
        from vil3drel.core.geometry import levelling_rotation

        frame, pose = read_frame(request.getfixturevalue("data_dir") / "frames/osd/learn15"), np.eye(4)
        pose[:3, :3], pose[2, 3] = levelling_rotation(perceiver.segment(frame).scene.gravity), 1.2
        frame = replace(frame, camera_to_world=pose, frame_id="map")
    return replace(frame, depth_m=np.rint(frame.depth_m * 1000).astype(np.float32) * np.float32(0.001))


@pytest.fixture(scope="session")
def same_boxes(clean, perceiver):
    """Checks that an input gives the clean frame's objects. `to_clean` leads from its frame to the clean one's."""
    observation = perceiver.perceive(clean)
    things = [item for item in observation.scene.objects if item.id not in observation.surfaces]
    expected = [item for item in things if np.count_nonzero(observation.mask == item.id) > clean.depth_m.size / 300]
    assert len(expected) >= 2

    def check(source, iou=0.9, to_clean=None, colours="same", options=None):
        scene = load_scene(source, perceiver, options)
        found = (scene if to_clean is None else moved_scene(scene, to_clean)).objects
        for item in expected:
            best = max(found, key=lambda other: box_iou(item.box, other.box))
            assert box_iou(item.box, best.box) >= iou
            if colours == "same":
                assert colour_name(item.colours[0][0]) in [colour_name(rgb) for rgb, _ in best.colours[:2]]
            elif colours is None:
                assert best.colours == ()
        return scene

    return check
