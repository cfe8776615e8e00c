"""Unity's end of ML-Agents, in Python. Any ML-Agents client can drive a `World` through it."""

from concurrent.futures import Future
from typing import Any, Protocol

import grpc

from vil3drel.bridge import wire
from vil3drel.bridge.communicator import LOOPBACK, PeerError
from vil3drel.bridge.host import Mailbox
from vil3drel.bridge.mlagents import EXCHANGE, GRPC_OPTIONS, OK, Message
from vil3drel.bridge.sensors import CODERS, encode_frame
from vil3drel.bridge.snapshot import Snapshot
from vil3drel.core.frame import Frame

# isort: split
from mlagents_envs.side_channel import DefaultTrainingAnalyticsSideChannel as Analytics
from mlagents_envs.side_channel.raw_bytes_channel import RawBytesChannel
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager

BEHAVIOUR = "Vil3drel?team=0"
API_VERSION = "1.5.0"
# The client may be started second.
CONNECT_TIMEOUT_S = 60.0
_RESET, _QUIT = 1, 2  # CommandProto


class World(Protocol):
    def reset(self, seed: int, setting: str) -> Snapshot: ...

    def step(self, reply: str) -> Snapshot: ...


def play(world: World, port: int, channels_first: bool | None = None, png: bool = True) -> None:
    """Serves the client on this machine's `port` until it leaves. The layout defaults to what its version reads."""
    with grpc.insecure_channel(f"{LOOPBACK}:{port}", [*GRPC_OPTIONS, ("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_unary("/" + "/".join(EXCHANGE), Message.SerializeToString, Message.FromString)
        hello = {"name": "vil3drel", "communication_version": API_VERSION, "capabilities": {"baseRLCapabilities": True}}
        try:
            greeting = Message(header={"status": OK}, unity_output={"rl_initialization_output": hello})
            client = call(greeting, timeout=CONNECT_TIMEOUT_S, wait_for_ready=True).unity_input.rl_initialization_input
        except grpc.RpcError as error:
            raise PeerError(f"no ML-Agents client answered on port {port}") from error
        if channels_first is None:
            channels_first = not client.package_version.startswith("0.")
        agent = _Agent(world, client.seed, channels_first, png)
        message = Message(header={"status": OK})
        try:
            while (order := call(message)).header.status == OK and order.unity_input.rl_input.command != _QUIT:
                message = agent.obey(order.unity_input.rl_input)
        except grpc.RpcError:
            return  # the client has gone


class _Agent:
    def __init__(self, world: World, seed: int, channels_first: bool, png: bool):
        self._world, self._seed, self._format = world, seed, (channels_first, png)
        self._mailbox = Mailbox()
        # Every client sends analytics, which are left unread.
        self._channels = SideChannelManager([self._mailbox, RawBytesChannel(Analytics.CHANNEL_ID)])
        self._encoded: dict[str, tuple[Frame, Future[list[Any]]]] = {}
        self._introduced = False

    def obey(self, order: Any) -> Any:
        self._channels.process_side_channel_message(order.side_channel)
        commands = [wire.decode_command(data) for data in self._mailbox.take()]
        if order.command == _RESET or not self._introduced:
            reset = next((c for c in commands if isinstance(c, wire.Reset)), wire.Reset(self._seed))
            snapshot, self._seed = self._world.reset(reset.seed, reset.setting), reset.seed + 1
        else:
            snapshot = self._world.step(" ".join(c.text for c in commands if isinstance(c, wire.Reply)))
        message = Message(header={"status": OK})
        output = message.unity_output
        if not self._introduced:
            output.rl_initialization_output.brain_parameters.add(
                brain_name=BEHAVIOUR, is_training=True, vector_action_size_deprecated=[1]
            )
            self._introduced = True
        observations = output.rl_output.agentInfos[BEHAVIOUR].value.add().observations
        for view, frame in snapshot.frames.items():
            if view not in self._encoded or self._encoded[view][0] is not frame:  # a still view is encoded once
                self._encoded[view] = frame, CODERS.submit(encode_frame, view, frame, *self._format)
        for view in snapshot.frames:
            observations.extend(self._encoded[view][1].result())
        self._mailbox.send(wire.encode_state(snapshot))
        output.rl_output.side_channel = bytes(self._channels.generate_side_channel_messages())
        return message
