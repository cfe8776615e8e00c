"""The real node, in its own process, against a peer whose scene is stated in Unity's axes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import psutil
import pytest

pytest.importorskip("rclpy")
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from vil3drel_msgs.msg import Truth
from vil3drel_msgs.srv import ResetSimulation
from visualization_msgs.msg import MarkerArray

from vil3drel.bridge.snapshot import VIEWS
from vil3drel.inputs.camera_feed import CameraFeed
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.inputs.messages import stamp_s
from vil3drel.ros import convert
from vil3drel.ros.client import connect
from vil3drel.ros.plan import plan
from vil3drel.ros.supervisor import Supervisor, command_line
from vil3drel.ros.transform_listener import listen_to_tf


def bridge_plan(markers, mode, **parameters):
    nodes = plan("simulation", rviz="false", simulator=sys.executable, simulator_args=f"{markers.__file__} {mode}")
    (node,) = (node for node in nodes if node.name == "unity_bridge")
    return replace(node, parameters={**node.parameters, "lockstep": False, **parameters})


@contextmanager
def running(node):
    with Supervisor([node]) as nodes, connect(check=nodes.check) as client:
        yield nodes.processes["unity_bridge"], client


def record(client, kind, topic, **options):
    messages = []
    client.listen(kind, topic, messages.append, 100, **options)
    return messages


def test_topics_services_and_a_clean_stop(markers):
    with running(bridge_plan(markers, "chw")) as (process, client):
        tree = listen_to_tf(client)
        for view in VIEWS:
            feed = CameraFeed(tree, "map")
            for role, kind, topic in [
                ("color", Image, "color/image_raw"),
                ("depth", Image, "depth/image_raw"),
                ("color_info", CameraInfo, "color/camera_info"),
            ]:
                client.listen(kind, f"{view}/{topic}", lambda got, f=feed, r=role: f.add(r, got, time.monotonic()))
            frame = client.wait(
                lambda f=feed: (got := f.take(time.monotonic())) and got.frame_id == "map" and got, view
            )
            assert markers.ball_centre(frame, 0) == pytest.approx((1.0, 0.3, 0.8), abs=0.002)

        clock, queries = record(client, Clock, "/clock"), record(client, String, "query")
        clouds, skeletons = record(client, PointCloud2, "top/points"), record(client, MarkerArray, "avatar/skeleton")
        truths, phases = record(client, Truth, "truth"), record(client, String, "avatar/phase")
        client.wait(lambda: clouds and skeletons and phases and clock, "every topic")
        assert decode_cloud(clouds[0]).points[:, 2] == pytest.approx(1.2, abs=0.15)
        head = skeletons[0].markers[1]
        assert (head.ns, convert.xyz(head.pose.position), phases[0].data) == ("head", (2.0, -0.1, 1.5), "hold")

        assert client.call(SetBool, "simulation/pause", data=True).success
        assert not client.call(ResetSimulation, "simulation/reset", seed=-1).success
        client.pause(1)
        before, queries[:] = len(clock), []
        assert client.call(ResetSimulation, "simulation/reset", seed=41, setting="only_gaze").success
        client.wait(lambda: len(clock) >= before + 2, "the new episode")
        client.pause(0.3)
        assert not queries
        assert client.call(Trigger, "simulation/step").success
        client.wait(lambda: queries and truths and truths[-1].seed == 41 and len(clock) == before + 3, "the sentence")
        client.pause(0.3)
        assert [query.data for query in queries] == ["the red ball"]
        assert (truths[-1].setting, truths[-1].objects[truths[-1].target].names) == ("only_gaze", ["red"])
        times = [stamp_s(tick.clock) for tick in clock]
        assert times == sorted(times) and times[-1] - times[-2] == pytest.approx(1 / 15, abs=1e-6)

        (peer,) = psutil.Process(process.pid).children()
        peer.kill()
        client.call(SetBool, "simulation/pause", data=False)
        client.wait(lambda: "ended by SIGKILL" in str(client.diagnostics), "the diagnostic")
        client.wait(lambda: truths[-1].seed == 42, "the next simulator")

        (peer,) = psutil.Process(process.pid).children()
        peer.suspend()  # even one that hangs must not outlive Ctrl-C
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
        assert not peer.is_running()


def test_outside_a_confined_graph_it_refuses_to_start(markers):
    # Still on loopback, by one of the two settings, but not as the launch file confines it.
    environment = {name: value for name, value in os.environ.items() if name != "ROS_AUTOMATIC_DISCOVERY_RANGE"}
    result = subprocess.run(command_line(bridge_plan(markers, "png")), env=environment, capture_output=True, timeout=60)
    assert result.returncode == 2 and b"could reach a robot" in result.stderr


@pytest.mark.parametrize(("join", "expected"), [("false", "LOCALHOST other"), ("true", "SUBNET same")])
def test_the_launch_is_confined_unless_told_otherwise(join, expected):
    script = (
        "import os, sys; from vil3drel.ros.plan import plan; plan('simulation', join_graph=sys.argv[1]);"
        "e = os.environ; print(e['ROS_AUTOMATIC_DISCOVERY_RANGE'], 'same' if e['ROS_DOMAIN_ID'] == '77' else 'other')"
    )
    environment = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_DOMAIN_ID": "77"}  # no node starts
    assert subprocess.check_output([sys.executable, "-c", script, join], env=environment, text=True).strip() == expected
