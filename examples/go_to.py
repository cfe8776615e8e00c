"""From a sentence to a Nav2 goal: `python3 go_to.py "the mug left of the kettle"`.

It asks the grounder, passes on any question to you, and sends the stand-off pose to /goal_pose, where Nav2's
bt_navigator takes it. With Nav2 running, the robot moves.
"""

import sys
import time
import uuid

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.duration import Duration
from rclpy.utilities import remove_ros_args
from vil3drel_msgs.action import Ground
from vil3drel_msgs.msg import Answer

rclpy.init()
node = rclpy.create_node("go_to", namespace="vil3drel")
grounder = ActionClient(node, Ground, "ground")
goals = node.create_publisher(PoseStamped, "/goal_pose", 1)
conversation = uuid.uuid4().hex


def wait(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def ask(sentence):
    goal = Ground.Goal(sentence=sentence, timeout_s=5.0, conversation_id=conversation)
    answer = wait(wait(grounder.send_goal_async(goal)).get_result_async()).result.answer
    print(answer.reply)
    return answer


if not grounder.wait_for_server(timeout_sec=30.0):
    sys.exit("No grounder is running.")
answer = ask(" ".join(remove_ros_args(sys.argv)[1:]))
while answer.status in (Answer.AMBIGUOUS, Answer.CONFLICT):
    answer = ask(input("> "))
if not answer.stand_off:
    sys.exit("There is nowhere to go.")
deadline = time.monotonic() + 10
while not goals.get_subscription_count():
    if time.monotonic() > deadline:
        sys.exit("Nothing listens on /goal_pose. Is Nav2 running?")
    time.sleep(0.1)

goal = PoseStamped(pose=answer.stand_off[0])
goal.header.frame_id = answer.header.frame_id  # a zero stamp asks TF for its newest transform
goals.publish(goal)
goals.wait_for_all_acked(Duration(seconds=5))
