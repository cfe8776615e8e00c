"""Where in a depth image something head-sized stands clear of its background, on top of something larger.

This runs on every frame, so it gives up on a pixel at the first sample that does not fit.
"""

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import compiled, median

# Pixels are tried on a grid about this wide, which puts several on a head at the farthest range.
GRID_WIDTH = 160
NEAREST_M, FARTHEST_M = 0.5, 5.0
# Offsets (right, up) in metres from the middle of a head: those that are on it, and those that are just clear of it.
ON_HEAD = np.array([(x, y) for x in (-0.04, 0.0, 0.04) for y in (0.05, 0.0, -0.05)])
AROUND_HEAD = np.array([(-0.15, 0.0), (0.15, 0.0), (-0.15, 0.06), (0.15, 0.06), (0, 0.19), (-0.11, 0.15), (0.11, 0.15)])
# Depth varies less than this over a face, and a head stands at least this far in front of a wall that it leans on.
HEAD_RELIEF_M = 0.09
CLEARANCE_M = 0.12
# Neck and trunk are sampled this far under the head's middle, and are at most this much further away, as when bowing.
TRUNK_DROPS_M = np.array([0.1, 0.17, 0.24, 0.31, 0.38])
TRUNK_BEHIND_M = 0.33
# The template fits a real head over at least this area, and a chance arrangement of edges over less.
MIN_FIT_AREA_M2 = 0.0012


def head_candidates(frame: Frame, up: Array) -> list[Array]:
    """A point on the near surface of each, in the optical frame like `up`. The best-supported come first."""
    camera = frame.camera
    stride = max(1, round(max(camera.width, camera.height) / GRID_WIDTH))
    lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy])
    depths = _scan(np.ascontiguousarray(frame.depth_m, np.float32), lens, np.ascontiguousarray(up, float), stride)
    if not depths.any():
        return []
    count, labels, stats, centroids = cv2.connectedComponentsWithStats((depths > 0).astype(np.uint8))
    candidates = []
    for label in sorted(range(1, count), key=lambda label: -stats[label, cv2.CC_STAT_AREA]):
        x, y = (centroids[label] * stride - lens[2:]) / lens[:2]
        left, top, width, height, area = stats[label].tolist()
        window = np.s_[top : top + height, left : left + width]
        z = median(depths[window][labels[window] == label])
        if area * (stride * z / camera.fx) ** 2 >= MIN_FIT_AREA_M2:
            candidates.append(np.array([x, y, 1.0]) * z)
    return candidates


@compiled
def _depth_at(depth: Array, column: float, row: float) -> float:
    """0 where there is no data, and -1 outside the image."""
    if not (0 <= row + 0.5 < depth.shape[0] and 0 <= column + 0.5 < depth.shape[1]):
        return -1.0
    return depth[int(row + 0.5), int(column + 0.5)]


@compiled
def _scan(depth: Array, lens: Array, up: Array, stride: int) -> Array:
    """On the grid: the depth where a pixel may be the middle of a head, and 0 elsewhere."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    found = np.zeros((-(-depth.shape[0] // stride), -(-depth.shape[1] // stride)), np.float32)
    for row in range(0, depth.shape[0], stride):
        for column in range(0, depth.shape[1], stride):
            z = depth[row, column]
            if not NEAREST_M < z < FARTHEST_M:
                continue
            x, y = (column - cx) / fx, (row - cy) / fy
            up_x, up_y = up[0] - x * up[2], up[1] - y * up[2]
            scale = fx / (z * (np.sqrt(up_x * up_x + up_y * up_y) + 1e-9))
            up_x, up_y = up_x * scale, up_y * scale  # pixels a metre, upward in the image
            touching = hidden = cropped = holes = 0
            for i in range(len(AROUND_HEAD)):
                right, above = AROUND_HEAD[i, 0], AROUND_HEAD[i, 1]
                there = _depth_at(depth, column - right * up_y + above * up_x, row + right * up_x + above * up_y)
                if abs(there - z) < CLEARANCE_M or (there < 0 and above <= 0):
                    touching += 1 if above > 0.1 else 2  # hair or a hat may reach one of the upper samples
                    if touching > 1:
                        break
                elif 0 < there < z:
                    hidden += 1  # a raised arm may pass in front
                elif there < 0:
                    cropped = 1
                else:
                    holes += there == 0
            # A few holes are the head's shadow, and all are a room beyond the sensor's range. Between lies noise.
            if touching > 1 or hidden + cropped > 1 or 3 < holes < len(AROUND_HEAD) - 1:
                continue
            solid = 0
            for i in range(len(ON_HEAD)):
                right, above = ON_HEAD[i, 0], ON_HEAD[i, 1]
                there = _depth_at(depth, column - right * up_y + above * up_x, row + right * up_x + above * up_y)
                solid += abs(there - z) < HEAD_RELIEF_M or (there < 0 and above > 0)
            # Dark hair returns little light, and filters smear the edge, so two samples may miss.
            if solid >= len(ON_HEAD) - 2 and _has_trunk(depth, lens, up, x * z, y * z, z):
                found[row // stride, column // stride] = z
    return found


@compiled
def _has_trunk(depth: Array, lens: Array, up: Array, x: float, y: float, z: float) -> bool:
    """Whether the line down from (x, y, z) runs along a body, or behind an arm, with at most one gap."""
    gaps = 0
    for drop in TRUNK_DROPS_M:
        under = z - drop * up[2]
        if under < 0.1:
            return False
        column, row = lens[2] + lens[0] * (x - drop * up[0]) / under, lens[3] + lens[1] * (y - drop * up[1]) / under
        gaps += not 0 < _depth_at(depth, column, row) < under + TRUNK_BEHIND_M
    return gaps <= 1
