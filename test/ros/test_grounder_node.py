import itertools
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from unique_identifier_msgs.msg import UUID
from vil3drel_msgs import msg
from vil3drel_msgs.action import Ground
from vil3drel_msgs.srv import Store
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from vil3drel import Box, Cues, SceneObject
from vil3drel.core.geometry import quaternion_to_matrix
from vil3drel.ros import convert

RED_MUG, WHITE_MUG, KETTLE = 2, 3, 4
HEAD = np.array([0.0, 0.0, 1.6])
STAMPS = itertools.count(1000)


@pytest.fixture
def client(lone_grounder, two_mugs):
    """The grounder holds `two_mugs`, and remembers no question or gesture. `client.give` hands it another scene."""
    client = lone_grounder.client
    objects = client.publisher(msg.Scene, "/other/objects", latched=True)

    def give(scene):
        scene = replace(scene, stamp=float(next(STAMPS)))
        objects.publish(convert.scene_message(scene))
        client.wait(lambda: client.pause(0.03) or client.ask("the table").stamp == scene.stamp, "the scene")

    give(replace(two_mugs, frame_id="elsewhere"))
    give(two_mugs)
    client.give, client.scene_publisher = give, objects
    client.pause(0.1)
    yield client
    client.destroy_publisher(objects)


def fingertip(scene, number):
    ray = np.subtract(scene.objects[number - 1].box.center, HEAD)
    return HEAD + 0.6 * ray / np.linalg.norm(ray)


def hold(client, publish, seconds=0.9):
    for _ in range(round(seconds / 0.1)):
        publish()
        client.pause(0.1)


def outcome(client, handle):
    return client.result(handle.get_result_async(), "the result")


def test_an_answer_comes_in_every_form(client, record):
    kinds = {"target": Detection3DArray, "target_pose": PoseStamped, "stand_off_pose": PoseStamped, "reply": String}
    heard = {name: record(client, kind, f"/other/{name}") for name, kind in kinds.items()}
    markers, frames = record(client, MarkerArray, "/other/markers"), record(client, TFMessage, "/tf")
    answer = client.say("the kettle")
    client.wait(lambda: all(heard.values()) and markers and frames, "every topic")

    (detection,) = heard["target"][0].detections
    assert (detection.id, detection.results[0].hypothesis.class_id) == (str(KETTLE), "kettle")
    assert convert.xyz(detection.bbox.center.position) == convert.xyz(heard["target_pose"][0].pose.position)
    assert convert.xyz(detection.bbox.center.position) == answer.target.box.center == (1.2, 0, 0.84)
    assert heard["reply"][0].data == answer.reply == markers[0].markers[1].text
    entry = client.wait(
        lambda: [e for f in frames[-1:] for e in f.transforms if e.transform.translation.z > 0.8], "TF"
    )[0]
    assert (entry.header.frame_id, entry.child_frame_id) == ("map", "other/target")

    stand = heard["stand_off_pose"][0].pose
    q, place = stand.orientation, np.array(convert.xyz(stand.position))
    towards = (answer.target.box.center - place)[:2]
    assert quaternion_to_matrix((q.x, q.y, q.z, q.w))[:2, 0] == pytest.approx(towards / np.linalg.norm(towards))
    assert place[0] <= 0.8 - 0.3 + 1e-6  # clear of the table

    assert client.say("the bicycle").status == "not_found"
    client.wait(lambda: len(heard["target"]) == 2, "the second target")
    assert not heard["target"][1].detections and len(heard["target_pose"]) == 1


def test_two_turn_dialogue(client):
    question = client.say("hand me the mug")
    assert (question.status, question.target) == ("ambiguous", None)
    assert "red" in question.reply and "white" in question.reply
    assert client.say("the white one").target.id == WHITE_MUG


def test_two_clients_at_once_keep_their_own_dialogues(client):
    unprompted = client.ask("no, the other one").reply
    first, second = client.send_goal("the mug", conversation="a"), client.send_goal("the kettle", conversation="b")
    assert outcome(client, first).result.answer.status == "ambiguous"
    assert outcome(client, second).result.answer.conversation_id == "b"
    assert client.ask("the red one", conversation="a").target.id == RED_MUG
    assert client.ask("no, the other one", conversation="c").reply == unprompted
    assert client.ask("no, the other one").reply == unprompted
    assert client.ask("no, the other one", conversation="a").target.id == WHITE_MUG


def test_a_gesture_in_another_frame_and_clock_picks_the_mug(client, two_mugs, record):
    markers = record(client, MarkerArray, "/other/markers")
    static = client.publisher(TFMessage, "/tf_static", latched=True)
    static.publish(TFMessage(transforms=[convert.transform("map", "tracker", 0, (5, 0, 0))]))
    cues = Cues(HEAD - (5, 0, 0), fingertip(two_mugs, RED_MUG) - (5, 0, 0), stamp=7.0)
    client.wait(lambda: hold(client, lambda: client.gesture(cues, "tracker"), 0.4) or markers, "a ray")
    assert client.ask("that mug").target.id == RED_MUG
    ray = markers[0].markers[0]
    assert (ray.ns, ray.header.frame_id, convert.xyz(ray.pose.position)) == ("pointing", "map", tuple(HEAD))


def test_a_spoken_sentence_takes_the_gesture_held_while_it_was_said(client, two_mugs):
    utterances = client.publisher(msg.Utterance, "/other/utterance")
    client.wait(utterances.get_subscription_count, "the grounder")
    now = client.now_s()
    for tenth in range(-40, 0):
        tip = fingertip(two_mugs, WHITE_MUG if tenth < -25 else RED_MUG)
        client.gesture(Cues(HEAD, tip, stamp=now + tenth / 10), "map")
    client.pause(1.0)
    start, end = convert.time_message(now - 3.8), convert.time_message(now - 2.8)
    utterances.publish(msg.Utterance(sentence="that mug", start=start, end=end))
    assert client.say("that mug").target.id == WHITE_MUG


def test_ros4hri_frames_point(client, two_mugs, record):
    markers = record(client, MarkerArray, "/other/markers")
    shoulder, tip = HEAD - (0, 0.15, 0.2), fingertip(two_mugs, WHITE_MUG)
    wrist = tip - 0.18 * (tip - shoulder) / np.linalg.norm(tip - shoulder)
    joints = {"head": HEAD, "r_shoulder": shoulder, "r_elbow": (shoulder + wrist) / 2, "r_wrist": wrist}

    def publish():
        frames = [convert.transform("map", f"{name}_abcde", client.now_s(), at) for name, at in joints.items()]
        client.camera.tf.publish(TFMessage(transforms=frames))

    client.wait(lambda: hold(client, publish, 0.3) or len(markers) > 2, "rays")
    assert client.ask("that one").target.id == WHITE_MUG
    client.pause(0.6)  # for the node to read the last frames, or the person would point in the next test


def test_a_goal_waits_for_its_object(client, two_mugs):
    handle = client.send_goal("the laptop", timeout_s=60)
    laptop = SceneObject(9, Box((1.3, 0.3, 0.8), (0.3, 0.25, 0.16)), (("laptop", 1.0),))
    client.give(replace(two_mugs, objects=(*two_mugs.objects, laptop)))
    assert outcome(client, handle).result.answer.target[0].id == 9
    assert client.ask("the bicycle", timeout_s=0.2).status == "not_found"


def test_a_goal_waits_for_the_next_thing_said(client):
    handle = client.send_goal("", timeout_s=60)
    client.pause(0.2)
    assert client.say("the kettle").target.id == KETTLE
    assert outcome(client, handle).result.answer.target[0].id == KETTLE
    assert client.ask("", timeout_s=0.2).reply == "I heard nothing."


def test_a_cancelled_goal_has_no_target(client):
    handle = client.send_goal("the bicycle", timeout_s=60)
    assert client.result(handle.cancel_goal_async(), "the cancellation").goals_canceling
    ended = outcome(client, handle)
    assert (ended.status, list(ended.result.answer.target)) == (GoalStatus.STATUS_CANCELED, [])


@pytest.mark.parametrize(("sentence", "cause"), [("", "empty"), ("mug " * 250_000, "limit")], ids=["empty", "1 MB"])
def test_a_bad_sentence_is_refused_and_logged(client, lone_grounder, sentence, cause):
    answer = client.say(sentence)
    assert answer.target is None and cause in answer.reply and client.answers[0].refused
    assert cause in lone_grounder.log.read_text()
    assert client.say("the kettle").target.id == KETTLE


def test_every_query_of_a_flood_gets_one_answer(client):
    client.answers.clear()
    sentences = [f"{number}" if number % 2 else " " * number for number in range(99)]
    start_s = time.monotonic()
    for sentence in sentences:
        client.query.publish(String(data=sentence))
    client.wait(lambda: len(client.answers) >= len(sentences), "the answers")
    past_the_limit = time.monotonic() - start_s < 2  # of 40 a second, which a busy machine does not reach
    client.pause(1.0)
    assert [answer.sentence for answer in client.answers] == sentences
    assert not past_the_limit or any("too many queries" in answer.reply for answer in client.answers)


def test_every_goal_of_a_burst_gets_its_result(client):
    sent = [client.action.send_goal_async(Ground.Goal(sentence=f"mug {number}")) for number in range(30)]
    results = [outcome(client, client.result(goal, "the goal to be accepted")).result for goal in sent]
    assert [result.answer.sentence for result in results] == [f"mug {number}" for number in range(30)]
    client.pause(1.0)  # for the rate limit


def test_a_result_outlasts_its_goal_in_the_status_list(client, record):
    statuses = record(client, GoalStatusArray, client.prefix + "ground/_action/status")
    early = client.send_goal("the kettle")
    client.pause(1.5)
    client.ask("the kettle")
    client.wait(lambda: all(s.goal_info.goal_id != early.goal_id for s in statuses[-1].status_list), "a short list")
    assert outcome(client, early).result.answer.target[0].id == KETTLE


def test_each_goal_is_listed_with_how_it_ended(client, record):
    statuses = record(client, GoalStatusArray, client.prefix + "ground/_action/status")
    for sentence, status in (("the kettle", GoalStatus.STATUS_SUCCEEDED), ("mug " * 9999, GoalStatus.STATUS_ABORTED)):
        handle = client.send_goal(sentence)
        assert outcome(client, handle).status == status
        client.pause(0.3)
        listed = [s.status for each in statuses for s in each.status_list if s.goal_info.goal_id == handle.goal_id]
        assert listed[-1] == status


def test_a_waiting_goal_says_why(client):
    heard, goal = [], Ground.Goal(sentence="the bicycle", timeout_s=0.5)
    handle = client.result(client.action.send_goal_async(goal, heard.append), "the goal to be accepted")
    assert outcome(client, handle).result.answer.status == "not_found"
    (message,) = heard
    assert (message.feedback.answer.sentence, message.feedback.answer.status) == ("the bicycle", "not_found")


def test_a_goal_id_counts_once_and_a_strange_one_has_no_result(client):
    def send(sentence, goal_id):
        return client.result(client.action.send_goal_async(Ground.Goal(sentence=sentence), goal_uuid=goal_id), "a goal")

    used, strange = (UUID(uuid=list(uuid.uuid4().bytes)) for _ in range(2))
    first = send("the kettle", used)
    again = send("the table", used)
    assert first.accepted and not again.accepted
    assert outcome(client, first).result.answer.target[0].id == KETTLE
    assert outcome(client, type(first)(client.action, strange, None)).status == GoalStatus.STATUS_UNKNOWN


def test_a_new_map_ends_the_dialogue_and_the_target_frame(client, two_mugs, record):
    frames = record(client, TFMessage, "/tf")
    unprompted = client.ask("no, the other one").reply
    client.ask("the mug", conversation="d")
    assert client.ask("the red one", conversation="d").target.id == RED_MUG
    restarted = convert.scene_message(replace(two_mugs, stamp=1e6))
    restarted.map_id = 7
    client.scene_publisher.publish(restarted)
    client.pause(1.0)
    assert frames and all(entry.header.stamp.sec < 1e6 for frame in frames for entry in frame.transforms)
    assert client.ask("no, the other one", conversation="d").reply == unprompted


def test_a_broken_scene_leaves_the_last_one_in_use(client, lone_grounder, two_mugs):
    broken = convert.scene_message(two_mugs)
    broken.objects[0].pose.position.x = float("nan")
    client.scene_publisher.publish(broken)
    client.wait(lambda: "finite" in lone_grounder.log.read_text(), "the log line")
    assert client.ask("the kettle").target.id == KETTLE


def test_a_saved_request_replays(client, two_mugs, command_line):
    hold(client, lambda: client.gesture(Cues(HEAD, fingertip(two_mugs, RED_MUG), stamp=client.now_s()), "map"), 0.5)
    answer = client.say("that mug")
    saved = client.call(Store, "save_request", name="mug")
    (replayed,) = command_line("ground", saved.path, "--json")
    assert replayed["target"] == answer.to_dict()["target"] and answer.target.id == RED_MUG
    assert not client.call(Store, "save_request", name="../mug").success


def test_the_nav2_example_sends_a_goal(client, record):
    goals = record(client, PoseStamped, "/goal_pose")
    example = [sys.executable, Path(__file__).parents[2] / "examples" / "go_to.py", "the mug"]
    subprocess.run([*example, "--ros-args", "-r", "__ns:=/other"], input=b"the red one\n", check=True, timeout=120)
    (goal,) = client.wait(lambda: goals, "the goal")
    assert goal.header.frame_id == "map"
    assert 0.5 < np.hypot(goal.pose.position.x - 1.1, goal.pose.position.y - 0.5) < 1.0


def test_detections_need_no_perception_node(lone_grounder, two_mugs):
    client = lone_grounder.client
    source = client.publisher(Detection3DArray, "/other/detections")
    bowl = msg.Candidate(id=41, label="Bowl", score=0.9, pose=convert.pose((1, 0, 1), (0, 0, 0, 1)))
    bowl.size.x = bowl.size.y = bowl.size.z = 0.15
    detections = convert.target_message(msg.Answer(header=convert.header("odom", 5), target=[bowl]))
    client.wait(lambda: source.publish(detections) or client.pause(0.1) or client.ask("bowl").frame_id == "odom", "it")
    assert client.ask("the bowl").target.id == 41
