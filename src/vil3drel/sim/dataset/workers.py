"""Making scenes in this process, on every core, or on a Ray cluster. Workers return bytes and write nothing."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from vil3drel.core.errors import SetupError
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.scene_files import Files, scene_files

# With a process on each core, threads within them only get in each other's way.
ONE_THREAD = {"LP_NUM_THREADS": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
# Scenes in hand for each worker: enough to keep it busy, and few enough to keep memory flat.
QUEUED = 2

Submit = Callable[[DatasetConfig, int], Future]


def make_scenes(
    config: DatasetConfig, indices: Sequence[int], workers: int | None = None, ray_address: str | None = None
) -> Generator[tuple[int, Files], None, None]:
    count = min(workers or len(os.sched_getaffinity(0)), len(indices))
    if count == 0 or (count == 1 and not ray_address):
        yield from ((index, scene_files(config, index)) for index in indices)
        return
    with _cluster(ray_address) if ray_address else _processes(count) as (submit, cores):
        waiting: deque[tuple[int, Future]] = deque()
        for position, index in enumerate(indices, start=1):
            waiting.append((index, submit(config, index)))
            while len(waiting) > (QUEUED * cores if position < len(indices) else 0):
                done, future = waiting.popleft()
                yield done, future.result()


@contextmanager
def _processes(count: int) -> Iterator[tuple[Submit, int]]:
    added = {name: value for name, value in ONE_THREAD.items() if name not in os.environ}
    os.environ.update(added)  # libraries read these as they load, which is before any code of ours runs in a worker
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield lambda config, index: pool.submit(scene_files, config, index), count
    except BrokenProcessPool as error:
        raise SetupError(
            "a worker died, perhaps for lack of memory; run again with fewer --workers to go on"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
        for name in added:
            del os.environ[name]


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker ends with its parent however that dies."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise SetupError("a cluster needs Ray: run `pip install 'vil3drel[ray]'`") from error
    joined = not ray.is_initialized()
    try:
        if joined:
            ray.init(
                address, include_dashboard=False, logging_level=logging.ERROR, runtime_env={"env_vars": ONE_THREAD}
            )
    except (ConnectionError, ValueError) as error:
        raise SetupError(f"cannot join the Ray cluster at {address}: {str(error).splitlines()[0]}") from error
    try:
        task = ray.remote(num_cpus=1)(scene_files)
        yield (
            lambda config, index: task.remote(config, index).future(),
            max(int(ray.cluster_resources().get("CPU", 1)), 1),
        )
    except ray.exceptions.RayError as error:
        raise SetupError(f"the cluster failed: {str(getattr(error, 'cause', error)).splitlines()[-1]}") from error
    finally:
        if joined:
            ray.shutdown()
