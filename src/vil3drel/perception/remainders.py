"""What stands out from a surface, and no mask covers: a small thing, or the rest of one that has a mask.

SAM's masks are a quarter of the image's size. They miss an egg across the table, and stop short of a ladle's handle.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.foreground import CLEAR_CONTRAST, Foreground, foreground_of
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.sketch import unlikeness
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL

# Sizes in the image are in surfels, each about 2x2 pixels of a VGA image.
RIM = 2  # around a mask, where colour and depth disagree
MIN_PART, MIN_THING = 3, 10
MAX_THINGS = 8
RANGE_M = {TABLE: 3.0, FLOOR: 2.0}
# A remainder touches a mask if their depths differ by less than this where they meet.
TOUCH_M = 0.04
# Lower than this, a thing lies on its surface, and casts no shadow that could pass for a thing.
LOW_M = 0.04
# What lies on the surface itself is no part of a thing with this many times its area.
MUCH_LARGER = 5


@dataclass(frozen=True, eq=False)
class _Blob:
    """`mask` is within `window`. `hosts` are the masks that it touches, the most touched first."""

    window: tuple[slice, slice]
    mask: Array
    hosts: list[int]
    area: int
    raised: float
    foot_m: float
    shade: bool
    glare: bool
    by_masks: float
    bare_around: float


def with_remainders(view: Levelled, painted: Array, first_free: int) -> tuple[Array, list[bool]]:
    """`painted` with its masks completed, and with the things that it lacks, labelled from `first_free`.

    The list says of each new thing whether it is doubtful, which it is unless depth shows it.
    """
    frame, stride = view.reading, view.surfels.stride
    assert isinstance(frame, Frame) and frame.color is not None
    smooth = cv2.GaussianBlur(frame.color, (0, 0), stride / 3)  # against the sensor's grain
    lab, painted = cv2.cvtColor(smooth, cv2.COLOR_RGB2Lab).astype(np.float32), painted.copy()
    walls = np.zeros(len(view.surfels.points), bool)
    for surface in view.surfaces:
        walls[surface.indices] |= surface.kind == WALL
    doubtful: list[bool] = []
    for surface in sorted(view.surfaces, key=lambda surface: surface.kind == FLOOR):
        if surface.kind not in RANGE_M or np.linalg.norm(surface.outline[:, 0], axis=1).min() > RANGE_M[surface.kind]:
            continue
        ground = foreground_of(view, surface, lab, painted > 0)
        free = (frame.depth_m < RANGE_M[surface.kind]) & ~view.spread(walls)
        areas = np.bincount(painted.ravel())
        tall = np.bincount(painted[ground.height_m > LOW_M], minlength=len(areas)) > areas / 10
        for blob in sorted(_blobs(ground, free, painted, frame.depth_m, lab, stride), key=lambda blob: -blob.area):
            hosts = [host for host in blob.hosts if _is_part(blob, areas[host], tall[host])]
            if surface.kind == TABLE and hosts:
                painted[blob.window][blob.mask] = hosts[0]
                for other in hosts[1:]:
                    if max(areas[[hosts[0], other]]) < MUCH_LARGER * blob.area and not tall[[hosts[0], other]].any():
                        painted[painted == other] = hosts[0]
            elif _is_thing(blob, surface.kind, stride) and len(doubtful) < MAX_THINGS:
                whole = ndimage.binary_fill_holes(blob.mask) & (painted[blob.window] == 0)
                painted[blob.window][whole] = first_free + len(doubtful)
                doubtful.append(blob.raised < 0.5 or bool(blob.hosts) or surface.kind == FLOOR)
    return painted, doubtful


def _is_part(blob: _Blob, host_area: int, host_is_tall: bool) -> bool:
    if blob.foot_m > LOW_M / 2:  # nothing else holds it up
        return True
    return host_area < MUCH_LARGER * blob.area and (blob.raised > 0.3 or not host_is_tall)


def _is_thing(blob: _Blob, kind: str, stride: int) -> bool:
    apart = not blob.hosts or (kind == TABLE and not (blob.shade and blob.raised < 0.3))
    # Depth that is out of register with the image leaves a fringe along a mask, or along a table's edge.
    stands_alone = blob.raised > 0.5 and not blob.hosts
    fringe = blob.bare_around < 0.15 if stands_alone else blob.by_masks > 0.7 or blob.bare_around < 0.5
    return apart and not (fringe or blob.glare) and blob.area >= MIN_THING * stride**2 and blob.foot_m < LOW_M


def _blobs(ground: Foreground, free: Array, painted: Array, depth_m: Array, lab: Array, stride: int) -> Iterator[_Blob]:
    reach = RIM * stride
    rim, gap = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * r + 1,) * 2) for r in (reach, stride))
    rest = ground.faint & free & (painted == 0)
    inner = rest & (cv2.dilate((painted > 0).view(np.uint8), rim) == 0)
    labels = cv2.connectedComponents(cv2.dilate(inner.view(np.uint8), gap))[1] * inner
    sure = np.bincount(labels[ground.clear], minlength=labels.max() + 1)
    for label, bounds in enumerate(ndimage.find_objects(labels), 1):
        if sure[label] < MIN_PART * stride**2:
            continue
        rows, columns = (slice(max(side.start - 3 * reach, 0), side.stop + 3 * reach) for side in bounds)
        window = rows, columns
        mask = cv2.dilate((labels[window] == label).view(np.uint8), rim).view(bool) & rest[window]
        around, depth = cv2.dilate(mask.view(np.uint8), rim).view(bool), depth_m[window]
        met = np.bincount(painted[window][around])
        hosts = [int(host) for host in np.argsort(-met) if host and met[host]]
        hosts = [host for host in hosts if _touches(mask, painted[window] == host, depth, rim)]
        heights = ground.height_m[window][mask & (depth > 0)]
        foot_m = float(np.quantile(heights, 0.05)) if len(heights) else 0.0
        shade = _is_shade(lab[window][mask], lab[window][ground.bare[window]])
        by_masks = cv2.dilate((painted[window] > 0).view(np.uint8), rim, iterations=3)[mask].mean()
        raised, bare = ground.raised[window][mask].mean(), ground.bare[window][around & ~mask].mean()
        glare = raised < 0.5 and _is_glare(lab[window][mask], lab[window][around & ground.bare[window]])
        yield _Blob(window, mask, hosts, int(mask.sum()), raised, foot_m, shade, glare, by_masks, bare)


def _touches(one: Array, other: Array, depth_m: Array, rim: Array) -> bool:
    near = [
        depth_m[cv2.dilate(a.view(np.uint8), rim, iterations=2).view(bool) & b & (depth_m > 0)]
        for a, b in ((one, other), (other, one))
    ]
    return not all(map(len, near)) or abs(np.median(near[0]) - np.median(near[1])) < TOUCH_M


def _is_glare(lab: Array, beside: Array) -> bool:
    """Lighter than the surface just beside it, but not by much: glare fades out slowly."""
    if not len(beside):
        return False
    usual = np.median(beside, axis=0)
    return bool(np.median(lab[:, 0]) > usual[0] and np.median(unlikeness(lab, usual)) < CLEAR_CONTRAST)


def _is_shade(lab: Array, around: Array) -> bool:
    """Darker than the surface around it, with no colour of its own."""
    if not len(around):
        return True
    own, usual = np.median(lab, axis=0), np.median(around, axis=0)
    return bool(own[0] < usual[0] and np.linalg.norm(own[1:] - 128) < np.linalg.norm(usual[1:] - 128) + 8)
