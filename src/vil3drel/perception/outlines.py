"""From chosen masks back to 3D: each gets the points that are really on it."""

from dataclasses import replace

import cv2
import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.remainders import with_remainders
from vil3drel.perception.selection import Choice
from vil3drel.perception.surfels import Surfels, components, members, surfels_of_frame
from vil3drel.perception.things import MIN_LENGTH_M, Segment

# With less of its area measured than this, a mask takes the depth of its surroundings, as a mirror or a glass must.
MIN_MEASURED = 0.08
# That takes depth on this share of its outline.
MIN_AROUND = 0.3
# With less than this measured, its box would hold only a part of it.
WELL_MEASURED = 0.65
MIN_POINTS = 8
# A point belongs to a mask up to this many times the mask's width in front of or behind its middle.
MAX_DEPTH_SPAN = 0.9
# A mask's speck is dropped if it is smaller than this share of its largest piece.
MIN_PIECE = 0.08
# Colour and depth disagree about an edge by up to this many surfels.
SNAP_REACH = 3
_EDGE = np.ones((3, 3), np.uint8)


def lift(view: Levelled, coarse: list[Segment], choices: list[Choice]) -> tuple[Levelled, list[Segment], Array]:
    """The view with holes in its depth filled, the surfaces and then the chosen objects, and the mask of their ids."""
    frame, stride = view.reading, view.surfels.stride
    assert isinstance(frame, Frame)
    outlines = {choice: _outline(choice.proposal.logits, frame.depth_m.shape) for choice in choices}
    painted = np.zeros(frame.depth_m.shape, np.uint16)
    for label, outline in enumerate(outlines.values(), 1):
        painted[outline] = label
    painted, doubtful = with_remainders(view, _snap(view, coarse, painted), len(choices) + 1)
    small = dict(enumerate(doubtful, len(choices) + 1))
    view = _fill_holes(view, frame, [*outlines.values(), *(painted == label for label in small)])
    grid = painted[::stride, ::stride]
    surfaces = [segment for segment in coarse if segment.surface]
    segments = [replace(s, indices=s.indices[grid.ravel()[s.indices] == 0]) for s in surfaces]
    segments = [s for s, whole in zip(segments, surfaces, strict=True) if len(s.indices) > 0.25 * len(whole.indices)]
    beneath = np.zeros(grid.size, np.uint16)
    for id_, segment in enumerate(segments, 1):
        beneath[segment.indices] = id_
    ids = np.zeros(len(choices) + len(small) + 1, np.uint16)
    made: dict[Choice | None, Segment] = {}
    for label, choice in enumerate([*choices, *[None] * len(small)], 1):
        children = [k for k, child in enumerate(choices, 1) if choice and child.parent is choice]
        indices = _body(view.surfels, np.isin(grid, [label, *children]), stride / frame.camera.fx)
        if len(indices) >= MIN_POINTS and np.ptp(view.surfels.points[indices], axis=0).max() > MIN_LENGTH_M:
            if choice:
                parent, detection = made.get(choice.parent), choice.proposal.detection
                made[choice] = Segment(indices, None, parent, choice.doubtful, detection)
            segments.append(made[choice] if choice else Segment(indices, doubtful=small[label]))
            ids[label] = len(segments)
    return view, segments, np.where(painted, ids[painted], view.spread(beneath))


def _outline(logits: Array, shape: tuple[int, ...]) -> Array:
    logits = cv2.GaussianBlur(logits.clip(-6, 6), (3, 3), 0.6)  # the decoder leaves a chequered edge
    count, pieces, sizes, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count > 2:
        areas = sizes[:, cv2.CC_STAT_AREA]
        logits[(areas < MIN_PIECE * areas[1:].max())[pieces] & (pieces > 0)] = -6
    return cv2.resize(logits, shape[::-1], interpolation=cv2.INTER_LINEAR) > 0


def _snap(view: Levelled, coarse: list[Segment], painted: Array) -> Array:
    """Gives a mask the rest of each thing that it nearly covers, since colour and depth disagree at edges."""
    grid = painted[:: view.surfels.stride, :: view.surfels.stride].ravel()
    rest = np.zeros_like(grid)
    for segment in coarse:
        counts = np.bincount(grid[segment.indices], minlength=2)[1:]
        if segment.surface is None and counts.max() > max(0.6 * len(segment.indices), 0.9 * counts.sum()):
            rest[segment.indices] = counts.argmax() + 1
    near = cv2.dilate((painted > 0).view(np.uint8), _EDGE, iterations=SNAP_REACH * view.surfels.stride)
    return np.where(painted, painted, view.spread(rest) * near)


def _fill_holes(view: Levelled, frame: Frame, outlines: list[Array]) -> Levelled:
    """Where a mask lacks depth, it is given the plane through its own points, or else through those around it."""
    stride, depth = view.surfels.stride, None
    measured = view.surfels.area_m2.reshape(view.surfels.shape) > 0
    for outline in outlines:
        inside = outline[::stride, ::stride]
        area, share = np.count_nonzero(inside), measured[inside].mean() if inside.any() else 1.0
        if share >= WELL_MEASURED:
            continue
        source = cv2.erode(inside.astype(np.uint8), _EDGE, iterations=2).view(bool) & measured
        if np.count_nonzero(source) >= max(MIN_POINTS, MIN_MEASURED * area):
            holes = outline & ~(frame.depth_m > 0)
        else:
            around = (cv2.dilate(inside.astype(np.uint8), _EDGE, iterations=5) > 0) & ~inside
            source, holes = around & measured, outline
            if share >= 2 * MIN_MEASURED or np.count_nonzero(source) <= MIN_AROUND * np.count_nonzero(around):
                continue
        y, x = np.multiply(np.nonzero(source), stride)
        depth = frame.depth_m.copy() if depth is None else depth
        depth[holes] = _plane_depth(np.column_stack([y, x]), frame.depth_m[y, x], np.argwhere(holes))
    if depth is None:
        return view
    return replace(view, surfels=surfels_of_frame(replace(frame, depth_m=depth), np.inf).rotated(view.rotation))


def _plane_depth(pixels: Array, depths_m: Array, wanted: Array) -> Array:
    """At the `wanted` pixels, the plane through most of the given ones. Inverse depth is linear over a plane."""
    inverse, terms = 1 / depths_m, np.column_stack([pixels, np.ones(len(pixels))])
    misfit = abs(inverse - np.median(inverse))
    for _ in range(3):
        near = misfit <= np.quantile(misfit, 0.6)
        slopes = np.linalg.lstsq(terms[near], inverse[near], rcond=None)[0]
        misfit = abs(inverse - terms @ slopes)
    return 1 / (wanted @ slopes[:2] + slopes[2]).clip(inverse[near].min(), inverse[near].max())


def _body(surfels: Surfels, mask: Array, radians_a_pixel: float) -> Array:
    """The mask's surfels, less those at its rim that belong to what is behind or in front."""
    measured = surfels.area_m2 > 0
    core = cv2.erode(mask.view(np.uint8), _EDGE, iterations=2).ravel().astype(bool) & measured
    own = mask.ravel() & measured
    if not own.any():
        return np.flatnonzero(own)
    pieces = list(members(components(surfels.neighbours, own.astype(np.int32))).values())
    inner = [np.count_nonzero(core[piece]) for piece in pieces]
    if max(inner) >= MIN_POINTS:
        pieces = [p for p, count in zip(pieces, inner, strict=True) if count > 0.2 * len(p) or count == max(inner)]
    indices = np.concatenate(pieces)
    ranges = np.linalg.norm(surfels.points[indices], axis=1)
    middle = np.median(ranges)
    width_m = max(cv2.boundingRect(mask.view(np.uint8))[2:]) * radians_a_pixel * middle
    return indices[abs(ranges - middle) < MAX_DEPTH_SPAN * width_m]
