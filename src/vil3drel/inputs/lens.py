"""A camera as it was calibrated, and the removal of its distortion."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera
from vil3drel.core.geometry import Array

# Numbers of coefficients, in OpenCV's order, by the model's name in sensor_msgs/distortion_models.
COEFFICIENTS = {"plumb_bob": (4, 5, 8, 12, 14), "rational_polynomial": (4, 5, 8, 12, 14), "equidistant": (4,)}


@dataclass(frozen=True)
class Lens:
    camera: Camera
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        if not any(self.distortion):
            object.__setattr__(self, "distortion", ())
            object.__setattr__(self, "model", "plumb_bob")
        elif self.model not in COEFFICIENTS:
            raise InputError(f"unknown distortion model {self.model!r:.40}; known: {', '.join(COEFFICIENTS)}")
        elif len(self.distortion) not in COEFFICIENTS[self.model] or not np.isfinite(self.distortion).all():
            raise InputError(f"{list(self.distortion)!r:.120} are not the coefficients of {self.model} distortion")

    def rectify(self, image: Array) -> Array:
        """The image that a pinhole `camera` would have taken. Depth is never blended, which would invent points."""
        if not self.distortion:
            return image
        import cv2

        return cv2.remap(image, *_source_pixels(self), cv2.INTER_LINEAR if image.ndim == 3 else cv2.INTER_NEAREST)


def scaled_camera(camera: Camera, width: int, height: int) -> Camera:
    """The same field of view on another grid of pixels."""
    x, y = width / camera.width, height / camera.height
    return Camera(camera.fx * x, camera.fy * y, (camera.cx + 0.5) * x - 0.5, (camera.cy + 0.5) * y - 0.5, width, height)


@lru_cache(maxsize=8)
def _source_pixels(lens: Lens) -> tuple[Array, Array]:
    import cv2

    camera = lens.camera
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    build = cv2.fisheye.initUndistortRectifyMap if lens.model == "equidistant" else cv2.initUndistortRectifyMap
    return build(matrix, np.array(lens.distortion), np.eye(3), matrix, (camera.width, camera.height), cv2.CV_32FC1)
