"""Which entries are whole things, and which a leg, a rim or a patch of wall. A fitted model weighs the clues.

A likely fragment is withheld from the scene. It is followed all the same, so a better view can bring it back.
"""

import math
from collections.abc import Iterable

import numpy as np

from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import NORMAL, RGB, Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.testimony import USUAL_LOOK
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import thinned
from vil3drel.world.catalogue import CATALOGUE

# Log odds for each of the `clues`, fitted to simulated rooms and tables by `python -m vil3drel.training.credence`.
WEIGHTS = {
    "always": 2.36,
    "sure name": 0.25,
    "no background": 3.21,
    "views": 1.03,
    "loose": 0.98,
    "size fit": 0.57,
    "not too large": 0.67,
    "too small": -0.76,
    "length": -0.7,
    "width": 0.76,
    "thickness": 0.85,
    "one face": -2.06,
    "cut-off furniture": -0.78,
    "floats": -2.25,
    "on furniture": 1.47,
    "on a table": -0.67,
    "at its support's edge": -2.96,
    "by furniture": -0.85,
    "by a thing": -0.45,
    "shared space": -4.4,
    "neighbour's name": -1.5,
    "neighbour's colour": -0.92,
    "alone": 1.18,
    "solid angle": 0.23,
    "hidden outline": -3.24,
    "faint outline": -1.54,
    "looks a part": -2.32,
    "detected": 0.53,
}
# The log odds that an entry needs. It needs less where to lack it costs most: a small thing on furniture is what
# people ask for, and a seat, of which little may show, is in a robot's way.
NEEDED, NEEDED_IF_WANTED = 1.3, 0.2
# It changes sides only this far beyond that, and so does not flicker.
MARGIN = 0.2
BESIDE_M, NEIGHBOUR_M, EDGE_M = 0.05, 0.1, 0.05
TINT_LEVELS = 30


def judge(objects: ObjectMap, entries: Iterable[Entry]) -> None:
    """A camera that never moves gets no better view, so it keeps what one frame would give."""
    entries = list(entries) if objects.travelled else []
    for entry in entries:
        entry.withheld &= is_open_to_doubt(entry)
    entries = list(filter(is_open_to_doubt, entries))
    for entry, others in zip(entries, objects.around(entries, NEIGHBOUR_M), strict=True):
        found = clues(entry, others)
        odds = sum(weight * found[name] for name, weight in WEIGHTS.items())
        handy = found["on furniture"] and max(entry.box.size) < sameness.MIN_FURNITURE_M
        needed = NEEDED_IF_WANTED if handy or "seat" in entry.votes.kinds else NEEDED
        laden = entry.surface == TABLE and any(other.support == entry.id and not other.withheld for other in others)
        entry.withheld = odds < needed + (MARGIN if entry.withheld else -MARGIN) and not laden


def is_open_to_doubt(entry: Entry) -> bool:
    """Not what the user has taught, or has saved with a map."""
    known = entry.testimony.look is not None and entry.label in CATALOGUE
    return known and not entry.clutter and entry.label not in (FLOOR, WALL)


def clues(entry: Entry, others: list[Entry]) -> dict[str, float]:
    """`others` are the entries around it."""
    assert entry.testimony.look is not None
    votes, (thickness, width, length), points = entry.votes, sorted(entry.box.size), thinned(entry.points, 60)
    things = [other for other in others if other.label not in (FLOOR, WALL)]
    below = next((other for other in others if other.id == entry.support), None)
    larger = [other for other in things if math.hypot(*other.box.size) > math.hypot(*entry.box.size)]
    beside = {other: other.holds(points, BESIDE_M).mean() for other in larger if not (other is below and other.surface)}
    touched = [(other, share**0.5) for other, share in beside.items() if share]
    furniture = [other for other in things if other.surface or not other.votes.loose]
    inland = 1.0
    if below in things and below:
        inland = below.holds(
            np.column_stack([points[:, :2], np.full(len(points), below.box.center[2])]), -EDGE_M
        ).mean()
    normals = entry.samples[entry.samples[:, NORMAL].any(axis=1), NORMAL]
    return {
        "always": 1.0,
        "sure name": math.log((votes.sureness + 0.01) / (1.01 - votes.sureness)),
        "no background": sum(probability for _, probability in votes.mean),
        "views": math.log(min(votes.views, 8)),
        "loose": votes.loose,
        "size fit": votes.suits(entry.box),
        "not too large": votes.allows(entry.box),
        "too small": votes.dwarfs(entry.box),
        "length": math.log(length),
        "width": math.log(width + 0.01),
        "thickness": math.log(thickness + 0.01),
        "one face": float(np.linalg.norm(normals.sum(axis=0))) / max(len(normals), 1),
        "cut-off furniture": entry.cut_off and not votes.loose,
        "completed seat": entry.hidden is not None and "seat" in votes.kinds,
        "floats": below is None and votes.placement != "wall",
        "on furniture": below in furniture,
        "on a table": below is not None and below.surface == TABLE,
        "at its support's edge": 1 - inland,
        "by furniture": max((share for other, share in beside.items() if other in furniture), default=0),
        "by a thing": max((share for other, share in beside.items() if other not in furniture), default=0),
        "shared space": max((_shared(entry, other) for other in things), default=0),
        "neighbour's name": max((votes.likeness(other.votes) * share for other, share in touched), default=0),
        "neighbour's colour": max((_same_tint(entry, other) * share for other, share in touched), default=0),
        "alone": entry.testimony.alone,
        **dict(zip(USUAL_LOOK, entry.testimony.look.tolist(), strict=True)),
    }


def _shared(a: Entry, b: Entry) -> float:
    return (share := sameness.inside(a, b, 0)) and min(share, sameness.inside(b, a, 0))


def _same_tint(a: Entry, b: Entry) -> float:
    difference = abs(a.samples[:, RGB].mean(axis=0) - b.samples[:, RGB].mean(axis=0)).max()
    return 0.0 if math.isnan(difference) else math.exp(-difference / TINT_LEVELS)
