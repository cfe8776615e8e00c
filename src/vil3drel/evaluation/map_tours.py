"""How right the object map is after a simulated tour in which things are added, moved and removed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.scene import Scene
from vil3drel.perception.overlap import STRUCTURE, match
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.stream import SceneStream
from vil3drel.sim import laps
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.room import Room, room

# Furniture counts as seen once it has filled this many pixels of one frame.
SEEN_PIXELS = 5_000


@dataclass(frozen=True, eq=False)
class TourResult:
    """`counts` maps each measure to (right, out of)."""

    counts: dict[str, tuple[int, int]]
    scene: Scene
    truth: Scene


def run_tour(seed: int, perceiver: Perceiver, renderer: Renderer) -> TourResult:
    """One lap, then the changes, then a second lap."""
    rng, before = np.random.default_rng(seed), room(seed)
    after, moved, removed = laps.changed(before, rng)
    stream, seen, scenes = SceneStream(perceiver), set[int](), []
    for lap, state in enumerate((before, after)):
        for frame in _lap(state, renderer, rng, 1000.0 * lap, seen):
            stream.feed(frame)
        stream.flush()
        scenes.append(stream.scene() or Scene())
    truth = after.stage.scene()
    earlier, now = match(before.stage.scene(), scenes[0]), match(truth, scenes[1])
    loose = {item.id for item in after.stage.objects}
    mapped = {item.id for item in scenes[1].objects if item.label not in STRUCTURE} | set(now.values())
    stayed = [id_ for id_ in earlier if id_ in now and id_ not in moved]
    emptied = Scene(tuple(item for item in before.stage.scene().objects if item.id in moved + removed))
    stale = set(match(emptied, scenes[1]).values()) - set(now.values())
    tallies = {
        "mapped objects that are real": [id_ in now.values() for id_ in mapped],
        "loose objects found": [id_ in now for id_ in loose],
        "furniture found": [item.id in now for item in after.stage.furniture if item.id in seen],
        "added or moved objects found": [id_ in now for id_ in loose if id_ in moved or id_ >= before.next_id],
        "old places cleared": [index >= len(stale) for index in range(len(emptied.objects))],
        "still objects that keep their id": [earlier[id_] == now[id_] for id_ in stayed],
        "moved objects that keep their id": [
            earlier[id_] == now[id_] for id_ in moved if id_ in earlier and id_ in now
        ],
    }
    return TourResult({name: (sum(marks), len(marks)) for name, marks in tallies.items()}, scenes[1], truth)


def totals(results: list[TourResult]) -> dict[str, tuple[int, int]]:
    right, count = Counter[str](), Counter[str]()
    for name, (part, whole) in (entry for result in results for entry in result.counts.items()):
        right[name], count[name] = right[name] + part, count[name] + whole
    return {name: (right[name], count[name]) for name in count}


def _lap(state: Room, renderer: Renderer, rng: np.random.Generator, start_s: float, seen: set[int]) -> Iterator[Frame]:
    for frame, instances in laps.lap(state.stage, state.tour(laps.RATE_HZ), renderer, rng, start_s):
        seen.update(np.flatnonzero(np.bincount(instances.ravel()) >= SEEN_PIXELS).tolist())
        yield frame
