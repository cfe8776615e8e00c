"""The part of a frame around one place, as points in an upright frame of its own."""

from dataclasses import dataclass

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import compiled

# Skin differs between people far more in brightness than in chroma, so this range holds light and dark skin alike.
SKIN_YCRCB = (np.array([15, 134, 85]), np.array([250, 178, 129]))
RING = np.array([(np.cos(angle), np.sin(angle), 0.0) for angle in np.arange(16) * np.pi / 8])


@dataclass(frozen=True, eq=False)
class Patch:
    """Pixels of a frame as points (n, 3) along `axes`: to the camera's right, away from it, and up.

    `area_m2` is what each point covers as the camera sees it, and `pixels` are their (rows, columns).
    """

    points: Array
    area_m2: Array
    pixels: tuple[Array, Array]
    frame: Frame
    origin: Array
    axes: Array

    def skin(self, chosen: Array) -> Array:
        """Whether each chosen point has the colour of skin. None has, in an image without colour."""
        rows, columns = self.pixels[0][chosen], self.pixels[1][chosen]
        if self.frame.color is None or not self.frame.has_colour or not len(rows):
            return np.zeros(len(rows), bool)
        return cv2.inRange(cv2.cvtColor(self.frame.color[rows, columns][None], cv2.COLOR_RGB2YCrCb), *SKIN_YCRCB)[0] > 0

    def depth_around(self, point: Array, radius_m: float) -> Array:
        """On the ring `RING` about `point` in the image: how much farther the scene is. NaN with no data.

        Outside the image it is 0, as the surface may well go on there.
        """
        camera, optical = self.frame.camera, self.origin + point @ self.axes
        if optical[2] < radius_m:
            return np.zeros(len(RING))
        columns, rows = np.rint(camera.project(optical + radius_m * RING)).astype(int).T
        inside = (columns >= 0) & (columns < camera.width) & (rows >= 0) & (rows < camera.height)
        depth = self.frame.depth_m[rows * inside, columns * inside]
        return np.where(inside, np.where(depth > 0, depth - optical[2], np.nan), 0.0)


def person_axes(position: Array, up: Array) -> Array:
    """Rows: right, away from the camera, and up, at a position in the optical frame."""
    right = np.cross(position, up)
    right = right / np.linalg.norm(right) if right.any() else np.array([1.0, 0, 0])
    return np.stack([right, np.cross(up, right), up])


def patch_around(frame: Frame, centre: Array, axes: Array, radius_m: float, spacing_m: float) -> Patch:
    """What lies within `radius_m` of `centre`, which becomes the origin. Pixels smeared across an edge are left out."""
    camera, z = frame.camera, centre[2]
    stride = max(1, int(spacing_m * camera.fx / z))
    (column, row), reach = camera.project(centre), radius_m * camera.fx / np.sqrt(max(z * z - radius_m**2, 0.05))
    window = [slice(max(0, int(at - reach)), max(0, int(at + reach) + 1), stride) for at in (row, column)]
    rows, columns = np.arange(camera.height)[window[0]], np.arange(camera.width)[window[1]]
    depth = np.array(frame.depth_m[window[0], window[1]], np.float32, order="C")
    across, down = (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy
    points, i, j = _lift(depth, across, down, centre, axes, radius_m, 3 * stride * z / camera.fx)
    area_m2 = (depth[i, j] * stride) ** 2 / (camera.fx * camera.fy)
    return Patch(points, area_m2, (rows[i], columns[j]), frame, centre, axes)


@compiled
def _lift(
    depth: Array, across: Array, down: Array, centre: Array, axes: Array, radius_m: float, steep_m: float
) -> tuple[Array, Array, Array]:
    """The points, and the row and column of each."""
    points, pixels, count = np.empty((depth.size, 3)), np.empty((2, depth.size), np.intp), 0
    for i in range(len(down)):
        for j in range(len(across)):
            here = depth[i, j]
            x, y, z = across[j] * here - centre[0], down[i] * here - centre[1], here - centre[2]
            if here <= 0 or x * x + y * y + z * z >= radius_m**2:
                continue
            if 0 < i < len(down) - 1 and _is_smeared(depth[i - 1, j], here, depth[i + 1, j], steep_m):
                continue
            if 0 < j < len(across) - 1 and _is_smeared(depth[i, j - 1], here, depth[i, j + 1], steep_m):
                continue
            for axis in range(3):
                points[count, axis] = axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z
            pixels[0, count], pixels[1, count], count = i, j, count + 1
    return points[:count], pixels[0, :count], pixels[1, :count]


@compiled
def _is_smeared(before: float, here: float, after: float, steep_m: float) -> bool:
    return min(here - before, after - here) > steep_m or min(before - here, here - after) > steep_m
