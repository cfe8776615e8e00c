import json
from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.answer import Answer, Candidate, Status
from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera, Frame
from vil3drel.core.geometry import rigid_transform
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.evaluation.frames import Case, is_on, judge, read_cases, summary
from vil3drel.evaluation.segmentation import overlap_f_measure, score_room

FRAME = Frame(np.ones((100, 100), np.float32), None, Camera(100, 100, 50, 50, 100, 100))
TARGET = ([40, 40, 60, 60], 1.0)
MUG = SceneObject(1, Box((0, 0, 1), (0.2, 0.2, 0)), (("mug", 0.9),))
OTHER = SceneObject(2, Box((0.3, 0, 1), (0.2, 0.2, 0)), (("mug", 0.9),))
LINE = {"frame": "a", "sentence": "the mug", "expect": "ok", "boxes": [TARGET[0]], "depth_m": [1]}


@pytest.mark.parametrize(
    ("centre", "side", "right"),
    [((0.11, 0, 1), 0.2, True), ((0.13, 0, 1), 0.2, False), ((0, 0, 1.24), 0.25, True), ((0, 0, 1.26), 0.25, False)],
)
def test_the_rule_in_the_camera_and_in_a_world(centre, side, right):
    box, pose = Box(centre, (side, side, 0)), rigid_transform((3, 4, 5), (0.5, 0.5, 0.5, 0.5))
    assert is_on(box, TARGET, FRAME) == right
    assert is_on(box.transformed(pose), TARGET, replace(FRAME, camera_to_world=pose)) == right


def outcome(objects, status, expect=Status.OK):
    """The first object is the best candidate."""
    best = Candidate(objects[0].id, objects[0].label, 1, objects[0].box)
    answer = Answer("", status, "", target=best if status is Status.OK else None, candidates=(best,))
    return judge(Case("a", "the mugs", expect, (TARGET,) * (expect is Status.OK)), answer, Scene(objects), FRAME)


def test_each_loss_is_laid_at_its_stage():
    outcomes = [
        outcome([MUG, OTHER], Status.OK),
        outcome([OTHER], Status.OK),
        outcome([replace(MUG, names=(("vase", 0.9),))], Status.NOT_FOUND),
        outcome([OTHER, MUG], Status.OK),
        outcome([MUG, OTHER], Status.AMBIGUOUS),
        outcome([OTHER], Status.OK, Status.NOT_FOUND),
        outcome([OTHER], Status.NOT_FOUND, Status.NOT_FOUND),
    ]
    assert [o.lost_at for o in outcomes] == ["", "segment", "name", "ground", "decide", "name", ""]
    assert list(summary(outcomes).values())[:3] == [(1, 5), (3, 7), (1, 2)]


def test_sentences_as_windows_saves_them(tmp_path):
    path = tmp_path / "sentences.jsonl"
    path.write_bytes(f"{json.dumps(LINE)}\r\n\r\n".encode("utf-8-sig"))
    assert read_cases(path) == [Case("a", "the mug", Status.OK, (TARGET,))]


@pytest.mark.parametrize("change", [{"expect": "fine"}, {"boxes": []}, {"boxes": [[1, 2]]}, {"sentence": None}])
def test_a_bad_line_is_named(tmp_path, change):
    path = tmp_path / "sentences.jsonl"
    path.write_text(f"{json.dumps(LINE)}\n{json.dumps(LINE | change)}\n")
    with pytest.raises(InputError, match="line 2"):
        read_cases(path)


def test_the_f_measure_matches_instances_one_to_one():
    true = np.array([0, 0, 1, 1, 1, 1, 2, 2])
    assert overlap_f_measure(true * 7, true) == 1
    assert overlap_f_measure(np.array([0, 0, 5, 5, 5, 5, 5, 5]), true) == pytest.approx(4 / 6)
    assert overlap_f_measure(0 * true, true) == 0


def test_one_box_finds_only_one_object_of_a_room():
    box = Box((0, 0, 0), (1, 1, 1))
    scene = Scene([SceneObject(1, box, (("armchair", 1.0),)), SceneObject(2, box, (("wall", 1.0),))])
    assert tuple(vars(score_room(scene, [("chair", box), ("chair", box)])).values()) == (2, 1, 1, 1)
