"""The `ground` action on the wire. A result goes out the moment that it is known, and the bookkeeping follows.

rclpy's own order, with three status messages and three rounds of the executor first, takes longer than the query.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatus
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import GoalEvent, RCLError, ServerGoalHandle
from rclpy.node import Node
from vil3drel_msgs import msg
from vil3drel_msgs.action import Ground

from vil3drel.ros.subscription import BURST, profile

LISTED_S = 0.2  # how long a finished goal stays in the status messages, which every client reads whole
KEEP_RESULTS_S = 60.0  # and how long its result can be fetched
ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: GoalEvent.SUCCEED,
    GoalStatus.STATUS_ABORTED: GoalEvent.ABORT,
    GoalStatus.STATUS_CANCELED: GoalEvent.CANCELED,
}


@dataclass(eq=False)
class Ticket:
    """`outcome` is a status and an answer, and `askers` holds the requests that wait for it."""

    id: bytes
    request: Ground.Goal
    handle: ServerGoalHandle | None = None
    outcome: tuple[int, msg.Answer] | None = None
    askers: list[Any] = field(default_factory=list)

    @property
    def cancelled(self) -> bool:
        return self.handle is not None and self.handle.is_cancel_requested


class GroundServer(ActionServer):
    """`accepted` gets each new goal's ticket, which it may `end` then or later. `defer` takes what can wait."""

    def __init__(self, node: Node, accepted: Callable[[Ticket], None], defer: Callable[[Callable], None]) -> None:
        self._accepted, self._defer = accepted, defer
        self._tickets: dict[bytes, Ticket] = {}
        self._ended: deque[tuple[float, bytes]] = deque()
        # Filled in for each goal, since making a message takes as long as sending it.
        self._receipt, self._response = Ground.Impl.SendGoalService.Response(), Ground.Impl.GetResultService.Response()
        super().__init__(
            node,
            Ground,
            "ground",
            execute_callback=lambda _: Ground.Result(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            goal_service_qos_profile=profile(BURST),
            result_service_qos_profile=profile(BURST),
            result_timeout=LISTED_S,
        )

    def report(self, ticket: Ticket, answer: msg.Answer) -> None:
        message = Ground.Impl.FeedbackMessage()
        message.goal_id.uuid, message.feedback.answer = list(ticket.id), answer
        self._handle.publish_feedback(message)

    def end(self, ticket: Ticket, status: int, answer: msg.Answer) -> None:
        ticket.outcome = status, answer
        while ticket.askers:
            self._respond(ticket.askers.pop(), *ticket.outcome)
        # The client has usually asked for its result while the answer was being worked out.
        header, request = self._handle.take_result_request(Ground.Impl.GetResultService.Request)
        if request is not None:
            self._serve(header, request)
        self._ended.append((now_s := time.monotonic(), ticket.id))
        while now_s - self._ended[0][0] > KEEP_RESULTS_S:
            self._tickets.pop(self._ended.popleft()[1], None)
        if ticket.handle:
            ticket.handle._update_state(ENDINGS[status])

    async def _execute_goal_request(self, taken: tuple[Any, Any]) -> None:
        header, request = taken
        ticket, receipt = Ticket(request.goal_id.uuid.tobytes(), request.goal), self._receipt
        receipt.accepted = ticket.id not in self._tickets and ticket.id not in self._goal_handles
        receipt.stamp = self._node.get_clock().now().to_msg()
        try:
            self._handle.send_goal_response(header, receipt)
        except RCLError:  # the client has gone
            return
        if not receipt.accepted:
            return
        self._tickets[ticket.id] = ticket
        self._accepted(ticket)
        announce = partial(self._announce, ticket, request.goal_id, receipt.stamp)
        self._defer(announce) if ticket.outcome else announce()

    async def _execute_get_result_request(self, taken: tuple[Any, Any]) -> None:
        self._serve(*taken)

    async def _execute_expire_goals(self, expired: Any) -> None:
        for goal in expired:
            self._goal_handles.pop(goal.goal_id.uuid.tobytes()).destroy()

    def _announce(self, ticket: Ticket, goal_id: Any, stamp: Any) -> None:
        """From here on the goal is in the status messages, and can be cancelled."""
        handle = ServerGoalHandle(self, GoalInfo(goal_id=goal_id, stamp=stamp), ticket.request)
        ticket.handle = self._goal_handles[ticket.id] = handle
        handle._update_state(GoalEvent.EXECUTE)
        if ticket.outcome:
            handle._update_state(ENDINGS[ticket.outcome[0]])

    def _serve(self, header: Any, request: Any) -> None:
        ticket = self._tickets.get(request.goal_id.uuid.tobytes())
        if ticket is None:
            self._respond(header, GoalStatus.STATUS_UNKNOWN, msg.Answer())
        elif ticket.outcome:
            self._respond(header, *ticket.outcome)
        else:
            ticket.askers.append(header)

    def _respond(self, header: Any, status: int, answer: msg.Answer) -> None:
        self._response.status, self._response.result.answer = status, answer
        with suppress(RCLError):  # the client has gone
            self._handle.send_result_response(header, self._response)
