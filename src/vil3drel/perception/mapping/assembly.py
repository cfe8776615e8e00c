"""Puts together what single views left in pieces: a chair's back and its legs, a laptop's screen and its keys."""

import numpy as np
from scipy.spatial import KDTree

from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import Entry, joint_box
from vil3drel.perception.mapping.furniture import complete
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.view import View
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import thinned
from vil3drel.world.catalogue import CATALOGUE

# How sure a name must be for the map to keep what the image's edge cut off, what floats, and what rests on the
# floor or on another thing. A thing on a table is kept with no name at all.
SURE_OF_GLIMPSE = 0.7
SURE_OF_FLOATING = 0.4
SURE_OF_RESTING = 0.12
MOVED_ON_M = 0.2
# Two parts touch within this, plus this share of the larger one's length: thin joints often give no depth.
TOUCH_M = 0.01
TOUCH_SHARE = 0.08
RESTING_M = 0.03


def assemble(objects: ObjectMap, view: View) -> None:
    """Small entries go first, so that a leg joins its chair before it can join the table above it."""
    near = objects.near(view)
    for entry in near:
        if entry.surface == WALL != entry.label and entry.cut_off and entry.votes.sureness < SURE_OF_GLIMPSE:
            entry.votes = NameVotes.of(((WALL, 1.0),))  # bare paint passes for a door or a wardrobe
    things = [entry for entry in near if not entry.clutter and entry.label not in (FLOOR, WALL)]
    things.sort(key=lambda entry: float(np.linalg.norm(entry.box.size)))
    for index, part in enumerate(things):
        hosts = (host for host in things[index + 1 :] if sameness.near(part, host) and _belongs(part, host))
        if host := next(hosts, None):
            things[things.index(host)] = objects.merge(host, part)
    complete(objects, view, things := [entry for entry in dict.fromkeys(things) if entry in objects.entries])
    # A camera that never moves gets no better view, so it keeps what one frame would give.
    if any(np.linalg.norm(entry.viewpoint - view.position) > MOVED_ON_M for entry in things):
        for entry in things:
            if not entry.cut_off and is_glimpse(entry, objects):
                objects.demote(entry)


def is_glimpse(entry: Entry, objects: ObjectMap) -> bool:
    """Something that one view suggested, and that is not worth remembering once the camera has moved on."""
    if entry.clutter or entry.surface or not entry.votes.views or entry.hits > entry.doubts + 2:
        return False
    sureness = entry.votes.sureness
    below = objects.find(entry.support) if entry.support else None
    if entry.cut_off:
        on_table = below is not None and below.surface == TABLE
        return sureness < (SURE_OF_FLOATING if on_table else SURE_OF_GLIMPSE) or entry.votes.dwarfs(entry.box)
    if below is None:
        return sureness < SURE_OF_FLOATING
    if below.surface == FLOOR:
        return sureness < SURE_OF_RESTING or entry.votes.dwarfs(entry.box)
    return not below.surface and sureness < SURE_OF_RESTING


def _stands_alone(entry: Entry) -> bool:
    placed = entry.support or entry.label not in CATALOGUE or not _is_loose(entry)
    plausible = entry.label not in CATALOGUE or (entry.votes.allows(entry.box) and not entry.votes.dwarfs(entry.box))
    return bool(placed) and not entry.cut_off and entry.votes.sureness >= sameness.SURE and plausible


def _is_loose(entry: Entry) -> bool:
    return entry.label not in CATALOGUE or CATALOGUE[entry.label].placement == "surface"


def _belongs(part: Entry, host: Entry) -> bool:
    furniture = max(host.box.size) > sameness.MIN_FURNITURE_M
    if sameness.alike(part, host):
        # Small things of one name often stand against each other, so those must overlap.
        joined = _touch(part, host) if furniture else sameness.inside(part, host, 0.005) > 0.2
        return joined and (furniture or not _rests_on(part, host)) and sameness.fit_together(part, host)
    if part.surface == TABLE and "seat" in host.votes.kinds and sameness.inside(part, host, RESTING_M) > 0.6:
        return True  # its seat
    side_by_side = not furniture and part.support == host.support and sameness.inside(part, host, 0.01) < 0.3
    if _stands_alone(part) or _rests_on(part, host) or side_by_side:
        return False
    if sameness.rises_above(part, host) or host.votes.sureness < min(part.votes.sureness, sameness.SURE):
        return False
    # A chair's back may pass for a book, but a book by a shelf is a book.
    whole_thing = part.votes.sureness >= SURE_OF_FLOATING and not part.votes.dwarfs(part.box) and _is_loose(part)
    if furniture and whole_thing and "seat" not in host.votes.kinds:
        return False
    if sameness.inside(part, host) > 0.85:
        return not furniture or part.votes.sureness < SURE_OF_FLOATING or _touch(part, host)
    much_smaller = max(part.box.size) < 0.7 * max(host.box.size) or part.votes.sureness < sameness.SURE
    return much_smaller and _touch(part, host) and host.votes.allows(joint_box(part, host))


def _touch(part: Entry, host: Entry) -> bool:
    reach_m = TOUCH_M + TOUCH_SHARE * max(host.box.size)
    gaps = KDTree(host.points).query(thinned(part.points, 100), distance_upper_bound=reach_m)[0]
    return bool(np.isfinite(gaps).mean() > 0.04)


def _rests_on(part: Entry, host: Entry) -> bool:
    """On its top, or on any level part of it, such as a seat or a shelf."""
    if part.support == host.id and not part.votes.dwarfs(part.box):
        return True
    return bool(part.support) and part.bottom > host.top - RESTING_M
