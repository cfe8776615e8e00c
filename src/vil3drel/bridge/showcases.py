"""The demo's episodes. They are staged to be easy to follow, and are no measure of accuracy."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.answer import Status
from vil3drel.core.errors import SetupError
from vil3drel.sim.models.mesh import unit
from vil3drel.sim.people.timing import Timing
from vil3drel.sim.settings import Setting
from vil3drel.sim.stage import Item
from vil3drel.sim.trial import Script, Trial, trial

# What is pointed at is this far from everything else, as the person sees it, so that a viewer can tell what is meant.
MIN_APART_DEG = 14.0
# And no two things are nearer than this in the robot's view, so that their labels can be read.
MIN_IN_VIEW_DEG = 7.0
MAX_TABLES = 100
_TIMING = Timing(rest_s=0.4, hold_s=1.2)


@dataclass(frozen=True)
class Showcase:
    """The target is the first object. In a sentence, {colour} is its colour and {landmark} the object beside it."""

    title: str
    seed: int
    objects: tuple[str, ...]
    sentence: str
    setting: Setting = Setting.ONLY_OBJECTS
    expected: Status = Status.OK
    follow_up: str = ""


SHOWCASES = (
    Showcase(
        "Words alone",
        1,
        ("apple", "apple", "kettle", "banana", "wine bottle"),
        "Hand me the apple next to the {landmark}",
    ),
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
        6,
        ("mug", "mug", "apple", "wine bottle"),
        "Bring me the mug",
        expected=Status.AMBIGUOUS,
        follow_up="The {colour} one",
    ),
)


def stage(case: Showcase) -> tuple[Trial, str, str]:
    """The first table on which the case's sentences are true of the target alone, and those sentences."""
    script = Script(case.objects, target=2, timing=_TIMING, error_deg=(1.0, 1.0))
    for index in range(MAX_TABLES):
        drawn = trial(case.seed, index, script)
        words = _telling_words(drawn)
        with suppress(KeyError):
            if _stands_apart(drawn, case.setting):
                return drawn, case.sentence.format(**words), case.follow_up.format(**words)
    raise SetupError(f"the simulator's models make no table for the episode {case.title!r}")


def _telling_words(drawn: Trial) -> dict[str, str | None]:
    """Only those that tell the target from its like, and from either side of the table."""
    clear = {sentence.template for sentence in drawn.sentences if not sentence.ambiguous}
    words = {"colour": drawn.target.colour} if 2 in clear else {}
    if drawn.anchor and drawn.relations["exo"] == "next to" and 4 in clear:
        words["landmark"] = drawn.anchor.category
    return words


def _stands_apart(drawn: Trial, setting: Setting) -> bool:
    def nearest_deg(item: Item, eye: ArrayLike) -> float:
        others = [other.box.center for other in drawn.stage.objects if other is not item]
        return math.degrees(math.acos((unit(np.subtract(others, eye)) @ unit(np.subtract(item.box.center, eye))).max()))

    shown = drawn.indicated(setting)
    if shown and nearest_deg(shown, drawn.at(setting=setting).cues.head) < MIN_APART_DEG:
        return False
    return all(nearest_deg(item, drawn.tabletop.exo.position) > MIN_IN_VIEW_DEG for item in drawn.stage.objects)
