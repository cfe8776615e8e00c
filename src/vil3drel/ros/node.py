"""What the nodes share: matched subscriptions, callbacks that cannot kill the node, and diagnostics."""

import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import rclpy.logging
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.signals import SignalHandlerOptions

from vil3drel.core.errors import Vil3drelError
from vil3drel.ros.subscription import MatchedSubscription, profile

NAMESPACE = "/vil3drel"
MATCH_PERIOD_S = 0.5  # how soon a best-effort or latched publisher is noticed
DIAGNOSTICS_PERIOD_S = 1.0  # the convention of diagnostic_updater
REPEAT_LOG_S = 10.0  # a fault that comes with every frame is logged this often
FAULT_SHOWN_S = 5.0  # long enough for a fault to be seen in a monitor


def init(arguments: list[str]) -> None:
    """Starts rclpy without its signal handlers, so that a node can still answer its open goals after Ctrl-C."""
    # Jazzy calls Humble's ROS_LOCALHOST_ONLY deprecated, twice, in every process that `isolate` has confined.
    rclpy.logging.set_logger_level("rcl", rclpy.logging.LoggingSeverity.ERROR)
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    rclpy.logging.set_logger_level("rcl", rclpy.logging.LoggingSeverity.UNSET)


class StackNode(Node):
    """Override `health` to fill in /diagnostics, and `close` to stop threads."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, namespace=NAMESPACE, **options)
        self._listeners: list[MatchedSubscription] = []
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._logged: dict[str, float] = {}
        self._fault, self._fault_at, self._faults = "", -FAULT_SHOWN_S, 0
        self._diagnostics = self.publisher(DiagnosticArray, "/diagnostics")
        self.every(MATCH_PERIOD_S, self._match)
        self.every(DIAGNOSTICS_PERIOD_S, self._diagnose)

    def health(self) -> tuple[str, dict[str, Any]]:
        """What is wrong, or "", and figures to show."""
        return "", {}

    def close(self) -> None:
        """Called once, after the last callback."""

    def now_s(self) -> float:
        """ROS time, which is the bag's or the simulator's under `use_sim_time`."""
        return self.get_clock().now().nanoseconds / 1e9

    def running_s(self) -> float:
        """ROS time for measuring ages: a paused bag pauses it, but a /clock that never started does not."""
        return self.now_s() or time.monotonic()

    def publisher(self, kind: type, topic: str, depth: int = 10, latched: bool = False) -> Any:
        # Each default event handler costs the executor time at every wake-up.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(kind, topic, profile(depth, latched=latched), event_callbacks=events)

    def listen(
        self, kinds: type | Sequence[type], topic: str, callback: Callable, depth: int = 10, **options: bool
    ) -> MatchedSubscription:
        """Subscribes to publishers of any quality of service. Only state, never a command, should `replay`."""
        types = kinds if isinstance(kinds, Sequence) else [kinds]
        self._listeners.append(MatchedSubscription(self, types, topic, self.guarded(callback), depth, **options))
        return self._listeners[-1]

    def every(self, period_s: float, callback: Callable[[], Any]) -> Any:
        """A timer that also runs while simulated time stands still or jumps."""
        return self.create_timer(period_s, self.guarded(callback), clock=self._steady)

    def serve(self, kind: type, name: str, handler: Callable[[Any, Any], str]) -> None:
        """A service whose response has `success` and `message`. `handler` returns the message, or raises."""

        def respond(request: Any, response: Any) -> Any:
            try:
                response.message = handler(request, response)
                response.success = True
            except Exception as error:
                response.message = self.report(error)
            return response

        self.create_service(kind, name, respond)

    def guarded(self, callback: Callable) -> Callable:
        """`callback`, with its errors logged instead of raised."""

        def call(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except Exception as error:
                self.report(error)

        return call

    def report(self, error: Exception) -> str:
        """Logs an error, shows it in /diagnostics, and returns its one line."""
        expected = isinstance(error, Vil3drelError | OSError)
        self._fault = str(error) if expected else f"internal error: {error!r}"
        self._fault_at, self._faults = time.monotonic(), self._faults + 1
        self.warn(self._fault if expected else "".join(traceback.format_exception(error)))
        return self._fault

    def warn(self, text: str) -> None:
        """Logs `text`, unless it was logged just now."""
        now, key = time.monotonic(), gist(text)
        self._logged = {old: at for old, at in list(self._logged.items()) if now - at < REPEAT_LOG_S}
        if key not in self._logged:
            self._logged[key] = now
            self.get_logger().warning(text)

    def _match(self) -> None:
        for listener in self._listeners:
            listener.match()

    def _diagnose(self) -> None:
        problem, figures = self.health()
        if not problem and time.monotonic() - self._fault_at < FAULT_SHOWN_S:
            problem = self._fault
        figures = {**figures, "errors": self._faults, "last error": self._fault}
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=problem or "ok",
            hardware_id="vil3drel",
            values=[KeyValue(key=key, value=_shown(value)) for key, value in figures.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def gist(text: str) -> str:
    """A message without its figures, which change from one time to the next."""
    return "".join(filter(str.isalpha, text))


def _shown(value: Any) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)
