"""Where cameras stand and what they take in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.frame import Camera
from vil3drel.core.geometry import Array, as_vector, matrix_to_quaternion
from vil3drel.core.scene import Pose
from vil3drel.sim.models.mesh import unit

Size = tuple[int, int]
# An image of any shape takes in at least what one of this shape does, so that what is visible does not depend on it.
NARROWEST = 4 / 3


@dataclass(frozen=True, eq=False)
class Shot:
    """A camera's pose (4x4, from the optical frame to the world) and its vertical field of view."""

    camera_to_world: Array
    fov_deg: float = 55.0

    @classmethod
    def looking(cls, eye: ArrayLike, at: ArrayLike, fov_deg: float = 55.0, up: ArrayLike = (0, 0, 1)) -> "Shot":
        forward = unit(np.subtract(at, eye, dtype=float))
        right = unit(np.cross(forward, np.asarray(up)))
        pose = np.eye(4)
        pose[:3] = np.column_stack([right, np.cross(forward, right), forward, np.asarray(eye)])
        return cls(pose, fov_deg)

    @property
    def position(self) -> Array:
        return self.camera_to_world[:3, 3]

    @property
    def pose(self) -> Pose:
        return Pose(as_vector(self.position), matrix_to_quaternion(self.camera_to_world[:3, :3]))

    def camera(self, size: Size) -> Camera:
        width, height = size
        focal = float(min(height, width / NARROWEST) / 2 / np.tan(np.radians(self.fov_deg) / 2))
        return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    def to_optical(self, points: ArrayLike) -> Array:
        return (np.asarray(points) - self.position) @ self.camera_to_world[:3, :3]

    def takes_in(self, points: ArrayLike) -> Array:
        """Whether each point is within the image, hidden or not."""
        x, y, z = np.moveaxis(self.to_optical(points), -1, 0)
        half = z * np.tan(np.radians(self.fov_deg) / 2)
        return (np.abs(x) < half * NARROWEST) & (np.abs(y) < half)
