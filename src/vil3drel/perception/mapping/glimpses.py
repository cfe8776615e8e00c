"""Which entries are too doubtful to keep: a leg, a rim, a patch of wall, or a blur at the far end of the room."""

import numpy as np

from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.sameness import BARELY_SURE, CERTAIN, FAIRLY_SURE, VERY_SURE
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL

MOVED_ON_M = 0.2
# A thing shorter than this share of its range is a blur in a crop.
TINY_SHARE = 0.1
# A loose thing that floats is on a shelf that no view showed, if it lies within this of some furniture's footprint.
BY_FURNITURE_M = 0.2
# What is this thick every way is no face, rim or handle of something else.
BULKY_M = 0.13
MIN_TABLE_HEIGHT_M = 0.15
# What is narrower and shorter than this is mostly a rim or a shadow, unless its name is this sure.
SCRAP_M, SCRAP_SURE = (0.05, 0.15), 0.25


def is_glimpse(entry: Entry, objects: ObjectMap) -> bool:
    """Something that one view suggested, and that is not worth remembering once the camera has moved on."""
    if entry.clutter or not entry.votes.views or entry.hits > entry.doubts + 2:
        return False
    if entry.surface not in (FLOOR, WALL) and entry.seen_from_m > sameness.FAR_M and entry.votes.sureness < CERTAIN:
        return True
    if entry.surface:  # the lowest board of a shelf is no table
        return entry.surface == TABLE and bool(entry.support) and entry.box.size[2] < MIN_TABLE_HEIGHT_M
    below = objects.find(entry.support) if entry.support else None
    if (entry.cut_off or (below and below.surface == FLOOR)) and entry.votes.dwarfs(entry.box):
        return True
    if entry.cut_off and (_is_bare_wall(entry) or (below is None and entry.votes.placement != "wall")):
        return True
    return entry.votes.sureness < _sureness_needed(entry, below, objects)


def _sureness_needed(entry: Entry, below: Entry | None, objects: ObjectMap) -> float:
    """The less its place says that it is whole, the more its name must. On a table near by, a bulky one needs none."""
    if below and below.surface == TABLE and (entry.cut_off or entry.seen_from_m > sameness.REACH_M):
        return FAIRLY_SURE
    scrap = all(np.sort(entry.box.size)[1:] < SCRAP_M) and entry.hits == 1 and not entry.cut_off
    if scrap and below and below.surface not in (FLOOR, WALL):
        return SCRAP_SURE if below.surface == TABLE else FAIRLY_SURE
    if below and below.surface == TABLE:
        return 0.0
    if entry.cut_off:
        return VERY_SURE
    if below is None:
        if min(entry.box.size) > BULKY_M:
            return FAIRLY_SURE
        return CERTAIN if entry.votes.loose and not _is_by_furniture(entry, objects) else VERY_SURE
    tiny = max(entry.box.size) < TINY_SHARE * entry.seen_from_m
    if below.surface == FLOOR and entry.votes.loose and (tiny or not entry.solid):
        return VERY_SURE  # feet of furniture look like anything
    return FAIRLY_SURE if below.surface == WALL or (tiny and "furniture" not in below.votes.kinds) else BARELY_SURE


def _is_bare_wall(entry: Entry) -> bool:
    """A flat expanse that is too large for its name. A run of cupboards that has been given its depth may be."""
    cupboards = entry.hidden is not None and "cabinet" in entry.votes.kinds
    return min(entry.box.size) < 0.1 * max(entry.box.size) and not (cupboards or entry.votes.allows(entry.box))


def _is_by_furniture(entry: Entry, objects: ObjectMap) -> bool:
    furniture = (other for other in objects.in_view if not other.clutter and "furniture" in other.votes.kinds)
    return any(other.holds(np.array([[*entry.box.center[:2], other.top]]), BY_FURNITURE_M)[0] for other in furniture)
