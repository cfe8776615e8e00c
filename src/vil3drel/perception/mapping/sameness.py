"""Whether two entries are one object."""

import math

import numpy as np

from vil3drel.perception.mapping.entry import NORMAL, Entry, joint_box
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import median, thinned

ALIKE = 0.5  # of `NameVotes.likeness`
FAIRLY_SURE, SURE, VERY_SURE, CERTAIN = 0.4, 0.55, 0.7, 0.9  # of `NameVotes.sureness`
MARGIN_M = 0.02
# Two views of one plane differ by up to this much; a step or a second shelf differs by more.
SAME_FLOOR_M = 0.12
SAME_WALL_M = 0.1
SAME_TABLE_M = 0.045
# Two tops of one height are one table when this much of either lies in the other. Neighbours only touch.
SAME_TABLE_SHARE = 0.25
PARALLEL_COSINE = 0.96
# A wall goes on behind what stands before it, for up to this far.
WALL_GAP_M = 1.0
# Anything shorter that lies in a table's outline is a thing on the table, and no part of it.
MIN_FURNITURE_M = 0.5
# An object that is seen somewhere new has its sides within this ratio of what they were, and its colour this near.
MOVED_SIZE_RATIO = 1.5
MOVED_COLOUR = 70
# A view from this many times as far blurs a thing that is shorter than this share of the range, and beyond this
# range, anything.
FURTHER = 1.2
SMEARED_SHARE = 0.15
FAR_M = 3.5
# Beyond this, a small thing's crop is a blur, and colour and depth disagree about where it is.
REACH_M = 2.4
# A piece with less of a thing's height is a part of it, and one this many times as long may be two things.
WHOLE_HEIGHT_SHARE = 0.8
RUNNING_ON = 1.5


def alike(a: Entry, b: Entry) -> bool:
    """A chair may well look a little like a table, so sure names of furniture must agree."""
    sure = min(a.votes.sureness, b.votes.sureness) >= SURE
    if sure and a.votes.family != b.votes.family and max(*a.box.size, *b.box.size) > MIN_FURNITURE_M:
        return False
    return a.votes.likeness(b.votes) >= ALIKE


def surely_differ(a: Entry, b: Entry) -> bool:
    return min(a.votes.sureness, b.votes.sureness) >= SURE and not alike(a, b)


def near(a: Entry, b: Entry, gap_m: float = 0.0) -> bool:
    """A quick test, by their bounding spheres."""
    apart = sum((p - q) ** 2 for p, q in zip(a.box.center, b.box.center, strict=True)) ** 0.5
    return bool(apart < gap_m + sum(sum(side**2 for side in entry.box.size) ** 0.5 for entry in (a, b)) / 2)


def inside(part: Entry, whole: Entry, margin_m: float = MARGIN_M) -> float:
    return float(whole.holds(thinned(part.points, 150), margin_m).mean())


def can_be_one(a: Entry, b: Entry) -> bool:
    """A wall may be the front of some furniture. A table is never a small thing, or one that rises above it."""
    if {a.surface, b.surface} & {FLOOR, WALL}:
        return a.surface == b.surface or (WALL in (a.surface, b.surface) and a.label != WALL and alike(a, b))
    if bool(a.surface) == bool(b.surface) or alike(a, b):
        return True
    thing, table = (b, a) if a.surface else (a, b)
    return max(thing.box.size) > MIN_FURNITURE_M and not rises_above(thing, table)


def rises_above(thing: Entry, table: Entry) -> bool:
    return table.surface == TABLE and thing.top > level(table) + SAME_TABLE_M


def fit_together(a: Entry, b: Entry, either: bool = True) -> bool:
    """Whether both together are no larger than one object of their name, or than `either` (else the first) alone."""
    box = joint_box(a, b)
    within = (all(np.sort(box.size) <= 1.15 * np.sort(entry.box.size) + MARGIN_M) for entry in (a, b)[: 1 + either])
    return any(within) or a.votes.joined(b.votes).allows(box)


def gain(entry: Entry, other: Entry) -> float:
    """How much better the entry's size suits its name with the other than alone, in log odds."""
    joint = joint_box(entry, other)
    return entry.votes.suits(joint) - entry.votes.suits(entry.box) if entry.votes.allows(joint) else -math.inf


def is_worse_view(entry: Entry, piece: Entry) -> bool:
    """From further off, depth smears a thing by more than its unseen side would add."""
    before, now = (math.dist(entry.box.center, each.viewpoint) for each in (entry, piece))
    smeared = now > FAR_M or (not entry.cut_off and max(entry.box.size) < SMEARED_SHARE * now)
    return now > FURTHER * before and smeared and not entry.surface


def shows_all(piece: Entry, entry: Entry) -> bool:
    """A far view smears a thing along the ray, but hardly adds to its height."""
    return not piece.cut_off and piece.box.size[2] + MARGIN_M > WHOLE_HEIGHT_SHARE * entry.box.size[2]


def runs_on(piece: Entry, entry: Entry) -> bool:
    """The piece holds a neighbour too: the entry is of a size for its name, and with the piece it would not be."""
    bounded = not (entry.surface or "cabinet" in entry.votes.kinds) and entry.votes.allows(entry.box)
    larger = max(piece.box.size) > RUNNING_ON * max(entry.box.size)
    return bounded and larger and not entry.votes.allows(piece.box)


def can_grow(entry: Entry, piece: Entry) -> bool:
    """By a piece that shows it. Cupboards may be longer than their name says, but a box cannot go round a corner."""
    seat = "seat" in entry.votes.kinds and entry.votes.sureness >= SURE
    if same_plane(entry, piece) or fit_together(entry, piece, either=not seat):
        return True
    joint, *parts = (
        math.prod(side + MARGIN_M * 5 for side in box.size) for box in (joint_box(entry, piece), entry.box, piece.box)
    )
    return joint < sum(parts) and not (seat or surely_differ(entry, piece))


def same_plane(a: Entry, b: Entry) -> bool:
    if not a.surface or a.surface != b.surface:
        return False
    if a.surface == WALL:
        if _is_set_in(a, b) or _is_set_in(b, a):
            return False
        normal, other = (_unit(median(entry.samples[:, NORMAL])) for entry in (a, b))
        if normal @ other <= PARALLEL_COSINE:
            return False
        nearest = a.points[np.square(a.points - b.box.center).sum(axis=1).argmin()]
        coplanar = abs(median((b.points - nearest) @ other)) < SAME_WALL_M
        return bool(coplanar and _touch(a, b, WALL_GAP_M))
    step_m = abs(level(a) - level(b))
    if a.surface == TABLE:
        return step_m < SAME_TABLE_M and max(inside(a, b), inside(b, a)) > SAME_TABLE_SHARE
    return step_m < SAME_FLOOR_M


def _is_set_in(entry: Entry, wall: Entry) -> bool:
    """A door lies in the plane of its wall, but does not go on with it as a run of cupboards may."""
    named = entry.label != WALL and entry.votes.sureness >= SURE and "cabinet" not in entry.votes.kinds
    return named and not entry.votes.allows(joint_box(entry, wall))


def same_place(a: Entry, b: Entry) -> bool:
    """Two sides of one object: they fill the same box, or they meet, share a name and make up one of that name."""
    if not (near(a, b) and can_be_one(a, b)) or a.surface in (FLOOR, WALL):
        return False
    less, more = sorted((inside(a, b), inside(b, a)))
    if less >= 0.5 and not surely_differ(a, b):
        return True
    reach_m = MARGIN_M + 0.1 * max(*a.box.size, *b.box.size)
    return alike(a, b) and (more >= 0.3 or _touch(a, b, reach_m)) and fit_together(a, b)


def resemblance(a: Entry, b: Entry) -> float:
    """Above 0 where `b` may be `a` in another place, and higher where that is likelier."""
    if a.surface != b.surface or a.surface in (FLOOR, WALL) or not alike(a, b):
        return 0.0
    sides = [np.sort(entry.box.size)[1:] + MARGIN_M for entry in (a, b)]
    size = float(abs(np.log(sides[0] / sides[1])).max() / np.log(MOVED_SIZE_RATIO))
    colour = 0.0
    if a.colours and b.colours:
        mains = [[rgb for rgb, share in entry.colours if share >= entry.colours[0][1] / 2] for entry in (a, b)]
        colour = min(float(np.linalg.norm(np.subtract(p, q))) for p in mains[0] for q in mains[1]) / MOVED_COLOUR
    return max(0.0, 1 - max(size, colour))


def _touch(a: Entry, b: Entry, gap_m: float) -> bool:
    return max(inside(a, b, gap_m), inside(b, a, gap_m)) > 0.04


def level(entry: Entry) -> float:
    """The height of a floor or of a table's top, whatever legs it has."""
    flat = entry.samples[:, NORMAL][:, 2] > 0.9
    return float(median(entry.points[flat, 2]) if flat.any() else np.percentile(entry.points[:, 2], 80))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
