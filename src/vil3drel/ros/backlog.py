"""Queries that arrive faster than they are answered. Left in DDS's queues, they would be answered late or lost."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from vil3drel.ros.node import StackNode

MAX_WAIT_S = 5.0  # by then the speaker has given up, or has said it again
TAKES_PER_ANSWER = 8  # the executor takes one query a round, so this many rounds may pass between two answers
QUIET_S = 0.003  # for a client on this core to read its result


class _Job(NamedTuple):
    arrived_s: float
    work: Callable[[], None]
    refuse: Callable[[str], None]


class Backlog:
    """Each job is done, in order, or else refused with the cause. With nothing before it, it is done at once."""

    def __init__(self, node: StackNode) -> None:
        self._node = node
        self._jobs: deque[_Job] = deque()
        self._afterwards: deque[Callable[[], None]] = deque()
        self._busy, self._grown, self._takes = False, False, 0
        self._next_round = node.create_guard_condition(self._step)
        self._quiet = node.every(QUIET_S, self.flush)

    def add(self, work: Callable[[], None], refuse: Callable[[str], None]) -> None:
        if self._busy:
            self._jobs.append(_Job(time.monotonic(), work, refuse))
            self._grown = True
        else:
            self._do(work)

    def afterwards(self, call: Callable[[], None]) -> None:
        """Runs `call` in a moment, and before any other job."""
        self._afterwards.append(call)
        self._quiet.reset()

    def flush(self) -> None:
        """Runs now what was left for `afterwards`."""
        self._quiet.cancel()
        while self._afterwards:
            self._node.guarded(self._afterwards.popleft())()

    def close(self, cause: str) -> None:
        self._settle(cause, 0.0)
        self.flush()

    def _step(self) -> None:
        self._settle("the grounder is too busy", MAX_WAIT_S)
        grown, self._grown = self._grown, False
        if not self._jobs:
            self._busy = False
        elif grown and self._takes < TAKES_PER_ANSWER:
            self._takes += 1
            self._keep_going()
        else:
            self._do(self._jobs.popleft().work)

    def _settle(self, cause: str, max_wait_s: float) -> None:
        while self._jobs and time.monotonic() - self._jobs[0].arrived_s >= max_wait_s:
            self._node.guarded(self._jobs.popleft().refuse)(cause)
            self._node.warn(f"Refusing queries: {cause}")

    def _do(self, work: Callable[[], None]) -> None:
        self._takes = 0
        self.flush()
        self._node.guarded(work)()
        self._keep_going()

    def _keep_going(self) -> None:
        self._busy = True
        self._next_round.trigger()
