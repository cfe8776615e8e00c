"""Seeded properties of the decoders, the transform tree and the camera feed."""

from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera
from vil3drel.core.geometry import rigid_transform
from vil3drel.inputs.camera_feed import CameraFeed
from vil3drel.inputs.cloud_file import read_cloud
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.inputs.detections import scene_from_detections
from vil3drel.inputs.messages import COLOUR_ENCODINGS, DEPTH_ENCODINGS, decode_colour, decode_depth, decode_lens
from vil3drel.inputs.object_table import scene_from_table
from vil3drel.inputs.transforms import NotAtThatTime, NoTransform, TransformTree

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)
randoms = st.integers(0, 2**32 - 1).map(np.random.default_rng)
sides, paddings = st.integers(1, 9), st.integers(0, 9)
LENS = Camera(5, 5, 2, 2, 4, 4)


@seeded
@given(randoms, sides, sides, paddings, st.booleans())
def test_images_come_back_whatever_their_layout(messages, rng, height, width, padding, big_endian):
    depth, rgb = rng.integers(0, 9_000, (height, width), np.uint16), rng.integers(0, 256, (height, width, 3), np.uint8)
    for pixels, encoding in ((depth, "16UC1"), (np.float32(depth / 1000), "32FC1")):
        assert np.allclose(decode_depth(messages.image(pixels, encoding, padding, big_endian)), depth / 1000)
    for pixels, encoding in ((rgb, "rgb8"), (rgb[..., ::-1], "bgr8"), (rgb * np.uint16(257), "rgb16")):
        assert np.array_equal(decode_colour(messages.image(pixels, encoding, padding, big_endian)), rgb)


@seeded
@given(randoms, sides, sides, paddings, paddings, st.booleans(), st.sampled_from(["f4", "f8"]))
def test_clouds_come_back_whatever_their_layout(messages, rng, height, width, gap, padding, big_endian, number):
    xyz = rng.normal(size=(height, width, 3)).astype(number)
    xyz[rng.random((height, width)) < 0.2, rng.integers(3)] = rng.choice([np.nan, np.inf, -np.inf])
    red = rng.integers(1, 256, (height, width), np.uint32)
    columns = {"x": xyz[..., 0], "y": xyz[..., 1], "z": xyz[..., 2], "rgb": (red << 16).view("f4"), "ring": red}
    order = rng.permutation(list(columns)).tolist()
    cloud = decode_cloud(messages.cloud({name: columns[name] for name in order}, gap, padding, big_endian))
    finite = np.isfinite(xyz).all(axis=2)
    assert np.array_equal(cloud.points, xyz[finite])
    assert not finite.any() or np.array_equal(cloud.colors, red[finite, None] * (1, 0, 0))


def test_the_cloud_decoder_agrees_with_sensor_msgs_py():
    reference = pytest.importorskip("sensor_msgs_py.point_cloud2", reason="sensor_msgs_py comes only with ROS itself")
    from std_msgs.msg import Header

    points = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
    assert np.array_equal(decode_cloud(reference.create_cloud_xyz32(Header(), points)).points, points)


@settings(seeded, max_examples=300)
@given(st.binary(max_size=99), st.lists(st.integers(0, 12), min_size=6, max_size=6), st.data())
def test_malformed_messages_raise_only_input_errors(messages, data, numbers, draw):
    encoding = draw.draw(st.sampled_from([*COLOUR_ENCODINGS, *DEPTH_ENCODINGS, "", "nv12"]))
    (height, width, step, point_step, offset, datatype), data = numbers, np.frombuffer(data, np.uint8)
    image = replace(messages.image(np.zeros((1, 1)), encoding), height=height, width=width, step=step, data=data)
    packed = messages.compressed(bytes(12 * (step % 2)) + b"\x89PNG\r\n\x1a\n" + data.tobytes(), encoding)
    cloud = messages.cloud({axis: np.ones((1, 1), "u1") for axis in "xyzrgb"})
    cloud = replace(cloud, height=height, width=width, point_step=point_step, row_step=step, data=data)
    cloud.fields[step % 6].offset, cloud.fields[width % 6].datatype = offset, datatype
    info = messages.info(LENS, draw.draw(st.lists(st.floats(), max_size=6)))
    info = replace(info, width=width, height=height, k=draw.draw(st.lists(st.floats(), min_size=9, max_size=9)))
    attempts = [(decode, message) for decode in (decode_colour, decode_depth) for message in (image, packed)]
    for decode, message in [*attempts, (decode_cloud, cloud), (decode_lens, info)]:
        try:
            assert decode(message) is not None
        except InputError as error:
            assert "\n" not in str(error)


@settings(seeded, max_examples=300)
@given(randoms, st.sampled_from([".pcd", ".ply"]))
def test_a_mangled_cloud_file_is_read_or_refused(tmp_path_factory, rng, suffix):
    headers = {
        ".pcd": "FIELDS x y z \n SIZE 4 4 4 \n TYPE F F F \n COUNT 1 1 1 \n WIDTH 2 \n HEIGHT 1 \n DATA ascii \n",
        ".ply": "ply \n format ascii 1.0 \n element vertex 2 \n property float x \n property float y \n "
        "property float z \n end_header \n",
    }
    words = f"{headers[suffix]}1 2 3 \n 4 5 6 \n".split(" ")
    for _ in range(2):
        words[rng.integers(len(words))] = rng.choice([*words, "", "-1", "0", "binary", "binary_compressed", "nan"])
    path = tmp_path_factory.getbasetemp() / f"mangled{suffix}"
    path.write_text(" ".join(words))
    with suppress(InputError):
        points = read_cloud(path).points
        assert points.shape[1:] == (3,) and np.isfinite(points).all()


values = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3), st.lists)
KEYS = "id label center size orientation mean_rgb names colours last_seen points observer people gravity stamp"


@settings(seeded, max_examples=200)
@given(st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=2))
def test_a_mangled_table_is_read_or_refused(changes):
    with suppress(InputError):
        row = {"label": "mug", "center": [0, 0, 0], "size": [1, 1, 1]}
        assert len(scene_from_table({"objects": [row | changes]} | changes).objects) == 1


def random_pose(rng):
    return rng.normal(size=3), Rotation.from_quat(rng.normal(size=4)).as_quat() * rng.choice([-1, 1])


@seeded
@given(randoms, st.floats(0, 1))
def test_lookups_agree_with_composed_interpolation(rng, share):
    tree, to_root, additions = TransformTree(), [np.eye(4)], []
    for child in range(1, 7):
        parent, (start, end) = rng.integers(child), (random_pose(rng), random_pose(rng))
        names = f"/f{parent}", f"f{child}"
        if rng.random() < 0.4:
            additions.append((*names, *start))
            to_root.append(to_root[parent] @ rigid_transform(*start))
        else:
            additions += [(*names, *start, 100.0), (*names, *end, 100.5)]
            turn = Slerp([0, 1], Rotation.from_quat([start[1], end[1]]))(share).as_quat()
            to_root.append(to_root[parent] @ rigid_transform(start[0] + share * (end[0] - start[0]), turn))
    for index in rng.permutation(len(additions)):
        tree.add(*additions[index])
    a, b = rng.integers(7, size=2)
    assert np.allclose(tree.lookup(f"f{a}", f"/f{b}", 100 + share / 2), np.linalg.inv(to_root[a]) @ to_root[b])


def test_the_tree_refuses_what_it_cannot_know():
    tree, still = TransformTree(), (0, 0, 0, 1)
    for stamp in range(100):
        tree.add("map", "odom", (1, 0, 0), still, stamp)
        tree.add("odom", "base", (stamp, 0, 0), still, stamp)
    assert tree.lookup("map", "odom", 100, hold=True)[0, 3] == 1
    for stamp in (100, 50):
        with pytest.raises(NotAtThatTime, match="TF from 'odom' to 'base'"):
            tree.lookup("odom", "base", stamp, hold=True)
    with pytest.raises(NoTransform, match="TF has: base, map, odom"):
        tree.lookup("map", "camera")
    for bad in (("base", "map", (0, 0, 0), still), ("a", "b", (np.nan, 0, 0), still), ("a", "b", (0, 0, 0), (0,) * 4)):
        with pytest.raises(InputError):
            tree.add(*bad)
    tree.add("odom", "base", (7, 0, 0), still, 3)
    assert tree.lookup("odom", "base")[0, 3] == 7 and tree.newest_stamp("base") == 3


def send(feed, messages, role, stamp, now_s=0.0):
    """The pixels hold the frame's number, at 30 frames a second."""
    number = round(stamp * 30) % 200
    if role == "depth":
        feed.add(role, messages.image(np.full((4, 4), 1000 + number, "u2"), "16UC1", stamp=stamp), now_s)
    else:
        feed.add(role, messages.image(np.full((4, 4), number, "u1"), "mono8", stamp=stamp), now_s)


@seeded
@given(randoms)
def test_a_feed_pairs_the_right_images_and_ends_on_the_newest(messages, rng):
    feed = CameraFeed(TransformTree(), tf_wait_s=0)
    feed.add("color_info", messages.info(LENS), 0)
    lags = {"color": rng.uniform(0, 0.08), "depth": rng.uniform(0, 0.08)}
    events = sorted(
        (n / 30 + lag, role, 1 + n / 30 + rng.uniform(0, 0.006)) for n in range(20) for role, lag in lags.items()
    )
    frames = []
    for now_s, role, stamp in events:
        send(feed, messages, role, stamp, now_s)
        if (rng.random() < 0.4 or now_s == events[-1][0]) and (frame := feed.take(now_s)):
            frames.append((round(float(frame.depth_m[0, 0]) * 1000) - 1000, frame.color[0, 0, 0]))
    assert all(depth == colour for depth, colour in frames)
    assert frames == sorted(set(frames)) and frames[-1][0] == 49 and feed.dropped == 20 - len(frames)


def test_a_feed_waits_for_tf_and_says_when_it_stops(messages):
    tree = TransformTree()
    feed = CameraFeed(tree)
    assert feed.waiting_for == "no depth image and no colour image and no camera info has arrived"
    feed.add("color_info", messages.info(LENS), 0)
    tree.add("odom", "camera_optical", (0, 0, 0), (1, 0, 0, 0), 0.9)
    for role in ("color", "depth"):
        send(feed, messages, role, 1.0)
    assert feed.take(0.1) is None and feed.pending
    tree.add("odom", "camera_optical", (2, 0, 0), (1, 0, 0, 0), 1.1)
    frame = feed.take(0.2)
    assert frame.frame_id == "odom" and frame.camera_to_world[0, 3] == pytest.approx(1)
    for role in ("color", "depth"):
        send(feed, messages, role, 2.0, 1.0)
    assert feed.take(1.0) is None
    assert feed.take(1.6).camera_to_world is None and "ends 0.90 s before" in feed.pose_problem


def test_the_cameras_own_frame_is_no_fixed_frame(messages):
    feed = CameraFeed(TransformTree(), "camera_optical")
    feed.add("color_info", messages.info(LENS), 0)
    for role in ("color", "depth"):
        send(feed, messages, role, 1.0)
    assert feed.take(2.0).camera_to_world is None and "needs one with z up" in feed.pose_problem


def test_tf_that_runs_far_behind_the_images_still_poses_every_frame(messages):
    tree = TransformTree()
    feed, frames = CameraFeed(tree), []
    feed.add("color_info", messages.info(LENS), 0)
    for now_s in np.arange(2, 8, 1 / 30):
        tree.add("odom", "camera_optical", (now_s - 1.5, 0, 0), (1, 0, 0, 0), now_s - 1.5)
        for role in ("color", "depth"):
            send(feed, messages, role, now_s, now_s)
        frames += filter(None, [feed.take(now_s)])
    assert len(frames) >= 3 and all(frame.camera_to_world[0, 3] == pytest.approx(frame.stamp) for frame in frames)


def test_detections_keep_their_ids_and_move_into_the_fixed_frame(messages):
    def detection(id_, *scores):
        point = SimpleNamespace(x=0.1, y=0.2, z=0.3)
        centre = SimpleNamespace(position=point, orientation=SimpleNamespace(x=0, y=0, z=0, w=0))
        results = [SimpleNamespace(hypothesis=SimpleNamespace(class_id=name, score=score)) for name, score in scores]
        return SimpleNamespace(
            header=messages.header(""), id=id_, bbox=SimpleNamespace(center=centre, size=point), results=results
        )

    tree, found = TransformTree(), [detection("7", ("Coffee_Mug", 0.0)), detection("b", ("can", 0.5), ("jar", 1.5))]
    tree.add("map", "base", (1, 0, 0), (0, 0, 0, 1))
    scene = scene_from_detections(SimpleNamespace(header=messages.header("/base"), detections=found), tree)
    assert scene.frame_id == "map" and scene.objects[0].box.center == pytest.approx((1.1, 0.2, 0.3))
    assert scene.objects[0].id == 7
    assert [item.names for item in scene.objects] == [(("coffee mug", 1.0),), (("jar", 0.75), ("can", 0.25))]
