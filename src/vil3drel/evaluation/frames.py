"""Sentences about real frames: whether each answer is right, and which stage lost it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vil3drel.core.answer import Answer, Status
from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.inputs.frame_folder import read_frame
from vil3drel.inputs.json_file import blaming, fields, items, number, parse_json
from vil3drel.world.catalogue import CATALOGUE

MIN_IOU = 0.25
MAX_DEPTH_ERROR = 0.25
# An object counts as named when the names that the sentence uses have this much of its probability.
NAMED = 0.25
STAGES = ("segment", "name", "ground", "decide")
EXPECTED = (Status.OK, Status.NOT_FOUND, Status.AMBIGUOUS)


@dataclass(frozen=True)
class Case:
    """`targets` are image boxes (left, top, right, bottom) with their depths in metres."""

    frame: str
    sentence: str
    expect: Status
    targets: tuple[tuple[list[float], float], ...]


@dataclass(frozen=True)
class Outcome:
    """`lost_at` is one of `STAGES`, and empty for a right answer."""

    case: Case
    answer: Answer
    lost_at: str

    @property
    def wrong_box(self) -> bool:
        return bool(self.lost_at) and self.answer.status is Status.OK


def read_cases(path: Path) -> list[Case]:
    cases = []
    for row, line in enumerate(path.read_bytes().splitlines(), 1):
        if line.strip():
            with blaming(f"{path}, line {row}"):
                cases.append(_case(fields(parse_json(line), "a line", ("frame", "sentence", "expect"))))
    if not cases:
        raise InputError(f"{path} has no sentences")
    return cases


def _case(given: dict) -> Case:
    expect = str(given["expect"]).strip().lower()
    if expect not in EXPECTED:
        raise InputError(f"expect must be one of {', '.join(EXPECTED)}, not {expect!r:.40}")
    boxes = [[number(x, "a box") for x in items(box, "a box")] for box in items(given.get("boxes", []), "boxes")]
    depths = [number(depth, "a depth") for depth in items(given.get("depth_m", []), "depth_m")]
    if len(boxes) != len(depths) or any(len(box) != 4 for box in boxes) or (expect == Status.OK and not boxes):
        raise InputError(
            "each target needs four numbers in boxes and one in depth_m, and an ok sentence needs a target"
        )
    return Case(str(given["frame"]), str(given["sentence"]), Status(expect), tuple(zip(boxes, depths, strict=True)))


def run_cases(
    folder: Path, cases: list[Case], see: Callable[[Frame], Scene], ask: Callable[[Scene, str], Answer]
) -> Iterator[tuple[Frame, Scene, list[Outcome]]]:
    """One frame at a time."""
    for name in dict.fromkeys(case.frame for case in cases):
        frame = read_frame(folder / name)
        scene = see(frame)
        own = [case for case in cases if case.frame == name]
        yield frame, scene, [judge(case, ask(scene, case.sentence), scene, frame) for case in own]


def is_on(box: Box, target: tuple[list[float], float], frame: Frame) -> bool:
    """Whether the image box around its corners overlaps the target's, with its centre at about the right depth."""
    if frame.camera_to_world is not None:
        box = box.transformed(np.linalg.inv(frame.camera_to_world))
    corners, (true, depth_m) = box.corners(), target
    corners[:, 2] = corners[:, 2].clip(1e-3)
    pixels = frame.camera.project(corners).clip(0, (frame.camera.width, frame.camera.height))
    overlap = _image_iou(np.concatenate([pixels.min(0), pixels.max(0)]), np.array(true))
    return overlap >= MIN_IOU and abs(box.center[2] - depth_m) <= MAX_DEPTH_ERROR * depth_m


def _image_iou(a: Array, b: Array) -> float:
    """Of two image boxes, each as its low corner and then its high one."""
    (a_low, a_high), (b_low, b_high) = a.reshape(2, -1), b.reshape(2, -1)
    shared = (np.minimum(a_high, b_high) - np.maximum(a_low, b_low)).clip(0).prod()
    return float(shared / max((a_high - a_low).prod() + (b_high - b_low).prod() - shared, 1e-12))


def judge(case: Case, answer: Answer, scene: Scene, frame: Frame) -> Outcome:
    targets = case.targets[:1] if case.expect is Status.OK else case.targets
    found = [[item for item in scene.objects if is_on(item.box, target, frame)] for target in targets]
    on_target = {item.id for matches in found for item in matches}
    best = next((item for item in scene.objects if answer.candidates and item.id == answer.candidates[0].id), None)
    best_is_right = best is not None and best.id in on_target
    if answer.status is case.expect and (case.expect is not Status.OK or best_is_right):
        stage = ""
    elif case.expect is Status.NOT_FOUND:
        stage = "name" if best is not None and _is_named(best, case.sentence) else "decide"
    elif sum(map(bool, found)) < min(len(found), 2):
        stage = "segment"
    elif _uses_a_name(case.sentence) and not all(any(_is_named(item, case.sentence) for item in m) for m in found if m):
        stage = "name"
    else:
        stage = "decide" if best_is_right else "ground"
    return Outcome(case, answer, stage)


def _says(sentence: str, words: tuple[str, ...]) -> bool:
    return any(re.search(rf"\b{re.escape(word)}(e?s)?\b", sentence.lower()) for word in words)


def _uses_a_name(sentence: str) -> bool:
    """Whether the target has a noun, and is not only "the blue thing"."""
    return not _says(sentence, ("thing", "object", "item")) and any(
        _says(sentence, c.words) for c in CATALOGUE.values()
    )


def _is_named(item: SceneObject, sentence: str) -> bool:
    said = [p for name, p in item.names if _says(sentence, CATALOGUE[name].words if name in CATALOGUE else (name,))]
    return sum(said) >= NAMED


def summary(outcomes: list[Outcome]) -> dict[str, tuple[int, int]]:
    """Each measure as (count, of how many)."""
    answerable = [outcome for outcome in outcomes if outcome.case.expect is Status.OK]
    others = [outcome for outcome in outcomes if outcome.case.expect is not Status.OK]
    lost = [outcome.lost_at for outcome in outcomes if outcome.lost_at]
    return {
        "answerable sentences right": (sum(not outcome.lost_at for outcome in answerable), len(answerable)),
        "wrong boxes": (sum(outcome.wrong_box for outcome in outcomes), len(outcomes)),
        "absent and ambiguous given their status": (sum(not outcome.lost_at for outcome in others), len(others)),
        **{f"lost at {stage}": (lost.count(stage), len(lost)) for stage in STAGES},
    }
