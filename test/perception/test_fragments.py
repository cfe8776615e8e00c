"""What the map believes of its entries, which are made by hand here."""

import numpy as np
import pytest

from vil3drel.core.box import Box
from vil3drel.core.frame import Camera, Frame
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.perception.boxes import fit_bounds
from vil3drel.perception.mapping import sameness, testimony
from vil3drel.perception.mapping.credence import WEIGHTS, clues, judge
from vil3drel.perception.mapping.entry import COLUMNS, NORMAL, RGB, XYZ, Entry
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.observation import Observation
from vil3drel.training.credence import examples
from vil3drel.training.logistic import fit

USUAL = np.array(list(testimony.USUAL_LOOK.values()))


def entry(id_, name, sureness, centre, size, support=0, surface="", rgb=(150, 110, 70)):
    """With samples on its front, its left side and its top."""
    rng, samples = np.random.default_rng(id_), np.zeros((300, COLUMNS))
    normals = np.tile([(0, -1, 0), (-1, 0, 0), (0, 0, 1)], (100, 1))
    samples[:, XYZ] = centre + np.where(normals, normals / 2, rng.uniform(-0.5, 0.5, (300, 3))) * size
    samples[:, NORMAL], samples[:, RGB] = normals, rgb
    made = Entry(id_, Box(centre, size), samples, NameVotes.of(((name, sureness), ("paper", 0.95 - sureness))))
    made.support, made.surface = support, surface
    made.testimony.add_look(USUAL)
    return made


@pytest.fixture
def objects():
    made = ObjectMap()
    made.travelled = True
    made.entries = [
        entry(1, "floor", 0.9, (0, 0, -0.01), (5, 5, 0.02), surface="floor"),
        entry(2, "table", 0.9, (0, 0, 0.37), (1.4, 0.8, 0.74), 1, "table"),
        entry(3, "mug", 0.9, (0, 0, 0.79), (0.12, 0.09, 0.1), 2, rgb=(200, 30, 30)),
        entry(4, "toy block", 0.5, (0.3, 0.39, 0.745), (0.12, 0.01, 0.01), 2),  # a fringe at the table's edge
        entry(5, "ruler", 0.5, (0.65, 0.35, 0.4), (0.04, 0.04, 0.3)),  # some of its leg
    ]
    return made


def believed(objects):
    judge(objects, objects.entries)
    return [item.id for item in objects.objects()]


def test_a_fringe_and_a_leg_are_withheld_and_can_still_be_found(objects):
    assert believed(objects) == [1, 2, 3]
    assert objects.find(4).withheld


def test_a_camera_that_has_never_moved_withholds_nothing(objects):
    objects.travelled = False
    assert believed(objects) == [1, 2, 3, 4, 5]


def test_a_better_view_brings_an_entry_back(objects):
    believed(objects)
    whole = entry(6, "cell phone", 0.9, (0.3, 0.32, 0.747), (0.08, 0.15, 0.014), 2)
    objects.find(4).grow(whole)
    for _ in range(2):
        objects.find(4).votes = whole.votes = whole.votes.joined(NameVotes.of((("cell phone", 0.95),)))
        objects.find(4).testimony.add_frame(1.0)
    assert believed(objects) == [1, 2, 3, 4]


def test_what_was_taught_or_loaded_is_never_withheld(objects):
    believed(objects)
    objects.find(4).votes = NameVotes.of((("my pill box", 0.7),))
    objects.find(5).testimony = testimony.Testimony()
    assert believed(objects) == [1, 2, 3, 4, 5]


def test_a_doubtful_table_stays_while_something_is_on_it(objects):
    objects.find(2).testimony.look = USUAL + np.array([0, 0.9, 0.8, 0.9, 0])
    assert 2 in believed(objects)
    objects.drop(objects.find(3))
    assert 2 not in believed(objects)


def test_a_thing_stays_on_its_table_when_that_is_joined_to_another_entry(objects):
    objects.entries.append(part := entry(9, "table", 0.9, (0, 0, 0.37), (0.6, 0.6, 0.74), 1, "table"))
    objects.find(3).support = part.id
    objects.merge(objects.find(2), part)
    assert objects.find(3).support == 2 and 3 in believed(objects)


def test_every_clue_has_a_weight_and_the_fit_finds_known_weights(objects):
    assert clues(objects.find(3), []).keys() == WEIGHTS.keys()
    truth = Scene(tuple(objects.find(id_).published() for id_ in (2, 3)))
    assert [right for _, right in examples(objects, truth)] == [True, True, False, False]
    rng = np.random.default_rng(0)
    data = [({"always": 1, "x": x}, rng.random() < 1 / (1 + np.exp(1 - 2 * x))) for x in rng.normal(size=4000)]
    assert fit(data) == pytest.approx({"always": -1, "x": 2}, abs=0.15)


def test_an_outline_is_hidden_where_something_is_nearer_and_faint_where_the_colour_goes_on():
    mask, depth_m = np.zeros((120, 160), np.uint16), np.full((120, 160), 2, np.float32)
    colour = np.full((120, 160, 3), 90, np.uint8)
    mask[40:80, 40:80], colour[40:, 40:80] = 1, 200
    depth_m[:, 80:], colour[:40] = 1, 0
    scene = Scene((SceneObject(1, Box((0, 0, 2), (1, 1, 1))),))
    seen = Observation(Frame(depth_m, colour, Camera(400, 400, 80, 60, 160, 120)), scene, mask, part_shares={1: 0.3})
    assert testimony.looks(seen)[1] == pytest.approx([np.log(0.01), 0.25, 0.25, 0.3, 0], abs=0.01)


def test_a_near_view_of_a_head_does_not_stand_for_the_bear_nor_two_chairs_for_one():
    bear = entry(1, "teddy bear", 0.9, (0, 0, 0.14), (0.2, 0.24, 0.27))
    assert not sameness.shows_all(entry(2, "teddy bear", 0.9, (0, 0, 0.2), (0.14, 0.15, 0.14)), bear)
    assert sameness.shows_all(entry(2, "teddy bear", 0.9, (0, 0, 0.13), (0.14, 0.2, 0.25)), bear)
    chair = entry(3, "chair", 0.9, (0, 0, 0.45), (0.5, 0.5, 0.9))
    assert sameness.runs_on(entry(4, "chair", 0.9, (0.5, 0, 0.45), (1.5, 0.5, 0.9)), chair)
    assert not sameness.runs_on(entry(4, "chair", 0.9, (0, 0, 0.45), (0.6, 0.5, 0.9)), chair)


def test_a_long_thin_thing_gets_its_own_heading_whatever_its_normals_say():
    along = np.linspace(-0.13, 0.13, 200)[:, None] * (np.cos(0.5), np.sin(0.5), 0)
    points = (along + np.random.default_rng(0).uniform(-0.015, 0.015, (200, 3))).astype(np.float32)
    bounds = fit_bounds(points, np.tile(np.float32((0, -0.8, 0.6)), (200, 1)))
    assert sorted(bounds.size[:2]) == pytest.approx([0.035, 0.27], abs=0.012)
