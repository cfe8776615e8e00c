"""Frame folders: `color.*`, `depth.*` and `camera.json`. A folder of them is a sequence."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.files import atomic_path
from vil3drel.core.frame import Camera, Frame
from vil3drel.core.geometry import Array
from vil3drel.inputs.images import MILLIMETRE_M, decode_colour_file, decode_depth_file, depth_in_metres
from vil3drel.inputs.json_file import blaming, check_version, fields, items, number, read_json, whole_number
from vil3drel.inputs.lens import Lens
from vil3drel.inputs.messages import frame_name
from vil3drel.inputs.rgbd import DepthCamera, assemble_frame

VERSION = 1
OPTIONAL_KEYS = ("camera_to_world", "depth_unit_m", "distortion", "distortion_model", "depth_camera")
# Lossless kinds come first, so that a preview saved beside the data is never the one read.
SUFFIXES = (".npy", ".png", ".tiff", ".tif", ".pgm", ".ppm", ".bmp", ".webp", ".jpg", ".jpeg")
COLOUR_FILES = tuple(stem + suffix for stem in ("color", "colour", "rgb") for suffix in SUFFIXES[1:])
DEPTH_FILES = tuple("depth" + suffix for suffix in SUFFIXES)
# Poses rounded to two decimals stay within this of a rotation; a scale or a projection does not.
ROTATION_TOLERANCE = 0.03
# A focal length under this share of the width would mean a view over 160 degrees: it is in millimetres or normalised.
MIN_FOCAL_PER_WIDTH = 0.08


def is_frame_folder(folder: Path) -> bool:
    return folder.is_dir() and any(path.name.lower() in DEPTH_FILES + COLOUR_FILES for path in folder.iterdir())


def in_numeric_order(paths: Iterable[Path]) -> list[Path]:
    """Numbers in the names count as numbers: 2 comes before 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name))


def frame_folders(folder: Path) -> list[Path]:
    """The frames of a sequence, in order."""
    return in_numeric_order(path for path in folder.iterdir() if path.name[0] != "." and is_frame_folder(path))


def read_frame(folder: Path) -> Frame:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such frame folder")
    files = {path.name.lower(): path for path in folder.iterdir()}
    depth_path, colour_path = (
        next((files[n] for n in names if n in files), None) for names in (DEPTH_FILES, COLOUR_FILES)
    )
    if depth_path is None or "camera.json" not in files:
        missing = "camera.json" if depth_path else "depth.png"
        raise InputError(f"{folder} has no {missing}; a frame folder holds color.jpg, depth.png and camera.json")
    with blaming(depth_path):
        depth = _read_depth(depth_path)
    with blaming(colour_path):
        colour = decode_colour_file(colour_path.read_bytes()) if colour_path else None
    with blaming(files["camera.json"]):
        settings = fields(read_json(files["camera.json"]), "the file", optional=OPTIONAL_KEYS)
        check_version(settings, VERSION)
        lens = _lens(settings, depth if colour is None else colour)
        depth_camera = None
        if "depth_camera" in settings:
            second = fields(settings["depth_camera"], "depth_camera", ("depth_to_color",))
            depth_camera = DepthCamera(_lens(second, depth), _rigid(second["depth_to_color"], "depth_to_color"))
        pose = _rigid(settings["camera_to_world"], "camera_to_world") if "camera_to_world" in settings else None
        unit_m, stamp = _depth_unit_m(settings), number(settings.get("stamp", 0), "stamp")
    with blaming(folder):
        frame = assemble_frame(depth_in_metres(depth, unit_m), colour, lens, depth_camera)
    frame_id = frame_name(str(settings.get("frame_id", ""))) or ("camera" if pose is None else "world")
    return replace(frame, camera_to_world=pose, frame_id=frame_id, stamp=stamp)


def encode_frame(frame: Frame, exact: bool = False) -> dict[str, bytes]:
    """A frame folder's files by name. Depth is millimetres and colour is JPEG, unless `exact` asks for no loss."""
    files = {"depth.npy" if exact else "depth.png": (depth := io.BytesIO())}
    if exact:
        np.save(depth, frame.depth_m)
    else:
        millimetres = np.rint(frame.depth_m / MILLIMETRE_M).clip(0, 65535).astype(np.uint16)
        Image.fromarray(millimetres).save(depth, "png", compress_level=1)
    if frame.color is not None:
        colour = files["color.png" if exact else "color.jpg"] = io.BytesIO()
        image = Image.fromarray(frame.color if frame.has_colour else frame.color[..., 0])
        image.save(colour, "png" if exact else "jpeg", quality=95, compress_level=1)
    settings = {key: np.asarray(value).item() for key, value in vars(frame.camera).items()}
    settings |= {"version": VERSION, "frame_id": frame.frame_id, "stamp": float(frame.stamp)}
    if frame.camera_to_world is not None:
        settings["camera_to_world"] = frame.camera_to_world.tolist()
    return {name: file.getvalue() for name, file in files.items()} | {"camera.json": json.dumps(settings).encode()}


def write_frame(folder: Path, frame: Frame, exact: bool = False) -> None:
    files = encode_frame(frame, exact)
    for name, data in files.items():
        with atomic_path(folder / name) as partial:
            partial.write_bytes(data)
    for earlier in {"depth.npy", "depth.png", "color.png", "color.jpg"}.difference(files):
        (folder / earlier).unlink(missing_ok=True)


def _read_depth(path: Path) -> Array:
    if path.suffix.lower() != ".npy":
        return decode_depth_file(path.read_bytes())
    try:
        depth = np.asarray(np.load(path, mmap_mode="r")).squeeze()
    except (ValueError, EOFError) as error:
        raise InputError("not a whole NumPy array of numbers") from error
    limits.PIXELS.check(depth.size, "the image")
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.itemsize == 1:
        raise InputError(
            f"depth must be one channel of millimetres or metres, not {depth.dtype} of shape {depth.shape}"
        )
    return depth


def _lens(settings: dict[str, Any], image: Array) -> Lens:
    fields(settings, "the camera", ("fx", "fy", "cx", "cy"))
    fx, fy, cx, cy = (number(settings[key], key) for key in ("fx", "fy", "cx", "cy"))
    height = whole_number(settings.get("height", image.shape[0]), "height")
    width = whole_number(settings.get("width", image.shape[1]), "width")
    camera = Camera(fx, fy, cx, cy, width, height)
    if min(fx, fy) < MIN_FOCAL_PER_WIDTH * width:
        raise InputError(f"fx={fx:g} and fy={fy:g} are too small for an image {width} wide; they must be in pixels")
    distortion = tuple(number(value, "distortion") for value in items(settings.get("distortion", []), "distortion"))
    return Lens(camera, distortion, str(settings.get("distortion_model", "plumb_bob")).lower())


def _depth_unit_m(settings: dict[str, Any]) -> float | None:
    if "depth_unit_m" not in settings:
        # Tools disagree on `depth_scale`: metres a unit (RealSense), units a metre (Open3D), millimetres a unit (BOP).
        if number(settings.get("depth_scale", 1), "depth_scale") not in (MILLIMETRE_M, 1, 1000):
            raise InputError("depth_scale means different things to different tools; give depth_unit_m, metres a unit")
        return None
    unit_m = number(settings["depth_unit_m"], "depth_unit_m")
    if not 0 < unit_m <= 1:
        raise InputError(f"depth_unit_m is metres a unit, such as 0.001, not {unit_m:g}")
    return unit_m


def _rigid(value: Any, what: str) -> Array:
    try:
        matrix = np.array(value, float).reshape(-1, 4)
    except (TypeError, ValueError):
        matrix = np.empty((0, 4))
    if len(matrix) not in (3, 4) or not np.isfinite(matrix).all():
        raise InputError(f"{what} must be a 4x4 matrix of finite numbers")
    if len(matrix) == 4 and not np.allclose(matrix[3], (0, 0, 0, 1), atol=1e-6):
        raise InputError(f"the last row of {what} must be 0, 0, 0, 1, not {matrix[3].tolist()}; is it transposed?")
    rotation = matrix[:3, :3]
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > ROTATION_TOLERANCE or np.linalg.det(rotation) < 0:
        raise InputError(f"{what} must be a rotation and a translation, but it scales or mirrors")
    return np.vstack([matrix[:3], (0, 0, 0, 1)])
