"""`simulate`, `train`, `evaluate`, and then the real node with that model."""

import subprocess
import sys

import pytest

from vil3drel import Grounder
from vil3drel.training.corpus.reader import read_corpus


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", "vil3drel", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_model_tuned_on_a_simulated_dataset_runs_in_the_node(tmp_path):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from vil3drel_msgs import msg

    from vil3drel.ros import convert
    from vil3drel.ros.client import connect
    from vil3drel.ros.plan import plan
    from vil3drel.ros.supervisor import Supervisor

    data, model = tmp_path / "data", tmp_path / "run"
    run("simulate", "--preset", "words", "--scenes", 12, "--seed", 1, "--out", data)
    run("train", "finetune", "--data", data, "--out", model, "--set", "steps=5", "--set", "batch_size=8")
    row = run("evaluate", "referit", data, "--model", model).splitlines()[-1].split("|")
    assert row[1].strip() == "simulated"
    assert float(row[4]) > 50

    corpus = read_corpus(data)
    said = next(u for u in corpus.utterances if len(u.targets) == 1)
    scene = corpus.scenes[said.scene_id]
    expected, shipped = (Grounder(name).ground(scene, said.text).candidates[0] for name in (str(model), "default"))
    (parameters := tmp_path / "parameters.yaml").write_text("/**:\n  ros__parameters: {max_age_s: 0.0}\n")
    plans = plan(namespace="tuned", params_file=str(parameters), perception="false", model=str(model))
    with (tmp_path / "log").open("w") as log, Supervisor(plans, log) as nodes, connect("/tuned", nodes.check) as client:
        client.wait_for_grounder()
        client.publisher(msg.Scene, "/tuned/objects", latched=True).publish(convert.scene_message(scene))
        client.wait(lambda: client.pause(0.1) or client.ask(said.text).candidates, "the scene")
        got = client.ask(said.text).candidates[0]
    assert (got.id, got.score) == (expected.id, pytest.approx(expected.score, abs=1e-5))
    assert expected.score != shipped.score
