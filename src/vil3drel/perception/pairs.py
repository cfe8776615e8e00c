"""How two objects lie to each other, by their boxes and sample points."""

from dataclasses import replace

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import Array
from vil3drel.core.scene import SceneObject

# A footprint is widened by this much.
WITHIN_MARGIN_M = 0.05


def rise(below: SceneObject, above: SceneObject) -> float:
    """The height of one object's centre over the other's top."""
    return float(np.subtract(above.box.center, below.box.center) @ below.box.rotation[:, 2] - below.box.size[2] / 2)


def share_over(whole: SceneObject, piece: SceneObject) -> float:
    """The share of the piece that is over or under the whole's footprint."""
    assert piece.points is not None
    local = abs((piece.points - whole.box.center) @ whole.box.rotation)[:, :2]
    return float((local < np.divide(whole.box.size[:2], 2) + WITHIN_MARGIN_M).all(1).mean())


def outside_m(item: SceneObject, points: Array) -> Array:
    """How far each point is from an object's box."""
    outside = abs((points - item.box.center) @ item.box.rotation) - np.divide(item.box.size, 2)
    return np.linalg.norm(outside.clip(0), axis=1)


def gap_m(whole: SceneObject, piece: SceneObject) -> float:
    assert piece.points is not None
    return float(np.quantile(outside_m(whole, piece.points), 0.03))


def fitted(box: Box, points: Array, grown: bool = False) -> Box:
    """A box at the same heading around the points. If `grown`, it holds the old box too."""
    low, high = np.quantile((points - box.center) @ box.rotation, (0.01, 0.99), axis=0)
    if grown:
        low, high = np.minimum(low, -np.divide(box.size, 2)), np.maximum(high, np.divide(box.size, 2))
    return Box(tuple(box.center + box.rotation @ (low + high) / 2), tuple(high - low), box.orientation)


def joined(whole: SceneObject, piece: SceneObject) -> SceneObject:
    assert whole.points is not None and piece.points is not None
    box = fitted(whole.box, piece.points, grown=True)
    return replace(whole, box=box, points=np.concatenate([whole.points, piece.points[::2]]))
