"""Both nodes, from a camera's messages to the box, and through the faults that a robot meets."""

import math
import re
import resource
import signal
import subprocess
import sys
from array import array
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vil3drel_msgs import msg
from vil3drel_msgs.srv import GetObject, Store, Teach
from vision_msgs.msg import Detection3DArray

from vil3drel.core.geometry import matrix_to_quaternion
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.inputs.frame_folder import read_frame, write_frame
from vil3drel.inputs.messages import stamp_s
from vil3drel.ros import convert
from vil3drel.ros.sensor_messages import CameraPublisher, image_message, info_message
from vil3drel.ros.subscription import profile

SENTENCE = "hand me the mug"


@pytest.fixture
def client(stack, tabletop):
    stack.client.show(tabletop.frame)
    return stack.client


def keep_sending(client, send, until, what):
    return client.wait(lambda: send() or client.pause(0.15) or until(), what)


def answer_while_streaming(client, frame, good, stamp=None):
    def send():
        client.camera.publish(frame, client.now_s() if stamp is None else next(stamp))

    return keep_sending(client, send, lambda: good(answer := client.ask(SENTENCE)) and answer, "the right answer")


def perception_says(client):
    status = client.diagnostics.get("/vil3drel/perception")
    return f"{status.message} {[entry.value for entry in status.values]}" if status else ""


def is_the_mug(answer, tabletop):
    near = answer.target and np.allclose(answer.target.box.center, tabletop.boxes["mug"].center, atol=0.03)
    return bool(near) and answer.frame_id == "world"


def test_before_any_data_the_reply_names_the_silent_topic(stack):
    client = stack.client
    for publisher in (client.camera.color, client.camera.depth):
        client.destroy_publisher(publisher)
    stack.nodes.processes["perception"].kill() if client.objects and client.objects.objects else None
    try:
        answer = keep_sending(client, lambda: None, lambda: "image_raw" in (a := client.ask("mug")).reply and a, "it")
    finally:
        client.camera = CameraPublisher(client, client.prefix)
    assert answer.status == "no_scene" and "publishes /vil3drel/depth/image_raw" in answer.reply


def test_the_nodes_give_the_command_lines_box(stack, tabletop, tmp_path, command_line, record):
    write_frame(tmp_path, tabletop.frame)
    (expected,) = command_line("ground", tmp_path, SENTENCE, "--json", "--segmenter", "none")
    client = stack.client
    assert client.call(Trigger, "clear_map").success
    targets = record(client, Detection3DArray, "/vil3drel/target")
    frame = read_frame(tmp_path)
    client.show(frame)
    send = lambda: client.camera.publish(frame, client.now_s())  # noqa: E731
    assert is_the_mug(keep_sending(client, send, lambda: (a := client.say(SENTENCE)).target and a, "it"), tabletop)
    (published,) = client.wait(lambda: targets and targets[-1].detections, "the target")
    from_action = answer_while_streaming(client, frame, lambda answer: answer.target).target.box
    for center, size in (
        (convert.xyz(published.bbox.center.position), convert.xyz(published.bbox.size)),
        (from_action.center, from_action.size),
    ):
        assert center == pytest.approx(expected["target"]["center"], abs=0.002)
        assert size == pytest.approx(expected["target"]["size"], abs=0.002)


def test_namespaces_do_not_cross(client, lone_grounder):
    other = lone_grounder.client
    other.pause(0.2)
    other.answers.clear()
    assert client.say(SENTENCE).frame_id == "world"
    other.pause(0.3)
    assert not other.answers
    assert other.say(SENTENCE).frame_id != "world"
    client.pause(0.3)
    assert len(client.answers) == 1


def test_an_object_by_id(client, tabletop):
    target = answer_while_streaming(client, tabletop.frame, lambda answer: answer.target).target
    found = client.call(GetObject, "get_object", id=target.id)
    assert convert.object_from(found.object).box.center == pytest.approx(target.box.center, abs=0.01)
    assert np.abs(decode_cloud(found.points).points - target.box.center).max() < max(target.box.size)
    assert found.support[0].pose.position.z < target.box.center[2]
    gone = client.call(GetObject, "get_object", id=10**9)
    assert not gone.success and "gone" in gone.message


def test_a_full_disk_leaves_the_earlier_map(client, stack):
    ids = {item.id for item in client.objects.objects}
    saved = Path(client.call(Store, "save_map", name="room").path)
    before = saved.read_bytes()
    process, unlimited = stack.nodes.processes["perception"].pid, resource.RLIM_INFINITY
    resource.prlimit(process, resource.RLIMIT_FSIZE, (len(before) // 2, unlimited))
    try:
        failed = client.call(Store, "save_map", name="room")
    finally:
        resource.prlimit(process, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert not failed.success and "too large" in failed.message
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]

    assert client.call(Trigger, "clear_map").success
    client.wait(lambda: not client.objects.objects and client.ask(SENTENCE).status == "no_scene", "an empty map")
    assert client.call(Store, "load_map", name="room").success
    client.wait(lambda: {item.id for item in client.objects.objects} == ids, "the saved map")
    assert "room" in client.call(Store, "load_map", name="hall").message


def test_only_a_saved_request_stores_a_frame(client, stack, tabletop):
    answer_while_streaming(client, tabletop.frame, lambda answer: answer.target)
    client.pause(0.3)
    assert not list(stack.folder.rglob("depth*"))
    folder = Path(client.call(Store, "save_request").path) / "frame"
    client.wait((folder / "camera.json").exists, "the frame")
    client.pause(0.5)
    assert read_frame(folder).depth_m == pytest.approx(tabletop.frame.depth_m, abs=1e-3)


def test_a_second_camera_that_is_compressed_best_effort_and_latched(stack, tabletop, record):
    client, frame = stack.client, tabletop.frame
    assert client.call(Trigger, "clear_map").success
    previews = record(client, PointCloud2, "/vil3drel/cloud")
    lossy = profile(2, reliable=False)
    color = client.create_publisher(CompressedImage, "/vil3drel/wrist/color/image_raw/compressed", lossy)
    depth = client.create_publisher(CompressedImage, "/vil3drel/wrist/depth/image_raw/compressedDepth", lossy)
    info = client.publisher(CameraInfo, "/vil3drel/wrist/color/camera_info", latched=True)
    static = client.publisher(TFMessage, "/tf_static", latched=True)
    place = frame.camera_to_world[:3, 3], matrix_to_quaternion(frame.camera_to_world[:3, :3])
    static.publish(TFMessage(transforms=[convert.transform("world", "wrist", 0, *place)]))
    info.publish(info_message(frame.camera, convert.header("/wrist", 0)))
    jpeg = array("B", cv2.imencode(".jpg", frame.color[..., ::-1])[1].tobytes())
    png = array("B", bytes(12) + cv2.imencode(".png", (1000 * frame.depth_m).round().astype(np.uint16))[1].tobytes())

    def send():
        now = client.now_s()
        color.publish(CompressedImage(header=convert.header("wrist", now), format="jpeg", data=jpeg))
        late = convert.header("wrist", now + 0.004)
        depth.publish(CompressedImage(header=late, format="16UC1; compressedDepth png", data=png))

    keep_sending(client, send, lambda: is_the_mug(client.ask(SENTENCE), tabletop) and previews, "the mug")
    assert np.linalg.norm(decode_cloud(previews[-1]).points - tabletop.boxes["mug"].center, axis=1).min() < 0.15

    command = [sys.executable, "-m", "vil3drel", "doctor", "--seconds", "2", "--no-models"]
    doctor = subprocess.Popen(command, stdout=subprocess.PIPE)
    keep_sending(client, send, lambda: doctor.poll() is not None, "doctor")
    report = doctor.communicate()[0].decode()
    assert doctor.returncode == 0, report
    for expected in ("best effort", "mapped in world", "; on c", "color:=/vil3drel/wrist/color/image_raw/compressed"):
        assert expected in report
    for publisher in (color, depth, info):
        client.destroy_publisher(publisher)


@pytest.mark.parametrize("cause", ["bytes", "calibrat", "not aligned"])
def test_a_bad_message_is_logged_and_survived(client, stack, tabletop, cause):
    frame, process = tabletop.frame, stack.nodes.processes["perception"]

    def send():
        header = convert.header("camera", client.now_s())
        depth: Image = image_message(frame.depth_m[::3] if cause == "not aligned" else frame.depth_m, "32FC1", header)
        depth.data = depth.data[:100] if cause == "bytes" else depth.data
        client.camera.info.publish(CameraInfo() if cause == "calibrat" else info_message(frame.camera, header))
        client.camera.color.publish(image_message(frame.color, "rgb8", header))
        client.camera.depth.publish(depth)

    keep_sending(client, send, lambda: cause in stack.log.read_text(), "the cause in the log")
    answer_while_streaming(client, frame, lambda answer: is_the_mug(answer, tabletop))
    assert process.poll() is None and "Traceback" not in stack.log.read_text()


def test_a_stopped_camera_gives_no_scene_with_the_age(client, stack):
    answer = keep_sending(client, lambda: None, lambda: (a := client.ask(SENTENCE)).status == "no_scene" and a, "it")
    assert answer.target is None and answer.candidates
    assert float(re.search(r"([\d.]+) s old", answer.reply)[1]) >= 3
    client.wait(lambda: "stopped" in perception_says(client), "diagnostics")


def test_when_tf_stops_answers_are_in_the_cameras_frame(client, tabletop):
    unposed = replace(tabletop.frame, camera_to_world=None, frame_id="camera")
    answer = answer_while_streaming(client, unposed, lambda answer: answer.target and answer.frame_id == "camera")
    in_world = replace(answer.target, box=answer.target.box.transformed(tabletop.frame.camera_to_world))
    assert is_the_mug(replace(answer, target=in_world, frame_id="world"), tabletop)
    client.wait(lambda: "the camera has no pose" in perception_says(client), "diagnostics")
    answer_while_streaming(client, tabletop.frame, lambda answer: is_the_mug(answer, tabletop))


def test_time_jumping_back_doubles_nothing(client, tabletop):
    count = len(client.objects.objects)
    stamps = (50 + tick / 10 for tick in range(10_000))
    answer_while_streaming(client, tabletop.frame, lambda a: a.stamp < 1000 and is_the_mug(a, tabletop), stamps)
    assert len(client.objects.objects) <= count
    assert all(stamp_s(item.last_seen) < 1000 for item in client.objects.objects)


def test_detections_join_the_map(client):
    source = client.publisher(Detection3DArray, "/vil3drel/detections")
    crate = msg.Candidate(id=1, label="suitcase", score=0.9, pose=convert.pose((9, 9, 0.3), (0, 0, 0, 1)))
    crate.size.x = crate.size.y = crate.size.z = 0.6

    def send():
        source.publish(
            convert.target_message(msg.Answer(header=convert.header("world", client.now_s()), target=[crate]))
        )

    target = keep_sending(client, send, lambda: client.ask("the suitcase").target, "the suitcase")
    assert target.box.center == pytest.approx((9, 9, 0.3))


def test_teaching_a_name(client, tabletop):
    bottle = tabletop.boxes["bottle"].center
    item = min(client.objects.objects, key=lambda item: math.dist(convert.xyz(item.pose.position), bottle))
    taught = client.call(Teach, "teach", name="pill box", id=item.id)
    assert taught.success, taught.message
    send = lambda: client.camera.publish(tabletop.frame, client.now_s())  # noqa: E731
    assert keep_sending(client, send, lambda: client.ask("my pill box").target, "the new name").id == item.id
    assert not client.call(Teach, "teach", name=" ").success


@pytest.mark.parametrize("name", ["grounder", "perception"])
def test_a_killed_node_comes_back(client, stack, tabletop, name):
    killed = stack.nodes.processes[name]
    killed.kill()
    client.wait(lambda: stack.nodes.processes[name] is not killed, "the new process")
    client.wait(lambda: stack.log.read_text().count(f"{name}]: Ready") >= 2, "it to be ready")
    start = client.now_s()
    answer_while_streaming(client, tabletop.frame, lambda a: a.stamp > start and is_the_mug(a, tabletop))


def test_ctrl_c_answers_the_open_goal_and_stops_cleanly(client, stack):
    result = client.send_goal("", timeout_s=600).get_result_async()
    client.pause(1.0)
    for process in stack.nodes.processes.values():
        process.send_signal(signal.SIGINT)
    assert [process.wait(30) for process in stack.nodes.processes.values()] == [0, 0]
    assert "shutting down" in client.result(result, "the result").result.answer.reply
    assert "Traceback" not in stack.log.read_text()
