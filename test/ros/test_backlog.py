"""A node that is short of time refuses what has waited too long, and loses nothing."""

import time

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from std_msgs.msg import String

from vil3drel.ros import backlog
from vil3drel.ros.client import Observer, connect
from vil3drel.ros.subscription import BURST


def test_an_overload_is_refused_in_order_and_then_passes(monkeypatch):
    monkeypatch.setattr(backlog, "MAX_WAIT_S", 0.2)
    with connect(kind=Observer) as node:
        waiting, outcomes = backlog.Backlog(node), []

        def receive(message):
            def work():
                time.sleep(0.05)
                outcomes.append((message.data, "done"))

            waiting.add(work, lambda cause: outcomes.append((message.data, cause)))

        node.listen(String, "overload", receive, BURST)
        sender = node.publisher(String, "overload", BURST)
        node.wait(sender.get_subscription_count, "the subscription")
        texts = [str(number) for number in range(100)]
        for text in texts:
            sender.publish(String(data=text))
        node.wait(lambda: len(outcomes) == len(texts), "every outcome")
        assert [text for text, _ in outcomes] == texts
        assert outcomes[0][1] == "done" and sum("too busy" in cause for _, cause in outcomes) > 50

        node.pause(0.1)
        sender.publish(String(data="later"))
        node.wait(lambda: len(outcomes) > len(texts), "one more")
        assert outcomes[-1] == ("later", "done")
