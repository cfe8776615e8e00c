"""What a camera can see, judged without rendering. Boxes stand in for what is in the way, so it errs toward hidden."""

from collections.abc import Sequence

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.sim.cameras import Shot
from vil3drel.sim.stage import Item

# Every eighth sample of a surface is enough to tell a third from nothing.
STRIDE = 8


def visible_shares(items: Sequence[Item], shot: Shot) -> Array:
    """The share of each item's outside that is in the image with no other item's box before it."""
    points = np.array([item.points[::STRIDE] for item in items])
    seen = shot.takes_in(points)
    for index, item in enumerate(items):
        rotation, half = item.box.rotation, item.size / 2
        start, rays = (shot.position - item.box.center) @ rotation, (points - shot.position) @ rotation
        with np.errstate(divide="ignore", invalid="ignore"):
            first, second = (-half - start) / rays, (half - start) / rays
        enters, leaves = np.minimum(first, second).max(-1), np.maximum(first, second).min(-1)
        hidden = (enters < leaves) & (enters < 1) & (leaves > 0)
        hidden[index] = False
        seen &= ~hidden
    return seen.mean(axis=1)
