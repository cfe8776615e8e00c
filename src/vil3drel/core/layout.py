"""A scene's boxes as arrays in a frame whose z is up, which is where spatial words have their meaning."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import (
    Array,
    Vector,
    as_vector,
    levelling_rotation,
    quaternion_to_matrix,
    yaw_to_quaternion,
)
from vil3drel.core.scene import Pose, Scene


@dataclass(frozen=True)
class Viewpoint:
    """Whose left and right count. With no `forward`, they face the middle of the objects."""

    position: Vector
    forward: Vector | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "position", as_vector(self.position, "a viewpoint"))
        if self.forward is not None:
            object.__setattr__(self, "forward", as_vector(self.forward, "a viewing direction"))

    @classmethod
    def of_camera(cls, pose: Pose, gravity: Vector) -> "Viewpoint":
        """A camera that looks straight down faces the top of its image."""
        _, image_down, forward = quaternion_to_matrix(pose.orientation).T
        steep = forward @ gravity
        return cls(pose.position, as_vector(forward - image_down * np.sign(steep) if abs(steep) > 0.95 else forward))

    def levelled(self, gravity: Vector) -> "Viewpoint":
        """The same viewpoint in the frame of `Layout.from_scene`."""
        level = levelling_rotation(gravity)
        forward = None if self.forward is None else as_vector(level @ self.forward)
        return Viewpoint(as_vector(level @ self.position), forward)


@dataclass(frozen=True, eq=False)
class Layout:
    """Upright boxes: `centers` (n, 3), `sizes` (n, 3) along their own axes, and `yaws` (n,) about z."""

    centers: Array
    sizes: Array
    yaws: Array

    @classmethod
    def from_scene(cls, scene: Scene) -> "Layout":
        level = levelling_rotation(scene.gravity)
        rows = np.array([(*o.box.center, *o.box.size, *o.box.orientation) for o in scene.objects]).reshape(-1, 10)
        rotations = level @ quaternion_to_matrix(rows[:, 6:])
        # Other people's boxes may have any of their own axes up.
        axes = (np.abs(rotations[:, 2]).argmax(axis=1)[:, None] + (1, 2, 3)) % 3
        each = np.arange(len(rows))
        yaws = np.arctan2(rotations[each, 1, axes[:, 0]], rotations[each, 0, axes[:, 0]])
        return cls(rows[:, :3] @ level.T, np.take_along_axis(rows[:, 3:6], axes, axis=1), yaws)

    def __len__(self) -> int:
        return len(self.yaws)

    def __getitem__(self, chosen: Any) -> "Layout":
        return Layout(self.centers[chosen], self.sizes[chosen], self.yaws[chosen])

    def box(self, index: int) -> Box:
        return Box(self.centers[index], self.sizes[index], yaw_to_quaternion(self.yaws[index]))

    def middle(self) -> Array:
        """The centre of the box around everything, taken along the walls so that it turns with the room."""
        heading = np.angle(np.exp(4j * self.yaws) @ self.sizes[:, :2].max(axis=1) ** 2) / 4
        along = (self.centers[:, 0] + 1j * self.centers[:, 1]) * np.exp(-1j * heading)
        centers = np.column_stack([along.real, along.imag, self.centers[:, 2]])
        half = self.turned(-heading).aligned_sizes() / 2
        x, y, z = ((centers - half).min(axis=0) + (centers + half).max(axis=0)) / 2
        flat = complex(x, y) * np.exp(1j * heading)
        return np.array([flat.real, flat.imag, z])

    def turned(self, angle: float) -> "Layout":
        """About the z axis through the origin."""
        cos, sin = np.cos(angle), np.sin(angle)
        return Layout(
            self.centers @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]), self.sizes, self.yaws + angle
        )

    def aligned_sizes(self) -> Array:
        """The sizes of the axis-aligned boxes around the boxes."""
        cos, sin = np.abs(np.cos(self.yaws)), np.abs(np.sin(self.yaws))
        x, y, z = self.sizes.T
        return np.column_stack([x * cos + y * sin, x * sin + y * cos, z])

    def standpoint(self, viewpoint: Viewpoint | None) -> tuple[Array, Array]:
        """Where a viewer stands (3,) and faces (2,). An unknown viewer stands in the middle and faces (0, 0)."""
        if viewpoint is None:
            return self.middle(), np.zeros(2)
        position = np.array(viewpoint.position)
        facing = np.array(viewpoint.forward or np.median(self.centers, axis=0) - position)[:2]
        return position, facing / max(float(np.hypot(*facing)), 1e-9)


def footprints(centers: Any, sizes: Any, cos: Any, sin: Any) -> tuple[Any, Any]:
    """For each pair (i, j): the level gap between their footprints, and the share of i's that lies within j's.

    Box i is taken as its bounding rectangle along j's axes. This works on NumPy arrays and on tensors, batched or not.
    """
    of_i, of_j = (..., slice(None), None), (..., None, slice(None))
    x, y, half_x, half_y = centers[..., 0], centers[..., 1], sizes[..., 0] / 2, sizes[..., 1] / 2
    dx, dy = x[of_i] - x[of_j], y[of_i] - y[of_j]
    straight = abs(cos[of_i] * cos[of_j] + sin[of_i] * sin[of_j])
    across = abs(sin[of_i] * cos[of_j] - cos[of_i] * sin[of_j])
    gap_squared, share = 0, 1
    for offset, own, other in (
        (dx * cos[of_j] + dy * sin[of_j], half_x[of_i] * straight + half_y[of_i] * across, half_x[of_j]),
        (dy * cos[of_j] - dx * sin[of_j], half_x[of_i] * across + half_y[of_i] * straight, half_y[of_j]),
    ):
        distance = abs(offset)
        gap_squared = gap_squared + (distance - own - other).clip(min=0) ** 2
        outside = (distance + own - other).clip(min=0) + (own - distance - other).clip(min=0)
        share = share * (1 - outside / (2 * own + 1e-6)).clip(min=0)
    return gap_squared**0.5, share
