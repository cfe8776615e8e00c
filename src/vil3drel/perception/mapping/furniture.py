"""Completes furniture of which only a part shows, from its name and from what stands around it."""

import numpy as np

from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.view import EMPTY, View
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.surfaces import TABLE, WALL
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
# By itself a back passes for a board, a book or a bench, so its place counts this many times as much as its look.
PLACE_WEIGHT = 3.0


def complete(objects: ObjectMap, view: View, entries: list[Entry]) -> None:
    if not entries or (floor := objects.floor()) is None:
        return
    tables, walls = ([other for other in objects.near(view) if other.surface == kind] for kind in (TABLE, WALL))
    for entry in entries:
        if entry.votes.family != "chair" or entry.votes.sureness < sameness.SURE:
            _recognise_chair_back(entry, floor, tables, walls)
        _stand_on(entry, floor)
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


def _stand_on(entry: Entry, floor: Entry) -> None:
    """Furniture whose lower part was hidden reaches down to the floor all the same, even from behind a table."""
    category, level = CATALOGUE.get(entry.label), sameness.level(floor)
    if (
        category
        and category.placement == "floor"
        and entry.support != floor.id
        and entry.votes.sureness >= sameness.SURE
    ):
        height_m = entry.top - level
        if 0.6 * category.size[2] < height_m < 1.25 * category.size[2]:
            entry.support = floor.id
            entry.refit(level)


def _deepen(entry: Entry, floor: Entry, view: View, tables: list[Entry]) -> None:
    """A chair of which only the back shows goes on under its table, and a cupboard away from the free space."""
    category = CATALOGUE.get(entry.label)
    if category is None or entry.support != floor.id or entry.surface or entry.votes.sureness < sameness.SURE:
        return
    had, entry.hidden = entry.hidden, None
    entry.refit(entry.bottom)
    axis, depth_m = int(np.argmin(entry.box.size[:2])), min(category.size[:2])
    shallow = entry.box.size[axis] < SHALLOW * depth_m < entry.box.size[1 - axis]
    if not (shallow and DEEP_KINDS & entry.votes.kinds):
        return
    middle, way = np.array(entry.box.center), entry.box.rotation[:, axis]
    ends = [middle + sign * way * (depth_m - entry.box.size[axis] / 2) for sign in (-1, 1)]
    pulled_up = entry.votes.family == "chair" and entry.label != "armchair"
    under_table = [end for end in ends if pulled_up and any(t.holds(end[None], depth_m / 2)[0] for t in tables)]
    free = [np.mean(view.probe(np.linspace(middle, end, 8)[2:], 0.0)[0] == EMPTY) for end in ends]
    if len(under_table) == 1:
        entry.hidden = under_table[0]
    elif had is not None:
        entry.hidden = ends[int((had - middle) @ way > 0)]
    elif abs(free[0] - free[1]) > 0.5:
        entry.hidden = ends[int(np.argmin(free))]
    entry.refit(entry.bottom)
