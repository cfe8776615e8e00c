import os
import shutil
import signal
import subprocess
import sys

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from vil3drel.ros.client import connect

LAUNCHERS = {
    "up": [sys.executable, "-m", "vil3drel", "up"],
    "ros2": ["ros2", "launch", "vil3drel", "grounding.launch.py"],
}


@pytest.fixture
def parameters(tmp_path):
    def write(text):
        (tmp_path / "own.yaml").write_text(text)
        return f"params_file:={tmp_path / 'own.yaml'}"

    return write


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_launch_takes_its_arguments_and_stops_on_ctrl_c(launcher, parameters):
    if not shutil.which(LAUNCHERS[launcher][0]):
        pytest.skip("the ros2 command is not installed")
    light = parameters("/**/perception: {ros__parameters: {namer: none, segmenter: none}}")
    command = [*LAUNCHERS[launcher], f"namespace:={launcher}", "camera:=orbbec", "use_sim_time:=true", light]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = subprocess.Popen(command, start_new_session=True, **pipes)
    try:
        with connect(f"/{launcher}") as client:
            client.wait_for_grounder(180)
            client.wait(lambda: client.pause(0.2) or "/camera/depth/image_raw" in client.ask("mug").reply, "the cause")
    finally:
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 0 and "Traceback" not in output and "ERROR" not in output, output
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/**: {ros__parameters: {max_age_s: -1}}", "max_age_s must be from 0"),
        ("/**/grounder: {ros__parameters: {max_age: 9}}", "max_age; did you mean max_age_s"),
        ("max_age_s: 9", "ros__parameters"),
    ],
)
def test_a_bad_parameter_stops_the_launch_with_the_cause(parameters, text, cause):
    done = subprocess.run([*LAUNCHERS["up"], "perception:=false", parameters(text)], capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
