"""Real nodes in their own processes. Two stacks, in different namespaces, serve every test."""

import json
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from vil3drel import Box, Scene, SceneObject
from vil3drel.core.scene import Pose

MAX_AGE_S = 3.0


@contextmanager
def running(folder, namespace, parameters, **arguments):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from vil3drel.ros.client import FIRST_START_S, connect
    from vil3drel.ros.plan import plan
    from vil3drel.ros.supervisor import Supervisor

    parameters = {"storage": str(folder), "taught": str(folder / "taught.npz"), **parameters}
    (folder / "parameters.yaml").write_text(f"/**:\n  ros__parameters: {json.dumps(parameters)}\n")
    plans = plan(namespace=namespace, params_file=str(folder / "parameters.yaml"), **arguments)
    log = folder / "nodes.log"
    with log.open("w") as output, Supervisor(plans, output) as nodes, connect(f"/{namespace}", nodes.check) as client:
        try:
            ready = [f"/{namespace}/{node.name}" for node in plans]
            client.wait(lambda: all(map(client.diagnostics.get, ready)), "the nodes", FIRST_START_S)
            client.wait_for_grounder()
            yield SimpleNamespace(client=client, nodes=nodes, folder=folder, log=log)
        finally:
            print(log.read_text())


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    """Perception and the grounder, with depth alone finding the objects, which is much quicker."""
    parameters = {"segmenter": "none", "max_age_s": MAX_AGE_S, "extra_cameras": ["wrist"]}
    with running(tmp_path_factory.mktemp("stack"), "vil3drel", parameters) as started:
        yield started


@pytest.fixture(scope="package")
def lone_grounder(tmp_path_factory):
    """A grounder with no perception node: the tests supply its objects."""
    parameters = {"max_age_s": 0, "max_queries_per_s": 40, "ros4hri": True}
    with running(tmp_path_factory.mktemp("lone"), "other", parameters, perception="false") as started:
        yield started


@pytest.fixture(scope="package")
def tabletop():
    """A frame with a pose, and the true boxes of the three things in it, by name."""
    from vil3drel.sim.renderer import Renderer
    from vil3drel.sim.tabletop import tabletop

    made = tabletop(3, objects=("mug", "laptop", "bottle"))
    frame = Renderer().render(made.stage, made.near, size=(480, 360)).frame
    return SimpleNamespace(frame=frame, boxes={made.stage[i].category: made.stage[i].box for i in (2, 3, 4)})


@pytest.fixture(scope="package")
def two_mugs():
    """A table in `map`, seen from its -x side."""

    def thing(number, name, center, size, rgb):
        return SceneObject(number, Box(center, size), ((name, 1.0),), ((rgb, 1.0),))

    objects = (
        thing(1, "table", (1.2, 0, 0.36), (0.8, 1.4, 0.72), (150, 110, 70)),
        thing(2, "mug", (1.1, 0.5, 0.77), (0.1, 0.1, 0.1), (200, 25, 25)),
        thing(3, "mug", (1.1, -0.5, 0.77), (0.1, 0.1, 0.1), (245, 245, 245)),
        thing(4, "kettle", (1.2, 0, 0.84), (0.2, 0.16, 0.24), (30, 30, 30)),
    )
    return Scene(objects, "map", 100.0, observer=Pose((0, 0, 1.2), (-0.5, 0.5, -0.5, 0.5)))


@pytest.fixture
def record():
    """`record(client, type, topic)` gives a list that fills with the topic's messages."""
    made = []

    def start(client, kind, topic):
        messages = []
        made.append((client, client.create_subscription(kind, topic, messages.append, 100)))
        client.pause(0.15)  # for the publishers to meet the new subscription
        return messages

    yield start
    for client, subscription in made:
        client.destroy_subscription(subscription)


@pytest.fixture(scope="package")
def command_line():
    """Runs `vil3drel ARGUMENTS`, and gives the JSON lines that it prints."""

    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", "vil3drel", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run
