"""What a keyframe does to the map. The networks have had their say, so it may create, join and split objects."""

import math
from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.alignment import draw_together
from vil3drel.perception.mapping.assembly import assemble
from vil3drel.perception.mapping.comparison import MIN_SAMPLES, Comparison
from vil3drel.perception.mapping.credence import judge
from vil3drel.perception.mapping.entry import RGB, Entry
from vil3drel.perception.mapping.following import EMPTY_SHARE, NOVEL_SHARE, is_speck, is_suspect
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.testimony import looks
from vil3drel.perception.mapping.view import EMPTY, PRESENT, View
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.surfaces import FLOOR, WALL

# A known object is named again until it is this sure or has had this many views, and always from a much closer look.
SURE = 0.7
ENOUGH_VIEWS = 3
CLOSER_LOOK = 2.0
# A piece of a known object becomes an object of its own only with another name that is this sure.
SURE_OF_PART = 0.4
# A view is segmented with its image when this share of it has not been examined before.
NEW_GROUND_SHARE = 0.2
# A piece is named when this share of it has not been examined before.
FRESH_SHARE = 0.3
# A moving camera leaves what its edge cuts off for a later view, unless that fills this share of the image.
MIN_CUT_OFF_SHARE = 0.02
# A piece this many times as long as an object with another name is no view of it.
MUCH_LARGER = 1.6
# Even from near by, two views may place a thin thing this far apart, so that neither covers the other.
NEAR_ERROR_M = 0.07
# An object is in plain view when this share of its samples can be judged.
IN_VIEW_SHARE = 0.7
# A piece with another name has taken an object's place when this share of the object is seen to be empty.
REPLACED_SHARE = 0.25
# One has been replaced when this share of it lies within a new thing, and less still shows.
DISPLACED_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Plan:
    """The networks leave the `settled` pixels alone. Unless they are to `refine` the view, they name depth's pieces."""

    settled: Array | None = None
    refine: bool = True


def plan_for(objects: ObjectMap, view: View) -> Plan | None:
    """For a view from a moving camera. None where the map has come to hold all that it shows."""
    comparison = Comparison(view, objects.near(view))
    unknown = comparison.unknown_shares()
    new = [piece for piece in view.pieces if unknown[piece] >= NOVEL_SHARE and not is_speck(piece, view)]
    suspects = [entry for entry, evidence in comparison.evidence.items() if is_suspect(entry, evidence, view)]
    if not (new or suspects):
        return None
    if (settled := objects.coverage.examined(view)) is None:
        return Plan()
    things = [piece for piece in new if not piece.surface]
    # Depth cannot tell a new thing from a known one that it touches.
    refine = bool(suspects) or settled.mean() < 1 - NEW_GROUND_SHARE or any(map(comparison.covered_by, things))
    settled &= ~np.isin(view.observation.mask, [piece.id for piece in things])
    for entry, evidence in comparison.evidence.items():
        if entry in suspects or (evidence.present > len(entry.samples) / 2 and _in_doubt(entry)):
            settled[view.pixels_of(entry)] = False
    return Plan(settled, refine)


def owners(objects: ObjectMap, view: View) -> dict[int, Entry]:
    """The mapped object that each piece shows, by the piece's id."""
    comparison = Comparison(view, objects.near(view))
    return {piece.id: known[0] for piece in view.pieces if (known := _known_as(piece, comparison))}


def worth_naming(objects: ObjectMap, view: View, settled: Array | None) -> set[int]:
    """The ids of the pieces that are new, changed or still in doubt."""
    comparison = Comparison(view, objects.near(view))
    wanted, mask = set(), view.observation.mask
    fresh = None if settled is None else np.bincount(mask[~settled], minlength=2**16)
    for piece in view.pieces:
        if fresh is not None and not piece.surface:
            glimpsed = piece.cut_off and piece.pixels < MIN_CUT_OFF_SHARE * mask.size
            blurred = is_speck(piece, view) and view.range_to(piece) > sameness.REACH_M
            if glimpsed or blurred or fresh[piece.id] < FRESH_SHARE * piece.pixels:
                continue
        known = _known_as(piece, comparison)
        if len(known) != 1:
            wanted.add(piece.id)
        elif piece.surface not in (FLOOR, WALL):
            entry = known[0]
            closer = piece.pixels > CLOSER_LOOK * entry.pixels
            larger = max(piece.box.size) > 1.5 * max(entry.box.size)
            if (
                comparison.evidence[entry].recoloured
                or larger
                or (_in_doubt(entry) and not piece.cut_off)
                or (closer and not piece.surface)
            ):
                wanted.add(piece.id)
    return wanted


def absorb(objects: ObjectMap, view: View, named: set[int], whole: bool) -> None:
    """Takes in a refined observation. `named` are the pieces with fresh names. If `whole`, none was skipped."""
    first = objects.next_id == 1
    comparison = Comparison(view, objects.near(view))
    for piece in view.pieces:
        if piece.id not in named:
            piece.votes = NameVotes()
    supports = {piece.id: piece.support for piece in view.pieces}
    known = {piece: _known_as(piece, comparison) for piece in view.pieces}
    states = {entry: evidence.states for entry, evidence in comparison.evidence.items()}
    shown = {entry for entries in known.values() for entry in entries}
    _judge_unseen(objects, comparison, shown, whole)
    if view.observation.refined:
        objects.coverage.add(view, [piece.id for piece in view.pieces if piece.cut_off and not piece.surface])

    homes: dict[int, Entry] = {}
    created: list[Entry] = []
    for piece in sorted(view.pieces, key=lambda piece: not known[piece]):
        id_, entries = piece.id, [entry for entry in known[piece] if entry in objects.entries]
        if entries and comparison.evidence[entries[0]].recoloured:
            entries[0].pixels = 0  # so that it takes this view's colours
            if _differ(entries[0], piece):
                objects.depart(entries.pop(0))
        if not (whole or piece.surface or id_ in named):
            if entries:
                homes[id_] = entries[0]
        elif fitting := _still_it(objects, entries, piece, comparison):
            homes[id_] = _update(objects, fitting, piece, states, whole)
        elif namesakes := [entry for entry in entries if sameness.alike(entry, piece)]:
            homes[id_] = namesakes[0]  # the piece runs on into a neighbour, and is no new object
        elif host := _whole_of(piece, comparison, objects, shown):
            homes[id_] = host
        elif id_ in named:
            objects.add(piece, first)
            homes[id_] = piece
            created.append(piece)
    seen = looks(view.observation)
    for id_, entry in homes.items():
        if id_ in named:
            entry.testimony.add_look(seen[id_])
        below = homes.get(supports[id_], entry)
        if below is not entry:
            entry.support = below.id
        elif entry in created:
            entry.support = 0
    _drop_displaced(objects, comparison, created, set(homes.values()))
    if whole:
        _drop_unconfirmed(objects, comparison, set(homes.values()))
    _join_doubles(objects, [entry for entry in comparison.evidence if not entry.clutter] + created, set(homes.values()))
    if not first:
        assemble(objects, view)
        judge(objects, objects.near(view))


def remember_clutter(objects: ObjectMap, view: View) -> None:
    """What depth alone shows and the keyframe did not explain is noted, so that it never calls for a second one."""
    comparison = Comparison(view, objects.near(view))
    for entry, evidence in comparison.evidence.items():
        if evidence.recoloured:
            present = evidence.states == PRESENT
            entry.samples[present, RGB] = evidence.colours[present]
    for piece, share in comparison.unknown_shares().items():
        if share >= NOVEL_SHARE / 2:
            objects.add_clutter(replace(piece, surface=""))
        covered = [entry for entry in comparison.covered_by(piece) if not piece.surface]
        for entry in covered:
            entry.solid = True


def _known_as(piece: Entry, comparison: Comparison) -> list[Entry]:
    """The mapped objects that this piece is a view of, the likeliest first."""
    planes = [entry for entry in comparison.evidence if not entry.clutter and sameness.same_plane(entry, piece)]
    covered = [entry for entry in comparison.covered_by(piece) if sameness.can_be_one(entry, piece)]
    return planes + [
        entry for entry in covered if entry not in planes and (piece.surface not in (FLOOR, WALL) or not entry.surface)
    ]


def _in_doubt(entry: Entry) -> bool:
    return (
        bool(entry.support) and not entry.clutter and entry.votes.sureness < SURE and entry.votes.views < ENOUGH_VIEWS
    )


def _still_it(objects: ObjectMap, entries: list[Entry], piece: Entry, comparison: Comparison) -> list[Entry]:
    """Those that the piece can be, now that it has a name. One that it has taken the place of goes."""
    kept = []
    for entry in entries:
        larger = max(piece.box.size) > MUCH_LARGER * max(entry.box.size)
        other = not entry.surface and piece.votes.views and not sameness.alike(entry, piece)
        empty_share = comparison.evidence[entry].empty / len(comparison.evidence[entry].states)
        if empty_share > (REPLACED_SHARE if other else 1 if piece.votes.views or entry.surface else EMPTY_SHARE):
            objects.depart(entry)
        elif not (other and larger) and sameness.can_grow(entry, piece):
            kept.append(entry)
    return kept


def _differ(entry: Entry, piece: Entry) -> bool:
    return bool(piece.votes.views) and piece.votes.sureness >= SURE_OF_PART and not sameness.alike(entry, piece)


def _judge_unseen(objects: ObjectMap, comparison: Comparison, shown: set[Entry], whole: bool) -> None:
    """Objects that are in plain view, and that the keyframe took for part of a table, floor or wall."""
    for entry, evidence in comparison.evidence.items():
        bare = evidence.bare >= max(3 * MIN_SAMPLES, 0.7 * evidence.present, 0.3 * len(entry.samples))
        suspect = is_suspect(entry, evidence, comparison.view) or (whole and evidence.recoloured)
        if bare and entry not in shown and not entry.clutter and (whole or suspect):
            entry.doubts += 1
            as_near = comparison.view.range_to(entry) < sameness.FURTHER * entry.seen_from_m
            sunk = as_near and evidence.empty >= MIN_SAMPLES
            if suspect or sunk or entry.doubts >= entry.hits + (0 if as_near else 2):
                objects.depart(entry)


def _drop_displaced(objects: ObjectMap, comparison: Comparison, created: list[Entry], found: set[Entry]) -> None:
    """A small thing whose place another has taken is hidden by that, and so is never seen to be gone."""
    for entry, evidence in comparison.evidence.items():
        small = not (entry.clutter or entry.surface) and max(entry.box.size) < sameness.MIN_FURNITURE_M
        shows = evidence.present - evidence.bare > DISPLACED_SHARE * len(entry.samples) and not evidence.recoloured
        if not small or shows or entry in found or entry not in objects.entries:
            continue
        rivals = (new for new in created if new.support == entry.support != 0 and new.votes.loose and not new.surface)
        if any(
            sameness.inside(entry, new, 0.01) > DISPLACED_SHARE and not sameness.alike(entry, new) for new in rivals
        ):
            objects.depart(entry)


def _drop_unconfirmed(objects: ObjectMap, comparison: Comparison, found: set[Entry]) -> None:
    """A small thing that one keyframe suggested, where a full look from as near finds none."""
    for entry, evidence in comparison.evidence.items():
        once = entry.hits == 1 and entry.votes.views == 1 and not (entry.clutter or entry.surface or entry in found)
        in_view = evidence.present + evidence.empty > IN_VIEW_SHARE * len(entry.samples)
        as_near = comparison.view.range_to(entry) < min(sameness.REACH_M, sameness.FURTHER * entry.seen_from_m)
        if once and in_view and as_near and max(entry.box.size) < sameness.MIN_FURNITURE_M and entry in objects.entries:
            objects.depart(entry)


def _update(objects: ObjectMap, entries: list[Entry], piece: Entry, states: dict[Entry, Array], whole: bool) -> Entry:
    """Several objects in one piece are parts of one, or only touch. Their names and the keyframes so far decide."""
    main, apart = entries[0], []
    kept = states.pop(main, None)
    if kept is not None and len(kept) == len(main.samples) and 0.1 < np.mean(kept == EMPTY) < 0.9:
        main.keep(kept != EMPTY)  # it has shifted, and the piece shows where to
    for other in entries[1:]:
        other.doubts += 1
        parts = sameness.alike(main, other) and sameness.fit_together(main, other)
        outvoted = other.doubts >= other.hits + (not whole) and piece.votes.joined(main.votes).allows(piece.box)
        if sameness.same_plane(main, other) or parts or outvoted:
            main = objects.merge(main, other)
        else:
            apart.append(other)
    if not apart or piece.surface:
        piece.support = main.support
        main.votes = main.votes.joined(piece.votes)
        draw_together(main, piece, piece.pixels / max(main.pixels + piece.pixels, 1))
        if sameness.is_worse_view(piece, main) and sameness.shows_all(piece, main):
            main.samples = main.samples[:0]
            main.grow(piece)
        elif not (sameness.is_worse_view(main, piece) or sameness.runs_on(piece, main)):
            main.grow(piece)
        main.cut_off &= piece.cut_off
        main.hits += 1
    main.last_seen = max(main.last_seen, piece.last_seen)
    return main


def _whole_of(piece: Entry, comparison: Comparison, objects: ObjectMap, shown: set[Entry]) -> Entry | None:
    """The known object of which this piece is a part or an unseen side. A part with its own name is cut from it."""
    for entry in comparison.evidence:
        error_m = comparison.view.error_at(entry)
        misplaced = math.dist(entry.box.center, piece.box.center) < (error_m or NEAR_ERROR_M)
        if misplaced and entry not in shown and not entry.clutter and sameness.resemblance(entry, piece):
            if not error_m:
                draw_together(entry, piece, piece.pixels / max(entry.pixels + piece.pixels, 1))
                entry.votes, entry.hits = entry.votes.joined(piece.votes), entry.hits + 1
            return entry
    nearby = [e for e in comparison.evidence if not e.clutter and sameness.near(e, piece) and e in objects.entries]
    for entry in sorted(nearby, key=lambda entry: -sameness.inside(piece, entry)):
        # One that shows as another piece of this view is a neighbour, unless this piece lies within it.
        if (entry not in shown or sameness.inside(piece, entry) > 0.6) and sameness.same_place(entry, piece):
            entry.votes, piece.support = entry.votes.joined(piece.votes), entry.support
            draw_together(entry, piece, piece.pixels / max(entry.pixels + piece.pixels, 1))
            entry.grow(piece)
            entry.hits += entry not in shown
            return entry
        if piece.cut_off and entry not in shown and sameness.alike(entry, piece) and piece.votes.dwarfs(piece.box):
            return entry
    for entry in nearby:
        on_it = comparison.evidence[entry].shown.get(piece.id, 0) * entry.spacing_m**2
        if on_it > 0.3 * len(piece.samples) * piece.spacing_m**2 and sameness.inside(piece, entry) > 0.7:
            if piece.votes.sureness < SURE_OF_PART and not entry.surface:
                return entry
            outside = ~piece.holds(entry.points, 0.005)
            if not entry.surface and outside.sum() >= MIN_SAMPLES:
                entry.keep(outside)
    return None


def _join_doubles(objects: ObjectMap, entries: list[Entry], apart: set[Entry]) -> None:
    """Entries that have grown into each other. Two that this keyframe shows `apart` stay two."""
    entries = [entry for entry in entries if entry in objects.entries]
    for index, a in enumerate(entries):
        for b in entries[index + 1 :]:
            if (
                (a in apart) == (b in apart)
                or not sameness.near(a, b)
                or a not in objects.entries
                or b not in objects.entries
            ):
                continue
            overlap = max(sameness.inside(a, b), sameness.inside(b, a)) > 0.4
            if sameness.same_plane(a, b) or (overlap and sameness.same_place(a, b)):
                objects.merge(a, b)
