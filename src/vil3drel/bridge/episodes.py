"""What the built-in simulator's avatar says and does in each episode, and what the robot should answer."""

from dataclasses import dataclass

import numpy as np

from vil3drel.bridge.showcases import SHOWCASES, stage
from vil3drel.core.answer import Status
from vil3drel.sim.settings import Setting
from vil3drel.sim.trial import Trial, trial

DEMO = "demo"


@dataclass(frozen=True, eq=False)
class Episode:
    """`follow_up` is the answer to a question from the robot, where the avatar has one."""

    trial: Trial
    setting: Setting
    sentence: str
    expected: Status
    follow_up: str = ""
    person_shown: bool = True


def check_setting(setting: str) -> None:
    if setting.lower() not in ("", DEMO):
        Setting.parse(setting)


def episode(seed: int, setting: str = "") -> Episode:
    """Depends on nothing but its arguments. With no setting, one of CAESAR's seven is drawn."""
    if setting.lower() == DEMO:
        case = SHOWCASES[seed % len(SHOWCASES)]
        drawn, sentence, follow_up = stage(case)
        return Episode(drawn, case.setting, sentence, case.expected, follow_up)
    drawn, rng = trial(seed), np.random.default_rng(seed)
    possible = list(drawn.performances)
    chosen = Setting.parse(setting) if setting else possible[rng.integers(len(possible))]
    if chosen not in possible:  # everything on this table is of one kind, so there is no wrong object
        chosen = Setting.BOTH_GAZE_GESTURE
    if chosen is not Setting.ONLY_OBJECTS:
        return Episode(drawn, chosen, drawn.sentence.text, Status.CONFLICT if chosen.wrong else Status.OK)
    # Nobody is in view, so left and right are the robot's.
    sentences = [sentence for sentence in drawn.sentences if sentence.perspective != "ego"]
    said = sentences[rng.integers(len(sentences))]
    clearer = next((sentence.text for sentence in sentences if not sentence.ambiguous), "")
    expected = Status.AMBIGUOUS if said.ambiguous else Status.OK
    return Episode(drawn, chosen, said.text, expected, clearer if said.ambiguous else "", person_shown=False)
