"""Depth as the colour camera would have measured it."""

import numba
import numpy as np

from vil3drel.core.frame import Camera
from vil3drel.core.geometry import Array

# Nearer than this to the colour camera, one depth pixel would cover much of the image.
MIN_DEPTH_M = 0.02


def register_depth(depth_m: Array, depth_camera: Camera, colour_camera: Camera, depth_to_colour: Array) -> Array:
    """Each depth pixel covers its whole footprint, so a finer colour grid has no gaps. The nearest surface wins."""
    registered = np.zeros((colour_camera.height, colour_camera.width), np.float32)
    source, target = (np.array([c.fx, c.fy, c.cx, c.cy], float) for c in (depth_camera, colour_camera))
    _splat(np.ascontiguousarray(depth_m), source, target, np.ascontiguousarray(depth_to_colour, float), registered)
    return registered


@numba.njit(cache=True, nogil=True)
def _splat(depth_m: Array, source: Array, target: Array, move: Array, out: Array) -> None:
    for row in range(depth_m.shape[0]):
        for column in range(depth_m.shape[1]):
            d = depth_m[row, column]
            a, b = (column - source[2]) / source[0] * d, (row - source[3]) / source[1] * d
            z = move[2, 0] * a + move[2, 1] * b + move[2, 2] * d + move[2, 3]
            if d <= 0 or z < MIN_DEPTH_M:
                continue
            u = (move[0, 0] * a + move[0, 1] * b + move[0, 2] * d + move[0, 3]) / z * target[0] + target[2]
            v = (move[1, 0] * a + move[1, 1] * b + move[1, 2] * d + move[1, 3]) / z * target[1] + target[3]
            # A little over half a pixel, so that slanted surfaces do not crack.
            half_u, half_v = 0.6 * d / z * target[0] / source[0], 0.6 * d / z * target[1] / source[1]
            for y in range(max(0, int(np.ceil(v - half_v))), min(out.shape[0], int(np.floor(v + half_v)) + 1)):
                for x in range(max(0, int(np.ceil(u - half_u))), min(out.shape[1], int(np.floor(u + half_u)) + 1)):
                    if out[y, x] == 0 or z < out[y, x]:
                        out[y, x] = z
