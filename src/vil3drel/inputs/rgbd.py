"""Joins a colour image, a depth image and their calibration into one `Frame`."""

from dataclasses import dataclass

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.inputs.images import shows_colour
from vil3drel.inputs.lens import Lens


@dataclass(frozen=True, eq=False)
class DepthCamera:
    """The calibration of depth that is not on the colour image's pixels."""

    lens: Lens
    to_colour: Array


def assemble_frame(depth_m: Array, colour: Array | None, lens: Lens, depth_camera: DepthCamera | None = None) -> Frame:
    """An undistorted, registered frame with no pose. `lens` describes the colour image, or depth if there is none."""
    if depth_camera is None:
        Frame(depth_m, colour, lens.camera)  # refuses sizes that disagree, before rectifying hides them
        depth_m = lens.rectify(depth_m)
    else:
        from vil3drel.inputs.registration import register_depth

        _check_size(depth_m, depth_camera.lens, "depth")
        if colour is not None:
            _check_size(colour, lens, "colour")
        rectified = depth_camera.lens.rectify(depth_m)
        depth_m = register_depth(rectified, depth_camera.lens.camera, lens.camera, depth_camera.to_colour)
    if colour is None:
        return Frame(depth_m, None, lens.camera, has_colour=False)
    return Frame(depth_m, np.ascontiguousarray(lens.rectify(colour)), lens.camera, has_colour=shows_colour(colour))


def _check_size(image: Array, lens: Lens, what: str) -> None:
    height, width = image.shape[:2]
    if (lens.camera.width, lens.camera.height) != (width, height):
        raise InputError(
            f"{what} is {width}x{height}, but its intrinsics are for {lens.camera.width}x{lens.camera.height}"
        )
