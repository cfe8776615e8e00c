"""Holds a simulation back until the stack has kept up, so that a slow machine gives the answers of a fast one."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from std_srvs.srv import Trigger
from vil3drel_msgs import msg

from vil3drel.inputs.messages import stamp_s
from vil3drel.ros.node import StackNode

# Simulated time may run this far ahead of the map. A held gesture is then seen several times.
MAX_LEAD_S = 0.4
# A node that was starting, or has been restarted, missed what was sent. It is sent again this often.
RESEND_S = 2.0
# A grounder that dies on a sentence never answers it.
ANSWER_TIMEOUT_S = 30.0
ROUNDING_S = 1e-6


class Lockstep:
    """Its methods block, and so are for a worker thread. Setting `released` ends any wait."""

    def __init__(self, node: StackNode, released: Callable[[], bool]) -> None:
        self.waiting_for = ""
        self._released, self._news = released, threading.Event()
        self._mapped_s, self._naming = -math.inf, False
        self._answered: str | None = None
        self._clear = node.create_client(Trigger, "clear_map")
        node.listen(msg.Scene, "objects", self._on_objects, depth=1, replay=True)
        self._answers = node.listen(msg.Answer, "answer", self._on_answer)

    def clear_map(self) -> None:
        """Each episode is another room."""
        while self._wait("the perception node to start", self._clear.service_is_ready):
            cleared = self._clear.call_async(Trigger.Request())
            cleared.add_done_callback(lambda _: self._news.set())
            if self._wait("the map to be cleared", cleared.done, ANSWER_TIMEOUT_S):
                break
            self._clear.remove_pending_request(cleared)
        self._mapped_s = -math.inf

    def keep_pace(self, now_s: float, resend: Callable[[], None], fully: bool) -> None:
        """With `fully`, until the frame at `now_s` is in the map and everything in it has its name."""

        def caught_up() -> bool:
            lead_s = now_s - self._mapped_s
            return -MAX_LEAD_S < lead_s < (ROUNDING_S if fully else MAX_LEAD_S) and not (fully and self._naming)

        while not self._wait("perception to catch up", caught_up, RESEND_S) and not self._released():
            if not self._naming:
                resend()

    def ask(self, sentence: str, query: Any, say: Callable[[], None]) -> None:
        """Says it once a grounder listens, and waits for the answer."""
        if self._wait("the grounder to start", lambda: query.get_subscription_count() and not self._answers.problem):
            self._answered = None
            say()
            self._wait("an answer", lambda: self._answered and sentence.startswith(self._answered), ANSWER_TIMEOUT_S)

    def _on_objects(self, message: msg.Scene) -> None:
        self._naming, self._mapped_s = message.naming, stamp_s(message.header.stamp)
        self._news.set()

    def _on_answer(self, message: msg.Answer) -> None:
        self._answered = message.sentence
        self._news.set()

    def _wait(self, what: str, condition: Callable[[], Any], timeout_s: float = math.inf) -> bool:
        deadline = time.monotonic() + timeout_s
        while not (met := bool(condition())) and not self._released() and time.monotonic() < deadline:
            self.waiting_for = what
            self._news.wait(0.1)
            self._news.clear()
        if met:
            self.waiting_for = ""
        return met
