"""When each phase of a gesture happens, and how far along its path the hand is then."""

import math
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array

PHASES = ("rest", "preparation", "stroke", "hold", "retraction")
# The body and head begin to turn this long before the arm moves, and take this long. The eyes come after.
TURN_LEAD_S, TURN_S, EYES_LAG_S = 0.2, 0.55, 0.15
# The hand hangs on its path by a spring, which gives it lag, a little overshoot, and a swing when it falls.
SPRING_RAD_S, SPRING_DAMPING, STEP_S = 15.0, 0.6, 1 / 240
SETTLE_S = 0.6
MAX_PHASE_S = 600.0


def ease(share: float) -> float:
    """Cubic, in and out."""
    share = min(max(share, 0.0), 1.0)
    return 4 * share**3 if share < 0.5 else 1 - 4 * (1 - share) ** 3


@dataclass(frozen=True)
class Timing:
    """The length of each phase. After the last, the person is at rest again."""

    rest_s: float = 0.5
    preparation_s: float = 0.4
    stroke_s: float = 0.35
    hold_s: float = 1.3
    retraction_s: float = 0.7

    def __post_init__(self) -> None:
        if not all(0 < length <= MAX_PHASE_S for length in astuple(self)):
            raise InputError(f"each phase must last more than 0 and at most {MAX_PHASE_S:g} seconds, not {self}")

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Timing":
        return cls(*rng.uniform((0.4, 0.3, 0.3, 1.0, 0.6), (0.7, 0.5, 0.45, 1.6, 0.85)).tolist())

    @cached_property
    def ends(self) -> Array:
        return np.cumsum(astuple(self))

    @property
    def duration_s(self) -> float:
        return float(self.ends[-1]) + SETTLE_S

    @property
    def still_s(self) -> float:
        """The moment that a still shows: late in the hold, when the hand has settled."""
        return float(self.ends[3]) - 0.25 * self.hold_s

    def phase(self, t: float) -> str:
        return PHASES[int(np.searchsorted(self.ends, t, side="right")) % len(PHASES)]

    def turned(self, t: float, lag_s: float = 0.0) -> float:
        """From 0 to 1 and back: how far the body and head have turned."""
        start, end = max(self.rest_s - TURN_LEAD_S, 0) + lag_s, self.ends[3] + 0.3 * self.retraction_s + lag_s
        return ease((t - start) / TURN_S) * (1 - ease((t - end) / TURN_S))

    def raised(self, t: float) -> float:
        """How far along its path the hand is, from 0 at rest to 1. It passes a little beyond both."""
        return float(np.interp(t, *self._sprung, left=0, right=0))

    @cached_property
    def _sprung(self) -> tuple[Array, Array]:
        times = np.arange(0, self.duration_s, STEP_S)
        rising = np.array([ease(share) for share in np.interp(times, self.ends[:3], (0, 0.5, 1)).tolist()])
        # Let go, the arm gathers speed as a falling thing does, and is caught at the end.
        falling = np.interp(times, (self.ends[3], self.ends[3] + 0.8 * self.retraction_s), (0, 1)) ** 2
        after = np.arange(0, 1, STEP_S) * SPRING_RAD_S
        response = np.exp(-SPRING_DAMPING * after) * np.sin(math.sqrt(1 - SPRING_DAMPING**2) * after)
        return times, np.convolve(rising - falling, response / response.sum())[: len(times)]
