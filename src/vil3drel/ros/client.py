"""A blocking client of a running stack, for scripts: show it frames, ask it things, call its services."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String
from unique_identifier_msgs.msg import UUID
from vil3drel_msgs import msg
from vil3drel_msgs.action import Ground

from vil3drel.core.answer import Answer
from vil3drel.core.cues import Cues
from vil3drel.core.errors import SetupError
from vil3drel.core.frame import Frame
from vil3drel.core.scene import Scene
from vil3drel.inputs.messages import stamp_s
from vil3drel.ros import convert
from vil3drel.ros.node import NAMESPACE, StackNode, init
from vil3drel.ros.sensor_messages import CameraPublisher
from vil3drel.ros.subscription import BURST, profile

Result = TypeVar("Result")

WAIT_S = 120.0
FIRST_START_S = 900.0  # the first start downloads and compiles the networks
SETTLING_S, INTRODUCTION_S = 0.5, 5.0  # the least and the most to wait for a new grounder to discover a client
POLL_S = 0.05
RESEND_S = 0.5  # `show` repeats its frame, as a camera would, and `ask` its requests


class Observer(StackNode):
    """A node with no thread: messages arrive while a method waits. `check` is called meanwhile, and may raise."""

    def __init__(self, namespace: str = NAMESPACE, check: Callable[[], None] = lambda: None) -> None:
        super().__init__(f"client_{time.monotonic_ns()}", start_parameter_services=False)
        self.prefix, self._check = namespace.rstrip("/") + "/", check
        self.diagnostics: dict[str, Any] = {}
        self.listen(DiagnosticArray, "/diagnostics", self._note_diagnostics)
        self.every(POLL_S, lambda: None)  # cheaper than a timeout, for which rclpy makes a timer at each wait
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def wait(self, condition: Callable[[], Result | None], what: str, timeout_s: float = WAIT_S) -> Result:
        """The first true value of `condition`."""
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise SetupError(f"waited {timeout_s:.0f} s for {what}")
            self._check()
            self._spinner.spin_once()
        return result

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._spinner.spin_once(left)

    def result(self, future: Any, what: str, timeout_s: float = WAIT_S) -> Any:
        self.wait(future.done, what, timeout_s)
        return future.result()

    def _note_diagnostics(self, message: DiagnosticArray) -> None:
        self.diagnostics.update({status.name: status for status in message.status})

    def _diagnose(self) -> None:
        """A script is no part of the robot, so it stays out of /diagnostics."""


class Client(Observer):
    def __init__(self, namespace: str = NAMESPACE, check: Callable[[], None] = lambda: None) -> None:
        super().__init__(namespace, check)
        self.answers: deque[msg.Answer] = deque(maxlen=BURST)
        self.objects: msg.Scene | None = None
        self._introduced = False
        self.camera = CameraPublisher(self, self.prefix)
        self.query = self.publisher(String, self.prefix + "query", BURST)
        self.cues = self.publisher(msg.Cues, self.prefix + "cues")
        deep = {"goal_service_qos_profile": profile(BURST), "result_service_qos_profile": profile(BURST)}
        self.action = ActionClient(self, Ground, self.prefix + "ground", **deep)
        self.listen(msg.Answer, self.prefix + "answer", self.answers.append, BURST)
        self.listen(msg.Scene, self.prefix + "objects", lambda scene: setattr(self, "objects", scene), 1, replay=True)

    def wait_for_grounder(self, timeout_s: float = FIRST_START_S) -> None:
        def found() -> bool:
            return bool(self.action.server_is_ready() and self.query.get_subscription_count())

        if self._introduced and found():
            return
        self.wait(found, "a grounder", timeout_s)
        # Discovery has two directions, and DDS drops a response to a client that the server has not met yet.
        # A fresh diagnostic shows that the grounder has met this one.
        name, until_s = self.prefix + "grounder", time.monotonic() + INTRODUCTION_S
        self.diagnostics.pop(name, None)
        self.pause(SETTLING_S)
        self.wait(lambda: name in self.diagnostics or time.monotonic() > until_s, "the grounder's diagnostics")
        self._introduced = True

    def show(self, frame: Frame, timeout_s: float = FIRST_START_S) -> Scene:
        """Publishes `frame`, stamped now, until `objects` holds what was seen in it, and no copy is under way."""
        self.wait(self.camera.connected, "a perception node", timeout_s)
        start_s, sent_s = self.now_s(), 0.0

        def seen() -> msg.Scene | None:
            nonlocal sent_s
            scene = self.objects
            if scene and not scene.naming and (shown_s := stamp_s(scene.header.stamp)) >= start_s:
                return scene if shown_s > sent_s - RESEND_S / 2 else None
            if self.now_s() > sent_s + RESEND_S:
                self.camera.publish(frame, sent_s := self.now_s())
            return None

        return convert.scene_from(self.wait(seen, "objects in the frame", timeout_s))

    def gesture(self, cues: Cues, frame_id: str) -> None:
        self.cues.publish(convert.cues_message(cues, frame_id))

    def say(self, sentence: str) -> Answer:
        """Asks on the `query` topic."""
        self.wait_for_grounder()
        self.answers.clear()
        self.query.publish(String(data=sentence))
        return convert.answer_from(self.wait(lambda: self.answers, "an answer")[0])

    def send_goal(self, sentence: str, timeout_s: float = 0.0, conversation: str = "") -> Any:
        self.wait_for_grounder()
        goal = Ground.Goal(sentence=sentence, timeout_s=float(timeout_s), conversation_id=conversation)
        goal_id = UUID(uuid=list(uuid.uuid4().bytes))  # the grounder takes each id once
        return self._insist(lambda: self.action.send_goal_async(goal, goal_uuid=goal_id), "the goal to arrive", WAIT_S)

    def ask(self, sentence: str, timeout_s: float = 0.0, conversation: str = "") -> Answer:
        """Asks through the `ground` action."""
        handle = self.send_goal(sentence, timeout_s, conversation)
        outcome = self._insist(handle.get_result_async, "an answer", timeout_s + WAIT_S)
        if outcome.status == GoalStatus.STATUS_UNKNOWN:
            raise SetupError("the grounder restarted before it had answered")
        return convert.answer_from(outcome.result.answer)

    def call(self, kind: Any, service: str, **request: Any) -> Any:
        caller = self.create_client(kind, self.prefix + service)
        try:
            self.wait(caller.service_is_ready, f"the service {service}")
            return self.result(caller.call_async(kind.Request(**request)), f"{service} to respond")
        finally:
            self.destroy_client(caller)

    def close(self) -> None:
        self.action.destroy()

    def _insist(self, send: Callable[[], Any], what: str, timeout_s: float) -> Any:
        """Repeats a request ever less often, since DDS drops those to a grounder that has only just restarted."""
        sent, start_s = [send()], time.monotonic()

        def answered() -> Any:
            done = next((future for future in sent if future.done()), None)
            if not done and time.monotonic() - start_s > RESEND_S * len(sent) ** 2:
                sent.append(send())
            return done

        return self.wait(answered, what, timeout_s).result()


@contextmanager
def connect(namespace: str = NAMESPACE, check: Callable[[], None] = lambda: None, kind: type = Client) -> Iterator[Any]:
    """A `Client`. It starts rclpy, and stops it afterwards, unless that is already running."""
    owner = not rclpy.ok()
    if owner:
        init([])
    client = kind(namespace, check)
    try:
        yield client
    finally:
        client.close()
        client.destroy_node()
        if owner:
            rclpy.try_shutdown()
