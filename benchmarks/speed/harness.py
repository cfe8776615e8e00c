"""What every speed benchmark shares: a row of the table, and timers."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measurement. With a `baseline`, measured in the same run and unit, the table also shows the ratio."""

    path: str
    ours: float
    unit: str = "ms"
    baseline: float | None = None
    baseline_name: str = ""
    higher_is_better: bool = False

    @property
    def ratio(self) -> float | None:
        if self.baseline is None:
            return None
        return self.ours / self.baseline if self.higher_is_better else self.baseline / self.ours


def median_ms(
    call: Callable[[int], object], repeats: int = 30, warm_up: int = 2, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time of `call(i)`. Each call gets a new i, to choose a new input with."""
    times = []
    for i in range(warm_up + repeats):
        start = clock()
        call(i)
        times.append(clock() - start)
    return 1000 * statistics.median(times[warm_up:])
