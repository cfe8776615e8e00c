"""Images and camera infos. A message is read by its fields, so those of rclpy and of a bag both work."""

import struct
from typing import Any

import numpy as np

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera
from vil3drel.core.geometry import Array
from vil3drel.inputs.images import decode_colour_file, decode_depth_file, depth_in_metres, stretch_grey
from vil3drel.inputs.lens import Lens, scaled_camera

# Encoding: (number type, channels, OpenCV's conversion to RGB). OpenCV names a Bayer pattern by its second row.
COLOUR_ENCODINGS = {
    "rgb8": ("u1", 3, ""),
    "bgr8": ("u1", 3, "BGR2RGB"),
    "8uc3": ("u1", 3, "BGR2RGB"),
    "rgba8": ("u1", 4, "RGBA2RGB"),
    "bgra8": ("u1", 4, "BGRA2RGB"),
    "8uc4": ("u1", 4, "BGRA2RGB"),
    "rgb16": ("u2", 3, ""),
    "bgr16": ("u2", 3, "BGR2RGB"),
    "mono8": ("u1", 1, "GRAY2RGB"),
    "8uc1": ("u1", 1, "GRAY2RGB"),
    "mono16": ("u2", 1, ""),
    "yuv422": ("u1", 2, "YUV2RGB_UYVY"),
    "uyvy": ("u1", 2, "YUV2RGB_UYVY"),
    "yuv422_yuy2": ("u1", 2, "YUV2RGB_YUY2"),
    "yuyv": ("u1", 2, "YUV2RGB_YUY2"),
    "bayer_rggb8": ("u1", 1, "BayerBG2RGB"),
    "bayer_bggr8": ("u1", 1, "BayerRG2RGB"),
    "bayer_gbrg8": ("u1", 1, "BayerGR2RGB"),
    "bayer_grbg8": ("u1", 1, "BayerGB2RGB"),
}
DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
# What compressedDepth puts before its PNG: a format, then a and b of depth = a / (stored - b).
DEPTH_HEADER = struct.Struct("<iff")


def stamp_s(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote frame ids with a leading slash, and bridged robots still do."""
    return frame_id.strip().lstrip("/")


def payload(message: Any) -> memoryview:
    return memoryview(bytes(message.data) if isinstance(message.data, list) else message.data).cast("B")


def decode_colour(message: Any) -> Array:
    """An Image or a CompressedImage as (height, width, 3) uint8 RGB."""
    import cv2

    if hasattr(message, "format"):
        pixels = decode_colour_file(payload(message))
        encoding, _, stored = message.format.lower().partition(";")
        # The publisher hands its pixels to OpenCV, which takes them for BGR, and a mosaic for grey.
        if "compressed rgb" in stored:
            return np.ascontiguousarray(pixels[..., ::-1])
        if not (encoding.startswith("bayer") and encoding in COLOUR_ENCODINGS and "compressed bgr" not in stored):
            return pixels
        pixels = np.ascontiguousarray(pixels[..., 0])
    else:
        encoding = message.encoding.strip().lower()
        if encoding not in COLOUR_ENCODINGS:
            raise InputError(f"colour has the encoding {message.encoding!r:.40}; known: {', '.join(COLOUR_ENCODINGS)}")
        pixels = _pixels(message, *COLOUR_ENCODINGS[encoding][:2], "the colour image")
    if pixels.itemsize == 2:
        pixels = stretch_grey(pixels[..., 0]) if encoding == "mono16" else (pixels >> 8).astype(np.uint8)
    conversion = COLOUR_ENCODINGS[encoding][2]
    if conversion.startswith("YUV") and pixels.shape[1] % 2:
        raise InputError(f"a {encoding} image must have an even width, not {pixels.shape[1]}")
    return cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{conversion}")) if conversion else np.array(pixels)


def decode_depth(message: Any) -> Array:
    """An Image or a CompressedImage as float32 metres, with 0 where there is no reading."""
    if hasattr(message, "format"):
        return _compressed_depth(message.format.lower(), payload(message))
    encoding = message.encoding.strip().lower()
    if encoding not in DEPTH_ENCODINGS:
        cause = ", an 8-bit picture that holds no distances" if encoding in COLOUR_ENCODINGS and "8" in encoding else ""
        raise InputError(f"depth has the encoding {message.encoding!r:.40}{cause}; it must be 16UC1, mono16 or 32FC1")
    return depth_in_metres(_pixels(message, DEPTH_ENCODINGS[encoding], 1, "the depth image")[..., 0])


def decode_lens(info: Any, shape: tuple[int, ...] | None = None, rectified: bool = False) -> Lens:
    """A CameraInfo, for an image of `shape`. A `rectified` image is described by P, and a raw one by K and D."""
    raw, projected = [info.k[i] for i in (0, 4, 2, 5)], [info.p[i] for i in (0, 5, 2, 6)]
    if not (any(raw[:2]) or any(projected[:2])):
        raise InputError("the camera info has all-zero intrinsics, so the camera is not calibrated")
    use_projection = any(projected[:2]) if rectified else not any(raw[:2])
    fx, fy, cx, cy = map(float, projected if use_projection else raw)
    height, width = (shape or (info.height, info.width))[:2]
    full = int(info.roi.width or info.width or width), int(info.roi.height or info.height or height)
    camera = Camera(fx, fy, cx - info.roi.x_offset, cy - info.roi.y_offset, *full)
    if (width, height) != full:
        # Binning and resizing keep the field of view, and so the shape, up to rounding or padding of a few pixels.
        binned = full[0] // max(info.binning_x, 1), full[1] // max(info.binning_y, 1)
        if (width, height) != binned and abs(width * full[1] / (height * full[0]) - 1) > 0.01:
            raise InputError(f"the camera info is for {full[0]}x{full[1]}, but the image is {width}x{height}")
        camera = scaled_camera(camera, width, height)
    if rectified or use_projection:
        return Lens(camera)
    return Lens(camera, tuple(map(float, info.d)), info.distortion_model.lower() or "plumb_bob")


def _pixels(message: Any, number_type: str, channels: int, what: str) -> Array:
    height, width, data = int(message.height), int(message.width), payload(message)
    limits.PIXELS.check(height * width, what)
    if not height * width:
        raise InputError(f"{what} is empty: {width}x{height}")
    dtype = np.dtype((">" if message.is_bigendian else "<") + number_type)
    row = width * channels * dtype.itemsize
    # Hand-written publishers leave `step` at 0 or give it in pixels; data of exactly the right length settles it.
    step = row if len(data) == row * height and message.step <= row else int(message.step)
    if step < row or len(data) < step * (height - 1) + row:
        raise InputError(
            f"{what} is {width}x{height} {message.encoding} with a step of {message.step}, "
            f"which does not fit its {len(data):,} bytes"
        )
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    return np.ndarray((height, width, channels), dtype, data, strides=strides)


def _compressed_depth(format_text: str, data: memoryview) -> Array:
    if "rvl" in format_text:
        raise InputError("depth is compressed with RVL; set the publisher's compressedDepth format to png")
    if not len(data):
        raise InputError("the compressed depth image is empty; depth needs the compressedDepth transport")
    start = DEPTH_HEADER.size
    if data[start : start + 4] != b"\x89PNG":
        return depth_in_metres(decode_depth_file(data))
    stored = decode_depth_file(data[start:])
    if not format_text.startswith("32f"):
        return depth_in_metres(stored)
    _, a, b = DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return depth_in_metres(np.where(stored > 0, a / (stored.astype(np.float32) - b), 0))
