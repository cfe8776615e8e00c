"""The `scorer` node: compares each answer with the simulation's truth, and publishes the verdict on `score`."""

import json
from typing import Any

from std_msgs.msg import String
from vil3drel_msgs import msg

from vil3drel.evaluation.episodes import WRONG_BOX, Tally
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.pairing import Pairing
from vil3drel.ros.simulation_outlet import truth_from


class ScorerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("scorer")
        self._tally = Tally()
        self._score = self.publisher(String, "score", depth=100)
        pairing = Pairing(self._on_answer)
        self._truth = self.listen(msg.Truth, "truth", pairing.add_truth)
        self.listen(msg.Answer, "answer", pairing.add_answer)

    def health(self) -> tuple[str, dict[str, Any]]:
        tally = self._tally
        return self._truth.problem, {
            "episodes": tally.episodes.total(),
            "episodes right": tally.episodes[True],
            "wrong boxes": tally.sentences[WRONG_BOX],
        }

    def _on_answer(self, truth: msg.Truth, message: msg.Answer) -> None:
        verdict = self._tally.add(truth_from(truth), convert.answer_from(message))
        score = {key: getattr(truth, key) for key in ("seed", "setting", "sentence", "expected")}
        self._score.publish(String(data=json.dumps({**score, "status": message.status, "verdict": verdict})))
        self.get_logger().info(f'"{truth.sentence}" -> {message.status}: {verdict}. So far {self._tally}.')


def create() -> StackNode:
    return ScorerNode()
