"""The `ground` action's open goals. None blocks the executor while it waits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from action_msgs.msg import GoalStatus
from rclpy import get_global_executor
from vil3drel_msgs import msg

from vil3drel.core.answer import Status
from vil3drel.core.cues import Cues
from vil3drel.ros.action_server import GroundServer, Ticket
from vil3drel.ros.backlog import Backlog
from vil3drel.ros.node import StackNode

CHECK_PERIOD_S = 0.05  # how soon a timeout or a cancellation takes effect
FLUSH_S = 0.3  # for a client to ask for its result, and get it


@dataclass(frozen=True)
class Question:
    sentence: str
    conversation: str
    people: tuple[Cues, ...]


@dataclass(eq=False)
class Goal:
    """`question` is None while the goal waits for something to be said."""

    ticket: Ticket
    conversation: str
    deadline_s: float
    question: Question | None = None

    @cached_property
    def answer(self) -> msg.Answer:
        """The best so far."""
        conversation_id = self.ticket.request.conversation_id
        return msg.Answer(status=Status.NOT_FOUND.value, reply="I heard nothing.", conversation_id=conversation_id)


class Goals:
    """`accepted` is called with each new goal, and `expired` with one on `hold` whose time is up."""

    def __init__(
        self, node: StackNode, backlog: Backlog, accepted: Callable[[Goal], None], expired: Callable[[Goal], None]
    ) -> None:
        self.open: list[Goal] = []
        self._node = node
        self._accepted, self._expired = node.guarded(accepted), node.guarded(expired)
        self._timer = node.every(CHECK_PERIOD_S, self._check)
        self._timer.cancel()
        self._server = GroundServer(node, self._accept, backlog.afterwards)

    def hold(self, goal: Goal) -> None:
        """Keeps a goal open until it is finished, cancelled or out of time."""
        if goal not in self.open:
            self.open.append(goal)
        if self._timer.is_canceled():
            self._timer.reset()

    def finish(self, goal: Goal, answer: msg.Answer) -> None:
        if goal in self.open:
            self.open.remove(goal)
        if goal.ticket.cancelled:
            status, answer = GoalStatus.STATUS_CANCELED, goal.answer  # which has no target
        else:
            status = GoalStatus.STATUS_ABORTED if answer.refused else GoalStatus.STATUS_SUCCEEDED
        self._server.end(goal.ticket, status, answer)

    def flush(self) -> None:
        """Sends the results of finished goals, once the executor has stopped."""
        end_s = time.monotonic() + FLUSH_S
        while (left_s := end_s - time.monotonic()) > 0:
            (self._node.executor or get_global_executor()).spin_once(left_s)

    def report(self, goal: Goal, answer: msg.Answer) -> None:
        if answer.reply != goal.answer.reply:
            self._server.report(goal.ticket, answer)
        goal.answer = answer

    def active(self) -> list[Goal]:
        """The open goals that nobody has cancelled, oldest first."""
        return [goal for goal in self.open if not goal.ticket.cancelled]

    def _accept(self, ticket: Ticket) -> None:
        request = ticket.request
        # ROS does not say which client sent a goal, so one with no conversation id shares nothing with any other.
        conversation = f"id {request.conversation_id}" if request.conversation_id else ticket.id.hex()
        self._accepted(Goal(ticket, conversation, time.monotonic() + max(0.0, request.timeout_s)))

    def _check(self) -> None:
        for goal in list(self.open):
            if goal.ticket.cancelled:
                self.finish(goal, goal.answer)
            elif time.monotonic() >= goal.deadline_s:
                self._expired(goal)
        if not self.open:
            self._timer.cancel()
