"""What "left of", "on" and "next to" mean. Training sentences, CAESAR's templates and replies all use these.

A relation is an (n, n) array whose entry [i, j] judges "i is ... j": HOLDS or FAILS where people would agree, and 0
where they might not.
"""

from functools import cached_property

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.layout import Layout, Viewpoint, footprints

HOLDS, FAILS = 1, -1
# A direction holds when the offset along it is at least this share of the level distance: within 60 degrees.
CLEAR_COSINE = 0.5
# It fails beyond about 83 degrees.
DOUBTFUL_COSINE = 0.12


def judge(holds: Array, fails: Array) -> Array:
    verdict = (holds & ~fails).astype(np.int8) - fails
    if verdict.ndim == 2:
        np.fill_diagonal(verdict, FAILS)
    return verdict


class Relations:
    """The relations within a layout, seen from a viewpoint in the same z-up frame, or from the room's middle.

    Level positions are complex numbers, x + iy, so that dividing by a direction gives (ahead, to the left).
    """

    def __init__(self, layout: Layout, viewpoint: Viewpoint | None = None):
        self.layout = layout
        eye, facing = layout.standpoint(viewpoint)
        self.eye, self.facing = complex(*eye[:2]), complex(*facing)
        self.places = layout.centers[:, 0] + 1j * layout.centers[:, 1]
        self.range = np.abs(self.places - self.eye)
        self.sight = (self.places - self.eye) / np.maximum(self.range, 1e-9)
        self.bottom = layout.centers[:, 2] - layout.sizes[:, 2] / 2
        self.top = self.bottom + layout.sizes[:, 2]
        self.length = layout.sizes[:, :2].max(axis=1)
        self.offset = self.places[:, None] - self.places
        gap, self.share = footprints(layout.centers, layout.sizes, np.cos(layout.yaws), np.sin(layout.yaws))
        self.level_gap = np.maximum(gap, gap.T)

    @cached_property
    def distance(self) -> Array:
        """Between centres."""
        heights = self.layout.centers[:, 2]
        return np.hypot(np.abs(self.offset), heights[:, None] - heights)

    @cached_property
    def gap(self) -> Array:
        """Between surfaces."""
        rise = self.bottom[:, None] - self.top
        return np.hypot(self.level_gap, np.maximum(rise, rise.T).clip(min=0))

    @cached_property
    def reach(self) -> Array:
        """The gap that counts as near. It grows with the pair's size: 8 cm for mugs, half a metre for furniture."""
        extent = self.layout.sizes.max(axis=1)
        return (0.8 * np.sqrt(extent[:, None] * extent)).clip(0.07, 0.5)

    def towards(self, direction: complex) -> Array:
        """Whether i lies from j in `direction`, given as ahead + 1j * left for someone who looks at j."""
        cosine = np.cos(np.angle(self.offset * np.conj(self.sight * direction)))
        # Someone with a heading may also judge by that heading; both readings must agree.
        other = np.cos(np.angle(self.offset * np.conj(self.facing * direction))) if self.facing else cosine
        stacked = np.maximum(self.share, self.share.T) > 0.85
        holds = (np.minimum(cosine, other) > CLEAR_COSINE) & ~stacked
        return judge(holds, np.maximum(cosine, other) < DOUBTFUL_COSINE)

    @cached_property
    def left_of(self) -> Array:
        return self.towards(1j)

    @cached_property
    def right_of(self) -> Array:
        return self.towards(-1j)

    @cached_property
    def behind(self) -> Array:
        return self.towards(1)

    @cached_property
    def in_front_of(self) -> Array:
        return self.towards(-1)

    @cached_property
    def next_to(self) -> Array:
        return judge((self.gap < self.reach) & (self.on < HOLDS) & (self.on.T < HOLDS), self.gap > 2 * self.reach)

    @cached_property
    def on(self) -> Array:
        """On the top, or on a seat, mattress or shelf within a larger box."""
        height = self.layout.sizes[:, 2]
        slack = (0.2 * height).clip(0.025, 0.12)
        lift = self.bottom[:, None] - self.top
        on_top = (np.abs(lift) < slack) & (self.share > 0.4) & (self.bottom[:, None] > self.bottom + 0.3 * height)
        within = (lift < 0) & (self.bottom[:, None] > self.bottom + np.maximum(0.3 * height, 0.2)) & (self.share > 0.7)
        too_low = self.bottom[:, None] < self.bottom + 0.15 * height
        return judge(on_top | within, (self.share < 0.1) | (lift > 2 * slack) | too_low)

    @cached_property
    def inside(self) -> Array:
        lift = self.bottom[:, None] - self.bottom
        sunk = (self.layout.centers[:, 2, None] < self.top + 0.01) & (lift > -0.01)
        return judge(sunk & (self.share > 0.85), (self.share < 0.3) | (self.bottom[:, None] > self.top) | (lift < -0.1))

    @cached_property
    def above(self) -> Array:
        """Higher and roughly over it, touching or not. A picture on the wall is above the couch."""
        middle = self.layout.centers[:, 2]
        over = (np.maximum(self.share, self.share.T) > 0.3) | (self.level_gap < 0.25 * self.reach)
        raised = self.bottom[:, None] > self.top - 0.25 * self.layout.sizes[:, 2]
        return judge(over & raised, (self.level_gap > 0.8 * self.reach) | (middle[:, None] < middle + 0.005))

    @cached_property
    def below(self) -> Array:
        """The converse of `above`, or tucked under a table's top."""
        tucked = (self.share > 0.7) & (self.top[:, None] < self.top) & (self.bottom[:, None] < self.bottom + 0.05)
        return np.where(judge(tucked, ~tucked) == HOLDS, HOLDS, self.above.T).astype(np.int8)

    def between(self, first: int, second: int) -> Array:
        """(n,): whether each object is between the two."""
        along = (self.places - self.places[first]) / (self.offset[second, first] or 1e-9)
        aside, middle = np.abs(along.imag), np.abs(along.real - 0.5)
        fails = (aside > 0.5) | (middle > 0.5)
        fails[[first, second]] = True
        return judge((aside < 0.25) & (middle < 0.38), fails)

    def rightward(self, group: Array) -> Array:
        """(readings, len(group)): how far right each is, in metres, by its bearing and across the viewer's heading."""
        seen = self.places[group] - self.eye
        towards_group = np.exp(1j * np.angle(seen.mean()))
        by_bearing = -np.angle(seen * np.conj(towards_group)) * np.abs(seen).mean()
        return np.stack([by_bearing, -(seen * np.conj(self.facing or towards_group)).imag])
