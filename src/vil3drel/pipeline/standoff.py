"""Where a wheeled robot should stand to face an object. The stack only proposes the pose; it never commands motion."""

import math

import numba
import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import DOWN, Array, Quaternion, Vector, as_vector, levelling_rotation, matrix_to_quaternion
from vil3drel.core.layout import Layout
from vil3drel.core.scene import Scene

HEADINGS = 72
# Poses further out are tried in these steps, for an object in the middle of a wide table.
STEP_M = 0.05
MAX_EXTRA_M = 2.0
# The robot drives over what is lower than the first, such as a rug, and under what is higher than the second.
GROUND_CLEARANCE_M = 0.04
ROBOT_HEIGHT_M = 1.6
# Nearer to the object than this, a wall is the one that it hangs on or leans against.
OWN_WALL_M = 0.1
# A metre further from the object is as bad as this many metres of driving.
REACH_WEIGHT = 4.0


class FloorPlan:
    """What is in a robot's way in one scene. Making it is most of the work, and needs no target."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._level, layout = scene, levelling_rotation(scene.gravity), Layout.from_scene(scene)
        self._indices = {item.id: index for index, item in enumerate(scene.objects)}
        floors, walls = (np.array([o.label == label for o in scene.objects], bool) for label in ("floor", "wall"))
        bottoms, tops = (layout.centers[:, 2] + sign * layout.sizes[:, 2] / 2 for sign in (-1, 1))
        ground = float(tops[floors].min() if floors.any() else bottoms.min(initial=np.inf))
        if not floors.any() and scene.gravity == DOWN and 0 < ground < ROBOT_HEIGHT_M:
            ground = 0.0  # only things on a table have been seen, in a world whose floor is at 0
        blocking = ~floors & (tops > ground + GROUND_CLEARANCE_M) & (bottoms < ground + ROBOT_HEIGHT_M)
        yaws = layout.yaws
        self._boxes = np.column_stack([layout.centers[:, :2], layout.sizes[:, :2] / 2, np.cos(yaws), np.sin(yaws)])
        self._ground, self._blocking, self._walls = ground, self._boxes[blocking], self._boxes[walls]

    def standoff_pose(
        self, object_id: int, distance_m: float = 0.6, robot_radius_m: float = 0.3, robot: Vector | None = None
    ) -> tuple[Vector, Quaternion] | None:
        """A pose on the ground with x toward the object and z up, at least `distance_m` from the object's side.

        It clears every known object by `robot_radius_m`, has no wall before the object, and is near `robot`
        (or else the observer). It is None where there is no such place.
        """
        if object_id not in self._indices:
            raise InputError(f"there is no object {object_id}")
        target, level, observer = self._boxes[self._indices[object_id]], self._level, self._scene.observer
        here = level[:2] @ (robot or (observer.position if observer else (0, 0, 0)))
        x, y = _best_place(target, self._blocking, self._walls, here, float(distance_m), float(robot_radius_m))
        if math.isnan(x):
            return None
        heading = math.atan2(target[1] - y, target[0] - x)
        cos, sin = math.cos(heading), math.sin(heading)
        facing = level.T @ ((cos, -sin, 0), (sin, cos, 0), (0, 0, 1))
        return as_vector(level.T @ (x, y, self._ground)), matrix_to_quaternion(facing)


def standoff_pose(
    scene: Scene, object_id: int, distance_m: float = 0.6, robot_radius_m: float = 0.3, robot: Vector | None = None
) -> tuple[Vector, Quaternion] | None:
    return FloorPlan(scene).standoff_pose(object_id, distance_m, robot_radius_m, robot)


@numba.njit(cache=True, nogil=True)
def _gap(x: float, y: float, box: Array) -> float:
    """From a place to a footprint: (x, y, half width, half depth, cosine and sine of its heading)."""
    along = max(0.0, abs((x - box[0]) * box[4] + (y - box[1]) * box[5]) - box[2])
    across = max(0.0, abs((y - box[1]) * box[4] - (x - box[0]) * box[5]) - box[3])
    return math.sqrt(along * along + across * across)


@numba.njit(cache=True, nogil=True)
def _nearest(x: float, y: float, boxes: Array) -> float:
    least = np.inf
    for index in range(len(boxes)):
        least = min(least, _gap(x, y, boxes[index]))
    return least


@numba.njit(cache=True, nogil=True)
def _best_place(
    target: Array, blocking: Array, walls: Array, here: Array, distance_m: float, radius_m: float
) -> tuple[float, float]:
    """Walks out from the target along each heading as far as the first free place."""
    best, least_cost = (np.nan, np.nan), np.inf
    for turn in range(HEADINGS):
        heading = math.atan2(here[1] - target[1], here[0] - target[0]) + turn * 2 * math.pi / HEADINGS
        range_m = STEP_M
        while True:
            x, y = target[0] + range_m * math.cos(heading), target[1] + range_m * math.sin(heading)
            away = _gap(x, y, target)
            cost = REACH_WEIGHT * away + math.hypot(x - here[0], y - here[1])
            if (
                away > distance_m + MAX_EXTRA_M
                or cost >= least_cost
                or (away > OWN_WALL_M and _nearest(x, y, walls) < STEP_M)
            ):
                break
            if away >= distance_m and _nearest(x, y, blocking) >= radius_m:
                best, least_cost = (x, y), cost
                break
            range_m += STEP_M
    return best
