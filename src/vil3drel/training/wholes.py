"""Fits the weights of `perception.wholes` to simulated tables, in about 15 minutes. Run it with `python -m`."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.naming import Belief
from vil3drel.perception.observation import Observation
from vil3drel.perception.perceiver import Perceiver
from vil3drel.perception.wholes import Piece, clues, pieces_on_tables
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.stage import TABLE_ID
from vil3drel.sim.tabletop import tabletop
from vil3drel.training.logistic import Example, fit

# (seeds, whether things touch and are stacked). No evaluation uses these seeds.
TABLES = ((range(4000, 4120), True), (range(5000, 5060), False), (range(6000, 6050), False))
# A piece with less than this share of its pixels on one thing teaches nothing.
MIN_PURITY = 0.6


def examples(observation: Observation, beliefs: dict[int, Belief], instances: Array) -> Iterator[Example]:
    """Each pair of pieces and whether they are one thing, as the right ones are joined, the nearest first."""
    owners: dict[Piece, int] = {}
    for piece in pieces_on_tables(observation, beliefs):
        counts = np.bincount(instances[observation.mask == piece.item.id])
        if counts.max() > MIN_PURITY * counts.sum():
            owners[piece] = -piece.item.id if counts.argmax() <= TABLE_ID else int(counts.argmax())
    fresh, gaps = list(combinations(owners, 2)), {}
    while True:
        for a, b in fresh:
            if found := clues(a, b):
                yield found, owners[a] == owners[b]
                if owners[a] == owners[b]:
                    gaps[a, b] = found["gap"]
        if not (gaps := {pair: gap for pair, gap in gaps.items() if owners.keys() >= set(pair)}):
            return
        a, b = min(gaps, key=gaps.__getitem__)
        whole, owner, _ = a.joined(b), owners.pop(a), owners.pop(b)
        fresh, owners[whole] = [(piece, whole) for piece in owners], owner


def simulated() -> Iterator[Example]:
    perceiver, renderer = Perceiver(), Renderer()
    for seeds, cluttered in TABLES:
        for seed in seeds:
            table, far = tabletop(seed, cluttered), seed >= 6000 or (cluttered and seed % 4 == 0)
            shot, size = table.exo if far else table.near, (720 if seed >= 6000 else 640, 480)
            view = renderer.render(table.stage, shot, size=size, noise=np.random.default_rng(seed))
            refined = perceiver.refine(perceiver.segment(view.frame))
            things = [item.id for item in refined.scene.objects if item.id not in refined.surfaces]
            observation, beliefs, _ = perceiver.look_at(refined, things)
            yield from examples(observation, beliefs, view.instances)


if __name__ == "__main__":
    print(fit(simulated()))
