"""Each way in which a driver sends images must give the boxes of the clean frame."""

import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera
from vil3drel.core.geometry import rigid_transform
from vil3drel.inputs.cloud_image import OPTICAL_TO_BODY
from vil3drel.inputs.lens import scaled_camera
from vil3drel.pipeline.load import load_scene
from vil3drel.pipeline.rehearsal import TABLE, THINGS, view_of_blocks

COLOUR, DEPTH, INFO = "/camera/color/image_raw", "/camera/depth/image_raw", "/camera/color/camera_info"
DEPTH_INFO = "/camera/depth/camera_info"


@pytest.fixture
def bag(messages, clean, tmp_path):
    def write(changes, frame=clean):
        sent = messages.camera(frame) | changes
        return messages.bag(tmp_path / "bag", {topic: message for topic, message in sent.items() if message})

    return write


def millimetres(frame):
    return np.rint(frame.depth_m * 1000).astype(np.uint16)


def with_holes(frame):
    holes = np.random.default_rng(0).choice(np.array([0, np.nan, np.inf, -np.inf], np.float32), frame.depth_m.shape)
    return np.where(frame.depth_m > 0, frame.depth_m, holes)


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def inverse_depth(frame, quantisation=100.0, max_m=10.0):
    a = quantisation * (quantisation + 1)
    b, known = 1 - a / max_m, (frame.depth_m > 0) & (frame.depth_m < max_m)
    return struct.pack("<iff", 0, a, b) + png(np.where(known, a / frame.depth_m.clip(0.2) + b, 0).astype(np.uint16))


def yuv(frame, order):
    return cv2.cvtColor(frame.color, getattr(cv2, f"COLOR_RGB2YUV_{order}"))


def alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])


def mosaic(frame):
    rows, columns = np.indices(frame.depth_m.shape)
    return frame.color[rows, columns, rows % 2 + columns % 2]


DEPTHS = {
    "16UC1": lambda m, f: m.image(millimetres(f), "16UC1"),
    "mono16": lambda m, f: m.image(millimetres(f), "mono16"),
    "32FC1 with holes": lambda m, f: m.image(with_holes(f), "32FC1"),
    "padded big-endian": lambda m, f: m.image(millimetres(f), "16UC1", padding=7, big_endian=True),
    "big-endian float": lambda m, f: m.image(f.depth_m, "32FC1", big_endian=True),
    "compressedDepth": lambda m, f: m.compressed(bytes(12) + png(millimetres(f)), "16UC1; compressedDepth png"),
    "inverse depth": lambda m, f: m.compressed(inverse_depth(f), "32FC1; compressedDepth"),
    "compressed png": lambda m, f: m.compressed(png(millimetres(f)), "16UC1; png compressed "),
    "leading slash": lambda m, f: m.image(millimetres(f), "16UC1", frame="/camera_optical"),
    "4 ms late": lambda m, f: m.image(millimetres(f), "16UC1", stamp=5.004),
    "30 ms early": lambda m, f: m.image(millimetres(f), "16UC1", stamp=4.97),
}
COLOURS = {
    "bgr8": lambda m, f: m.image(f.color[..., ::-1], "bgr8"),
    "rgba8": lambda m, f: m.image(alpha(f.color), "rgba8"),
    "padded bgra8": lambda m, f: m.image(alpha(f.color[..., ::-1]), "bgra8", padding=64),
    "yuv422": lambda m, f: m.image(yuv(f, "UYVY"), "yuv422"),
    "yuv422_yuy2": lambda m, f: m.image(yuv(f, "YUY2"), "yuv422_yuy2"),
    "bayer": lambda m, f: m.image(mosaic(f), "bayer_rggb8"),
    "jpeg": lambda m, f: m.compressed(
        cv2.imencode(".jpg", f.color[..., ::-1])[1].tobytes(), "rgb8; jpeg compressed bgr8"
    ),
    "png": lambda m, f: m.compressed(png(f.color[..., ::-1]), "png"),
    "png of rgb": lambda m, f: m.compressed(png(f.color), "rgb8; png compressed rgb8"),
}


@pytest.mark.parametrize("name", DEPTHS)
def test_depth(name, messages, clean, bag, same_boxes):
    assert same_boxes(bag({DEPTH: DEPTHS[name](messages, clean)})).frame_id == "map"


@pytest.mark.parametrize("name", COLOURS)
def test_colour(name, messages, clean, bag, same_boxes):
    same_boxes(bag({COLOUR: COLOURS[name](messages, clean)}))


def test_grey_gives_no_colour(messages, clean, bag, same_boxes):
    same_boxes(bag({COLOUR: messages.image(clean.color[..., 1], "mono8")}), colours=None)


def test_a_camera_with_depth_only(messages, clean, bag, same_boxes):
    same_boxes(bag({COLOUR: None, INFO: None, DEPTH_INFO: messages.info(clean.camera)}), colours=None)


@pytest.mark.parametrize("evidence", ["TF", "intrinsics"])
def test_coincident_frames_with_different_names(evidence, messages, clean, bag, same_boxes):
    changes = {DEPTH: messages.image(millimetres(clean), "16UC1", frame="aligned")}
    if evidence == "TF":
        changes["/tf_static"] = messages.tf("camera_optical", "aligned", np.eye(4))
    else:
        changes[DEPTH_INFO] = messages.info(clean.camera, frame="aligned")
    sent = {**changes, **{topic: message for topic, message in messages.camera(clean).items() if topic != DEPTH}}
    same_boxes(bag(sent))


def test_colour_at_another_resolution(messages, clean, bag, same_boxes):
    large = scaled_camera(clean.camera, 2 * clean.camera.width, 2 * clean.camera.height)
    colour = messages.image(cv2.resize(clean.color, (large.width, large.height)), "rgb8")
    same_boxes(bag({COLOUR: colour, INFO: messages.info(large), DEPTH_INFO: messages.info(clean.camera)}), iou=0.8)


@pytest.mark.parametrize(
    ("model", "coefficients"), [("plumb_bob", (0.25, -0.1, 0.004, -0.003, 0)), ("equidistant", (0.6, 0.2, 0, 0))]
)
def test_lens_distortion_is_corrected(model, coefficients, messages, clean, bag, same_boxes):
    info = messages.info(clean.camera, coefficients, model)
    k, pixels = info.k.reshape(3, 3), np.indices(clean.depth_m.shape, np.float32)[::-1].reshape(2, -1).T[:, None].copy()
    undistort = cv2.fisheye.undistortPoints if model == "equidistant" else cv2.undistortPoints
    source = undistort(pixels, k, info.d, R=np.eye(3), P=k).reshape(*clean.depth_m.shape, 2)
    depth, colour = (cv2.remap(image, source, None, cv2.INTER_NEAREST) for image in (clean.depth_m, clean.color))
    same_boxes(bag({INFO: info}, replace(clean, depth_m=depth, color=colour)), iou=0.8)


def separate_depth_camera(messages, made):
    """A smaller, wider depth camera 5 cm to the side, rendered by itself."""
    lens = Camera(210, 212, 141, 108, 280, 220)
    seen = view_of_blocks(TABLE + THINGS, (0.15, -0.9, 1.3), camera=lens)
    depth_to_colour = np.linalg.inv(made.camera_to_world) @ seen.camera_to_world
    return {
        "/tf_static": messages.tf("camera_optical", "depth_optical", depth_to_colour),
        DEPTH_INFO: messages.info(lens, frame="depth_optical"),
        **messages.camera(made),
        DEPTH: messages.image(seen.depth_m, "32FC1", frame="depth_optical"),
    }


@pytest.mark.parametrize("clean", ["made"], indirect=True)
def test_unaligned_depth_is_registered(messages, made, same_boxes, tmp_path):
    same_boxes(messages.bag(tmp_path / "bag", separate_depth_camera(messages, made)), iou=0.75)


@pytest.mark.parametrize(("lacking", "named"), [("/tf_static", "TF between"), (DEPTH_INFO, "the depth camera info")])
def test_registration_names_the_missing_piece(lacking, named, messages, made, perceiver, tmp_path):
    sent = separate_depth_camera(messages, made)
    del sent[lacking]
    with pytest.raises(InputError, match=f"registering it needs {named}"):
        load_scene(messages.bag(tmp_path / "bag", sent), perceiver)


@pytest.mark.parametrize("clean", ["made"], indirect=True)
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m, f: {DEPTH: m.image(f.color[..., 0], "mono8")}, "8-bit"),
        (lambda m, f: {DEPTH: m.compressed(cv2.imencode(".jpg", f.color[..., 0])[1].tobytes(), "jpeg")}, "8-bit"),
        (lambda m, f: {DEPTH: m.image(f.depth_m * 1000, "32FC1")}, "must be in metres"),
        (lambda m, f: {INFO: replace(m.info(f.camera), k=np.zeros(9), p=np.zeros(12))}, "all-zero intrinsics"),
        (lambda m, f: {INFO: replace(m.info(f.camera), width=1280, height=720)}, "info is for 1280x720"),
        (lambda m, f: {DEPTH: m.image(f.depth_m, "32FC1", stamp=7.0)}, r"stamps are 2\.000 s apart"),
        (lambda m, f: {INFO: None}, "no depth images with a camera info. It has: /tf"),
    ],
)
def test_refusals_name_the_cause(change, cause, messages, clean, bag, perceiver):
    with pytest.raises(InputError, match=cause):
        load_scene(bag(change(messages, clean)), perceiver)


@pytest.mark.parametrize("quarter_turns", [1, 2])
@pytest.mark.parametrize("posed", [True, False])
def test_a_rolled_or_upside_down_camera(quarter_turns, posed, clean, bag, same_boxes):
    frame = clean
    for _ in range(quarter_turns):
        c, roll = frame.camera, rigid_transform((0, 0, 0), Rotation.from_euler("z", 90, degrees=True).as_quat())
        turned = Camera(c.fy, c.fx, c.cy, c.width - 1 - c.cx, c.height, c.width)
        pixels = {"depth_m": np.rot90(frame.depth_m), "color": np.rot90(frame.color)}
        frame = replace(frame, **pixels, camera=turned, camera_to_world=frame.camera_to_world @ roll)
    if posed:
        same_boxes(bag({}, frame), iou=0.8)
    else:
        scene = same_boxes(bag({"/tf": None}, frame), iou=0.8, to_clean=frame.camera_to_world)
        assert (frame.camera_to_world[:3, :3] @ scene.gravity)[2] < -0.99


def test_images_stamped_with_a_link_in_body_axes(messages, clean, same_boxes, tmp_path):
    sent = messages.camera(clean) | {"/tf": messages.tf("map", "link", clean.camera_to_world @ OPTICAL_TO_BODY.T)}
    for topic in (INFO, COLOUR, DEPTH):
        sent[topic].header.frame_id = "link"
    same_boxes(messages.bag(tmp_path / "bag", sent))


def test_a_far_origin_a_raised_floor_and_any_heading(clean, bag, same_boxes):
    shift = rigid_transform((10_000, -7_000, 41.3), Rotation.from_euler("z", 2.1).as_quat())
    same_boxes(bag({}, replace(clean, camera_to_world=shift @ clean.camera_to_world)), to_clean=np.linalg.inv(shift))
