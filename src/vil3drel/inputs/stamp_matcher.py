"""Pairs each depth image with the colour image taken at the same time."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from vil3drel.inputs.messages import stamp_s

# Closer than this, no later colour image can be a better match, even at 60 frames a second.
SAME_EXPOSURE_S = 0.008
# Unsynchronised streams at 6 frames a second are at most this far apart.
MAX_APART_S = 0.09
# How long a depth image waits for a better colour image than the one that it has.
BETTER_MATCH_WAIT_S = 0.1
# Two thirds of a second at 30 frames a second, which covers the wait for TF.
KEPT_MESSAGES = 20


@dataclass(frozen=True, eq=False)
class Arrival:
    message: Any
    stamp: float
    arrived_s: float


class StampMatcher:
    """Messages are ordered by arrival, so a clock that jumps back needs no special care."""

    def __init__(self) -> None:
        self.depths: deque[Arrival] = deque(maxlen=KEPT_MESSAGES)
        self.colours: deque[Arrival] = deque(maxlen=KEPT_MESSAGES)

    def add(self, message: Any, is_colour: bool, now_s: float) -> None:
        (self.colours if is_colour else self.depths).append(Arrival(message, stamp_s(message.header.stamp), now_s))

    def nearest_colour(self, depth: Arrival) -> Arrival | None:
        return min(reversed(self.colours), key=lambda colour: abs(colour.stamp - depth.stamp), default=None)

    def pairs(self, now_s: float) -> list[tuple[Arrival, Arrival]]:
        """(depth, colour), newest first."""
        found = []
        for depth in reversed(self.depths):
            colour = self.nearest_colour(depth)
            if colour is None or (apart_s := abs(colour.stamp - depth.stamp)) > MAX_APART_S:
                continue
            settled = self.colours[-1].stamp >= depth.stamp or now_s - depth.arrived_s >= BETTER_MATCH_WAIT_S
            if apart_s <= SAME_EXPOSURE_S or settled:
                found.append((depth, colour))
        return found

    def consume(self, depth: Arrival, colour: Arrival | None) -> None:
        """Forgets these, and all that came before them."""
        for queue, used in ((self.depths, depth), (self.colours, colour)):
            while used in queue:
                queue.popleft()
