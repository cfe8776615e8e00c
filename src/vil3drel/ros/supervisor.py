"""Runs planned nodes as child processes, as `ros2 launch` would: it restarts those that die, and stops them all."""

import ctypes
import json
import logging
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import IO, Any

from vil3drel.core.errors import SetupError
from vil3drel.ros.plan import RESPAWN_DELAY_S, STOP_WAIT_S, NodePlan
from vil3drel.ros.start import BAD_SETTINGS, require_ros

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1


def command_line(node: NodePlan) -> list[str]:
    if node.package == "vil3drel":
        words = [sys.executable, "-m", "vil3drel.ros.start", node.executable.removesuffix("_node")]
    elif program := shutil.which(node.executable):
        words = [program]
    else:
        raise SetupError(f"{node.executable} is not installed; `vil3drel view` shows the same in a browser")
    words += [*node.arguments, "--ros-args", "-r", f"__ns:={node.namespace}"]
    for name, value in node.parameters.items():
        words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    for name, topic in node.remappings.items():
        words += ["-r", f"{name}:={topic}"]
    return words


class Supervisor:
    """A context manager. Call `check` now and then. The nodes write to `output`, or else to this process's stderr."""

    def __init__(self, nodes: Sequence[NodePlan], output: IO[Any] | None = None) -> None:
        require_ros()
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._commands = {node.name: command_line(node) for node in nodes}
        self._respawned = {node.name for node in nodes if node.package == "vil3drel"}
        self._died_at: dict[str, float] = {}
        self._output = output

    def __enter__(self) -> "Supervisor":
        for name in self._commands:
            self._start(name)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.send_signal(signal.SIGINT)
        for process in self.processes.values():
            try:
                process.wait(STOP_WAIT_S)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                process.kill()
                process.wait()

    def check(self) -> None:
        for name in self._respawned:
            status = self.processes[name].poll()
            if status == BAD_SETTINGS:
                raise SetupError(f"the {name} node could not start")
            if status is not None and name not in self._died_at:
                log.warning("The %s node ended with status %d, and starts again.", name, status)
                self._died_at[name] = time.monotonic()
            if status is not None and time.monotonic() - self._died_at[name] > RESPAWN_DELAY_S:
                del self._died_at[name]
                self._start(name)

    def _start(self, name: str) -> None:
        prctl = ctypes.CDLL(None).prctl
        self.processes[name] = subprocess.Popen(
            self._commands[name],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            # A node left behind by a killed launcher would answer every query a second time.
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM)),
        )
