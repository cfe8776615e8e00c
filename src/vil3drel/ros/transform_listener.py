"""Fills a transform tree from /tf and /tf_static."""

from functools import partial

from rclpy.subscription import SubscriptionEventCallbacks
from tf2_msgs.msg import TFMessage

from vil3drel.inputs.transforms import TransformTree
from vil3drel.ros.node import StackNode
from vil3drel.ros.subscription import profile

DEPTH = 500  # half a second of a busy robot's transforms


def listen_to_tf(node: StackNode) -> TransformTree:
    tree = TransformTree()
    add_static = partial(tree.add_message, static=True)
    # A process that also sends images, such as a bag's player, overruns Fast DDS's buffers. A reliable reader would
    # then get no transform until the lost one is sent again, up to 3 s later; the tree just interpolates over it.
    node.listen(TFMessage, "/tf", tree.add_message, DEPTH, drain=True, lossy=True)
    # A bag's player may not latch /tf_static while the robot's own publishers do, so each kind has a subscription.
    node.listen(TFMessage, "/tf_static", add_static, DEPTH)
    latched, events = profile(DEPTH, latched=True), SubscriptionEventCallbacks(use_default_callbacks=False)
    node.create_subscription(TFMessage, "/tf_static", node.guarded(add_static), latched, event_callbacks=events)
    return tree
