"""The most that one input may hold. Each limit is well above real use, and is checked before any work."""

from collections import deque
from dataclasses import dataclass

from vil3drel.core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: float
    unit: str

    def check(self, amount: float, what: str) -> None:
        if amount > self.most:
            raise InputError(f"{what} has {amount:,.0f} {self.unit}, and the limit is {self.most:,.0f}")


SENTENCE = Limit(1_000, "characters")  # a minute of speech
PIXELS = Limit(16_000_000, "pixels")  # an Azure Kinect's largest image has 12.6 million
POINTS = Limit(20_000_000, "points")  # a scan of a whole flat has a few million
OBJECTS = Limit(20_000, "objects")  # a furnished house has a few thousand
AUDIO = Limit(60, "seconds")  # as long as the longest sentence
JSON_FILE = Limit(128_000_000, "bytes")  # the largest object table, with room to spare
QUERY_RATE = Limit(500, "queries a second")  # about what one core answers


class QueryRate:
    """Counts the queries of the last second. A refused query does not count, so a flood cannot lock others out."""

    def __init__(self, limit: Limit = QUERY_RATE):
        self._limit = limit
        self._admitted: deque[float] = deque()

    def admit(self, now_s: float) -> None:
        """Raises `InputError` past the limit. `now_s` comes from a monotonic clock."""
        while self._admitted and now_s - self._admitted[0] >= 1:
            self._admitted.popleft()
        if len(self._admitted) >= self._limit.most:
            raise InputError(f"too many queries: the limit is {self._limit.most:,.0f} a second")
        self._admitted.append(now_s)
