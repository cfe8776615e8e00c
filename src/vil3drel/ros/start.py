"""Runs one node until Ctrl-C: `python -m vil3drel.ros.start NAME`, where `NAME_node.py` has a `create()`."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from vil3drel.core.errors import SetupError, Vil3drelError
from vil3drel.core.extras import naming_missing_libraries

BAD_SETTINGS = 2  # a node's exit status when starting it again would fail again
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
FIXES = {
    "rclpy": "source your ROS 2 installation, or use ./run in a checkout",
    "vil3drel_msgs": "colcon skips it unless told: colcon build --base-paths src src/vil3drel/interfaces",
    "vision_msgs": "install it: sudo apt-get install ros-$ROS_DISTRO-vision-msgs",
    "tf2_msgs": "install it: sudo apt-get install ros-$ROS_DISTRO-tf2-msgs",
}


def require_ros() -> None:
    for package, fix in FIXES.items():
        if find_spec(package) is None:
            raise SetupError(f"cannot import {package}; {fix}")


def run(name: str) -> None:
    # Idle BLAS workers spin, and would take cores from the networks and the other nodes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _on_stop(_interrupt_once)
    try:
        require_ros()
        with naming_missing_libraries():
            _spin(name)
    except KeyboardInterrupt:
        pass
    except Vil3drelError as error:
        print(f"vil3drel {name}: {error}", file=sys.stderr)
        sys.exit(BAD_SETTINGS)


def _on_stop(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)


def _interrupt_once(*_: Any) -> None:
    """Ctrl-C comes twice, from the terminal and from the launcher. The second must not break off the clean-up."""
    _on_stop(signal.SIG_IGN)
    raise KeyboardInterrupt


def _spin(name: str) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    from vil3drel.ros.node import init
    from vil3drel.ros.parameters import refuse_misspellings

    init(sys.argv)
    logging.getLogger("vil3drel").addHandler(_RosLog(rclpy.logging.get_logger(name)))
    try:
        node = import_module(f"vil3drel.ros.{name}_node").create()
        refuse_misspellings(node)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        gc.freeze()  # a full collection over all that has been imported would hold up an answer for 0.2 s
        # An exception would break into a callback, and lose its answer. Every node's timer ends a wait within 0.5 s.
        signals: list[int] = []
        _on_stop(lambda number, _: signals.append(number))
        while not signals:
            executor.spin_once()
        _on_stop(signal.SIG_IGN)
        node.close()
        node.destroy_node()
    finally:
        rclpy.try_shutdown()


class _RosLog(logging.Handler):
    def __init__(self, logger: Any) -> None:
        super().__init__(logging.WARNING)
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.warning(record.getMessage())


perception = partial(run, "perception")
grounder = partial(run, "grounder")
speech = partial(run, "speech")
unity_bridge = partial(run, "unity_bridge")
scorer = partial(run, "scorer")

if __name__ == "__main__":
    run(sys.argv[1])
