"""The paper's tables, through the same `Grounder` that a robot runs."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from vil3drel.core.geometry import matrix_to_quaternion, rigid_transform, yaw_to_quaternion
from vil3drel.core.scene import Pose, Scene
from vil3drel.grounding.grounder import Grounder
from vil3drel.perception.overlap import box_iou
from vil3drel.training.corpus.records import Corpus, Utterance

_VIEW_WORDS = re.compile(r"\b(front|behind|back|right|left|facing|leftmost|rightmost|looking|across)\b", re.IGNORECASE)
CALIBRATION_BINS = 15


@dataclass(frozen=True)
class Outcome:
    """`overlap` is the IoU of the first candidate with the target, and `score` that candidate's probability."""

    chosen: int
    overlap: float
    score: float
    easy: bool
    view_dependent: bool


def calibration_error(scores: Sequence[float], right: Sequence[float]) -> float:
    """The mean gap between probability and accuracy, over equal-width bins weighted by their counts."""
    bins = np.minimum(np.multiply(scores, CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(scores, right))).sum() / len(bins))


def turned(scene: Scene, angle: float) -> Scene:
    turn = rigid_transform((0, 0, 0), yaw_to_quaternion(angle))
    return replace(scene, objects=tuple(replace(item, box=item.box.transformed(turn)) for item in scene.objects))


def _as_seen(scene: Scene, utterance: Utterance) -> Scene:
    """With the observer where the sentence was spoken from."""
    if utterance.viewpoint is None or utterance.viewpoint.forward is None or scene.gravity[2] > -0.99:
        return scene
    x, y, _ = utterance.viewpoint.forward
    axes = np.array([(y, -x, 0), (0, 0, -math.hypot(x, y)), (x, y, 0)]) / math.hypot(x, y)  # right, down, forward
    return replace(scene, observer=Pose(utterance.viewpoint.position, matrix_to_quaternion(axes.T)))


def outcomes(
    grounder: Grounder, corpus: Corpus, utterances: Iterable[Utterance], scenes: dict[str, Scene], turn: bool = False
) -> Iterator[Outcome]:
    """`scenes` are what the grounder is shown. With `turn`, each is first turned by a random angle."""
    rng, key, scene = Random(0), None, Scene()
    for utterance in utterances:
        if key != (key := (utterance.scene_id, utterance.viewpoint)):
            scene = _as_seen(scenes[utterance.scene_id], utterance)
            scene = turned(scene, rng.uniform(0, 2 * math.pi)) if turn else scene
        best = grounder.ground(scene, utterance.text).candidates[0]
        truth = corpus.scenes[utterance.scene_id].objects
        target = next(item for item in truth if item.id == utterance.targets[0])
        box = next(item.box for item in scenes[utterance.scene_id].objects if item.id == best.id)
        alike = sum(item.label == target.label for item in truth)
        easy = alike <= (1 if utterance.source == "scanrefer" else 2) if utterance.easy is None else utterance.easy
        overlap = 1.0 if box == target.box else min(box_iou(box, target.box), 0.999)
        yield Outcome(best.id, overlap, best.score, easy, bool(_VIEW_WORDS.search(utterance.text)))


def table_row(results: Sequence[Outcome], threshold: float) -> dict[str, float]:
    """Accuracy in per cent at an IoU; 1 asks for the very object. Empty subsets are NaN."""
    right = np.array([result.overlap >= threshold for result in results])
    easy, view = np.array([(result.easy, result.view_dependent) for result in results]).T
    subsets = {"overall": easy | ~easy, "easy": easy, "hard": ~easy, "view-dep": view, "view-indep": ~view}
    row = {name: 100 * right[chosen].mean() if chosen.any() else math.nan for name, chosen in subsets.items()}
    return row | {"ECE": calibration_error([result.score for result in results], right.astype(float).tolist())}
