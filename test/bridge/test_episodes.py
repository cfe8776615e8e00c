import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
from PIL import Image

from vil3drel.bridge import simulators
from vil3drel.bridge.builtin import BuiltInWorld
from vil3drel.bridge.host import Host
from vil3drel.bridge.snapshot import Snapshot
from vil3drel.core.answer import Answer, Candidate, Status
from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.scene import SceneObject
from vil3drel.evaluation.episodes import RIGHT, WRONG_BOX, WRONG_STATUS, Tally, judge

MUGS = tuple(SceneObject(id_, Box((x, 0, 1), (0.1, 0.1, 0.1))) for id_, x in ((2, 0), (3, 0.12)))
TRUTH = Snapshot(0, 1, 0, {}, target=2, objects=MUGS)


def found(center, side=0.08):
    return Answer("", Status.OK, "", target=Candidate(9, "mug", 1, Box(center, (side,) * 3)))


@pytest.mark.parametrize(
    ("expected", "answer", "verdict"),
    [
        ("ok", found((0.02, -0.03, 1)), RIGHT),
        ("ok", found((0.07, 0, 1)), WRONG_BOX),
        ("ok", found((0, 0.3, 1)), WRONG_BOX),
        ("ok", found((0, 0, 1), side=0.9), WRONG_BOX),
        ("conflict", found((0, 0, 1)), WRONG_BOX),
        ("conflict", Answer("", Status.CONFLICT, ""), RIGHT),
        ("ok", Answer("", Status.AMBIGUOUS, ""), WRONG_STATUS),
    ],
)
def test_verdicts(expected, answer, verdict):
    assert judge(replace(TRUTH, expected=expected), answer) == verdict


def test_an_episode_is_right_only_if_all_its_answers_are():
    tally, good, bad = Tally(), found((0, 0, 1)), found((1, 0, 1))
    for number, answer in [(1, good), (1, good), (2, bad), (2, good), (3, good), (3, bad)]:
        tally.add(replace(TRUTH, episode=number), answer)
    assert str(tally) == "1 of 3 episodes right; 4 of 6 answers right, 2 with a wrong box"


def test_a_wrong_simulator_or_setting_is_refused_with_the_choices():
    with pytest.raises(InputError, match="builtin, editor or a Unity build"):
        simulators.command("no/such/build")
    with pytest.raises(InputError, match="onlyGaze"):
        simulators.check_setting("builtin", "waving")


def test_the_built_in_peer_sends_what_the_simulator_renders():
    host = Host(simulators.command("builtin", "--width 96 --height 64 --fps 3"))
    try:
        sent, world = host.reset(5, "wrong_gesture"), BuiltInWorld((96, 64), 3)
        made = world.reset(5, "wrong_gesture")
        while not sent.sentence:
            sent, made = host.step(), world.step()
    finally:
        host.close()
    assert (sent.sentence, sent.expected, sent.target, sent.phase) == (made.sentence, "conflict", made.target, "hold")
    assert sent.joints["right_index_tip"] == pytest.approx(made.joints["right_index_tip"])
    for ours, theirs in zip(sent.objects, made.objects, strict=True):
        assert ours.box.corners() == pytest.approx(theirs.box.corners())
    for view, frame in sent.frames.items():
        assert (frame.color == made.frames[view].color).all() and frame.camera == made.frames[view].camera
        assert abs(frame.depth_m - made.frames[view].depth_m).max() < 6e-4
        assert frame.camera_to_world == pytest.approx(made.frames[view].camera_to_world, abs=1e-6)


def test_the_demo_gets_every_episode_right_and_leaves_no_process(tmp_path):
    """Through the real nodes where ROS is installed, and otherwise in one process."""
    before = set(psutil.pids())
    command = [sys.executable, "-m", "vil3drel", "demo", "--fps", "3"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "4 of 4 episodes right; 5 of 5 answers right" in result.stdout, result.stdout + result.stderr
    with Image.open(tmp_path / "runs/demo/demo.gif") as animation, Image.open(tmp_path / "runs/demo/demo.png") as sheet:
        assert animation.n_frames > 10 and sheet.width == 2 * animation.width
    assert not [p for p in psutil.process_iter(["cwd"]) if p.pid not in before and p.info["cwd"] == str(tmp_path)]
