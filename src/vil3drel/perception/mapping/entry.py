"""One object of the map, or one piece of a view that is on its way there."""

import math
from dataclasses import dataclass, field

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import Array, Vector, transform_points, yaw_to_quaternion
from vil3drel.core.scene import UNNAMED, SceneObject
from vil3drel.perception.boxes import completed, fit_bounds
from vil3drel.perception.mapping.testimony import Testimony
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.surfels import compiled

# The columns of a sample. Colour is NaN where it is unknown; MISSES counts the frames in a row that saw through it.
XYZ, NORMAL, RGB, MISSES = slice(0, 3), slice(3, 6), slice(6, 9), 9
COLUMNS = 10
MAX_SAMPLES = 500
MAX_SURFACE_SAMPLES = 1_500
MIN_SPACING_M = 0.006


@dataclass(eq=False)
class Entry:
    """`surface` is floor, wall, table or "". `clutter` was looked at and found to be no object; it is never published.

    `solid` means that depth alone has told it from its support. `hits` and `doubts` count the keyframes that saw it as
    an object of its own, and those that did not. `frames` counts all the views of it, and `strikes` the latest ones
    that saw its place empty. `viewpoint` and `heading` are the camera's when it last grew. The box takes in
    `hidden`, the places that a thing of its name must reach, though no view has shown them. One that is `withheld` is
    more likely a fragment than a thing, and is not published for now.
    """

    id: int
    box: Box
    samples: Array
    votes: NameVotes = field(default_factory=NameVotes)
    colours: tuple[tuple[Vector, float], ...] = ()
    surface: str = ""
    support: int = 0
    first_seen: float = 0.0
    last_seen: float = 0.0
    viewpoint: Array = field(default_factory=lambda: np.zeros(3))
    heading: Array = field(default_factory=lambda: np.zeros(3))
    hidden: Array | None = None
    pixels: int = 0
    cut_off: bool = False
    clutter: bool = False
    solid: bool = False
    hits: int = 1
    doubts: int = 0
    frames: int = 1
    strikes: int = 0
    carved: int = 0
    testimony: Testimony = field(default_factory=Testimony)
    withheld: bool = False
    _published: SceneObject | None = None

    @property
    def points(self) -> Array:
        return self.samples[:, XYZ]

    @property
    def label(self) -> str:
        return self.votes.names[0][0] if self.votes.names else UNNAMED

    @property
    def yaw(self) -> float:
        _, _, z, w = self.box.orientation
        return 2 * math.atan2(z, w)

    @property
    def bottom(self) -> float:
        return self.box.center[2] - self.box.size[2] / 2

    @property
    def top(self) -> float:
        return self.box.center[2] + self.box.size[2] / 2

    @property
    def seen_from_m(self) -> float:
        return math.dist(self.box.center, self.viewpoint)

    @property
    def spacing_m(self) -> float:
        """About how far apart its samples are."""
        x, y, z = self.box.size
        return max(MIN_SPACING_M, ((x * y + y * z + x * z) / max(len(self.samples), 1)) ** 0.5)

    def published(self) -> SceneObject:
        """The same `SceneObject` until something changes, so that a large map costs little to publish."""
        old = self._published
        points: Array | None
        if old is None or old.box is not self.box or old.names is not self.votes.names:
            points = self.points.copy()
        elif (old.id, old.last_seen, old.colours) != (self.id, self.last_seen, self.colours):
            points = old.points
        else:
            return old
        self._published = SceneObject(self.id, self.box, self.votes.names, self.colours, self.last_seen, points)
        return self._published

    def holds(self, points: Array, margin_m: float) -> Array:
        offsets, (x, y, z), yaw = points - self.box.center, self.box.size, self.yaw
        along = offsets[:, 0] * np.cos(yaw) + offsets[:, 1] * np.sin(yaw)
        across = offsets[:, 1] * np.cos(yaw) - offsets[:, 0] * np.sin(yaw)
        inside = (abs(along) < x / 2 + margin_m) & (abs(across) < y / 2 + margin_m)
        return inside & (abs(offsets[:, 2]) < z / 2 + margin_m)

    def move(self, matrix: Array) -> None:
        """The box stays upright, whatever small tilt the move has."""
        _move_samples(self.samples, matrix)
        self.viewpoint = transform_points(matrix, self.viewpoint)
        self.hidden = None if self.hidden is None else transform_points(matrix, self.hidden)
        yaw = self.yaw + math.atan2(matrix[1, 0], matrix[0, 0])
        self.box = Box(transform_points(matrix, self.box.center).tolist(), self.box.size, yaw_to_quaternion(yaw))

    def grow(self, other: "Entry") -> None:
        """Takes in another view of itself."""
        lowest = min(self, other, key=lambda entry: entry.bottom)
        foot = min(entry.bottom if entry.support else np.inf for entry in (self, other))
        self.samples = np.concatenate([other.samples, self.samples])
        self.support, self.carved = lowest.support or self.support, 0
        self.refit(foot)
        self.samples = _spread_evenly(self.samples, MAX_SURFACE_SAMPLES if self.surface else MAX_SAMPLES, self.box)
        self.viewpoint, self.heading = other.viewpoint, other.heading
        if other.colours and (other.pixels > self.pixels or not self.colours):  # the closest look gives the colours
            self.colours, self.pixels = other.colours, other.pixels

    def keep(self, chosen: Array) -> None:
        self.samples = self.samples[chosen]
        if len(self.samples) >= 3:
            self.refit(self.bottom if self.support else np.inf)

    def hide(self, places: Array | None) -> None:
        if places is not None or self.hidden is not None:
            self.hidden = places
            self.refit(self.bottom if self.support else np.inf)

    def refit(self, foot: float) -> None:
        self.box = _fit_box(self.samples, foot, self.hidden)


@compiled
def _move_samples(samples: Array, matrix: Array) -> None:
    for sample in samples:
        x, y, z, a, b, c = sample[0], sample[1], sample[2], sample[3], sample[4], sample[5]
        for row in range(3):
            sample[row] = matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z + matrix[row, 3]
            sample[3 + row] = matrix[row, 0] * a + matrix[row, 1] * b + matrix[row, 2] * c


def joint_box(a: Entry, b: Entry) -> Box:
    return _fit_box(np.concatenate([a.samples, b.samples]), np.inf)


def _fit_box(samples: Array, foot: float, hidden: Array | None = None) -> Box:
    """It reaches down to `foot`, where the object stands on something."""
    origin = samples[0, XYZ]  # single precision holds only what is near the origin
    points, normals = (samples[:, XYZ] - origin).astype(np.float32), samples[:, NORMAL]
    bounds = fit_bounds(completed(points, normals).astype(np.float32), normals)
    for place in () if hidden is None else (hidden - origin) @ bounds.axes.T:
        bounds.low, bounds.high = np.minimum(bounds.low, place), np.maximum(bounds.high, place)
    bounds.low[2] = min(bounds.low[2], foot - origin[2])
    return Box((origin + bounds.centre).tolist(), bounds.size.tolist(), yaw_to_quaternion(bounds.yaw))


def _spread_evenly(samples: Array, most: int, box: Box) -> Array:
    """The first sample in each cell of a grid, so that a side seen often does not crowd out a side seen once."""
    cell_m = max(MIN_SPACING_M, (float(np.prod(sorted(box.size)[1:])) / most) ** 0.5 / 2)
    while len(samples) > most:
        cells = np.floor(samples[:, XYZ] / cell_m).astype(np.int64) % 2**21
        samples = samples[np.sort(np.unique(cells @ (1, 2**21, 2**42), return_index=True)[1])]
        cell_m *= max(1.15, (len(samples) / most) ** 0.5)
    return samples
