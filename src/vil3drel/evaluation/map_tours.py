"""How right the object map is after a simulated tour in which things are added, moved and removed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.evaluation.overlap import box_iou
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.stream import SceneStream
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.room import Room, room

MIN_IOU = 0.25
# Drawn anew for each frame, as the standard deviation along and about each axis.
POSITION_NOISE_M = 0.02
ANGLE_NOISE_RAD = np.radians(1)
CHANGES_OF_EACH_KIND = 2
# Furniture counts as seen once it has filled this many pixels of one frame.
SEEN_PIXELS = 5_000
STRUCTURE = ("floor", "wall", "ceiling")


@dataclass(frozen=True, eq=False)
class TourResult:
    """`counts` maps each measure to (right, out of)."""

    counts: dict[str, tuple[int, int]]
    scene: Scene
    truth: Scene


def run_tour(seed: int, perceiver: Perceiver, renderer: Renderer, rate_hz: float = 3.0) -> TourResult:
    """One lap, then the changes, then a second lap."""
    rng, before = np.random.default_rng(seed), room(seed)
    after, moved, removed = _changed(before, rng)
    stream, seen, scenes = SceneStream(perceiver), set[int](), []
    for lap, state in enumerate((before, after)):
        for frame in _lap(state, renderer, rng, rate_hz, 1000.0 * lap, seen):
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


def match(truth: Scene, mapped: Scene) -> dict[int, int]:
    """True ids to mapped ids, one to one, so that a double counts as wrong."""

    def overlap(a: SceneObject, b: SceneObject) -> float:
        return box_iou(a.box, b.box) if b.label not in STRUCTURE else 0.0

    ious = np.array([overlap(a, b) for a in truth.objects for b in mapped.objects])
    ious = np.where(ious >= MIN_IOU, ious, 0).reshape(len(truth.objects), len(mapped.objects))
    pairs = zip(*linear_sum_assignment(ious, maximize=True), strict=True)
    return {truth.objects[row].id: mapped.objects[column].id for row, column in pairs if ious[row, column]}


def _changed(state: Room, rng: np.random.Generator) -> tuple[Room, list[int], list[int]]:
    ids = rng.permutation([item.id for item in state.stage.objects]).tolist()
    removed, moved = ids[:CHANGES_OF_EACH_KIND], []
    for gone, shifted in zip(removed, ids[CHANGES_OF_EACH_KIND:], strict=False):
        state = state.removed(gone)
        with suppress(InputError):  # the surfaces may be full
            state = state.moved(shifted, rng)
            moved.append(shifted)
        with suppress(InputError):
            state = state.added(rng)
    return state, moved, removed


def _lap(
    state: Room, renderer: Renderer, rng: np.random.Generator, rate_hz: float, start_s: float, seen: set[int]
) -> Iterator[Frame]:
    for tick, shot in enumerate(state.tour(rate_hz)):
        view = renderer.render(state.stage, shot, size=(640, 480), noise=rng, stamp=start_s + tick / rate_hz)
        seen.update(np.flatnonzero(np.bincount(view.instances.ravel()) >= SEEN_PIXELS).tolist())
        pose = shot.camera_to_world.copy()
        pose[:3, :3] = Rotation.from_rotvec(rng.normal(0, ANGLE_NOISE_RAD, 3)).as_matrix() @ pose[:3, :3]
        pose[:3, 3] += rng.normal(0, POSITION_NOISE_M, 3)
        yield replace(view.frame, camera_to_world=pose)
