"""CAESAR's benchmark for the product: do the words and the gesture mean the same object, and which one?"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from vil3drel.core.answer import Answer
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.scene import Scene
from vil3drel.grounding.grounder import Grounder
from vil3drel.inputs.frame_folder import read_frame
from vil3drel.perception.people.finder import find_people
from vil3drel.sim.dataset.reader import Recording
from vil3drel.sim.people.avatar import HELD_OUT
from vil3drel.sim.settings import Setting

# The columns of the paper's table 3a: the setting in which words and body agree, and the one in which they do not.
CUES = {
    "none": (Setting.ONLY_OBJECTS, Setting.ONLY_OBJECTS),
    "gaze": (Setting.ONLY_GAZE, Setting.WRONG_GAZE),
    "pointing": (Setting.ONLY_GESTURE, Setting.WRONG_GESTURE),
    "both": (Setting.BOTH_GAZE_GESTURE, Setting.WRONG_GAZE_GESTURE),
}
VERIFIED, HELD_OUT_VERIFIED = "verification", "verification, held-out avatars"
SETTLED, RIGHT_BOX, WRONG_BOX = "ambiguous words settled", "agreeing: right box", "agreeing: wrong box"
BOX_IN_CONFLICT = "disagreeing: any box"
MEASURES = (VERIFIED, HELD_OUT_VERIFIED, SETTLED, RIGHT_BOX, WRONG_BOX, BOX_IN_CONFLICT)
# A box made from one view lacks the far side, so its centre may be this far outside the true half-diagonal.
CENTRE_SLACK_M = 0.03

# What the robot knows in one setting of a recording.
Knowledge = Callable[[Recording, Setting], tuple[Scene, tuple[Cues, ...]]]


@dataclass
class Tally:
    outcomes: dict[tuple[str, str], list[bool]] = field(default_factory=lambda: defaultdict(list))

    def add(self, cue: str, measure: str, outcome: bool) -> None:
        self.outcomes[cue, measure].append(outcome)

    def share(self, cue: str, measure: str) -> float | None:
        outcomes = self.outcomes.get((cue, measure))
        return sum(outcomes) / len(outcomes) if outcomes else None


def cases(recording: Recording, cue: str) -> list[tuple[Setting, str, bool]]:
    """(setting, sentence, whether they match), as many of each, or none if a setting was not recorded."""
    right, wrong = CUES[cue]
    if right not in recording.settings or wrong not in recording.settings:
        return []
    mismatched = recording.absent_sentences if cue == "none" else recording.sentences
    pairs = zip(recording.sentences, mismatched, strict=False)
    return [case for said, other in pairs for case in ((right, said.text, True), (wrong, other.text, False))]


def from_truth(recording: Recording, setting: Setting) -> tuple[Scene, tuple[Cues, ...]]:
    if recording.scene is None:
        raise InputError(f"{recording.folder} has no 3D boxes; the product needs a dataset from `vil3drel simulate`")
    cues = recording.cues(setting)
    return recording.scene, (cues,) if cues else ()


class FromPixels:
    """People come from each exo frame. Objects come once a recording, from one frame with the person in it."""

    def __init__(self, perceive: Callable[[Frame], Scene]):
        self._perceive = perceive
        self._last: tuple[Recording, Scene] | None = None

    def __call__(self, recording: Recording, setting: Setting) -> tuple[Scene, tuple[Cues, ...]]:
        if self._last is None or self._last[0] is not recording:
            # The same frame serves the agreeing and the disagreeing case, so the objects cannot give the answer away.
            shown = Setting.BOTH_GAZE_GESTURE if Setting.BOTH_GAZE_GESTURE in recording.settings else setting
            self._last = recording, self._perceive(_exo_frame(recording, shown))
        return self._last[1], tuple(person.cues for person in find_people(_exo_frame(recording, setting)))


def _exo_frame(recording: Recording, setting: Setting) -> Frame:
    if (image := recording.image(setting, "exo")) is None:
        raise InputError(f"{recording.folder} has no exo view of {setting}; simulate it, or use --no-pixels")
    return read_frame(image.parent)


def evaluate_product(
    grounder: Grounder, recordings: Iterable[Recording], knowledge: Knowledge, cues: Iterable[str] = tuple(CUES)
) -> Tally:
    tally = Tally()
    for recording in recordings:
        ambiguous = {sentence.text for sentence in recording.sentences if sentence.ambiguous}
        known: dict[Setting, tuple[Scene, tuple[Cues, ...]]] = {}
        for cue in cues:
            for setting, sentence, matches in cases(recording, cue):
                if setting not in known:
                    known[setting] = knowledge(recording, setting)
                scene, people = known[setting]
                verdict = grounder.judge(scene, sentence, people)
                answer, belief = verdict.answer, verdict.belief
                # With no gesture to go by, words match if they fit anything.
                same = belief and (1 - belief.nothing if belief.agreement is None else belief.agreement) > 0.5
                tally.add(cue, VERIFIED, bool(same) == matches)
                if recording.data.get("human_name") in HELD_OUT:
                    tally.add(cue, HELD_OUT_VERIFIED, bool(same) == matches)
                if not matches:
                    tally.add(cue, BOX_IN_CONFLICT, answer.target is not None)
                    continue
                right = _is_target(answer, recording)
                tally.add(cue, RIGHT_BOX, right)
                tally.add(cue, WRONG_BOX, answer.target is not None and not right)
                if sentence in ambiguous:
                    tally.add(cue, SETTLED, right)
    return tally


def _is_target(answer: Answer, recording: Recording) -> bool:
    """Whether the box's centre is on the true target, and nearer to it than to any other object."""
    if answer.target is None or recording.scene is None:
        return False
    centre = answer.target.box.center
    nearest = min(recording.scene.objects, key=lambda item: math.dist(item.box.center, centre))
    reach = math.hypot(*nearest.box.size) / 2 + CENTRE_SLACK_M
    return nearest.id == recording.target and math.dist(nearest.box.center, centre) < reach
