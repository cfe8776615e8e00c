"""Publishes an answer in each of the forms that a robot can use."""

import os

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from vil3drel_msgs import msg
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from vil3drel.core.cues import Cues
from vil3drel.ros import convert, markers
from vil3drel.ros.node import StackNode
from vil3drel.ros.scene_source import SceneSource
from vil3drel.ros.subscription import BURST

TARGET_FRAME_PERIOD_S = 0.1


class AnswerOutlet:
    """The TF frame `NAMESPACE/target` follows the target until the next answer, or until it is gone or stale."""

    def __init__(self, node: StackNode, scenes: SceneSource, max_age_s: float) -> None:
        self._scenes, self._max_age_s = scenes, max_age_s
        self._answer = node.publisher(msg.Answer, "answer", BURST)
        self._target = node.publisher(Detection3DArray, "target", BURST)
        self._target_pose = node.publisher(PoseStamped, "target_pose")
        self._stand_off = node.publisher(PoseStamped, "stand_off_pose")
        self._reply = node.publisher(String, "reply", BURST)
        self._markers = node.publisher(MarkerArray, "markers")
        self._tf = node.publisher(TFMessage, "/tf")
        self._frame = f"{node.get_namespace()}/target".lstrip("/")
        self._followed: int | None = None
        self._timer = node.every(TARGET_FRAME_PERIOD_S, self._send_frame)
        self._timer.cancel()

    def publish(self, answer: msg.Answer) -> None:
        self._answer.publish(answer)
        os.sched_yield()  # the subscriber's threads often wake on this core
        if self._target.get_subscription_count():
            self._target.publish(convert.target_message(answer))
        places = [target.pose for target in answer.target]
        for publisher, poses in ((self._target_pose, places), (self._stand_off, answer.stand_off)):
            if poses and publisher.get_subscription_count():
                publisher.publish(PoseStamped(header=answer.header, pose=poses[0]))
        self._reply.publish(String(data=answer.reply))
        self._followed = answer.target[0].id if answer.target else None
        self._timer.reset()
        self._send_frame()
        if self._scenes.scene and self._markers.get_subscription_count():
            self._markers.publish(markers.answer_markers(convert.answer_from(answer), self._scenes.scene))

    def forget_target(self) -> None:
        self._followed = None

    def show_rays(self, cues: Cues, frame_id: str) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(markers.ray_markers(cues, frame_id))

    def _send_frame(self) -> None:
        scene, age_s = self._scenes.scene, self._scenes.age_s
        box = scene and next((item.box for item in scene.objects if item.id == self._followed), None)
        if not scene or not box or 0 < self._max_age_s < age_s:
            self._timer.cancel()
            return
        entry = convert.transform(scene.frame_id, self._frame, scene.stamp + age_s, box.center, box.orientation)
        self._tf.publish(TFMessage(transforms=[entry]))
