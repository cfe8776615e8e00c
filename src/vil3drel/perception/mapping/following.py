"""What every frame does to the map, with no network: it confirms, clears and grows objects, and notices what is new."""

import math
import statistics
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from vil3drel.core.geometry import Array
from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.alignment import draw_together
from vil3drel.perception.mapping.assembly import take_in_parts
from vil3drel.perception.mapping.comparison import MIN_SAMPLES, Comparison, Evidence
from vil3drel.perception.mapping.coverage import MUCH_NEARER
from vil3drel.perception.mapping.credence import judge
from vil3drel.perception.mapping.entry import MISSES, Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.view import EMPTY, PRESENT, View
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL

PERSON = "person"
# An object has gone when this share of the samples that could be judged is empty, in two frames, or the second in one.
EMPTY_SHARE = 0.65
PLAINLY_EMPTY_SHARE = 0.92
# So much of it must have been judged. A larger object that shows less loses its empty samples, until few are left.
MIN_JUDGED_SHARE = 0.3
MISSES_TO_CARVE = 3
MAX_CARVED_SHARE = 0.7
# The map settles on the mean of the poses that it was seen from, over about this many frames.
SETTLING_FRAMES = 40
# A small thing moves this share of the way to where each frame shows it.
DRAWN_SHARE = 0.2
# Until it has been seen in this many, an entry may be off by the error of the one pose that it was mapped from.
SETTLED_FRAMES = 3
ONE_POSE_ERROR_M = 0.1
# A piece is new when the map lacks this share of it. A known object grows by any side of which it lacks the second.
NOVEL_SHARE = 0.5
GROWTH_SHARE = 0.15
NEW_SIDE_RISE_M = 0.02
MIN_NEW_ANGLE_RAD = np.radians(8)
MOVED_ON_M, TURNED_AWAY_RAD = 0.2, np.radians(10)
# What is in view is judged again after this many frames.
JUDGING_FRAMES = 8
# A piece that the image's edge cuts off is worth a keyframe only with others, since a better view may follow.
CUT_OFF_NOVELTY = 0.3
# One that fills under this share of the image waits until the camera is nearer or at rest, unless it stands on
# something within reach.
SPECK_SHARE = 0.004
# What stands on a table and got no name is tried again once it fills this many times the pixels.
LARGER_LOOK = 1.5
# A piece with a diagonal this many times an entry's holds more than that entry.
LARGER_PIECE = 1.4


@dataclass(frozen=True, eq=False)
class Followed:
    """`seen` maps each confirmed entry to the id of the piece that is it, or 0. `novel` needs a keyframe to explain."""

    view: View
    seen: dict[Entry, int]
    novel: list[Entry]
    moved_by: Array

    @property
    def novelty(self) -> float:
        return sum(CUT_OFF_NOVELTY if entry.cut_off else 1.0 for entry in self.novel)


def follow(objects: ObjectMap, view: View, newest_only: bool = False) -> Followed:
    """With `newest_only`, the map moves with the camera, and keeps only what this view confirms."""
    comparison = Comparison(view, objects.near(view))
    unknown = comparison.unknown_shares()
    stamp, seen, novel = view.observation.scene.stamp, {}, []
    lengths_m = {piece.id: math.hypot(*piece.box.size) for piece in view.pieces if not piece.surface}
    for entry, evidence in comparison.evidence.items():
        if evidence.empty and _may_be_misplaced(entry, view):
            continue
        _testify(entry, evidence, lengths_m)
        if has_gone(entry, evidence):
            objects.depart(entry)
        elif evidence.present >= min(MIN_SAMPLES, len(entry.samples)) and evidence.present > evidence.empty:
            if is_suspect(entry, evidence, view):
                novel.append(entry)
            else:
                entry.last_seen = stamp
            entry.frames, seen[entry] = entry.frames + 1, 0
    for entry in [entry for entry in objects.entries if entry not in seen and (newest_only or _is_person(entry))]:
        objects.depart(entry)
    objects.in_view = list(comparison.evidence)
    if not (newest_only or objects.travelled) and any(_has_moved_on(view, entry) for entry in objects.entries):
        objects.travelled = True
        judge(objects, objects.entries)
    judge(objects, (entry for entry in seen if entry.frames % JUDGING_FRAMES == 2))

    for entry in [entry for entry in seen if entry.clutter and _shows_better(entry, comparison)]:
        objects.drop(entry)

    grown: list[Entry] = []
    for piece in view.pieces:
        covered = [e for e in comparison.covered_by(piece) if e in seen and sameness.can_be_one(e, piece)]
        if piece.surface:
            planes = [entry for entry in seen if not entry.clutter and sameness.same_plane(entry, piece)]
            covered = planes if planes or piece.surface in (FLOOR, WALL) else covered
        if len(covered) == 1:
            seen[covered[0]], covered[0].solid = piece.id, True
            if view.range_to(piece) < sameness.REACH_M:
                draw_together(covered[0], piece, DRAWN_SHARE)
            if _is_rest_of(covered[0], piece):
                covered[0].grow(piece)
                grown.append(covered[0])
                continue
        if unknown[piece] < GROWTH_SHARE:
            continue
        if covered and _is_new_side(covered[0], piece, len(covered) == 1):
            piece.support = covered[0].support
            covered[0].grow(piece)
            grown.append(covered[0])
        elif unknown[piece] >= NOVEL_SHARE and not (covered and piece.surface) and not is_speck(piece, view):
            novel.append(piece)
    for entry in grown:
        if not entry.surface and math.dist(entry.box.center, view.position) < sameness.REACH_M:
            take_in_parts(objects, entry)
    return Followed(view, seen, novel, _settle(objects, comparison, list(seen), newest_only))


def _is_person(entry: Entry) -> bool:
    """What looks like one, and stands on a table by itself, is a doll."""
    return entry.label == PERSON and not (entry.support and max(entry.box.size) < sameness.MIN_FURNITURE_M)


def _testify(entry: Entry, evidence: Evidence, lengths_m: dict[int, float]) -> None:
    """`lengths_m` holds the diagonal of each piece that is no surface."""
    most_m = LARGER_PIECE * math.hypot(*entry.box.size)
    things = [(count, lengths_m[id_]) for id_, count in evidence.shown.items() if id_ in lengths_m]
    if (judged := sum(count for count, _ in things) + evidence.bare + evidence.empty) >= MIN_SAMPLES:
        entry.testimony.add_frame(sum(count for count, length_m in things if length_m < most_m) / judged)


def has_gone(entry: Entry, evidence: Evidence) -> bool:
    """It also updates the entry's record of being missed."""
    # Where a solid object stood, its lowest samples lie in the table, and are no sign of it.
    standing = evidence.present - (evidence.bare if entry.solid else 0)
    judged = evidence.empty >= max(MIN_SAMPLES, MIN_JUDGED_SHARE * (len(entry.samples) - evidence.bare))
    share = evidence.empty / max(evidence.empty + standing, 1)
    entry.strikes = entry.strikes + 1 if judged and share >= EMPTY_SHARE else 0 if standing else entry.strikes
    if entry.strikes >= 2 or (judged and share >= PLAINLY_EMPTY_SHARE):
        return True
    misses = entry.samples[:, MISSES]
    misses[:] = (misses + (evidence.states == EMPTY)) * (evidence.states != PRESENT)
    carved = misses >= MISSES_TO_CARVE
    if carved.mean() > 0.1:  # a box is not refitted for every stray sample
        entry.carved += int(carved.sum())
        entry.keep(~carved)
    return len(entry.samples) < 3 or entry.carved > MAX_CARVED_SHARE * (entry.carved + len(entry.samples))


def is_suspect(entry: Entry, evidence: Evidence, view: View) -> bool:
    """Depth cannot tell that a magazine was taken, or that a mug was swapped for a can. Their colour can."""
    movable = not (entry.clutter or entry.withheld) and max(entry.box.size) < 2 * sameness.MIN_FURNITURE_M
    return evidence.recoloured and movable and view.range_to(entry) < sameness.REACH_M


def _may_be_misplaced(entry: Entry, view: View) -> bool:
    """From far off, an empty place is no proof: a small thing, or a table's top, may show just beside it."""
    error_m = view.error_at(entry)
    if entry.frames < SETTLED_FRAMES and max(entry.box.size) > sameness.MIN_FURNITURE_M / 2 and not entry.clutter:
        others = (piece for piece in view.pieces if piece.surface not in (FLOOR, WALL) and sameness.near(entry, piece))
        if any(sameness.inside(entry, piece, ONE_POSE_ERROR_M) > 0.9 for piece in others):
            return True
    if not error_m:
        return False
    if entry.surface == TABLE:
        return any(piece.surface == TABLE and sameness.inside(piece, entry, error_m) > 0.5 for piece in view.pieces)
    return not entry.clutter and max(entry.box.size) < 2 * error_m


def is_speck(piece: Entry, view: View) -> bool:
    within_reach = piece.support and view.range_to(piece) < sameness.REACH_M
    return not within_reach and piece.pixels < SPECK_SHARE * view.observation.mask.size


def _has_moved_on(view: View, entry: Entry) -> bool:
    """The camera has driven or turned away from where it saw the entry."""
    moved_m = np.linalg.norm(view.position - entry.viewpoint)
    return bool(moved_m > MOVED_ON_M or view.sensor_to_map[:3, 2] @ entry.heading < np.cos(TURNED_AWAY_RAD))


def _shows_better(clutter: Entry, comparison: Comparison) -> bool:
    """What a keyframe passed over, at its edge or as a speck, becomes new again once it is in full view."""
    view, evidence = comparison.view, comparison.evidence[clutter]
    nearer = view.range_to(clutter) < MUCH_NEARER * clutter.seen_from_m
    if nearer and clutter.seen_from_m > sameness.FAR_M:
        return True
    for piece in view.pieces:
        if evidence.share_in(piece) > 0.8 and not (piece.cut_off or piece.surface):
            on_table = view.observation.surfaces.get(piece.support) == TABLE and view.range_to(piece) < sameness.REACH_M
            if clutter.cut_off or nearer:
                return piece.pixels > clutter.pixels
            return on_table and piece.pixels > LARGER_LOOK * clutter.pixels
    return False


def _is_rest_of(entry: Entry, piece: Entry) -> bool:
    """A mask may have held only a backpack's flap, where depth shows all of it."""
    larger = math.prod(piece.box.size) > 2 * math.prod(entry.box.size)
    grounds_it = bool(piece.support) and not (entry.support or entry.surface or piece.surface)
    return larger and grounds_it and entry.votes.sureness >= sameness.SURE and sameness.gain(entry, piece) > 0


def _is_new_side(entry: Entry, piece: Entry, alone: bool) -> bool:
    if piece.surface in (FLOOR, WALL) or (piece.surface and piece.surface == entry.surface):
        return True
    before, now = entry.viewpoint - entry.box.center, piece.viewpoint - entry.box.center
    turned = before @ now < np.cos(MIN_NEW_ANGLE_RAD) * np.linalg.norm(before) * np.linalg.norm(now)
    # From the same place, more of an object is more likely a second object that touches it.
    if not alone or piece.surface or not (turned or entry.cut_off) or sameness.is_worse_view(entry, piece):
        return False
    # An object's top shows from any side, so whatever is higher is something else.
    if piece.top > entry.top + NEW_SIDE_RISE_M + 0.1 * entry.box.size[2]:
        return False
    # Depth alone often runs two things together, so the piece's own size proves nothing against a sure name.
    return sameness.fit_together(entry, piece, either=entry.votes.sureness < sameness.SURE)


def _settle(objects: ObjectMap, comparison: Comparison, seen: list[Entry], newest_only: bool) -> Array:
    """The view was moved onto the map. The map now moves a little the other way, so no one pose's error stays in it."""
    if comparison.correction is None or not seen or np.array_equal(comparison.correction, np.eye(4)):
        return np.eye(4)
    back = np.linalg.inv(comparison.correction)
    if not newest_only:
        frames = statistics.median(entry.frames for entry in seen)  # the floor is old even where the rest is new
        share, pivot = 1 / min(SETTLING_FRAMES, max(2, frames)), comparison.view.position
        shift = back[:3, :3] @ pivot + back[:3, 3] - pivot
        back[:3, :3] = Rotation.from_rotvec(share * Rotation.from_matrix(back[:3, :3]).as_rotvec()).as_matrix()
        back[:3, 3] = pivot + share * shift - back[:3, :3] @ pivot
    objects.move(back, None if newest_only else seen)
    return back
