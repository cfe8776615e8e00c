"""One reading of a sensor: a registered RGB-D image, or a cloud."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, Vector


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with no distortion, in pixels. Pixel centres are at whole numbers."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int

    def __post_init__(self) -> None:
        if not (np.isfinite([self.fx, self.fy, self.cx, self.cy]).all() and self.fx > 0 and self.fy > 0):
            raise InputError(f"the camera is not calibrated: fx={self.fx}, fy={self.fy}, cx={self.cx}, cy={self.cy}")

    def project(self, points: ArrayLike) -> Array:
        """Points (..., 3) in the optical frame as pixels (..., 2)."""
        xyz = np.asarray(points)
        return xyz[..., :2] / xyz[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def unproject(self, depth_m: Array) -> Array:
        """A depth image as points (height, width, 3) in the optical frame."""
        x = (np.arange(self.width, dtype=np.float32) - np.float32(self.cx)) / np.float32(self.fx)
        y = (np.arange(self.height, dtype=np.float32) - np.float32(self.cy)) / np.float32(self.fy)
        return np.stack([depth_m * x, depth_m * y[:, None], depth_m], axis=-1)


@dataclass(frozen=True, eq=False)
class Frame:
    """Depth (float32 metres, 0 where there is none) and colour (uint8 RGB, or None) on the same pixels.

    With `camera_to_world` (4x4, from the optical frame to a z-up world), `frame_id` names that world.
    Without it, `frame_id` names the optical frame. `has_colour` is false for a grey image.
    """

    depth_m: Array
    color: Array | None
    camera: Camera
    camera_to_world: Array | None = None
    frame_id: str = "camera"
    stamp: float = 0.0
    has_colour: bool = True

    def __post_init__(self) -> None:
        height, width = self.depth_m.shape[:2]
        if self.color is not None and self.color.shape[:2] != (height, width):
            raise InputError(
                f"colour is {self.color.shape[1]}x{self.color.shape[0]} but depth is {width}x{height}; "
                "they must be registered to the same pixels"
            )
        if (self.camera.width, self.camera.height) != (width, height):
            raise InputError(
                f"the intrinsics are for {self.camera.width}x{self.camera.height} but depth is {width}x{height}"
            )


@dataclass(frozen=True, eq=False)
class Cloud:
    """Finite points (n, 3) in metres with no image, and their colours (n, 3) as uint8 RGB, or None.

    With `sensor_to_world` (4x4, into a z-up world), the points are in the sensor's frame and `frame_id` names the
    world. `gravity`, in the points' own frame, is given where the source states it.
    """

    points: Array
    colors: Array | None = None
    sensor_to_world: Array | None = None
    gravity: Vector | None = None
    frame_id: str = "world"
    stamp: float = 0.0
