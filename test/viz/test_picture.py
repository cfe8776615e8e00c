import numpy as np
import pytest
from PIL import Image

from vil3drel.core.answer import Answer, Candidate, Status
from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.viz.picture import CANDIDATE, TARGET, draw_picture, save_picture

FRAME = Frame(np.ones((300, 400), np.float32), np.zeros((300, 400, 3), np.uint8), Camera(400, 400, 200, 150, 400, 300))
BOXES = [Box((x, 0.1, 1), (0.2, 0.2, 0)) for x in (-0.25, 0.25)]
SCENE = Scene([SceneObject(id_, box, (("mug", 1.0),)) for id_, box in enumerate(BOXES)], gravity=(0, 1, 0))
CANDIDATES = tuple(Candidate(id_, "mug", 0.5, box) for id_, box in enumerate(BOXES))


def test_the_target_is_drawn_where_it_projects_with_the_reply_below():
    answer = Answer("the right mug", Status.OK, "The mug.", target=CANDIDATES[1], candidates=CANDIDATES)
    picture = draw_picture(SCENE, FRAME, [answer], width_px=400)
    assert tuple(picture[230, 300]) == tuple(picture[190, 340]) == TARGET
    assert picture[230, 100].any()
    assert not (picture[:300, :200] == TARGET).all(2).any()
    assert (picture[300:] == TARGET).all(2).any()


def test_a_question_marks_each_rival_and_no_target():
    picture = draw_picture(
        SCENE, FRAME, [Answer("mug", Status.AMBIGUOUS, "Which?", candidates=CANDIDATES)], width_px=400
    )
    assert tuple(picture[230, 300]) == tuple(picture[230, 100]) == CANDIDATE
    assert not (picture == TARGET).all(2).any()


def test_a_box_behind_the_camera_is_not_drawn():
    assert not draw_picture(Scene([SceneObject(1, Box((0, 0, -1), (0.2, 0.2, 0.2)))]), FRAME).any()


def test_a_cloud_far_from_the_origin_fills_the_picture():
    points = np.random.default_rng(0).uniform(0, 1, (5000, 3)) + 1e4
    picture = draw_picture(Scene(), Cloud(points, np.full((5000, 3), (255, 0, 0), np.uint8)))
    assert np.ptp(np.nonzero((picture == (255, 0, 0)).all(2))[0]) > 0.7 * len(picture)


@pytest.mark.parametrize("scene", [SCENE, Scene()])
def test_a_table_is_saved_in_the_format_of_its_name(tmp_path, scene):
    save_picture(tmp_path / "new" / "a.JPG", scene, answers=[Answer("“é” 杯子 " * 999, Status.NOT_FOUND, "No.")])
    assert Image.open(tmp_path / "new" / "a.JPG").format == "JPEG"
    with pytest.raises(InputError, match=r"\.png"):
        save_picture(tmp_path / "a.txt", scene)
