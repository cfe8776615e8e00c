"""What stands out from a table or a floor, in height or in colour, at the image's full size."""

from dataclasses import dataclass

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.sketch import unlikeness
from vil3drel.perception.surfaces import Surface
from vil3drel.perception.surfels import thinned

# In Lab units, a thing differs from its surface by the first somewhere, and by the second everywhere.
CLEAR_CONTRAST, FAINT_CONTRAST = 12.0, 7.0
# Both contrast and height must exceed this many times what four in five of the surface's own pixels stay under.
OVER_USUAL = 3.0
MIN_HEIGHT_M, MAX_HEIGHT_M = 0.008, 0.6
# A surface's usual colour and height are averaged over cells of this many surfels a side, and a few cells around.
CELL = 8
# A thing may overhang a table's edge by this much. Colour counts from this many surfels inside that edge.
OVERHANG_M = 0.02
EDGE_SURFELS = 2


@dataclass(frozen=True, eq=False)
class Foreground:
    """Images. What is `clear` stands out far, in height or colour. `faint` holds it and all that is `raised`.

    `bare` is the surface itself.
    """

    raised: Array
    clear: Array
    faint: Array
    bare: Array
    height_m: Array


def foreground_of(view: Levelled, surface: Surface, lab: Array, taken: Array) -> Foreground:
    """`lab` is the frame's image, and `taken` marks the pixels that are known to show something else."""
    surfels, stride = view.surfels, view.surfels.stride
    measured = surfels.area_m2 > 0
    height_m = (surfels.points @ surface.plane.normal - surface.plane.offset).astype(np.float32)
    grid = np.column_stack([lab[::stride, ::stride].reshape(-1, 3), height_m])
    own = surface.indices[~taken[::stride, ::stride].ravel()[surface.indices]]
    own = own if len(own) else surface.indices
    misfit = unlikeness(grid[own, :3], np.median(grid[thinned(own, 999), :3], axis=0))
    own = own[misfit <= max(CLEAR_CONTRAST, OVER_USUAL * np.median(misfit))]
    usual = _smoothed(grid, own, surfels.shape)

    sample = thinned(own, 2000)
    height_m = (height_m - usual[:, 3]) * measured
    pattern = OVER_USUAL * np.quantile(unlikeness(grid[sample, :3], usual[sample, :3]), 0.8)
    rough_m = max(MIN_HEIGHT_M, OVER_USUAL * np.quantile(abs(height_m[sample]), 0.8))
    raised = (height_m > rough_m) & (height_m < MAX_HEIGHT_M)
    raised[raised] = _is_over(surface, surfels.points[raised])
    level = _outline_in_image(view, surface) & view.spread(abs(height_m) <= rough_m)

    contrast = np.zeros(level.shape, np.float32)
    expected = cv2.resize(usual[:, :3].reshape(*surfels.shape, 3), level.shape[::-1])
    contrast[level] = unlikeness(lab[level], expected[level])
    high, raised = view.spread(raised & (height_m > 2 * rough_m)), view.spread(raised)
    faint = raised | (contrast > max(FAINT_CONTRAST, pattern))
    clear = high | (contrast > max(CLEAR_CONTRAST, 1.5 * pattern))
    return Foreground(raised, clear, faint, level & ~faint, view.spread(height_m))


def _smoothed(values: Array, among: Array, shape: tuple[int, ...]) -> Array:
    """For every surfel, the mean of the rows `among` that lie around it."""
    weighted = np.zeros((len(values), values.shape[1] + 1), np.float32)
    weighted[among, :-1], weighted[among, -1] = values[among], 1
    few = (shape[1] // CELL + 1, shape[0] // CELL + 1)
    cells = np.dstack([cv2.resize(layer.reshape(shape), few, interpolation=cv2.INTER_AREA) for layer in weighted.T])
    cells = cv2.GaussianBlur(cells, (0, 0), 1.5) + 1e-3 * weighted[among].mean(0)
    return cv2.resize(cells[..., :-1] / cells[..., -1:], shape[::-1]).reshape(values.shape)


def _is_over(surface: Surface, points: Array) -> Array:
    corners = cv2.approxPolyDP(surface.outline, OVERHANG_M / 4, True)[:, 0]
    sides = np.roll(corners, -1, 0) - corners
    inward = sides[:, ::-1] * (-1, 1) / (np.linalg.norm(sides, axis=1, keepdims=True) + 1e-9)
    return (points[:, :2] @ inward.T > (corners * inward).sum(1) - OVERHANG_M).all(1)


def _outline_in_image(view: Levelled, surface: Surface) -> Array:
    frame, stride = view.reading, view.surfels.stride
    assert isinstance(frame, Frame)
    rows, columns = np.unravel_index(surface.indices, view.surfels.shape)
    hull = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32) * stride)
    inside = cv2.fillConvexPoly(np.zeros(frame.depth_m.shape, np.uint8), hull, (1,))
    return cv2.erode(inside, np.ones((2 * EDGE_SURFELS * stride + 1,) * 2, np.uint8)).view(bool)
