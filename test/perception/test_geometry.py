from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera, Frame
from vil3drel.language.colours import colour_name
from vil3drel.perception.colours import perceived_colours
from vil3drel.perception.config import PerceptionConfig
from vil3drel.world.paint import COLOUR_WORDS

RED, BLUE, WHITE = (200, 30, 30), (30, 60, 190), (225, 225, 225)
BOX = ("box", (-0.2, 0.05, 0.85), (0.16, 0.07, 0.2), RED)
CAN = ("cylinder", (0.15, -0.05, 0.81), (0.08, 0.08, 0.12), BLUE)
MUG = ("cup", (0.0, -0.2, 0.8), (0.09, 0.09, 0.1), WHITE)


def things(observation):
    found = [item for item in observation.scene.objects if item.id not in observation.surfaces]
    return sorted(found, key=lambda item: item.box.center[0])


def test_boxes_colours_and_supports_match_the_truth(cast, geometer):
    frame, ids = cast([BOX, MUG, CAN])
    seen = geometer.perceive(frame)
    assert sorted(seen.surfaces.values()) == ["floor", "table"]
    assert len(things(seen)) == 3
    for true_id, (item, (_, centre, size, rgb)) in enumerate(zip(things(seen), (BOX, MUG, CAN), strict=True), 2):
        assert item.box.center == pytest.approx(centre, abs=0.008)
        assert sorted(item.box.size) == pytest.approx(sorted(size), abs=0.012)
        assert colour_name(item.colours[0][0]) == colour_name(rgb)
        assert seen.surfaces[seen.supports[item.id]] == "table"
        assert np.mean(ids[seen.things_mask == item.id] == true_id) > 0.93
        assert 0.3 < sum(p for _, p in item.names) <= 1


@pytest.mark.parametrize("roll", [0, 0.4, np.pi / 2, np.pi])
def test_gravity_comes_from_the_planes_however_the_camera_is_rolled(cast, geometer, roll):
    frame, _ = cast([BOX, CAN], roll=roll)
    seen = geometer.segment(replace(frame, camera_to_world=None))
    assert seen.scene.gravity == pytest.approx(-frame.camera_to_world[2, :3], abs=0.01)
    assert sorted(item.box.size[2] for item in things(seen)) == pytest.approx([0.12, 0.2], abs=0.01)


def test_a_stack_is_two_things_and_one_rests_on_the_other(cast, geometer):
    lower, upper = ("box", (0, 0, 0.78), (0.25, 0.18, 0.06), RED), ("box", (0.02, 0, 0.85), (0.08, 0.06, 0.08), RED)
    seen = geometer.segment(cast([lower, upper])[0])
    below, above = sorted(things(seen), key=lambda item: item.box.center[2])
    assert seen.supports[above.id] == below.id
    assert above.box.center == pytest.approx(upper[1], abs=0.008)


def test_a_box_that_a_can_cuts_in_two_is_one_box(cast, geometer):
    box, can = (
        ("box", (0, 0.1, 0.79), (0.3, 0.06, 0.08), RED),
        ("cylinder", (0.01, -0.03, 0.88), (0.08, 0.08, 0.26), BLUE),
    )
    sizes = sorted(max(item.box.size) for item in things(geometer.segment(cast([box, can])[0])))
    assert sizes == pytest.approx([0.26, 0.3], abs=0.015)


def test_two_cups_side_by_side_stay_two(cast, geometer):
    other = ("cup", (0.11, -0.14, 0.8), *MUG[2:])
    assert len(things(geometer.segment(cast([MUG, other])[0]))) == 2


def test_a_world_origin_ten_kilometres_away_changes_nothing(cast, geometer):
    frame, _ = cast([BOX])
    pose = frame.camera_to_world.copy()
    pose[:3, 3] += (1e4, -1e4, 30)
    (near,), (far,) = (things(geometer.segment(f)) for f in (frame, replace(frame, camera_to_world=pose)))
    assert np.subtract(far.box.center, near.box.center) == pytest.approx((1e4, -1e4, 30), abs=1e-5)


@pytest.mark.parametrize("size", [(320, 240), (1279, 721)])
def test_any_image_size(cast, geometer, size):
    seen = geometer.segment(cast([BOX], size=size)[0])
    assert seen.mask.shape == size[::-1]
    assert [item.box.center for item in things(seen)] == [pytest.approx(BOX[1], abs=0.01)]


@pytest.mark.parametrize("light", [(1.15, 1, 0.8), (0.8, 0.9, 1.1), (0.65, 0.65, 0.65)])
def test_colour_names_survive_the_light(cast, geometer, light):
    seen = geometer.segment(cast([BOX, MUG, CAN], light=light)[0])
    assert [colour_name(item.colours[0][0]) for item in things(seen)] == ["red", "white", "blue"]


def test_an_impression_settles_a_doubtful_colour_and_invents_none():
    def word(rgb, impression):
        belief = np.array([float(name == impression) for name in COLOUR_WORDS])
        return colour_name(perceived_colours(np.full((20, 3), rgb), np.ones(3), belief)[0][0])

    assert (word((150, 160, 195), "white"), word((150, 160, 195), "blue")) == ("white", "blue")
    assert word(RED, "green") == "red"


def test_a_grey_image_gives_no_colours(cast, geometer):
    seen = geometer.perceive(replace(cast([BOX])[0], has_colour=False))
    assert [item.colours for item in things(seen)] == [()]


@pytest.mark.parametrize("depth", [0, np.nan, np.inf, -1, 50])
@pytest.mark.parametrize("side", [1, 64])
def test_no_usable_depth_is_an_empty_scene(geometer, depth, side):
    frame = Frame(np.full((side, side), depth, np.float32), None, Camera(50, 50, 0, 0, side, side))
    assert geometer.perceive(frame).scene.objects == ()


@pytest.mark.parametrize("wrong", [{"namer": " "}, {"max_range_m": float("nan")}, {"threads": -1}, {"device": "gpu"}])
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        PerceptionConfig(**wrong)
