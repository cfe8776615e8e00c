"""A subscription that takes its quality of service, and its message type, from whoever publishes."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

# Where image_transport puts the compressed forms of a topic.
TRANSPORTS = ("/compressedDepth", "/compressed")
BURST = 1000  # the depth of queues of queries and answers; with the usual 10, a burst would lose some


def profile(depth: int, reliable: bool = True, latched: bool = False) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def type_name(message_type: type) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"


class MatchedSubscription:
    """Reliable while every publisher is, since best effort loses large messages and reliable hears no best effort.

    With `replay`, it also gets what latched publishers sent before it existed. With several `types`, the topic may
    have any of them, and its compressed forms are used when it has no publisher. With `drain`, everything that has
    arrived is handled in one go. With `lossy`, it is always best effort. Call `match` now and then.
    """

    def __init__(
        self,
        node: Node,
        types: Sequence[type],
        topic: str,
        callback: Callable[[Any], None],
        depth: int,
        replay: bool = False,
        drain: bool = False,
        lossy: bool = False,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.fallback = ""  # used while `topic` has no publisher
        self.problem = ""
        self._node, self._callback, self._depth, self._replay = node, callback, depth, replay
        self._drain, self._lossy = drain, lossy
        self._types = {type_name(kind): kind for kind in types}
        self._choice = (self.topic, types[0], not lossy, False)
        self._subscription = self._subscribe()
        self.match()

    def match(self) -> None:
        self.problem = f"nothing publishes {self.topic}"
        suffixes = ("", *TRANSPORTS) if len(self._types) > 1 else ("",)
        for topic in (name + suffix for name in (self.topic, self.fallback) if name for suffix in suffixes):
            publishers = self._node.get_publishers_info_by_topic(topic)
            offers = [entry for entry in publishers if entry.topic_type in self._types]
            if offers:
                self.problem = ""
                self._adopt(topic, offers)
                return
            if publishers:
                self.problem = f"{topic} is {publishers[0].topic_type}, not {' or '.join(self._types)}"

    @property
    def source(self) -> str:
        """The topic that is really in use."""
        return self._choice[0]

    @property
    def delivery(self) -> str:
        _, _, reliable, latched = self._choice
        return ("reliable" if reliable else "best effort") + (", latched" if latched else "")

    def _adopt(self, topic: str, offers: list[Any]) -> None:
        reliable = all(offer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        reliable &= not self._lossy
        latched = all(offer.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        choice = (topic, self._types[min(offer.topic_type for offer in offers)], reliable, latched and self._replay)
        if choice != self._choice:
            self._node.destroy_subscription(self._subscription)
            self._choice = choice
            self._subscription = self._subscribe()

    def _subscribe(self) -> Any:
        topic, kind, reliable, latched = self._choice
        # rclpy's default event handlers would warn of the mismatch that `match` is about to mend.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        qos = profile(self._depth, reliable, latched)
        return self._node.create_subscription(kind, topic, self._receive, qos, event_callbacks=events)

    def _receive(self, message: Any) -> None:
        self._callback(message)
        # The executor takes one message from each subscription in turn, so under load a fast topic falls behind.
        for _ in range(self._depth if self._drain else 0):
            with self._subscription.handle:
                taken = self._subscription.handle.take_message(self._subscription.msg_type, False)
            if taken is None:
                return
            self._callback(taken[0])
