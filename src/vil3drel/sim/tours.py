"""A robot's way round a room: clear of the furniture, and stopping to look at each surface."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from vil3drel.core.geometry import Array
from vil3drel.sim.cameras import Shot
from vil3drel.sim.stage import Item

ROBOT_RADIUS_M, CELL_M, CAMERA_HEIGHT_M, FOV_DEG = 0.28, 0.08, 1.35, 58
# The robot drives over what is lower than this, and stops about this far from a surface's middle.
STEP_M, VIEWING_M = 0.03, 1.3
SPEED_M_S, TURN_RAD_S, PAUSE_S = 0.5, 0.8, 1.0
# The path is worked out at this rate and rounded off over this long, whatever the camera's rate.
PLAN_HZ, ROUNDING_S = 20, 0.15


class Floor:
    """The largest connected stretch of floor on which the robot fits."""

    def __init__(self, low: Array, high: Array, furniture: Sequence[Item]):
        shape = np.ceil((high - low)[1::-1] / CELL_M).astype(int)
        free = np.pad(np.ones(shape - 2, np.uint8), 1)
        for item in (item for item in furniture if item.top > STEP_M):
            cv2.fillConvexPoly(free, np.rint((item.footprint - low[:2]) / CELL_M).astype(np.int32), (0,))
        roomy = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * CELL_M > ROBOT_RADIUS_M + CELL_M
        labels = cv2.connectedComponents(roomy.astype(np.uint8))[1]
        largest = np.bincount(labels[roomy], minlength=2)[1:].argmax() + 1
        self.cells = np.argwhere(labels == largest)[:, ::-1] * CELL_M + low[:2]

    def stop_before(self, surface: Item) -> Shot | None:
        """A view of the surface's top, from its front where that is free."""
        offsets = self.cells - surface.position[:2]
        distances = np.linalg.norm(offsets, axis=1)
        cost = np.abs(distances - VIEWING_M) + 0.3 * (1 + offsets @ surface.box.rotation[:2, 1] / distances)
        if not len(cost) or cost.min() > 0.9:
            return None
        return Shot.looking(
            (*self.cells[cost.argmin()], CAMERA_HEIGHT_M), (*surface.position[:2], surface.top), FOV_DEG
        )

    def tour(self, stops: Sequence[Shot], rate_hz: float) -> list[Shot]:
        """A loop through the stops that ends where it began, a shot for each tick."""
        tree = cKDTree(self.cells)
        steps = tree.sparse_distance_matrix(tree, 1.5 * CELL_M).tocsr()
        rows, heading = [], _angles(stops[0])[0]
        for here, there in zip(stops, [*stops[1:], stops[0]], strict=True):
            start, end = tree.query([here.position[:2], there.position[:2]])[1]
            toward_end, way = dijkstra(steps, indices=end, return_predecessors=True)[1], [start]
            while way[-1] != end:
                way.append(toward_end[way[-1]])
            turn = (_angles(there)[0] - heading + np.pi) % (2 * np.pi) - np.pi
            moving_s = max(1.2 * len(way) * CELL_M / SPEED_M_S, abs(turn) / TURN_RAD_S)
            share = (np.arange(-PAUSE_S, moving_s, 1 / PLAN_HZ) / moving_s).clip(0)
            places = [np.interp(share, np.linspace(0, 1, len(way)), column) for column in self.cells[way].T]
            pitches = np.interp(share, (0, 1), (_angles(here)[1], _angles(there)[1]))
            rows.append(np.column_stack([*places, heading + share * turn, pitches]))
            heading += turn
        path = gaussian_filter1d(np.vstack(rows), ROUNDING_S * PLAN_HZ, axis=0, mode="nearest")
        ticks = np.arange(0, len(path), PLAN_HZ / rate_hz)
        shots = []
        for x, y, yaw, pitch in zip(
            *(np.interp(ticks, np.arange(len(path)), column) for column in path.T), strict=True
        ):
            eye = np.array([x, y, CAMERA_HEIGHT_M])
            shots.append(Shot.looking(eye, eye + np.array([np.cos(yaw), np.sin(yaw), np.tan(pitch)]), FOV_DEG))
        return shots


def _angles(shot: Shot) -> tuple[float, float]:
    x, y, z = shot.camera_to_world[:3, 2]
    return float(np.arctan2(y, x)), float(np.arcsin(z))
