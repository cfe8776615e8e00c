"""Puts together what single views left in pieces: a chair's back and its legs, a laptop's screen and its keys."""

import math

import numpy as np
from scipy.spatial import KDTree

from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import Entry, joint_box
from vil3drel.perception.mapping.furniture import complete
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.sameness import CERTAIN, FAIRLY_SURE, VERY_SURE
from vil3drel.perception.mapping.view import View
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.parts import HOLDERS, STACKABLE
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import thinned
from vil3drel.world.catalogue import CATALOGUE

# Two parts touch within this, plus this share of the larger one's length: thin joints often give no depth.
TOUCH_M = 0.01
TOUCH_SHARE = 0.08
RESTING_M = 0.03
# So much of a thin handle or stem may be missing between two pieces, if together they suit the name this much better.
JOINT_M = 0.06
JOINT_SHARE = 0.35  # of the usual length, up to twice as much
SIZE_GAIN = 0.7
ON_A_FOOT = frozenset(("screen", "lamp", "plant"))
FOOT_OFFSET_M = 0.1
TOP_SHARE = 0.4  # of the body's volume
IN_SETS = frozenset(("footwear", "books"))
# A plane this close to a cupboard's box is its front, and no wall.
FRONT_M = 0.1
# Two pieces of furniture cannot each have this share of the other inside it.
SAME_ROOM = 0.7
WITHIN = 0.6


def assemble(objects: ObjectMap, view: View) -> None:
    near = objects.near(view)
    for entry in near:
        if entry.surface == WALL != entry.label and entry.cut_off and entry.votes.sureness < VERY_SURE:
            entry.votes = NameVotes.of(((WALL, 1.0),))  # bare paint passes for a door or a wardrobe
    things = [entry for entry in near if not entry.clutter and entry.label not in (FLOOR, WALL)]
    furniture = [entry for entry in things if "furniture" in entry.votes.kinds]
    for wall in [entry for entry in near if entry.label == WALL and not entry.clutter]:
        if any(sameness.inside(wall, other, FRONT_M) > 0.9 for other in furniture):
            objects.demote(wall)
    complete(objects, view, join_parts(objects, things))


def join_parts(objects: ObjectMap, things: list[Entry]) -> list[Entry]:
    """Returns those that are left. Small ones go first, so that a leg joins its chair before the table above it."""
    things = sorted(things, key=lambda entry: float(np.linalg.norm(entry.box.size)))
    for index, part in enumerate(things):
        hosts = (host for host in things[index + 1 :] if sameness.near(part, host) and _belongs(part, host))
        if host := next(hosts, None):
            things[things.index(host)] = objects.merge(host, part)
        elif rest := next((other for other in things[index + 1 :] if _is_rest_of(part, other)), None):
            things[things.index(rest)] = objects.merge(part, rest, by_size=False)
    return [entry for entry in dict.fromkeys(things) if entry in objects.entries]


def take_in_parts(objects: ObjectMap, grown: Entry) -> None:
    """A thing that has grown between keyframes may now hold what had passed for its neighbours."""
    for part in list(objects.in_view):
        smaller = np.linalg.norm(part.box.size) < np.linalg.norm(grown.box.size)
        within = smaller and not part.clutter and sameness.near(part, grown) and _is_within(part, grown)
        if within and part in objects.entries and grown in objects.entries:
            objects.merge(grown, part)


def _stands_alone(entry: Entry) -> bool:
    placed = entry.support or entry.label not in CATALOGUE or not entry.votes.loose
    plausible = entry.label not in CATALOGUE or (entry.votes.allows(entry.box) and not entry.votes.dwarfs(entry.box))
    return bool(placed) and not entry.cut_off and entry.votes.sureness >= sameness.SURE and plausible


def _belongs(part: Entry, host: Entry) -> bool:
    furniture = max(host.box.size) > sameness.MIN_FURNITURE_M
    if _is_rest_of(host, part):
        return True
    if sameness.alike(part, host) and "books" in host.votes.kinds and _touch(part, host, JOINT_M):
        return True  # one row
    if sameness.alike(part, host):
        # Small things of one name often stand against each other, so those must overlap.
        joined = _touch(part, host) if furniture else sameness.inside(part, host, 0.005) > 0.2
        return joined and (furniture or not _rests_on(part, host)) and sameness.fit_together(part, host)
    large = max(part.box.size) > sameness.MIN_FURNITURE_M
    if large and min(sameness.inside(part, host), sameness.inside(host, part)) > SAME_ROOM:
        return True
    if part.surface == TABLE and "seat" in host.votes.kinds and sameness.inside(part, host, RESTING_M) > 0.6:
        return True  # its seat
    if _is_within(part, host):
        return True
    side_by_side = not furniture and part.support == host.support and sameness.inside(part, host, 0.01) < 0.3
    on_another = furniture and part.support and host.support not in (0, part.support) and part.votes.loose
    if _stands_alone(part) or _rests_on(part, host) or side_by_side or (on_another and "seat" not in host.votes.kinds):
        return False
    if sameness.rises_above(part, host) or host.votes.sureness < min(part.votes.sureness, sameness.SURE):
        return False
    # A chair's back may pass for a book, but a book by a shelf is a book.
    whole_thing = part.votes.sureness >= FAIRLY_SURE and not part.votes.dwarfs(part.box) and part.votes.loose
    if furniture and whole_thing and "seat" not in host.votes.kinds:
        return False
    if sameness.inside(part, host) > 0.85:
        return not furniture or part.votes.sureness < FAIRLY_SURE or _touch(part, host)
    much_smaller = max(part.box.size) < 0.7 * max(host.box.size) or part.votes.sureness < sameness.SURE
    return much_smaller and _touch(part, host) and host.votes.allows(joint_box(part, host))


def _is_within(part: Entry, host: Entry) -> bool:
    """What fills the same space as another thing is a part of that, whatever it looks like by itself."""
    if part.surface or part.hits > 1 or "seat" in part.votes.kinds:
        return False
    if host.surface == TABLE:  # a desk's drawers
        return part.box.size[2] > 0.75 * host.box.size[2] and sameness.inside(part, host) > 0.9 and _touch(part, host)
    if not host.votes.loose:  # a bedpost, or the side of a chair's back
        is_post = part.box.size[2] > 0.75 * host.box.size[2] or not (part.support or "bookshelf" in host.votes.kinds)
        clear = part.votes.loose and part.votes.sureness >= VERY_SURE and part.top > host.top - RESTING_M
        unnamed = part.votes.sureness < CERTAIN and not clear
        return is_post and unnamed and sameness.inside(part, host) > 0.9 and _touch(part, host)
    solid = not host.votes.kinds & {*HOLDERS, "laptop"} and part.top < host.top + TOUCH_M
    return solid and not _rests_on(part, host) and sameness.inside(part, host, 0.01) > WITHIN


def _is_rest_of(entry: Entry, other: Entry) -> bool:
    """A hammer's head alone is too small for a hammer, a monitor needs its foot, and slippers come in pairs."""
    if entry.surface or other.surface or entry.votes.sureness < FAIRLY_SURE or entry.label not in CATALOGUE:
        return False
    gap_m = max(JOINT_M, min(JOINT_SHARE * CATALOGUE[entry.label].size[0], 2 * JOINT_M))
    if not sameness.near(entry, other, gap_m):
        return False
    if entry.votes.kinds & ON_A_FOOT and entry.votes.sureness >= sameness.SURE and _is_foot(other, entry):
        return True
    if _is_top_of(other, entry):
        return True
    sets = IN_SETS & entry.votes.kinds
    unclear = other.votes.sureness < (VERY_SURE if sets else sameness.SURE)
    if not (unclear or sets & other.votes.kinds) or not _touch(other, entry, gap_m):
        return False
    return sameness.gain(entry, other) > (0 if sets else SIZE_GAIN)


def _is_top_of(top: Entry, body: Entry) -> bool:
    """Nothing is put down on a kettle or a fan, so what shows there is its own lid or handle."""
    upright = max(body.box.size[:2]) < 1.5 * body.box.size[2] < sameness.MIN_FURNITURE_M * 1.5
    bears_things = not upright or body.votes.kinds & {*STACKABLE, "furniture"}
    unclear = top.votes.sureness < sameness.SURE or sameness.alike(body, top)
    small = math.prod(top.box.size) < TOP_SHARE * math.prod(body.box.size)
    return top.support == body.id and not bears_things and unclear and small and body.votes.allows(joint_box(body, top))


def _is_foot(foot: Entry, top: Entry) -> bool:
    under = math.dist(foot.box.center[:2], top.box.center[:2]) < FOOT_OFFSET_M and foot.top < top.box.center[2]
    narrower = max(foot.box.size[:2]) < max(top.box.size) and "furniture" not in foot.votes.kinds
    return under and narrower and foot.top > top.bottom - 2 * JOINT_M


def _touch(part: Entry, host: Entry, gap_m: float = TOUCH_M) -> bool:
    reach_m = gap_m + TOUCH_SHARE * max(host.box.size)
    gaps = KDTree(host.points).query(thinned(part.points, 100), distance_upper_bound=reach_m)[0]
    return bool(np.isfinite(gaps).mean() > 0.04)


def _rests_on(part: Entry, host: Entry) -> bool:
    """On its top, or on any level part of it, such as a seat or a shelf."""
    if part.support == host.id and not part.votes.dwarfs(part.box):
        return True
    return bool(part.support) and part.bottom > host.top - RESTING_M
