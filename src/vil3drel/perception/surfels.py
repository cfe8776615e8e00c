"""A depth image or a cloud as small pieces of surface with neighbours: what all the geometry works on."""

from dataclasses import dataclass, replace

import numba
import numpy as np
from scipy.spatial import KDTree

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array

# A depth image is reduced to about this width. Finer adds time, and mostly noise.
GRID_WIDTH = 320
# How far a depth camera's point strays from its surface: a floor in metres, plus this much per square metre of range.
NOISE_FLOOR_M = 0.005
NOISE_PER_M2 = 0.004
# Neighbouring pixels are joined up to this slope of depth against sideways distance, a surface at 80 degrees.
MAX_SLOPE = 5.5
# Normals are taken over this many grid pixels to each side, and one more for each metre of range.
NORMAL_REACH_PX = 2
# A cloud is thinned to about this many surfels, on a grid no finer than a depth camera's noise.
MAX_SURFELS = 60_000
MIN_VOXEL_M = 0.004
# A cloud's normals come from this many neighbours. Those beyond this many times the usual spacing are not joined.
CLOUD_NEIGHBOURS = 12
MAX_GAP = 1.6

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@dataclass(frozen=True, eq=False)
class Surfels:
    """`points` and unit `normals` are (n, 3). `neighbours` is (n, k), with -1 for none.

    `area_m2` is 0 where there is no data. `noise_m` is the distance within which a point counts as on a surface.
    From an image, the surfels are its every `stride`-th pixel, a grid of `shape`, and normals face the camera.
    From a cloud, `shape` is (n,) and a normal's sign means nothing.
    """

    points: Array
    normals: Array
    area_m2: Array
    noise_m: Array
    neighbours: Array
    shape: tuple[int, ...]
    stride: int = 1

    @property
    def facing(self) -> bool:
        return len(self.shape) == 2

    def rotated(self, rotation: Array) -> "Surfels":
        matrix = np.ascontiguousarray(rotation, np.float32)
        return replace(self, points=_rotate(self.points, matrix), normals=_rotate(self.normals, matrix))


@compiled
def _rotate(vectors: Array, matrix: Array) -> Array:
    """BLAS would wake a thread on every core for this."""
    turned = np.empty_like(vectors)
    for i in range(len(vectors)):
        x, y, z = vectors[i, 0], vectors[i, 1], vectors[i, 2]
        for row in range(3):
            turned[i, row] = matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z
    return turned


def surfels_of_frame(frame: Frame, max_range_m: float) -> Surfels:
    """In the optical frame."""
    camera = frame.camera
    stride = max(1, round(max(camera.width, camera.height) / GRID_WIDTH))
    depth = frame.depth_m[::stride, ::stride].astype(np.float32)
    depth[~((depth > 0) & (depth <= max_range_m))] = 0
    lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy], np.float32) / stride
    neighbours = _link_pixels(depth, MAX_SLOPE / float(lens[:2].min()))
    points, normals, area = _lift(_smooth(depth, neighbours), neighbours, lens)
    noise = NOISE_FLOOR_M + NOISE_PER_M2 * depth.ravel() ** 2
    return Surfels(points, normals, area, noise, neighbours, depth.shape, stride)


def surfels_of_cloud(points: Array) -> tuple[Surfels, Array]:
    """Also returns the surfel of each point. `points` are near the origin, so that single precision holds them."""
    voxel_m = MIN_VOXEL_M
    while True:
        cells = np.floor(points / voxel_m).astype(np.int64) % 2**21
        _, owner, weight = np.unique(cells @ (1, 2**21, 2**42), return_inverse=True, return_counts=True)
        if len(weight) <= MAX_SURFELS:
            break
        voxel_m *= max(1.2, (len(weight) / MAX_SURFELS) ** 0.5)
    centres = np.stack([np.bincount(owner, axis) / weight for axis in points.T], 1).astype(np.float32)
    distance, near = KDTree(centres).query(centres, np.arange(1, min(CLOUD_NEIGHBOURS + 1, len(centres)) + 1))
    spread = centres[near] - centres[near].mean(1, keepdims=True)
    normals = np.ascontiguousarray(np.linalg.eigh(spread.transpose(0, 2, 1) @ spread)[1][..., 0])
    reach = float(np.median(distance[:, -1]))
    neighbours = np.where(distance < MAX_GAP * reach, near, -1)[:, 1:].astype(np.int32)
    area = np.full(len(centres), max(np.pi * reach**2 / CLOUD_NEIGHBOURS, 1e-9), np.float32)
    noise = np.full(len(centres), NOISE_FLOOR_M + reach / 3, np.float32)
    return Surfels(centres, normals, area, noise, neighbours, (len(centres),)), owner


@compiled
def _link_pixels(depth: Array, step_per_m: float) -> Array:
    """The left, right, upper and lower neighbour of each pixel, unless depth jumps between them."""
    rows, columns = depth.shape
    flat = depth.ravel()
    neighbours = np.full((rows * columns, 4), -1, np.int32)
    for row in range(rows):
        for column in range(columns):
            here = row * columns + column
            z = flat[here]
            if z > 0:
                limit = z * (step_per_m + NOISE_PER_M2 * z)
                if column > 0 and abs(flat[here - 1] - z) < limit:
                    neighbours[here, 0], neighbours[here - 1, 1] = here - 1, here
                if row > 0 and abs(flat[here - columns] - z) < limit:
                    neighbours[here, 2], neighbours[here - columns, 3] = here - columns, here
    return neighbours


@compiled
def _smooth(depth: Array, neighbours: Array) -> Array:
    """A 3x3 mean that never crosses a jump, and is symmetric so that slopes stay in place."""
    source = depth.ravel()
    for side in (0, 2):
        result = source.copy()
        for here in range(len(source)):
            before, after = neighbours[here, side], neighbours[here, side + 1]
            if before >= 0 and after >= 0:
                result[here] = (source[before] + source[here] + source[after]) / 3
        source = result
    return source.reshape(depth.shape)


@compiled
def _lift(depth: Array, neighbours: Array, lens: Array) -> tuple[Array, Array, Array]:
    """Points, normals and areas. Inverse depth is linear over a plane, so its two slopes give the normal."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    rows, columns = depth.shape
    flat = depth.ravel()
    count = len(flat)
    run = np.zeros((count, 4), np.int16)  # how many joined pixels lie in each direction
    for here in range(count):
        there = count - 1 - here
        for side in (0, 2):
            if neighbours[here, side] >= 0:
                run[here, side] = run[neighbours[here, side], side] + 1
            if neighbours[there, side + 1] >= 0:
                run[there, side + 1] = run[neighbours[there, side + 1], side + 1] + 1
    points, normals = np.zeros((count, 3), np.float32), np.zeros((count, 3), np.float32)
    area = np.zeros(count, np.float32)
    for row in range(rows):
        for column in range(columns):
            here = row * columns + column
            z = flat[here]
            reach = NORMAL_REACH_PX + int(z)
            left, right = min(run[here, 0], reach), min(run[here, 1], reach)
            up, down = min(run[here, 2], reach), min(run[here, 3], reach)
            if left + right == 0 or up + down == 0:
                continue
            x, y = (column - cx) / fx, (row - cy) / fy
            a = (1 / flat[here + right] - 1 / flat[here - left]) * fx / (left + right)
            b = (1 / flat[here + down * columns] - 1 / flat[here - up * columns]) * fy / (up + down)
            c = 1 / z - a * x - b * y
            length = np.sqrt(a * a + b * b + c * c)
            points[here, 0], points[here, 1], points[here, 2] = x * z, y * z, z
            normals[here, 0], normals[here, 1], normals[here, 2] = -a / length, -b / length, -c / length
            area[here] = z * z / (fx * fy) * min(z * length, MAX_SLOPE)
    return points, normals, area


@compiled
def components(neighbours: Array, groups: Array) -> Array:
    """Numbers the connected pieces of each group from 1. Group 0 is left out, and stays 0."""
    labels = np.zeros(len(groups), np.int32)
    stack = np.empty(len(groups), np.int32)
    count = 0
    for seed in range(len(groups)):
        if groups[seed] == 0 or labels[seed]:
            continue
        count += 1
        labels[seed], stack[0], size = count, seed, 1
        while size:
            size -= 1
            here = stack[size]
            for side in range(neighbours.shape[1]):
                there = neighbours[here, side]
                if there >= 0 and not labels[there] and groups[there] == groups[seed]:
                    labels[there], stack[size] = count, there
                    size += 1
    return labels


@compiled
def _sort_by_label(labels: Array) -> tuple[Array, Array]:
    starts = np.zeros(labels.max() + 2, np.int64)
    for label in labels:
        starts[label + 1] += 1
    starts = np.cumsum(starts)
    order, filled = np.empty(len(labels), np.int32), starts.copy()
    for index, label in enumerate(labels):
        order[filled[label]] = index
        filled[label] += 1
    return order, starts


def members(labels: Array, at_least: int = 1) -> dict[int, Array]:
    """The flat indices that carry each label above 0, for labels that occur `at_least` times."""
    if not labels.size:
        return {}
    order, starts = _sort_by_label(labels.ravel().astype(np.int32, copy=False))
    large = np.flatnonzero(np.diff(starts) >= at_least).tolist()
    return {label: order[starts[label] : starts[label + 1]] for label in large if label}


def thinned(values: Array, most: int) -> Array:
    """At most `most` rows, evenly spread."""
    return values if len(values) <= most else values[np.arange(most) * len(values) // most]


def median(values: Array) -> Array:
    """Along the first axis. On a few hundred rows with no NaN it equals `np.median`, in a fifth of the time."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
