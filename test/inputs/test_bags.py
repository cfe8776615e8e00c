import shutil
import tarfile
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import rigid_transform
from vil3drel.inputs.bag import Bag
from vil3drel.inputs.bag_readings import bag_readings, choose_cameras
from vil3drel.inputs.topics import CameraTopics, find_cameras
from vil3drel.inputs.transforms import TransformTree
from vil3drel.pipeline.load import InputOptions, load_scene
from vil3drel.pipeline.rehearsal import TABLE, THINGS, view_of_blocks

pytestmark = pytest.mark.parametrize("clean", ["made"], indirect=True)


def readings(path):
    with Bag(path) as bag:
        yield from (reading for _, reading, _ in bag_readings(bag, choose_cameras(bag), TransformTree()))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["", "file", "message"])
def test_storages(storage, compression, messages, clean, same_boxes, tmp_path):
    path = messages.bag(tmp_path / "bag", messages.camera(clean), storage=storage, compression=compression)
    same_boxes(path)
    if compression != "message":
        lone = next(path.glob("bag*"))
        same_boxes(lone.rename(tmp_path / f"take #2?{lone.name[3:]}"))


def test_a_split_bag_with_its_info_and_static_tf_sent_once(messages, clean, tmp_path):
    moments = [messages.camera(clean, 5 + index / 5) for index in range(12)]
    moments[0]["/tf_static"] = moments[0]["/tf"]
    (tmp_path / "split").mkdir()
    for index, moment in enumerate(moments):
        kept = {topic: m for topic, m in moment.items() if topic != "/tf" and (index == 0 or "info" not in topic)}
        part = next(messages.bag(tmp_path / str(index), kept).glob("*.mcap"))
        shutil.move(part, tmp_path / "split" / f"run_{index}.mcap")
    with Bag(tmp_path / "split") as bag:
        stamps = [message.header.stamp for _, _, message in bag.messages(["/camera/depth/image_raw"])]
    assert [stamp.sec + stamp.nanosec / 1e9 for stamp in stamps] == pytest.approx(5 + np.arange(12) / 5)
    assert all(reading.frame_id == "map" for reading in readings(tmp_path / "split"))


def test_several_cameras(messages, clean, perceiver, same_boxes, tmp_path):
    behind = view_of_blocks(TABLE + THINGS, (-0.2, 0.9, 1.3))
    path = messages.bag(tmp_path / "bag", messages.camera(clean, name="head"), messages.camera(behind, name="wrist"))
    with pytest.raises(InputError, match="--camera: /head/depth/image_raw, /wrist/depth/image_raw"):
        load_scene(path, perceiver)
    same_boxes(path, options=InputOptions(cameras=["head"]))
    both = same_boxes(path, iou=0.7, options=InputOptions(cameras=["head", "wrist"]))
    assert len([item for item in both.objects if item.box.center[2] > 0.72]) == len(THINGS)


def test_tf_that_arrives_late_gives_the_pose_at_the_stamp(messages, clean, same_boxes, tmp_path):
    def tf(x_m, stamp):
        return {
            "/tf": messages.tf(
                "map", "camera_optical", rigid_transform((x_m, 0, 0), (0, 0, 0, 1)) @ clean.camera_to_world, stamp
            )
        }

    same_boxes(messages.bag(tmp_path / "bag", messages.camera(clean) | tf(-0.1, 4.9), tf(0.3, 5.3)))


def test_a_looping_bag_doubles_nothing(messages, clean, same_boxes, tmp_path):
    lap = [messages.camera(clean, stamp) for stamp in (5, 6, 7, 8)]
    once, twice = (same_boxes(messages.bag(tmp_path / str(n), *lap * n, lap[0])) for n in (1, 2))
    assert [item.id for item in twice.objects] == [item.id for item in once.objects]
    assert twice.stamp == 5 and all(item.last_seen <= 5 for item in twice.objects)


@pytest.mark.parametrize("odometry", [True, False])
def test_a_jump_of_map_takes_the_objects_along(odometry, messages, clean, same_boxes, tmp_path):
    jump, moments = rigid_transform((2, -1, 0), (0, 0, 0.6, 0.8)), []
    for index, offset in enumerate([np.eye(4), np.eye(4), jump, jump]):
        stamp = 5 + index / 5
        moments.append(messages.camera(replace(clean, camera_to_world=offset @ clean.camera_to_world), stamp))
        if odometry:
            links = ("map", "odom", offset), ("odom", "camera_optical", clean.camera_to_world)
            moments[-1]["/tf"].transforms = [messages.tf(*link, stamp).transforms[0] for link in links]
    before = same_boxes(messages.bag(tmp_path / "before", *moments[:2]))
    after = same_boxes(messages.bag(tmp_path / "all", *moments), to_clean=np.linalg.inv(jump))
    assert [item.id for item in after.objects] == [item.id for item in before.objects]


def test_a_bad_message_is_skipped_with_a_warning(messages, clean, same_boxes, tmp_path, caplog):
    broken = messages.camera(clean, 5.2)
    broken["/camera/depth/image_raw"].height = 9_000
    same_boxes(messages.bag(tmp_path / "bag", messages.camera(clean), broken, messages.camera(clean, 5.4)))
    assert "skipped 1 messages" in caplog.text


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_damaged_bag_is_refused(storage, messages, clean, perceiver, tmp_path):
    file = next(messages.bag(tmp_path / "bag", messages.camera(clean), storage=storage).glob("bag*"))
    file.write_bytes(file.read_bytes()[:50_000])
    with pytest.raises(InputError, match="cannot read the bag"):
        load_scene(file.parent, perceiver)


def test_memory_does_not_grow_with_a_bag(messages, clean, tmp_path):
    peaks = []
    for count in (10, 100):
        path = messages.bag(tmp_path / str(count), *(messages.camera(clean, 5 + index / 5) for index in range(count)))
        tracemalloc.start()
        assert sum(1 for _ in readings(path)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_the_published_bag_loads(clean, data_dir, perceiver, tmp_path):
    with tarfile.open(next((data_dir / "formats").glob("*.tar.xz"))) as archive:
        recording = next(member for member in archive if member.name.endswith(".mcap"))
        with (tmp_path / "bag.mcap").open("wb") as file:
            shutil.copyfileobj(archive.extractfile(recording), file)
    scene = load_scene(tmp_path / "bag.mcap", perceiver)
    assert scene.frame_id == "d435_depth_optical_frame" and scene.objects and scene.gravity[1] > 0.9


DRIVERS = {
    "RealSense": (
        "/camera/camera/",
        "color/image_raw color/camera_info aligned_depth_to_color/image_raw aligned_depth_to_color/camera_info",
        "depth/image_rect_raw depth/camera_info infra1/image_rect_raw color/image_raw/compressed depth/color/points",
    ),
    "ZED": (
        "/zed/zed_node/",
        "rgb/image_rect_color rgb/camera_info depth/depth_registered depth/camera_info",
        "left/image_rect_color right/image_rect_color rgb_raw/image_raw_color point_cloud/points",
    ),
    "ZED 5": (
        "/zed/zed_node/",
        "rgb/color/rect/image rgb/color/rect/camera_info depth/depth_registered depth/camera_info",
        "rgb/color/raw/image rgb/color/raw/camera_info confidence/confidence_map",
    ),
    "OAK-D": (
        "/oak/",
        "rgb/image_rect rgb/camera_info stereo/image_raw stereo/camera_info",
        "rgb/image_raw rgb/preview/image_raw points",
    ),
    "Orbbec": (
        "/camera/",
        "color/image_raw color/camera_info depth/image_raw depth/camera_info",
        "ir/image_raw depth/points",
    ),
    "Azure Kinect": (
        "/",
        "rgb/image_raw rgb/camera_info depth_to_rgb/image_raw depth_to_rgb/camera_info",
        "depth/image_raw depth/camera_info rgb_to_depth/image_raw",
    ),
    "Gazebo": ("/rgbd_camera/", "image camera_info depth_image camera_info", "points"),
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_drivers_topics_make_one_camera(driver, clean):
    prefix, used, others = DRIVERS[driver]
    kinds = {"camera_info": "CameraInfo", "points": "PointCloud2", "compressed": "CompressedImage", "": "Image"}
    topics = {
        prefix + name: "sensor_msgs/msg/" + next(kind for end, kind in kinds.items() if name.endswith(end))
        for name in f"{used} {others}".split()
    }
    colour, colour_info, depth, depth_info = (prefix + name for name in used.split())
    assert find_cameras(topics) == [CameraTopics(colour, depth, colour_info, depth_info)]
