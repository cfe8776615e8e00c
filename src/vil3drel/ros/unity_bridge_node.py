"""The `unity_bridge` node: steps Unity or the built-in simulator, and publishes it as a robot's sensors would."""

import os
import threading
import time
from dataclasses import dataclass
from typing import Any

from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from vil3drel_msgs.srv import ResetSimulation

from vil3drel.bridge import simulators, wire
from vil3drel.bridge.communicator import LOOPBACK
from vil3drel.bridge.host import EDITOR_PORT, Host
from vil3drel.bridge.snapshot import EPISODE_GAP_S, Snapshot
from vil3drel.core.errors import InputError, SetupError
from vil3drel.ros.lockstep import Lockstep
from vil3drel.ros.node import StackNode
from vil3drel.ros.parameters import declare, setting
from vil3drel.ros.simulation_outlet import SimulationOutlet

RETRY_S = 2.0  # a simulator that fails as it starts must not take a whole core
STALLED_S = 5.0  # a wait longer than this shows in /diagnostics
NUDGE_S = 1e-3  # a frame that is sent again needs a stamp of its own


@dataclass(frozen=True)
class BridgeSettings:
    simulator: str = setting(simulators.BUILT_IN, "builtin, editor, or the path of a Unity build")
    simulator_args: str = setting("", "More arguments for the simulator, as on a command line")
    host: str = setting(LOOPBACK, "The address to listen on. The protocol has no authentication")
    port: int = setting(0, f"0 takes a free port, or {EDITOR_PORT} for the editor", 0, 65535)
    timeout_s: float = setting(60.0, "A simulator that sends nothing for this long is given up", 0.5, 86400)
    seed: int = setting(0, "Of the first episode. Each later one takes the next", 0, wire.MAX_SEED)
    episodes: int = setting(0, "Pause after this many. 0 never does", 0, wire.MAX_SEED)
    speed: float = setting(1.0, "The most simulated seconds in a real one. 0 is as fast as it goes", 0, 1000)
    paused: bool = setting(False, "Start paused")
    lockstep: bool = setting(True, "Wait for perception and the grounder, and clear the map between episodes")
    join_graph: bool = setting(False, "Allow it to publish where other machines can hear")
    setting: str = setting("", "The setting of every episode. Empty lets the scene choose")


class BridgeNode(StackNode):
    """Services only leave orders. One worker thread steps the simulator and publishes."""

    def __init__(self) -> None:
        super().__init__("unity_bridge")
        self._settings = settings = declare(self, BridgeSettings())
        if not (settings.join_graph or _confined()):
            raise SetupError("its sentences, TF and clock could reach a robot; use simulation.launch.py, or join_graph")
        simulators.check_setting(settings.simulator, settings.setting)
        command = simulators.command(settings.simulator, settings.simulator_args)
        port = settings.port or (0 if command else EDITOR_PORT)
        self._host = Host(command, settings.host, port, settings.timeout_s)

        self._orders = threading.Condition()
        self._reset: wire.Reset | None = wire.Reset(settings.seed, settings.setting)
        self._seed, self._setting = settings.seed, settings.setting
        self._paused, self._steps, self._closing = settings.paused, 0, False
        self._last: Snapshot | None = None
        self._reply = self._lost = ""
        self._clock_s, self._episodes, self._stepped_at = 0.0, 0, time.monotonic()

        self._outlet = SimulationOutlet(self)
        self._lockstep = Lockstep(self, lambda: self._closing) if settings.lockstep else None
        self.listen(String, "reply", self._on_reply)
        self.serve(ResetSimulation, "simulation/reset", self._on_reset)
        self.serve(SetBool, "simulation/pause", self._on_pause)
        self.serve(Trigger, "simulation/step", self._on_step)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()
        if not command:
            self.get_logger().info(f"Listening on {settings.host}:{self._host.port}. Press Play in the Unity editor.")

    def health(self) -> tuple[str, dict[str, Any]]:
        problem = self._lost
        if not (problem or self._paused) and time.monotonic() - self._stepped_at > STALLED_S:
            held = self._lockstep and self._lockstep.waiting_for
            problem = f"waiting for {held or f'the simulator, on port {self._host.port}'}"
        state = {"episodes finished": self._episodes, "seed": self._seed, "paused": self._paused}
        return problem, {**state, "port": self._host.port, "simulator lost": bool(self._lost)}

    def close(self) -> None:
        with self._orders:
            self._closing = True
            self._orders.notify()
        self._host.interrupt()
        self._worker.join()
        self._host.close()

    def _on_reply(self, message: String) -> None:
        self._reply = message.data

    def _on_reset(self, request: Any, _response: Any) -> str:
        if request.seed < 0:
            raise InputError(f"the seed must not be negative, but is {request.seed}")
        simulators.check_setting(self._settings.simulator, request.setting)
        with self._orders:
            self._reset, self._steps = wire.Reset(request.seed, request.setting), 1  # a paused simulation shows it too
            self._orders.notify()
        return f"The next episode has the seed {request.seed}."

    def _on_pause(self, request: Any, _response: Any) -> str:
        with self._orders:
            self._paused, self._steps = request.data, 0
            self._orders.notify()
        return "Paused." if request.data else "Running."

    def _on_step(self, _request: Any, _response: Any) -> str:
        with self._orders:
            self._steps, self._paused = self._steps + 1 if self._paused else 1, True
            self._orders.notify()
        return "Paused, after one more frame."

    def _work(self) -> None:
        delay_s = 0.0
        while True:
            with self._orders:
                self._orders.wait_for(lambda: self._closing, delay_s)
                self._orders.wait_for(lambda: self._closing or self._steps or not self._paused)
                if self._closing:
                    return
                reset, self._reset, self._steps = self._reset, None, max(self._steps - 1, 0)
            began = time.monotonic()
            try:
                passed_s = self._advance(reset)
                delay_s = passed_s / self._settings.speed - (time.monotonic() - began) if self._settings.speed else 0
            except Exception as error:
                if not self._closing:
                    self._lost, delay_s = f"{self.report(error)}; reconnecting", RETRY_S
                    self._next_episode()

    def _advance(self, reset: wire.Reset | None) -> float:
        """One frame. It returns the simulated time that passed."""
        last, reply, self._reply = self._last, self._reply, ""
        if reset:
            self._seed, self._setting = reset.seed, reset.setting
        now = self._last = self._host.reset(reset.seed, reset.setting) if reset else self._host.step(reply)
        self._lost, self._stepped_at = "", time.monotonic()
        if reset or last is None or last.episode != now.episode:
            last, passed_s = None, 0.0
            self._clock_s += EPISODE_GAP_S
            self._outlet.tick(now, self._clock_s)
            if self._lockstep:
                self._lockstep.clear_map()
        else:
            passed_s = max(now.time_s - last.time_s, NUDGE_S)
        self._publish(now, passed_s, first=last is None, speaks=now.sentence not in ("", last and last.sentence))
        if now.finished:
            self._episodes += 1
            self._next_episode()
            if self._episodes == self._settings.episodes:
                self._paused = True
        return passed_s

    def _publish(self, now: Snapshot, passed_s: float, first: bool, speaks: bool) -> None:
        def show(later_s: float = NUDGE_S) -> None:
            self._clock_s += later_s
            self._outlet.show(now, self._clock_s)

        def say() -> None:
            self._outlet.say(now, self._clock_s)

        show(passed_s)
        if self._lockstep:
            self._lockstep.keep_pace(self._clock_s, show, fully=first or speaks)
        if speaks:
            self._lockstep.ask(now.sentence, self._outlet.query, say) if self._lockstep else say()

    def _next_episode(self) -> None:
        with self._orders:
            self._reset = self._reset or wire.Reset((self._seed + 1) % wire.MAX_SEED, self._setting)


def _confined() -> bool:
    return (
        os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    )


def create() -> StackNode:
    return BridgeNode()
