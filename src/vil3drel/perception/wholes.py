"""Things on a table that fall into pieces, as a fan or a teddy bear does. A fitted model says which are one thing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from vil3drel.core.geometry import Array
from vil3drel.core.scene import SceneObject
from vil3drel.perception.naming import Belief
from vil3drel.perception.observation import Observation
from vil3drel.perception.pairs import gap_m, joined, outside_m, rise, share_over
from vil3drel.perception.parts import HOLDERS, STACKABLE
from vil3drel.perception.priors import size_fit
from vil3drel.perception.surfaces import TABLE
from vil3drel.perception.surfels import thinned

MAX_LENGTH_M = 0.6
# Pieces may be this far apart, since a thin stem or neck gives no depth.
STEM_M = 0.06
# Two things in one box are worse than one thing in two, so pieces are joined only from this probability.
SURE = 0.6
# Log odds for each of the `clues`, fitted to simulated tables by `python -m vil3drel.training.wholes`.
WEIGHTS = {
    "always": -3.37,
    "same names": 0.69,
    "same look": 6.41,
    "size gain of the larger": 1.16,
    "size gain of the smaller": 0.26,
    "size fit of the larger": -0.27,
    "clear name of the smaller": -0.5,
    "stackable": -1.12,
    "footwear": 0.62,
    "both on the table": -1.56,
    "inside": 1.52,
    "gap": -0.38,
    "lift": 14.9,
    "growth": -1.66,
    "length": -1.04,
}


@dataclass(frozen=True, eq=False)
class Piece:
    """`members` are the observation's objects that it is made of, and `item` is all of them as one."""

    item: SceneObject
    belief: Belief
    pixels: int
    on_table: bool
    members: tuple[SceneObject, ...]

    @cached_property
    def fit(self) -> Array:
        return size_fit(np.array(self.item.box.size))

    def joined(self, other: "Piece") -> "Piece":
        a, b = sorted((self, other), key=lambda piece: -piece.pixels)
        belief = a.belief.mixed(b.belief, b.pixels / (a.pixels + b.pixels))
        members = (*a.members, *b.members)
        return Piece(joined(a.item, b.item), belief, a.pixels + b.pixels, a.on_table or b.on_table, members)


def pieces_on_tables(observation: Observation, beliefs: dict[int, Belief]) -> list[Piece]:
    objects, pixels = observation.scene.objects, np.bincount(observation.mask.ravel())
    tables = [item for item in objects if observation.surfaces.get(item.id) == TABLE]
    return [
        Piece(item, belief, pixels[item.id], observation.supports.get(item.id) in observation.surfaces, (item,))
        for item in objects
        if (belief := beliefs.get(item.id)) and item.id not in observation.surfaces
        if max(item.box.size) < MAX_LENGTH_M and item.id < len(pixels) and pixels[item.id]
        if any(share_over(table, item) > 0.3 and rise(table, item) > -0.02 for table in tables)
    ]


def clues(one: Piece, other: Piece) -> dict[str, float] | None:
    """None for pieces that are too far apart to be one thing."""
    a, b = sorted((one, other), key=lambda piece: -piece.pixels)
    large, small = a.item, b.item
    reach_m = (math.hypot(*large.box.size) + math.hypot(*small.box.size)) / 2 + STEM_M
    if (
        math.dist(large.box.center, small.box.center) > reach_m
        or min(gap_m(large, small), gap_m(small, large)) > STEM_M
    ):
        return None
    assert large.points is not None and small.points is not None
    whole = joined(large, small)
    fit, points = size_fit(np.array(whole.box.size)), thinned(small.points, 150)
    upper, lower = (large, small) if rise(small, large) > -small.box.size[2] / 2 else (small, large)

    def size_gain(piece: Piece) -> float:
        names = piece.belief.categories
        return math.log(names @ np.exp((fit - piece.fit).clip(-9, 3)) / (names.sum() + 1e-9) + 1e-4)

    return {
        "always": 1.0,
        "same names": math.log(np.sqrt(a.belief.categories * b.belief.categories).sum() + 1e-3),
        "same look": float(a.belief.embedding @ b.belief.embedding),
        "size gain of the larger": size_gain(a),
        "size gain of the smaller": size_gain(b),
        "size fit of the larger": float(a.belief.categories @ a.fit),
        "clear name of the smaller": b.belief.certainty,
        "stackable": max(a.belief.of(STACKABLE), b.belief.of(STACKABLE)),
        "footwear": a.belief.of(("footwear",)) * b.belief.of(("footwear",)),
        "both on the table": float(a.on_table and b.on_table),
        "inside": float(np.mean(outside_m(large, points) < 0.01)),
        "gap": math.log(np.quantile(KDTree(large.points).query(points)[0], 0.03) + 0.005),
        "lift": float(np.clip(rise(lower, upper) - upper.box.size[2] / 2, -0.1, 0.05)),
        "growth": math.log(math.prod(whole.box.size) / math.prod(large.box.size)),
        "length": math.log(max(whole.box.size)),
    }


def comes_in_pieces(belief: Belief) -> bool:
    """Boxes, tins and bowls do not. They are stacked instead, and a stack looks like one of them."""
    return belief.of((*STACKABLE, *HOLDERS)) < 0.5


def _odds(one: Piece, other: Piece) -> float:
    found = clues(one, other) if comes_in_pieces(one.belief) or comes_in_pieces(other.belief) else None
    return float(expit(sum(WEIGHTS[name] * value for name, value in found.items()))) if found else 0.0


def heaps(observation: Observation, beliefs: dict[int, Belief]) -> Iterator[tuple[SceneObject, ...]]:
    """The pieces of each thing that has several. The likeliest two are joined, again and again."""
    pieces = pieces_on_tables(observation, beliefs)
    odds = {pair: _odds(*pair) for pair in combinations(pieces, 2)}
    while odds and odds[pair := max(odds, key=odds.__getitem__)] > SURE:
        whole, pieces = Piece.joined(*pair), [piece for piece in pieces if piece not in pair]
        odds = {(a, b): p for (a, b), p in odds.items() if a not in pair and b not in pair}
        odds |= {(piece, whole): _odds(piece, whole) for piece in pieces}
        pieces.append(whole)
    return (piece.members for piece in pieces if len(piece.members) > 1)


def merged(observation: Observation, heap: tuple[SceneObject, ...]) -> Observation:
    """With the heap as one object, under its first piece's id."""
    whole, ids = reduce(joined, heap), {piece.id for piece in heap}
    rest = ids - {whole.id}
    objects = (whole if item.id == whole.id else item for item in observation.scene.objects if item.id not in rest)

    def renumbered(links: dict[int, int]) -> dict[int, int]:
        outward = sorted(links.items(), key=lambda link: link[1] in observation.surfaces)  # so a surface has the say
        return {whole.id if a in ids else a: whole.id if b in ids else b for a, b in outward if not {a, b} <= ids}

    return replace(
        observation,
        scene=replace(observation.scene, objects=tuple(objects)),
        mask=np.where(np.isin(observation.mask, list(rest)), np.uint16(whole.id), observation.mask),
        supports=renumbered(observation.supports),
        parents={a: b for a, b in renumbered(observation.parents).items() if a != whole.id},
        doubtful=observation.doubtful - (rest if ids <= observation.doubtful else ids),
    )
