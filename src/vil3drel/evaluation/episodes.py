"""Scores the answers to simulated sentences against the simulator's truth."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from vil3drel.bridge.snapshot import Snapshot
from vil3drel.core.answer import Answer
from vil3drel.core.box import Box

RIGHT, WRONG_BOX, WRONG_STATUS = "right", "wrong box", "wrong status"
# One camera sees only the near side of an object, so its box is off centre; this much outside the true one is allowed.
MARGIN_M = 0.03
# A box this many times longer, or shorter, is of something else in the same place: the table, or a handle.
MAX_SIZE_RATIO = 2.5


def judge(truth: Snapshot, answer: Answer) -> str:
    """Right needs the expected status, and on `ok` the target's box. Any other box is a wrong box."""
    if answer.target is None:
        return RIGHT if answer.status.value == truth.expected else WRONG_STATUS
    box = answer.target.box
    nearest = min(truth.objects, key=lambda item: _distance(item.box, box), default=None)
    if truth.expected != "ok" or nearest is None or nearest.id != truth.target:
        return WRONG_BOX
    inside = np.abs(np.subtract(box.center, nearest.box.center) @ nearest.box.rotation) <= (
        np.divide(nearest.box.size, 2) + MARGIN_M
    )
    shorter, longer = sorted(float(np.linalg.norm(each.size)) for each in (box, nearest.box))
    return RIGHT if inside.all() and longer <= MAX_SIZE_RATIO * shorter else WRONG_BOX


def _distance(first: Box, second: Box) -> float:
    return float(np.linalg.norm(np.subtract(first.center, second.center)))


@dataclass
class Tally:
    """An episode is right when each of its sentences is."""

    sentences: Counter[str] = field(default_factory=Counter)
    episodes: Counter[bool] = field(default_factory=Counter)
    _current: tuple[tuple[int, int], bool] | None = None

    def add(self, truth: Snapshot, answer: Answer) -> str:
        verdict, key = judge(truth, answer), (truth.episode, truth.seed)
        right = verdict == RIGHT
        if self._current and self._current[0] == key:
            self.episodes[self._current[1]] -= 1
            right &= self._current[1]
        self._current = (key, right)
        self.episodes[right] += 1
        self.sentences[verdict] += 1
        return verdict

    def __str__(self) -> str:
        return (
            f"{self.episodes[True]} of {self.episodes.total()} episodes right; "
            f"{self.sentences[RIGHT]} of {self.sentences.total()} answers right, "
            f"{self.sentences[WRONG_BOX]} with a wrong box"
        )
