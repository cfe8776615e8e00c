"""The `scorer` node: compares each answer with the simulation's truth, and publishes the verdict on `score`."""

import json
from collections import deque
from typing import Any

from std_msgs.msg import String
from vil3drel_msgs import msg

from vil3drel.evaluation.episodes import WRONG_BOX, Tally
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.simulation_outlet import truth_from

UNPAIRED = 16  # sentences that may await their answers, where the simulation does not wait for the stack


class ScorerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("scorer")
        self._tally = Tally()
        self._truths: deque[msg.Truth] = deque(maxlen=UNPAIRED)
        self._score = self.publisher(String, "score", depth=100)
        # rclpy serves subscriptions in the order of their making, so a truth is known before its answer.
        self._truth = self.listen(msg.Truth, "truth", self._truths.append)
        self.listen(msg.Answer, "answer", self._on_answer)

    def health(self) -> tuple[str, dict[str, Any]]:
        tally = self._tally
        return self._truth.problem, {
            "episodes": tally.episodes.total(),
            "episodes right": tally.episodes[True],
            "wrong boxes": tally.sentences[WRONG_BOX],
        }

    def _on_answer(self, message: msg.Answer) -> None:
        truth = next((entry for entry in reversed(self._truths) if entry.sentence == message.sentence), None)
        if truth is None:  # somebody else asked
            return
        self._truths.remove(truth)
        verdict = self._tally.add(truth_from(truth), convert.answer_from(message))
        score = {key: getattr(truth, key) for key in ("seed", "setting", "sentence", "expected")}
        self._score.publish(String(data=json.dumps({**score, "status": message.status, "verdict": verdict})))
        self.get_logger().info(f'"{truth.sentence}" -> {message.status}: {verdict}. So far {self._tally}.')


def create() -> StackNode:
    return ScorerNode()
