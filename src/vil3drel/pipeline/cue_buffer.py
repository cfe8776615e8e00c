"""Remembers what each person's body did, so that a sentence gets the gesture that was held while it was said."""

import math
import threading
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.cues import Cues

# Longer than any sentence and its transcription.
MEMORY_S = 30.0
# A typed sentence has no start: it takes a gesture this recent, and a person unseen for longer has left.
RECENT_S = 3.0
# An arm on its way up or down stays in one direction for less than this.
MIN_HOLD_S = 0.25
# Tremor and sensor noise keep a held ray within this angle of its own mean.
HOLD_COSINE = math.cos(math.radians(7.0))
# A gesture goes on through a break this short, which is a missed or a bad frame.
MAX_BREAK_S = 0.4
# Bounds the memory that a fast publisher, or one that keeps inventing people, can take.
MAX_SAMPLES = 10_000


@dataclass
class _Hold:
    """Samples of one person that aim the same way. It ends when the next sample shows something else."""

    samples: list[Cues]
    summed_ray: list[float]
    end_s: float = math.inf

    def aims_along(self, ray: list[float]) -> bool:
        along = sum(a * b for a, b in zip(ray, self.summed_ray, strict=True))
        return along >= HOLD_COSINE * math.hypot(*ray) * math.hypot(*self.summed_ray)

    def typical(self) -> Cues:
        """The median pose, which one bad frame does not move, with the gaze that is most like the pointing."""
        if len(self.samples) == 1:
            return self.samples[0]
        head, fingertip = np.median([(sample.head, sample.fingertip) for sample in self.samples], axis=0)
        gazes = [sample.gaze for sample in self.samples if sample.gaze]
        # Someone who points looks back and forth between the thing and the listener, so a median gaze is at neither.
        gaze = max(gazes, key=lambda gaze: np.dot(gaze, self.summed_ray), default=None)
        return replace(self.samples[0], head=head, fingertip=fingertip, gaze=gaze)


def _holds(samples: list[Cues]) -> list[_Hold]:
    """In the order in which they were last seen."""
    holds: list[_Hold] = []
    for sample in samples:
        ray = sample.fingertip and [tip - eye for tip, eye in zip(sample.fingertip, sample.head, strict=True)]
        going_on = [hold for hold in holds[-2:] if sample.stamp - hold.end_s < MAX_BREAK_S]
        if holds:
            holds[-1].end_s = min(holds[-1].end_s, sample.stamp)
        if ray:
            hold = next((hold for hold in going_on if hold.aims_along(ray)), _Hold([], [0.0, 0.0, 0.0]))
            hold.samples.append(sample)
            hold.summed_ray, hold.end_s = [a + b for a, b in zip(ray, hold.summed_ray, strict=True)], math.inf
            holds[-2:] = [*(other for other in holds[-2:] if other is not hold), hold]
    return holds


class CueBuffer:
    """Recent `Cues`, kept apart by `person`. A gesture that it returns is stamped with the time at which it began."""

    def __init__(self) -> None:
        self._samples: deque[Cues] = deque(maxlen=MAX_SAMPLES)
        self._lock = threading.Lock()

    def add(self, cues: Cues) -> None:
        with self._lock:
            if self._samples and cues.stamp < self._samples[-1].stamp - RECENT_S:
                self._samples.clear()  # time jumped back, as in a looping bag
            self._samples.append(cues)
            while self._samples[0].stamp < cues.stamp - MEMORY_S:
                self._samples.popleft()

    def clear(self) -> None:
        with self._lock:
            self._samples.clear()

    def during(self, start_s: float, end_s: float) -> tuple[Cues, ...]:
        """For each person present, the gesture held longest in that time, or else their pose in the middle of it."""
        people = []
        for samples in self._by_person(start_s - RECENT_S, end_s + MIN_HOLD_S):
            holds = [hold for hold in _holds(samples) if hold.end_s - hold.samples[0].stamp >= MIN_HOLD_S]
            if holds := [hold for hold in holds if hold.end_s >= start_s and hold.samples[0].stamp <= end_s]:
                longest = max(holds, key=lambda hold: sum(start_s <= each.stamp <= end_s for each in hold.samples))
                people.append(longest.typical())
            else:
                people.append(_at_rest(min(samples, key=lambda sample: abs(sample.stamp - (start_s + end_s) / 2))))
        return tuple(people)

    def latest(self, now_s: float, since_s: float = -math.inf) -> tuple[Cues, ...]:
        """For each person present, their last gesture, unless it was over by `since_s`."""
        people = []
        for samples in self._by_person(now_s - RECENT_S, now_s + RECENT_S):
            holds = [
                hold
                for hold in _holds(samples)
                if hold.end_s - hold.samples[0].stamp >= MIN_HOLD_S and hold.samples[-1].stamp > since_s
            ]
            people.append(holds[-1].typical() if holds else _at_rest(samples[-1]))
        return tuple(people)

    def begun_after(self, start_s: float, held_s: float) -> tuple[Cues, ...]:
        """The gestures that began after `start_s`, have been seen for `held_s`, and are still held."""
        current = [_holds(samples)[-1:] for samples in self._by_person(start_s - RECENT_S, math.inf)]
        return tuple(
            hold.typical()
            for holds in current
            for hold in holds
            if hold.end_s == math.inf and start_s < hold.samples[0].stamp <= hold.samples[-1].stamp - held_s
        )

    def _by_person(self, start_s: float, end_s: float) -> list[list[Cues]]:
        people: dict[str, list[Cues]] = {}
        with self._lock:
            for sample in self._samples:
                if start_s <= sample.stamp <= end_s:
                    people.setdefault(sample.person, []).append(sample)
        return [sorted(samples, key=lambda sample: sample.stamp) for samples in people.values()]


def _at_rest(cues: Cues) -> Cues:
    return replace(cues, fingertip=None)
