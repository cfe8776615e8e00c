"""A depth message and a colour message as one `Frame`, registered where the driver has not done it."""

from dataclasses import replace
from typing import Any

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.inputs.lens import Lens
from vil3drel.inputs.messages import decode_colour, decode_depth, decode_lens, frame_name, stamp_s
from vil3drel.inputs.rgbd import DepthCamera, assemble_frame
from vil3drel.inputs.transforms import NoTransform, TransformTree

# Frames nearer than this, in metres and radians, differ by under a pixel at arm's length.
COINCIDENT = 1e-3
SAME_INTRINSICS_PX = 0.5


class Unregistered(InputError):
    """The pair lacks a camera info or a transform, which may yet arrive."""


def sensor_frame(*messages: Any) -> str:
    """The first frame id that any of the messages gives."""
    names = (frame_name(message.header.frame_id) for message in messages if message is not None)
    return next(filter(None, names), "camera")


def frame_from_messages(depth: Any, colour: Any, infos: dict[str, Any], tree: TransformTree, rectified: bool) -> Frame:
    """`infos` holds `color_info`, `depth_info` or both. The frame has no pose, and is in the colour camera's frame."""
    depth_m = decode_depth(depth)
    name = sensor_frame(colour, depth, *infos.values())
    if colour is None:
        info = infos.get("depth_info") or infos["color_info"]
        frame = assemble_frame(depth_m, None, decode_lens(info, depth_m.shape, rectified))
    else:
        rgb = decode_colour(colour)
        depth_name = sensor_frame(depth, colour, *infos.values())
        lens, depth_camera = _calibration(depth_m, rgb, depth_name, name, infos, tree, rectified)
        frame = assemble_frame(depth_m, rgb, lens, depth_camera)
    return replace(frame, frame_id=name, stamp=stamp_s(depth.header.stamp))


def _calibration(
    depth_m: Array, rgb: Array, depth_name: str, name: str, infos: dict[str, Any], tree: TransformTree, rectified: bool
) -> tuple[Lens, DepthCamera | None]:
    try:
        to_colour = tree.lookup(name, depth_name)
    except NoTransform:
        to_colour = None
    same_size = depth_m.shape == rgb.shape[:2]
    info_names = {sensor_frame(info) for info in infos.values()}
    if to_colour is None:
        # With no TF to ask, a lone camera info that names the other image's frame says that the two are one.
        coincident = len(infos) == 1 and info_names == {depth_name if "color_info" in infos else name}
    else:
        coincident = bool(np.abs(to_colour - np.eye(4)).max() < COINCIDENT)

    if len(infos) == 1:
        if same_size and coincident:
            return decode_lens(next(iter(infos.values())), rgb.shape, rectified), None
        missing = ["the depth camera info" if "color_info" in infos else "the colour camera info"]
    else:
        lens = decode_lens(infos["color_info"], rgb.shape, rectified)
        depth_lens = decode_lens(infos["depth_info"], depth_m.shape, rectified)
        intrinsics = [list(vars(each.camera).values()) for each in (lens, depth_lens)]
        # Two lenses never share their intrinsics, so equal ones mean aligned depth.
        aligned = np.allclose(intrinsics[0], intrinsics[1], rtol=0, atol=SAME_INTRINSICS_PX) and (
            coincident or to_colour is None
        )
        if aligned and lens.distortion == depth_lens.distortion:
            return lens, None
        if aligned or to_colour is not None:
            return lens, DepthCamera(depth_lens, np.eye(4) if to_colour is None else to_colour)
        missing = []
    if to_colour is None:
        missing.append(f"TF between {depth_name!r} and {name!r}")
    raise Unregistered(
        f"depth ({depth_m.shape[1]}x{depth_m.shape[0]} in {depth_name!r}) is not aligned to colour "
        f"({rgb.shape[1]}x{rgb.shape[0]} in {name!r}); registering it needs {' and '.join(missing)}"
    )
