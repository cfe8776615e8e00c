"""The part of a frame around one place, as points in an upright frame of its own."""

from dataclasses import dataclass

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array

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
    rows = np.arange(max(0, int(row - reach)), min(camera.height, int(row + reach) + 1), stride)
    columns = np.arange(max(0, int(column - reach)), min(camera.width, int(column + reach) + 1), stride)
    depth = frame.depth_m[np.ix_(rows, columns)]
    keep = (depth > 0) & (abs(depth - z) < radius_m)
    steep = 3 * stride * z / camera.fx
    for values, kept in ((depth, keep), (depth.T, keep.T)):
        steps = np.diff(values, axis=0)
        kept[1:-1] &= ~((steps[1:] * steps[:-1] > 0) & (np.minimum(abs(steps[1:]), abs(steps[:-1])) > steep))
    i, j = np.nonzero(keep)
    rows, columns, depth = rows[i], columns[j], depth[i, j]
    optical = np.stack([(columns - camera.cx) / camera.fx * depth, (rows - camera.cy) / camera.fy * depth, depth], 1)
    points = (optical - centre) @ axes.T
    near = np.einsum("ij,ij->i", points, points) < radius_m**2
    area_m2 = (depth[near] * stride) ** 2 / (camera.fx * camera.fy)
    return Patch(points[near], area_m2, (rows[near], columns[near]), frame, centre, axes)
