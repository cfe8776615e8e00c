"""Pairs each answer with the simulation's truth for its sentence. Topics keep no order, so either may be first."""

import time
from collections import deque
from collections.abc import Callable

from vil3drel_msgs import msg

UNPAIRED = 16  # sentences that may await their answers, where the simulation does not wait for the stack
LATE_S = 5.0  # an answer whose truth has not come by then was to somebody else


class Pairing:
    def __init__(self, paired: Callable[[msg.Truth, msg.Answer], None]) -> None:
        self._paired = paired
        self._truths: deque[msg.Truth] = deque(maxlen=UNPAIRED)
        self._answers: deque[tuple[float, msg.Answer]] = deque(maxlen=UNPAIRED)

    def add_truth(self, truth: msg.Truth) -> None:
        for early in reversed(self._answers):
            if early[1].sentence == truth.sentence and time.monotonic() - early[0] < LATE_S:
                self._answers.remove(early)
                self._paired(truth, early[1])
                return
        self._truths.append(truth)

    def add_answer(self, answer: msg.Answer) -> None:
        if truth := next((entry for entry in reversed(self._truths) if entry.sentence == answer.sentence), None):
            self._truths.remove(truth)
            self._paired(truth, answer)
        else:
            self._answers.append((time.monotonic(), answer))
