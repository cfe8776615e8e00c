"""The demo's episodes. They are staged to be easy to follow, and are no measure of accuracy."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from vil3drel.core.answer import Status
from vil3drel.sim.models.mesh import unit
from vil3drel.sim.people.timing import Timing
from vil3drel.sim.settings import Setting
from vil3drel.sim.trial import Script, Trial, trial

# What is pointed at is this far from everything else, as the person sees it, so that a viewer can tell what is meant.
MIN_APART_DEG = 14.0
_TIMING = Timing(rest_s=0.4, hold_s=1.2)


@dataclass(frozen=True)
class Showcase:
    """The target is the first object. In a sentence, {colour} is its colour and {place} its place by another object."""

    title: str
    seed: int
    objects: tuple[str, ...]
    sentence: str
    setting: Setting = Setting.ONLY_OBJECTS
    expected: Status = Status.OK
    follow_up: str = ""


SHOWCASES = (
    Showcase("Words alone", 1, ("apple", "apple", "laptop", "book", "wine bottle"), "Hand me {place}"),
    Showcase("Pointing", 0, ("bowl", "bowl", "wine bottle", "banana", "book"), "That one", Setting.BOTH_GAZE_GESTURE),
    Showcase(
        "The words and the gesture disagree",
        2,
        ("wine bottle", "kettle", "apple", "laptop"),
        "Pass me the wine bottle",
        Setting.WRONG_GAZE_GESTURE,
        Status.CONFLICT,
    ),
    Showcase(
        "A question and its answer",
        3,
        ("mug", "mug", "banana", "laptop", "book"),
        "Bring me the mug",
        expected=Status.AMBIGUOUS,
        follow_up="The {colour} one",
    ),
)


def stage(case: Showcase) -> tuple[Trial, str, str]:
    """The first table on which the case's sentences are true of the target alone, and those sentences."""
    script = Script(case.objects, target=2, timing=_TIMING, error_deg=(1.0, 1.0))
    for index in count():
        drawn = trial(case.seed, index, script)
        clear = [sentence for sentence in drawn.sentences if not sentence.ambiguous]
        places = [sentence.text for sentence in clear if sentence.template == 4 and "next to" in sentence.text]
        coloured = any(sentence.template == 2 for sentence in clear)
        if coloured and (places or "{place}" not in case.sentence) and _stands_apart(drawn, case.setting):
            break
    words = {"colour": drawn.target.colour, "place": "".join(places[:1])}
    return drawn, case.sentence.format(**words), case.follow_up.format(**words)


def _stands_apart(drawn: Trial, setting: Setting) -> bool:
    if (shown := drawn.indicated(setting)) is None:
        return True
    head = np.array(drawn.at(setting=setting).cues.head)
    others = np.array([item.box.center for item in drawn.stage.objects if item is not shown])
    return (unit(others - head) @ unit(shown.box.center - head)).max() < math.cos(math.radians(MIN_APART_DEG))
