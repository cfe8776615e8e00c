"""The Python end of ML-Agents: starts or awaits a simulator, and steps it."""

import atexit
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from typing import Any

import vil3drel.bridge.mlagents  # noqa: F401

# isort: split
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.exception import UnityException
from mlagents_envs.side_channel import IncomingMessage, OutgoingMessage, SideChannel

from vil3drel.bridge import wire
from vil3drel.bridge.communicator import LOOPBACK, Communicator, PeerError
from vil3drel.bridge.sensors import SENSORS, decode_views
from vil3drel.bridge.snapshot import Snapshot
from vil3drel.core.errors import InputError, SetupError

EDITOR_PORT = UnityEnvironment.DEFAULT_EDITOR_PORT
# A Unity build with a large scene, or the built-in simulator converting its meshes, on a slow machine.
START_TIMEOUT_S = 300.0
# Time to quit by itself, after being told to.
QUIT_TIMEOUT_S = 2.0


class Mailbox(SideChannel):
    """The side channel, as plain bytes. Both ends use it."""

    def __init__(self) -> None:
        super().__init__(wire.CHANNEL_ID)
        self._received: list[bytes] = []

    def on_message_received(self, msg: IncomingMessage) -> None:
        self._received.append(bytes(msg.get_raw_bytes()))

    def send(self, data: bytes) -> None:
        message = OutgoingMessage()
        message.set_raw_bytes(bytearray(data))
        self.queue_message_to_send(message)

    def take(self) -> list[bytes]:
        received, self._received = self._received, []
        return received


class _Environment(UnityEnvironment):
    """Keeps observations as they came. The stock class turns each PNG into floats, and knows only one layout."""

    def __init__(self, communicator: Communicator, mailbox: Mailbox):
        self._get_communicator = lambda *_: communicator
        self.agents: list[Any] = []
        try:
            super().__init__(base_port=communicator.port, side_channels=[mailbox])
        finally:
            atexit.unregister(self._close)

    def _update_state(self, output: Any) -> None:
        self.agents = []
        for behaviour, infos in output.agentInfos.items():
            deciding = [agent for agent in infos.value if not agent.done]
            self._env_state[behaviour] = (deciding, [])  # only counted, to send each agent an empty action
            self.agents += deciding
        self._side_channel_manager.process_side_channel_message(output.side_channel)


class Host:
    """`command` starts a simulator, and is given `--mlagents-port`. With none, the host waits for the Unity editor.

    After a PeerError the peer is gone, and the next `reset` starts or awaits another.
    """

    def __init__(self, command: Sequence[str] = (), host: str = LOOPBACK, port: int = 0, timeout_s: float = 30.0):
        self._command = list(command)
        self._communicator = Communicator(host, port, timeout_s)
        self._communicator.watch = self._watch_process
        self._mailbox = Mailbox()
        self._environment: _Environment | None = None
        self.process: subprocess.Popen[bytes] | None = None
        self._started_s = 0.0
        self.port = self._communicator.port
        self.interrupt = self._communicator.interrupt

    def reset(self, seed: int, setting: str = "") -> Snapshot:
        return self._advance(wire.Reset(seed, setting))

    def step(self, reply: str = "") -> Snapshot:
        """`reply` is what the robot has said since the last step."""
        return self._advance(wire.Reply(reply) if reply else None)

    def close(self) -> None:
        self._disconnect()
        self._communicator.stop()

    def _advance(self, command: wire.Reset | wire.Reply | None) -> Snapshot:
        try:
            environment = self._environment = self._environment or self._connect()
            if command:
                self._mailbox.send(wire.encode_command(command))
            environment.reset() if isinstance(command, wire.Reset) else environment.step()
            # Other agents may ask for decisions in between, and ours may end an episode.
            deadline = time.monotonic() + self._communicator.timeout_s
            while (snapshot := self._read(environment, last_try=time.monotonic() > deadline)) is None:
                environment.step()
            return snapshot
        except (PeerError, InputError, UnityException) as error:
            self._disconnect()
            raise PeerError(" ".join(str(error).split())) from error

    def _read(self, environment: _Environment, last_try: bool) -> Snapshot | None:
        states = self._mailbox.take()
        agent = max(environment.agents, key=lambda a: sum(o.name in SENSORS for o in a.observations), default=None)
        if not (states and agent) and not last_try:
            return None
        images = decode_views(agent.observations if agent else ())
        if not states:
            raise PeerError("the scene sends no state; add the ReferringAgent component of the Unity package")
        return wire.decode_state(states[-1], images)

    def _connect(self) -> _Environment:
        if self._command:
            self._started_s = time.monotonic()
            try:
                # Its own group, so that what it starts in turn can be ended with it.
                self.process = subprocess.Popen(
                    [*self._command, "--mlagents-port", str(self.port)],
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,
                )
            except OSError as error:
                raise SetupError(f"cannot start the simulator {self._command[0]}: {error.strerror}") from error
        self._mailbox = Mailbox()
        return _Environment(self._communicator, self._mailbox)

    def _watch_process(self) -> None:
        if self.process is None:
            return
        if (status := self.process.poll()) is not None:
            cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
            raise PeerError(f"the simulator {cause}")
        if self._environment is None and time.monotonic() - self._started_s > START_TIMEOUT_S:
            raise PeerError(
                f"the simulator did not connect in {START_TIMEOUT_S:g} s; has its scene an ML-Agents agent?"
            )

    def _disconnect(self) -> None:
        self._environment = None
        self._communicator.close()
        process, self.process = self.process, None
        if process is not None:
            try:
                process.wait(QUIT_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
