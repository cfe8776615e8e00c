import os
import shutil
import signal
import subprocess
import sys
from functools import partial

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from vil3drel.ros.client import FIRST_START_S, connect

LAUNCHERS = {
    "up": [sys.executable, "-m", "vil3drel", "up"],
    "ros2": ["ros2", "launch", "vil3drel", "grounding.launch.py"],
}
OUTPUT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


@pytest.fixture
def parameters(tmp_path):
    def write(text):
        (tmp_path / "own.yaml").write_text(text)
        return f"params_file:={tmp_path / 'own.yaml'}"

    return write


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    if not shutil.which(LAUNCHERS[request.param][0]):
        pytest.skip("the ros2 command is not installed")
    return request.param


def test_a_launch_takes_its_arguments_and_stops_on_ctrl_c(launcher, parameters):
    light = parameters("/**/perception: {ros__parameters: {namer: none, segmenter: none}}")
    command = [*LAUNCHERS[launcher], f"namespace:={launcher}", "camera:=orbbec", "use_sim_time:=true", light]
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, start_new_session=True, preexec_fn=as_in_a_terminal, **OUTPUT)
    try:
        with connect(f"/{launcher}") as client:
            client.wait(lambda: f"/{launcher}/perception" in client.diagnostics, "perception", FIRST_START_S)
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
def test_a_bad_parameter_stops_the_launch_with_the_cause(launcher, parameters, text, cause):
    done = subprocess.run([*LAUNCHERS[launcher], "perception:=false", parameters(text)], timeout=300, **OUTPUT)
    assert done.stdout.count(cause) == 1 and "Traceback" not in done.stdout, done.stdout
    assert done.returncode == 2 or launcher == "ros2"  # which has no way to pass on a node's status
