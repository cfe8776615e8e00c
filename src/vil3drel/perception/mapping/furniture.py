"""Completes furniture of which only a part shows, from its name and from what stands around it."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.view import EMPTY, View
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import NOISE_PER_M2
from vil3drel.world.catalogue import CATALOGUE

# A seat or a cupboard that shows under this share of its usual depth has the rest hidden.
SHALLOW = 0.6
DEEP_KINDS = frozenset(("seat", "cabinet"))
# The least and most of a chair's back: thickness, width, height that shows, and its top above the floor.
CHAIR_BACK_M = np.array([(0, 0.15), (0.3, 0.62), (0.12, 0.7), (0.7, 1.1)])
# It stands within this of a table, and further than the second from a wall, where a picture would hang.
AT_TABLE_M = 0.6
CLEAR_OF_WALL_M = 0.12
KNEE_M = 0.4
# A thing is on top of furniture within this.
ON_TOP_M = 0.08
# A flat thing's usual depth is under this share of its width and height.
FLAT = 0.5
# Noise and errors of pose spread a face over this many times the noise of depth.
SMEAR = 7
# This share of the depth that a solid thing lacks is behind the face that showed.
BEHIND_SHARE = 0.75
# By itself a back passes for a board, a book or a bench, so its place counts this many times as much as its look.
PLACE_WEIGHT = 3.0


def complete(objects: ObjectMap, view: View, entries: list[Entry]) -> None:
    if not entries or (floor := objects.floor()) is None:
        return
    near = [other for other in objects.near(view) if not other.clutter]
    tables, walls = ([other for other in near if other.surface == kind] for kind in (TABLE, WALL))
    for entry in entries:
        if entry.votes.family != "chair" or entry.votes.sureness < sameness.SURE:
            _recognise_chair_back(entry, floor, tables, walls)
        if not _rest_on_furniture(entry, near):
            _stand_on(entry, floor)
        _fill_out(entry, view)
        _deepen(entry, floor, view, tables)


def _recognise_chair_back(entry: Entry, floor: Entry, tables: list[Entry], walls: list[Entry]) -> None:
    measures = (*sorted(entry.box.size[:2]), entry.box.size[2], entry.top - sameness.level(floor))
    if entry.surface or not ((CHAIR_BACK_M[:, 0] <= measures) & (measures <= CHAIR_BACK_M[:, 1])).all():
        return
    foot = np.array([[*entry.box.center[:2], floor.top + KNEE_M]])
    beside = any(table.holds(foot, AT_TABLE_M)[0] and entry.bottom < table.top + 0.1 for table in tables)
    on_one = any(table.holds(foot, -0.05)[0] for table in tables)
    if beside and not on_one and not any(sameness.inside(entry, wall, CLEAR_OF_WALL_M) > 0.5 for wall in walls):
        entry.votes = entry.votes.joined(NameVotes.of((("chair", 0.9),), PLACE_WEIGHT * max(entry.votes.weight, 1)))


def _rest_on_furniture(entry: Entry, others: list[Entry]) -> bool:
    """A view may miss the top of a counter, or take it for a thing. The map knows where it is."""
    if "seat" in entry.votes.kinds or entry.surface:
        return False
    x, y, _ = entry.box.center
    for other in others:
        large = max(other.box.size[:2]) > max(sameness.MIN_FURNITURE_M / 2, *entry.box.size[:2])
        if not large or other.label in (FLOOR, WALL) or not other.holds(np.array([[x, y, other.box.center[2]]]), 0)[0]:
            continue
        if abs((sameness.level(other) if other.surface == TABLE else other.top) - entry.bottom) < ON_TOP_M:
            entry.support = entry.support or other.id
            return True
    return False


def _fill_out(entry: Entry, view: View) -> None:
    """A thing that shows one face gets its usual depth. A door or a window also goes on beyond the top of the image."""
    category = CATALOGUE.get(entry.label)
    deep = bool(DEEP_KINDS & entry.votes.kinds)
    if category is None or entry.votes.sureness < sameness.SURE or (deep and category.placement != "wall"):
        return
    was_raised = entry.hidden is not None and len(entry.hidden) > 2
    entry.hide(None)
    (depth_m, width_m), height_m = sorted(category.size[:2]), category.size[2]
    axis, middle = int(np.argmin(entry.box.size[:2])), np.array(entry.box.center)
    scale = min(1, entry.box.size[1 - axis] / width_m)
    flat = depth_m < FLAT * min(width_m, height_m) and category.placement != "surface"
    upright = SHALLOW < entry.box.size[2] / height_m < 1 / SHALLOW
    if not (flat or (upright and scale > SHALLOW and entry.box.size[axis] < SHALLOW * scale * depth_m)):
        return
    way = entry.box.rotation[:, axis]
    if flat and not deep and 2 * depth_m < entry.box.size[axis] < depth_m + SMEAR * NOISE_PER_M2 * entry.seen_from_m**2:
        _flatten(entry, way, depth_m)
        axis, middle = int(np.argmin(entry.box.size[:2])), np.array(entry.box.center)
        way = entry.box.rotation[:, axis]
    way = way * np.sign((middle - entry.viewpoint) @ way)
    lacking_m = max(0, scale * depth_m - entry.box.size[axis])
    shares = (0, 1) if deep else (-0.5, 0.5) if flat else (BEHIND_SHARE - 1, BEHIND_SHARE)
    places = [middle + way * (np.sign(share) * entry.box.size[axis] / 2 + share * lacking_m) for share in shares]
    above = np.array([[*middle[:2], entry.top + ON_TOP_M]])
    if flat and entry.cut_off and (was_raised or not view.may_see(above, np.zeros(1))[0]):
        places.append(np.array([*middle[:2], max(entry.top, entry.bottom + scale * height_m)]))
    entry.hide(np.array(places))


def _flatten(entry: Entry, normal: Array, depth_m: float) -> None:
    """Across a room, the noise of depth makes a curtain as deep as a wardrobe."""
    offsets = entry.points @ normal - np.median(entry.points @ normal)
    entry.points[:] -= np.outer(offsets - offsets.clip(-depth_m / 2, depth_m / 2), normal)
    entry.keep(np.ones(len(offsets), bool))


def _stand_on(entry: Entry, floor: Entry) -> None:
    """Furniture whose lower part was hidden reaches down to the floor all the same, even from behind a table."""
    category, level = CATALOGUE.get(entry.label), sameness.level(floor)
    aloft = entry.support != floor.id or entry.bottom > level + ON_TOP_M
    if category and category.placement == "floor" and aloft and entry.votes.sureness >= sameness.SURE:
        height_m = entry.top - level
        if 0.6 * category.size[2] < height_m < 1.25 * category.size[2]:
            entry.support = floor.id
            entry.refit(level)


def _deepen(entry: Entry, floor: Entry, view: View, tables: list[Entry]) -> None:
    """A chair of which only the back shows goes on under its table, and a cupboard away from the free space."""
    category = CATALOGUE.get(entry.label)
    if category is None or entry.support != floor.id or entry.surface or entry.votes.sureness < sameness.SURE:
        return
    if not DEEP_KINDS & entry.votes.kinds:
        return
    had = entry.hidden
    entry.hide(None)
    axis, depth_m = int(np.argmin(entry.box.size[:2])), min(category.size[:2])
    shallow = entry.box.size[axis] < SHALLOW * depth_m < entry.box.size[1 - axis]
    if not shallow:
        return
    middle, way = np.array(entry.box.center), entry.box.rotation[:, axis]
    ends = [middle[None] + sign * way * (depth_m - entry.box.size[axis] / 2) for sign in (-1, 1)]
    pulled_up = entry.votes.family == "chair" and entry.label != "armchair"
    under_table = [end for end in ends if pulled_up and any(t.holds(end, depth_m / 2)[0] for t in tables)]
    free = [np.mean(view.probe(np.linspace(middle, end[0], 8)[2:], 0.0)[0] == EMPTY) for end in ends]
    if len(under_table) == 1:
        entry.hide(under_table[0])
    elif had is not None and len(had) == 1:
        entry.hide(ends[int((had[0] - middle) @ way > 0)])
    elif abs(free[0] - free[1]) > 0.5:
        entry.hide(ends[int(np.argmin(free))])
    elif "seat" in entry.votes.kinds:  # it may face either way
        entry.hide((np.concatenate(ends) + middle) / 2)
