"""A frame can wait, or be dropped. A person's query and the robot's controllers cannot."""

import ctypes
import os
import platform
import struct
from contextlib import suppress

NICENESS = 5
# From Linux 6.12, a thread that wakes takes the core at once from one with a longer time slice. Shares stay fair.
SLICE_NS = 50_000_000
SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}


def give_way() -> None:
    """No thread of this process takes a core on waking. This one and those it starts also get a smaller share."""
    os.nice(NICENESS)
    if (call := SCHED_SETATTR.get(platform.machine())) and os.sched_getscheduler(0) == os.SCHED_OTHER:
        for thread in map(int, os.listdir("/proc/self/task")):
            with suppress(ProcessLookupError):
                niceness = os.getpriority(os.PRIO_PROCESS, thread)
                settings = struct.pack("IIQiIQQQ", 48, os.SCHED_BATCH, 0, niceness, 0, SLICE_NS, 0, 0)
                ctypes.CDLL(None).syscall(call, thread, settings, 0)
