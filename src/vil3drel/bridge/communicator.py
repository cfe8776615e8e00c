"""The gRPC server that a peer calls, in place of ML-Agents' own.

That one listens on every interface, stops at 4 MB, cannot be interrupted, and serves a single peer in its life.
"""

import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import grpc

from vil3drel.bridge.mlagents import EXCHANGE, GOODBYE, GRPC_OPTIONS, OK, Message
from vil3drel.core.errors import SetupError, Vil3drelError

LOOPBACK = "127.0.0.1"
# How soon a wait notices that the peer's process has ended, or that the server is stopping.
POLL_S = 0.1


class PeerError(Vil3drelError):
    """The simulator died, hung, left, or sent something that cannot be used."""


class _Call(NamedTuple):
    request: Any
    caller: str
    response: Future[Any]

    @property
    def is_greeting(self) -> bool:
        return bool(self.request.unity_output.rl_initialization_output.communication_version)

    def dismiss(self) -> None:
        self.response.set_result(Message(header={"status": GOODBYE}))


class Communicator:
    """Serves one peer after another. `port` 0 takes a free one. `watch` is called while waiting, and may raise."""

    def __init__(self, host: str = LOOPBACK, port: int = 0, timeout_s: float = 30.0):
        self.timeout_s = timeout_s
        self.watch: Callable[[], None] = lambda: None
        self._calls: SimpleQueue[_Call] = SimpleQueue()
        self._open: _Call | None = None
        self._stopping = threading.Event()
        handler = grpc.unary_unary_rpc_method_handler(self._serve, Message.FromString, Message.SerializeToString)
        self._server = grpc.server(
            ThreadPoolExecutor(4),
            [grpc.method_handlers_generic_handler(EXCHANGE[0], {EXCHANGE[1]: handler})],
            options=[*GRPC_OPTIONS, ("grpc.so_reuseport", 0)],
        )
        try:
            socket.create_server((host, port)).close()  # gRPC does not say why it cannot listen
            self.port = self._server.add_insecure_port(f"{host}:{port}")
        except (OSError, OverflowError, RuntimeError) as error:
            raise SetupError(f"cannot listen on {host}:{port}: {error}") from error
        self._server.start()

    def initialize(self, inputs: Any, _poll: Any = None) -> Any:
        """Waits for a peer for as long as it takes: an editor connects when someone presses Play."""
        while not (greeting := self._next(deadline=float("inf"))).is_greeting:
            greeting.dismiss()  # from a peer that was given up
        self._open = greeting
        self.exchange(inputs)
        return greeting.request.unity_output

    def exchange(self, inputs: Any, _poll: Any = None) -> Any:
        answered, self._open = self._open, None
        assert answered is not None
        answered.response.set_result(Message(header={"status": OK}, unity_input=inputs))
        deadline = time.monotonic() + self.timeout_s
        while (call := self._next(deadline)).caller != answered.caller or call.is_greeting:
            if call.is_greeting:
                self._calls.put(call)  # an editor greets only once, so keep it for `initialize`
                raise PeerError("the simulator was started again")
            call.dismiss()
        if call.request.header.status != OK:
            call.dismiss()
            raise PeerError("the simulator has quit")
        self._open = call
        return call.request.unity_output

    def close(self) -> None:
        """Tells the present peer to quit."""
        call, self._open = self._open, None
        if call:
            call.dismiss()

    def interrupt(self) -> None:
        """From any thread: this and every later wait ends in a PeerError."""
        self._stopping.set()

    def stop(self) -> None:
        self.interrupt()
        self.close()
        self._server.stop(grace=2 * POLL_S).wait()

    def _serve(self, request: Any, context: Any) -> Any:
        call = _Call(request, context.peer(), Future())
        self._calls.put(call)
        ended = threading.Event()
        call.response.add_done_callback(lambda _: ended.set())
        if context.add_callback(ended.set):  # also when the caller is gone, or the server stops
            ended.wait()
        return call.response.result() if call.response.done() else Message(header={"status": GOODBYE})

    def _next(self, deadline: float) -> _Call:
        while not self._stopping.is_set():
            with suppress(Empty):
                return self._calls.get(timeout=POLL_S)
            self.watch()
            if time.monotonic() > deadline:
                raise PeerError(f"the simulator has sent nothing for {self.timeout_s:g} s: it hangs, is paused or died")
        raise PeerError("the bridge is stopping")
