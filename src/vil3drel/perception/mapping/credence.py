"""Which entries are whole things, and which a leg, a rim or a patch of wall. A fitted model weighs the clues.

A likely fragment is withheld from the scene. It is followed all the same, so a better view can bring it back.
"""

import math
from collections.abc import Iterable

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import Array
from vil3drel.perception.mapping import sameness
from vil3drel.perception.mapping.entry import NORMAL, RGB, Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.testimony import USUAL_LOOK
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.surfels import thinned
from vil3drel.world.catalogue import CATALOGUE

# Log odds for each of the `clues`, fitted to simulated rooms and tables by `python -m vil3drel.training.credence`.
WEIGHTS = {
    "always": 2.17,
    "sure name": 0.22,
    "no background": 3.32,
    "views": 0.9,
    "loose": 0.6,
    "size fit": 0.73,
    "not too large": 0.64,
    "too small": -0.47,
    "length": -0.54,
    "width": 0.76,
    "thickness": 0.86,
    "one face": -1.97,
    "cut-off furniture": -0.81,
    "completed seat": 0.18,
    "floats": -2.22,
    "on furniture": 1.47,
    "a sliver at an edge": -8.8,
    "shared space": -4.42,
    "neighbour's name": -3.09,
    "neighbour's colour": -1.86,
    "alone": 1.19,
    "solid angle": 0.23,
    "hidden outline": -3.21,
    "faint outline": -1.47,
    "looks a part": -2.03,
    "detected": 0.5,
}
# The log odds that an entry needs. It needs less where to lack it costs most: a small thing on furniture is what
# people ask for, and a seat, of which little may show, is in a robot's way.
NEEDED, NEEDED_IF_WANTED = 1.3, 0.2
# It changes sides only this far beyond that, and so does not flicker.
MARGIN = 0.2
# How near a neighbour is looked for, how near it touches, and how wide the rim of a top is.
NEIGHBOUR_M, BESIDE_M, EDGE_M = 0.1, 0.05, 0.05
# The scales on which a thing is slim, and two mean colours differ.
SLIVER_M, TINT_LEVELS = 0.06, 30
# These keep any one clue within the range that it was fitted on.
MAX_VIEWS, WORST_FIT, SIZE_NOISE_M = 8, -4, 0.01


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
    furniture = below if below and below in things and (below.surface or not below.votes.loose) else None
    slimness = math.exp(-math.sqrt(thickness * width) / SLIVER_M)
    normals = entry.samples[entry.samples[:, NORMAL].any(axis=1), NORMAL]
    return {
        "always": 1.0,
        "sure name": math.log((votes.sureness + 0.01) / (1.01 - votes.sureness)),
        "no background": sum(probability for _, probability in votes.mean),
        "views": math.log(min(votes.views, MAX_VIEWS)),
        "loose": votes.loose,
        "size fit": max(votes.suits(entry.box), WORST_FIT),
        "not too large": votes.allows(entry.box),
        "too small": votes.dwarfs(entry.box),
        "length": math.log(length),
        "width": math.log(width + SIZE_NOISE_M),
        "thickness": math.log(thickness + SIZE_NOISE_M),
        "one face": float(np.linalg.norm(normals.sum(axis=0))) / max(len(normals), 1),
        "cut-off furniture": entry.cut_off and not votes.loose,
        "completed seat": entry.hidden is not None and "seat" in votes.kinds,
        "floats": below is None and votes.placement != "wall",
        "on furniture": furniture is not None,
        "a sliver at an edge": slimness * _share_at_edge(points, furniture.box) if furniture else 0,
        "shared space": max((_shared(entry, other) for other in things), default=0),
        "neighbour's name": max((votes.likeness(other.votes) * share for other, share in touched), default=0),
        "neighbour's colour": max((_same_tint(entry, other) * share for other, share in touched), default=0),
        "alone": entry.testimony.alone,
        **dict(zip(USUAL_LOOK, entry.testimony.look.tolist(), strict=True)),
    }


def _share_at_edge(points: Array, top: Box) -> float:
    offsets = abs((points - top.center) @ top.rotation[:, :2])
    return float((offsets > np.divide(top.size[:2], 2) - EDGE_M).any(axis=1).mean())


def _shared(a: Entry, b: Entry) -> float:
    return (share := sameness.inside(a, b, 0)) and min(share, sameness.inside(b, a, 0))


def _same_tint(a: Entry, b: Entry) -> float:
    difference = abs(a.samples[:, RGB].mean(axis=0) - b.samples[:, RGB].mean(axis=0)).max()
    return 0.0 if math.isnan(difference) else math.exp(-difference / TINT_LEVELS)
