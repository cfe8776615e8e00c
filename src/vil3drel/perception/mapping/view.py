"""One observation placed in the map's frame: its pieces, and what it shows at any given point."""

import math
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from vil3drel.core.box import Box
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, quaternion_to_matrix, transform_points, yaw_to_quaternion
from vil3drel.perception.mapping.entry import COLUMNS, NORMAL, RGB, XYZ, Entry
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.observation import Observation
from vil3drel.perception.surfels import NOISE_PER_M2, compiled, thinned

UNKNOWN, PRESENT, EMPTY = 0, 1, 2
# A point is where it was if depth agrees within this, plus the noise at that range.
DEPTH_TOLERANCE_M = 0.015
# Nearer than this a depth camera is blind, or sees through things.
MIN_RANGE_M = 0.3
NORMAL_REACH_M = 0.012
BORDER_PX = 12
# A piece that the image's edge cuts off has this much say on the name.
CUT_OFF_WEIGHT = 0.4
# Beyond the first range, and this many times further than before, errors of pose and depth reach this share of it.
NEAR_M = 1.8
FURTHER = 1.3
FAR_ERROR_SHARE = 0.08
CLOUD_SAMPLE = 60_000
CLOUD_TOLERANCE_M = 0.04
CLOUD_RAY_RAD = np.radians(1.5)


class View:
    """`to_map` leads from the observation's scene into the map. All points here are in the frame of the map."""

    def __init__(self, observation: Observation, to_map: Array, max_range_m: float):
        self.observation, self.reading, self.max_range_m = observation, observation.reading, max_range_m
        pose = self.reading.camera_to_world if isinstance(self.reading, Frame) else self.reading.sensor_to_world
        self.has_origin = isinstance(self.reading, Frame) or pose is not None
        self.sensor_to_map = to_map @ (np.eye(4) if pose is None else pose)
        self.pieces = self._pieces(to_map)

    @property
    def position(self) -> Array:
        return self.sensor_to_map[:3, 3]

    def move(self, matrix: Array) -> None:
        self.sensor_to_map = matrix @ self.sensor_to_map
        for piece in self.pieces:
            piece.move(matrix)

    def may_see(self, centres: Array, radii: Array) -> Array:
        """Which of these spheres reach into the field of view."""
        if isinstance(self.reading, Cloud):
            return np.linalg.norm(centres - self.position, axis=1) < (
                self.max_range_m + radii if self.has_origin else np.inf
            )
        (x, y, z), camera = self._in_sensor(centres).T, self.reading.camera
        seen = (z > -radii) & (z < self.max_range_m + radii)
        for side, focal, centre, size in (
            (x, camera.fx, camera.cx, camera.width),
            (y, camera.fy, camera.cy, camera.height),
        ):
            for sign, slope in ((-1, centre / focal), (1, (size - centre) / focal)):
                seen &= sign * side - slope * z < radii * np.hypot(1, slope)
        return seen

    def probe(self, points: Array, slack_m: float) -> tuple[Array, Array, Array]:
        """For each point: UNKNOWN, PRESENT or EMPTY, and where present, the id and colour seen there.

        The points may be off to the side by `slack_m`.
        """
        local = np.ascontiguousarray(self._in_sensor(points))
        if isinstance(self.reading, Cloud):
            states, where = self._probe_cloud(local)
        else:
            depth_m = np.ascontiguousarray(self.reading.depth_m, np.float32)
            states, where = probe_image(local, depth_m, self.lens, slack_m, self.max_range_m)
        return states, self.observation.mask.ravel()[where] * (states == PRESENT), self._colours(where)

    def range_to(self, entry: Entry) -> float:
        return math.dist(entry.box.center, self.position)

    def error_at(self, entry: Entry) -> float:
        """How far off this view may place the entry. 0 where the entry was mapped from about as far away."""
        range_m, mapped_from_m = self.range_to(entry), entry.seen_from_m
        return FAR_ERROR_SHARE * range_m if range_m > max(NEAR_M, FURTHER * mapped_from_m) else 0.0

    def pixels_of(self, entry: Entry) -> tuple[slice, slice]:
        """The rows and columns around it, in a frame."""
        assert isinstance(self.reading, Frame)
        local = self._in_sensor(entry.points)
        local[:, 2] = local[:, 2].clip(MIN_RANGE_M)
        pixels = self.reading.camera.project(local).astype(int).clip(0)
        (left, top), (right, bottom) = pixels.min(axis=0), pixels.max(axis=0)
        return slice(top, bottom), slice(left, right)

    def _in_sensor(self, points: Array) -> Array:
        return transform_points(np.linalg.inv(self.sensor_to_map), points)

    @property
    def lens(self) -> Array:
        assert isinstance(self.reading, Frame)
        camera = self.reading.camera
        return np.array([camera.fx, camera.fy, camera.cx, camera.cy], float)

    def _colours(self, where: Array) -> Array:
        reading = self.reading
        colours = reading.colors if isinstance(reading, Cloud) else reading.color if reading.has_colour else None
        return np.full((len(where), 3), np.nan) if colours is None else colours.reshape(-1, 3)[where].astype(float)

    def _pieces(self, to_map: Array) -> list[Entry]:
        observation, pieces = self.observation, []
        objects = [item for item in observation.scene.objects if item.points is not None and len(item.points) >= 3]
        if not objects:
            return []
        points = transform_points(to_map, np.concatenate([np.asarray(item.points, float) for item in objects]))
        samples, local = np.zeros((len(points), COLUMNS)), np.ascontiguousarray(self._in_sensor(points))
        if isinstance(self.reading, Frame):
            depth_m = np.ascontiguousarray(self.reading.depth_m, np.float32)
            normals, where, at_border = _surface_at(local, depth_m, self.lens)
            samples[:, NORMAL] = normals @ self.sensor_to_map[:3, :3].T
            pixels = np.bincount(observation.mask[::4, ::4].ravel(), minlength=max(o.id for o in objects) + 1) * 16
        else:
            where, at_border = self._cloud[0][self._cloud[1].query(local)[1]], np.zeros(len(points), bool)
            pixels = np.bincount(observation.mask, minlength=max(item.id for item in objects) + 1)
        samples[:, XYZ], samples[:, RGB] = points, self._colours(where)
        ends = np.cumsum([len(np.asarray(item.points)) for item in objects])[:-1]
        x_axes = quaternion_to_matrix([item.box.orientation for item in objects])[:, :, 0] @ to_map[:3, :3].T
        centres = transform_points(to_map, [item.box.center for item in objects]).tolist()
        rows = objects, np.split(samples, ends), np.split(at_border, ends), centres, x_axes.tolist()
        for item, own, border, centre, (x, y, _) in zip(*rows, strict=True):
            box = Box(centre, item.box.size, yaw_to_quaternion(math.atan2(y, x)))
            cut_off, stamp = bool(border.mean() > 0.01), observation.scene.stamp
            votes = NameVotes.of(item.names, max(float(pixels[item.id]), 1) ** 0.5 * (CUT_OFF_WEIGHT if cut_off else 1))
            surface, support = observation.surfaces.get(item.id, ""), observation.supports.get(item.id, 0)
            piece = Entry(item.id, box, own, votes, item.colours, surface, support, stamp, stamp, self.position)
            piece.heading, piece.pixels, piece.cut_off = self.sensor_to_map[:3, 2], int(pixels[item.id]), cut_off
            pieces.append(piece)
        return pieces

    @cached_property
    def _cloud(self) -> tuple[Array, KDTree]:
        assert isinstance(self.reading, Cloud)
        chosen = thinned(np.arange(len(self.reading.points)), CLOUD_SAMPLE)
        return chosen, KDTree(self.reading.points[chosen], balanced_tree=False)

    def _probe_cloud(self, local: Array) -> tuple[Array, Array]:
        """A point is empty when the few rays that pass nearest to it all end well behind it."""
        chosen, tree = self._cloud
        if not tree.n:
            return np.zeros(len(local), np.int8), np.zeros(len(local), int)
        distance, nearest = tree.query(local, distance_upper_bound=CLOUD_TOLERANCE_M)
        states = np.where(np.isfinite(distance), PRESENT, UNKNOWN)
        if self.has_origin:
            ranges, own = (np.linalg.norm(points, axis=1).clip(1e-6) for points in (tree.data, local))
            rays = KDTree(tree.data / ranges[:, None], balanced_tree=False)
            near = rays.query(local / own[:, None], 4, distance_upper_bound=CLOUD_RAY_RAD)[1]
            behind = np.append(ranges, 0)[near].min(axis=1) > own + CLOUD_TOLERANCE_M
            states[behind & (states == UNKNOWN) & (own > MIN_RANGE_M)] = EMPTY
        return states, chosen[nearest % tree.n]


@compiled
def probe_image(points: Array, depth: Array, lens: Array, slack_m: float, max_range_m: float) -> tuple[Array, Array]:
    """Nine pixels around each point are read. A hole in the depth proves nothing."""
    height, width = depth.shape
    states, where = np.zeros(len(points), np.int8), np.zeros(len(points), np.int64)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        if not 0.05 < z < max_range_m:
            continue
        u, v = x / z * lens[0] + lens[2] + 0.5, y / z * lens[1] + lens[3] + 0.5
        if not (0 <= u < width and 0 <= v < height):
            continue
        reach, tolerance = max(2, int(slack_m * lens[0] / z)), DEPTH_TOLERANCE_M + 1.5 * NOISE_PER_M2 * z * z
        behind = before = 0
        for tap in range(9):
            row, column = int(v) + ((tap // 3 + 1) % 3 - 1) * reach, int(u) + ((tap + 1) % 3 - 1) * reach
            seen = depth[row, column] if 0 <= row < height and 0 <= column < width else 0
            if seen > 0 and abs(seen - z) < tolerance:
                states[index], where[index] = PRESENT, row * width + column
                break
            behind += seen > z
            before += 0 < seen < z
        if states[index] == UNKNOWN and behind >= 7 and not before and z > MIN_RANGE_M and depth[int(v), int(u)] > 0:
            states[index] = EMPTY
    return states, where


@compiled
def _surface_at(points: Array, depth: Array, lens: Array) -> tuple[Array, Array, Array]:
    """Each point's normal (zero at an edge), its pixel, and whether that is at the image's border."""
    height, width = depth.shape
    normals, where = np.zeros((len(points), 3)), np.zeros(len(points), np.int64)
    at_border, slopes = np.zeros(len(points), np.bool_), np.zeros(2)
    for index in range(len(points)):
        z = max(points[index, 2], 1e-3)
        x, y = points[index, 0] / z, points[index, 1] / z
        u = int(min(max(x * lens[0] + lens[2] + 0.5, 0), width - 1))
        v = int(min(max(y * lens[1] + lens[3] + 0.5, 0), height - 1))
        where[index], at_border[index] = v * width + u, min(u, v, width - u, height - v) < BORDER_PX
        reach, usable = max(2, int(NORMAL_REACH_M * lens[0] * max(1, z) / z)), True
        for axis in range(2):
            span, rise = 0, 0.0
            for sign in (-1, 1):
                row, column = v + sign * reach * axis, u + sign * reach * (1 - axis)
                seen = depth[row, column] if 0 <= row < height and 0 <= column < width else 0
                if seen > 0 and abs(seen - z) < 5 * reach * z / lens[0]:
                    span, rise = span + reach, rise + sign * (1 / seen - 1 / z)
            usable = usable and span > 0
            slopes[axis] = rise * lens[axis] / max(span, 1)
        if usable:  # inverse depth is linear over a plane, so its slopes give the normal
            a, b, c = slopes[0], slopes[1], 1 / z - slopes[0] * x - slopes[1] * y
            length = -np.sqrt(a * a + b * b + c * c)
            normals[index, 0], normals[index, 1], normals[index, 2] = a / length, b / length, c / length
    return normals, where, at_border
