"""Fits the weights of `perception.mapping.credence` to simulated tours, in about an hour. Run it with `python -m`."""

import math
from collections.abc import Iterator

import numpy as np

from vil3drel.core.scene import Scene, SceneObject
from vil3drel.perception.mapping.credence import NEIGHBOUR_M, clues, is_open_to_doubt
from vil3drel.perception.mapping.entry import Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.sameness import VERY_SURE
from vil3drel.perception.overlap import match
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.stream import SceneStream
from vil3drel.sim import laps
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.room import room
from vil3drel.sim.tabletop import tabletop
from vil3drel.training.logistic import Example, fit

# No evaluation uses these seeds. In the rooms things stand apart, and on the tables they touch and are stacked.
ROOMS, TABLES = range(10, 100), range(7000, 7040)
PRIOR = 8.0
# Real things that the simulator models as parts of a bed, a shelf or a window.
WITHOUT_A_BOX = frozenset(("pillow", "book", "books", "windowsill"))
SMALL_M = 0.6


def examples(objects: ObjectMap, truth: Scene) -> Iterator[Example]:
    """The clues of each entry, withheld or not, and whether it has a true box."""
    entries = list(filter(is_open_to_doubt, objects.entries))
    matched = match(truth, Scene(tuple(entry.published() for entry in entries)))
    missed = [item for item in truth.objects if item.id not in matched]
    for entry, others in zip(entries, objects.around(entries, NEIGHBOUR_M), strict=True):
        unboxed = WITHOUT_A_BOX & entry.votes.kinds and entry.votes.sureness > VERY_SURE
        if (right := entry.id in matched.values()) or not (unboxed or any(_is_close(entry, item) for item in missed)):
            yield clues(entry, others), right


def _is_close(entry: Entry, item: SceneObject) -> bool:
    """A fork that is a centimetre off overlaps nothing, but is no fragment."""
    ours, true = math.hypot(*entry.box.size), math.hypot(*item.box.size)
    return (
        true < SMALL_M and math.dist(entry.box.center, item.box.center) < true / 4 + 0.01 and 2 / 3 < ours / true < 1.5
    )


def simulated() -> Iterator[Example]:
    perceiver, renderer = Perceiver(), Renderer()
    for seed in (*ROOMS, *TABLES):
        rng, stream = np.random.default_rng(seed), SceneStream(perceiver)
        if seed in ROOMS:
            states = (before := room(seed)), laps.changed(before, rng)[0]
            rounds = [(state.stage, state.tour(laps.RATE_HZ)) for state in states]
        else:
            rounds = [((table := tabletop(seed, cluttered=True)).stage, laps.past(table, rng))]
        for number, (stage, shots) in enumerate(rounds):
            for frame, _ in laps.lap(stage, shots, renderer, rng, 1000.0 * number):
                stream.feed(frame)
            stream.flush()
            yield from examples(stream.objects, stage.scene())


if __name__ == "__main__":
    print(fit(simulated(), PRIOR))
