"""An independent check of a simulated dataset, from its files alone.

It shares no geometry, relations or colour words with the generator on purpose: it parses each sentence's text and
judges it against the boxes, and takes visibility from the rendered masks.
"""

import colorsys
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.core.scene import SceneObject
from vil3drel.sim.dataset.reader import Recording, read_dataset, samples_of
from vil3drel.sim.settings import VIEWS, Setting

# What each colour word may cover: hue in degrees, saturation and value. The ranges overlap, as people's do.
COLOURS = {
    "red": ((-25, 20), (0.4, 1), (0.1, 1)),
    "orange": ((10, 45), (0.4, 1), (0.6, 1)),
    "yellow": ((38, 75), (0.4, 1), (0.4, 1)),
    "green": ((65, 180), (0.15, 1), (0.1, 1)),
    "blue": ((165, 265), (0.15, 1), (0.1, 1)),
    "purple": ((250, 310), (0.15, 1), (0.1, 1)),
    "pink": ((-65, 20), (0.15, 1), (0.3, 1)),
    "brown": ((-25, 72), (0.15, 1), (0.1, 0.7)),
    "beige": ((10, 72), (0.1, 0.45), (0.5, 1)),
    "white": ((0, 360), (0, 0.2), (0.65, 1)),
    "grey": ((0, 360), (0, 0.2), (0.2, 0.75)),
    "black": ((0, 360), (0, 1), (0, 0.3)),
}
DIRECTIONS = {"left of": (-1, 0), "right of": (1, 0), "behind": (0, 1), "in front of": (0, -1)}
_LOOKS = rf"(?:(small|large|{'|'.join(COLOURS)}) (?!(?:{'|'.join(DIRECTIONS)}|next to) ))?(.+?)"
_SENTENCE = re.compile(
    rf"the (?:((?:front|back) (?:left|right) corner|left|right|front|back|center) )?{_LOOKS}"
    rf"(?: ({'|'.join(DIRECTIONS)}|next to) the {_LOOKS})?"
)
NEXT_TO_M, TOLERANCE_M = 0.3, 0.001


@dataclass
class Audit:
    """`left_says_left` is, by view, how often a target said to be on the left is in the image's left half."""

    scenes: int = 0
    sentences: int = 0
    masks: int = 0
    categories: set[str] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)
    misses_deg: list[float] = field(default_factory=list)
    left_says_left: dict[str, list[bool]] = field(default_factory=dict)
    text_only: dict[str, float] = field(default_factory=dict)


def audit_dataset(folder: Path) -> Audit:
    audit, rng = Audit(), np.random.default_rng(0)
    labelled: list[tuple[int, Setting, str, bool]] = []
    for recording in read_dataset(folder):
        if recording.scene is None:
            raise InputError(f"{recording.folder} has no 3D boxes; only datasets from `vil3drel simulate` have them")
        things = {item.id: item for item in recording.scene.objects}
        faults = [*_scene_faults(recording, things, audit), *_sentence_faults(recording, things)]
        audit.faults += [f"{recording.folder.name}: {fault}" for fault in faults]
        audit.scenes += 1
        audit.sentences += len(recording.sentences) + len(recording.absent_sentences)
        audit.categories |= set(recording.names.values())
        for setting in (setting for setting in recording.settings if setting.points):
            if (cues := recording.cues(setting)) and (meant := recording.indicated(setting)):
                audit.misses_deg.append(_angle_deg(cues.head, cues.fingertip, things[meant].box.center))
        said = rng.choice([s.text for s in recording.sentences if s.template == 3])
        for view in VIEWS if re.match(r"the (\w+ )?left ", said) else ():
            if box := recording.boxes(recording.settings[0], view).get(recording.target):
                middle = recording.data[recording.settings[0].key][f"{view}_cam"]["camera"]["cx"]
                audit.left_says_left.setdefault(view, []).append((box[0] + box[2]) / 2 < middle)
        labelled += [(audit.scenes, s.setting, s.sentence.text, s.matches) for s in samples_of(recording)]
    for task, rows in (("all", labelled), ("no person", [row for row in labelled if row[1] is Setting.ONLY_OBJECTS])):
        if audit.scenes >= 2 and len({label for *_, label in rows}) == 2:
            audit.text_only[task] = text_only_accuracy([(scene, text, label) for scene, _, text, label in rows])
    return audit


def _angle_deg(apex: Any, first: Any, second: Any) -> float:
    a, b = np.subtract(first, apex), np.subtract(second, apex)
    return math.degrees(math.atan2(np.linalg.norm(np.cross(a, b)), a @ b))


def _scene_faults(recording: Recording, things: dict[int, SceneObject], audit: Audit) -> Iterator[str]:
    rows, target, table = recording.data["objects"], things[recording.target], things[1].box
    if not 4 <= len(rows) <= (16 if recording.data["cluttered"] else 10):
        yield f"{len(rows)} objects"
    if max(Counter(recording.names.values()).values()) > 3:
        yield "more than three of a kind"
    for item in (things[id_] for id_ in recording.names):
        lift = item.box.center[2] - item.box.size[2] / 2 - table.size[2]
        stacked = recording.data["cluttered"] and lift > 0
        if (abs(lift) > TOLERANCE_M and not stacked) or (
            np.abs(item.box.center[:2]) > np.divide(table.size[:2], 2)
        ).any():
            yield f"object {item.id} is not on the table"
        if item.label == target.label and 0 < math.dist(item.box.center, target.box.center) < 0.2:
            yield "a copy is beside the target"
    for view in ("ego", "exo"):
        if (image := recording.image(Setting.ONLY_OBJECTS, view)) and (
            mask := image.with_name("instances.png")
        ).exists():
            audit.masks += 1
            if unseen := set(recording.names).difference(np.unique(np.asarray(Image.open(mask))).tolist()):
                yield f"the {view} view does not show {sorted(unseen)}"
    head = recording.viewpoints["ego"].position
    for wrong in {recording.indicated(setting) or 0 for setting in recording.settings if setting.wrong}:
        for alike in (things[id_].box.center for id_, name in recording.names.items() if name == target.label):
            if (
                math.dist(alike, things[wrong].box.center) < 0.3
                or _angle_deg(head, alike, things[wrong].box.center) < 15
            ):
                yield "the wrong object is too like or too near the target"


def _sentence_faults(recording: Recording, things: dict[int, SceneObject]) -> Iterator[str]:
    for sentence in (*recording.sentences, *recording.absent_sentences):
        if not (parts := _SENTENCE.fullmatch(sentence.text)):
            yield f"{sentence.text!r} follows no template"
            continue
        viewer = recording.viewpoints.get(sentence.perspective, recording.viewpoints["exo"])
        reading = _Reading(recording, things, np.array(viewer.forward)[:2])
        meant = set(reading.meant(*parts.groups()))
        if sentence in recording.absent_sentences:
            if parts[3] in (item.label for item in things.values()):
                yield f"{sentence.text!r} names something that is there"
        elif recording.target not in meant:
            yield f"{sentence.text!r} ({sentence.perspective}) is not true of the target"
        elif unflagged := set(reading.meant(*parts.groups(), plainly=True)).difference(sentence.fits):
            yield f"{sentence.text!r} ({sentence.perspective}) also fits {sorted(unflagged)}, which is not flagged"


@dataclass(frozen=True)
class _Reading:
    """What words mean to someone who faces `ahead`. Read `plainly`, they fit only what nobody would dispute."""

    recording: Recording
    things: dict[int, SceneObject]
    ahead: Array

    def meant(self, *parts: str, plainly: bool = False) -> Iterator[int]:
        place, looks, noun, relation, anchor_looks, anchor_noun = parts
        anchors = self._called(anchor_looks, anchor_noun)
        for item in self._called(looks, noun):
            related = not relation or any(self._related(item, relation, anchor, plainly) for anchor in anchors)
            if related and (not place or self._located(item, place)):
                yield item.id

    def _called(self, looks: str, noun: str) -> list[SceneObject]:
        kind = [self.things[id_] for id_, name in self.recording.names.items() if name == noun]
        if looks in COLOURS:
            return [item for item in kind if item.colours[0][1] > 0.5 and _has_colour(item.colours[0][0], looks)]
        # The usual size is the model's own, at scale 1; the boxes must agree with the scales that are given.
        scales = {row["object_id"]: row["scale"] for row in self.recording.data["objects"]}
        usual = max(kind[0].box.size) / scales[kind[0].id] if kind else 0
        return [item for item in kind if not looks or (looks == "large") == (max(item.box.size) > usual)]

    def _located(self, item: SceneObject, place: str) -> bool:
        right, back = 3 * np.sign(self.ahead[1]) * np.divide(item.box.center[:2], self.things[1].box.size[:2]) * 2
        tests = {"left": right < -1, "right": right > 1, "front": back < -1, "back": back > 1, "corner": True}
        return all(tests.get(word, max(abs(right), abs(back)) <= 1) for word in place.split())

    def _related(self, item: SceneObject, relation: str, anchor: SceneObject, plainly: bool) -> bool:
        offset = np.subtract(item.box.center, anchor.box.center)[:2]
        if relation == "next to":
            radii = sum(math.hypot(*thing.box.size[:2]) for thing in (item, anchor)) / 2
            return bool(np.linalg.norm(offset) < (0.14 if plainly else radii + NEXT_TO_M))
        seen = np.array([offset @ (self.ahead[1], -self.ahead[0]), offset @ self.ahead])
        return bool(seen @ DIRECTIONS[relation] > (0.7 if plainly else 0.45) * np.linalg.norm(seen))


def _has_colour(rgb: tuple[float, ...], word: str) -> bool:
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    (first, last), saturations, values = COLOURS[word]
    in_hue = (hue * 360 - first) % 360 <= last - first
    return in_hue and saturations[0] <= saturation <= saturations[1] and values[0] <= value <= values[1]


def text_only_accuracy(rows: list[tuple[int, str, bool]]) -> float:
    """Logistic regression on words and word pairs, trained on the even scenes and tested on the odd, and back.

    Both labels count equally, so that chance is a half whichever settings the dataset has.
    """
    vocabulary: dict[object, int] = {}
    cells = [
        (row, vocabulary.setdefault(gram, len(vocabulary)))
        for row, (_, text, _) in enumerate(rows)
        for gram in (*text.split(), *pairwise(text.split()))
    ]
    features = csr_matrix((np.ones(len(cells)), tuple(np.transpose(cells))))
    odd, labels = np.array([scene % 2 == 1 for scene, _, _ in rows]), np.array([label for _, _, label in rows])

    shares = len(labels) / (2 * np.bincount(labels)[labels.astype(int)])

    def loss(weights: Array, known: Array) -> tuple[float, Array]:
        scores = features @ weights
        error = known @ (np.logaddexp(0, scores) - labels * scores) + weights @ weights / 2
        return error, features.T @ (known * (expit(scores) - labels)) + weights

    right = 0.0
    for known in (odd, ~odd):
        weights = minimize(
            loss, np.zeros(len(vocabulary)), (known * shares,), "L-BFGS-B", jac=True, options={"maxiter": 100}
        ).x
        right += float(shares @ (((features @ weights > 0) == labels) & ~known))
    return right / len(rows)
