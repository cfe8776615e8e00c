"""The `ground` action's open goals. None blocks the executor: a goal is executed only once its answer is known."""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy import get_global_executor
from rclpy.action import ActionServer, CancelResponse
from rclpy.impl.implementation_singleton import rclpy_implementation
from vil3drel_msgs import msg
from vil3drel_msgs.action import Ground

from vil3drel.core.answer import Status
from vil3drel.core.cues import Cues
from vil3drel.ros.node import StackNode
from vil3drel.ros.subscription import BURST, profile

CHECK_PERIOD_S = 0.05  # how soon a timeout or a cancellation takes effect
LISTED_S = 0.2  # how long a finished goal stays in the status messages
KEEP_RESULTS_S = 60.0  # and how long its result can be fetched
FLUSH_S = 0.3  # for a client to ask for its result, and get it


@dataclass(frozen=True)
class Question:
    sentence: str
    conversation: str
    people: tuple[Cues, ...]


@dataclass(eq=False)
class Goal:
    """`question` is None while the goal waits for something to be said. `answer` is the best so far."""

    handle: Any
    conversation: str
    deadline_s: float
    answer: msg.Answer
    question: Question | None = None


class _Server(ActionServer):
    """Keeps results for longer than it lists their goals, and can send one at once.

    Each goal causes three status messages, and every client reads every goal in each, which soon costs more than the
    query does.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._unlisted: deque[tuple[float, Any]] = deque()
        super().__init__(*arguments, result_timeout=LISTED_S, **options)

    async def _execute_expire_goals(self, expired_goals: Any) -> None:
        now_s = time.monotonic()
        self._unlisted.append((now_s, expired_goals))
        while now_s - self._unlisted[0][0] > KEEP_RESULTS_S:
            await super()._execute_expire_goals(self._unlisted.popleft()[1])

    def hasten(self, handle: Any, result: Ground.Result) -> None:
        """Sends a success to a client that has asked for it. rclpy would take two status messages and three rounds."""
        service = Ground.Impl.GetResultService
        header, request = self._handle.take_result_request(service.Request)
        if request is not None and request.goal_id == handle.goal_id:
            with suppress(rclpy_implementation.RCLError):  # the client has gone
                response = service.Response(status=GoalStatus.STATUS_SUCCEEDED, result=result)
                self._handle.send_result_response(header, response)
                os.sched_yield()  # the client's threads often wake on this core
        elif request is not None:
            self._node.executor.create_task(self._execute_get_result_request, (header, request))


class Goals:
    """`accepted` is called with each new goal, and `expired` with one on `hold` whose time is up."""

    def __init__(self, node: StackNode, accepted: Callable[[Goal], None], expired: Callable[[Goal], None]) -> None:
        self.open: list[Goal] = []
        self._node = node
        self._accepted, self._expired = node.guarded(accepted), node.guarded(expired)
        self._timer = node.every(CHECK_PERIOD_S, self._check)
        self._timer.cancel()
        self._server = _Server(
            node,
            Ground,
            "ground",
            execute_callback=lambda _: Ground.Result(),
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            goal_service_qos_profile=profile(BURST),
            result_service_qos_profile=profile(BURST),
        )

    def hold(self, goal: Goal) -> None:
        """Keeps a goal open until it is finished, cancelled or out of time."""
        if goal not in self.open:
            self.open.append(goal)
        if self._timer.is_canceled():
            self._timer.reset()

    def finish(self, goal: Goal, answer: msg.Answer) -> None:
        cancelled = goal.handle.is_cancel_requested
        if not (cancelled or answer.refused):
            self._server.hasten(goal.handle, Ground.Result(answer=answer))

        def conclude(handle: Any) -> Ground.Result:
            if cancelled:
                handle.canceled()
                return Ground.Result(answer=goal.answer)  # which has no target
            handle.abort() if answer.refused else handle.succeed()
            return Ground.Result(answer=answer)

        if goal in self.open:
            self.open.remove(goal)
        goal.handle.execute(conclude)

    def flush(self) -> None:
        """Sends the results of finished goals, once the executor has stopped."""
        end_s = time.monotonic() + FLUSH_S
        while (left_s := end_s - time.monotonic()) > 0:
            (self._node.executor or get_global_executor()).spin_once(left_s)

    def report(self, goal: Goal, answer: msg.Answer) -> None:
        if answer.reply != goal.answer.reply:
            goal.handle.publish_feedback(Ground.Feedback(answer=answer))
        goal.answer = answer

    def active(self) -> list[Goal]:
        """The open goals that nobody has cancelled, oldest first."""
        return [goal for goal in self.open if not goal.handle.is_cancel_requested]

    def _accept(self, handle: Any) -> None:
        request = handle.request
        silence = msg.Answer(
            status=Status.NOT_FOUND.value, reply="I heard nothing.", conversation_id=request.conversation_id
        )
        # ROS does not say which client sent a goal, so one with no conversation id shares nothing with any other.
        conversation = f"id {request.conversation_id}" if request.conversation_id else bytes(handle.goal_id.uuid).hex()
        goal = Goal(handle, conversation, time.monotonic() + max(0.0, request.timeout_s), silence)
        self._accepted(goal)

    def _check(self) -> None:
        for goal in list(self.open):
            if goal.handle.is_cancel_requested:
                self.finish(goal, goal.answer)
            elif time.monotonic() >= goal.deadline_s:
                self._expired(goal)
        if not self.open:
            self._timer.cancel()
