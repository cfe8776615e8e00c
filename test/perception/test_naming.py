"""Naming from given evidence, with no network."""

from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.box import Box
from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.perception import looks, vocabulary
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.naming import belief_from_crop
from vil3drel.perception.observation import Observation
from vil3drel.perception.parts import tidy
from vil3drel.perception.twins import with_twins
from vil3drel.perception.wholes import heaps, merged
from vil3drel.world.catalogue import CATALOGUE


def believed(*things, sample=None, mask=None, **relations):
    """Each thing is (centre, size, {phrase: log odds}), and gets the next id."""
    boxes = [Box(centre, size) for centre, size, _ in things]
    objects = [
        SceneObject(id_, box, points=sample(box.center, box.size) if sample else box.corners())
        for id_, box in enumerate(boxes, 1)
    ]
    mask = np.arange(len(things) + 1, dtype=np.uint16) if mask is None else mask
    seen = Observation(Cloud(np.zeros((0, 3))), Scene(objects), mask, **relations)
    beliefs = {}
    for item, (*_, odds) in zip(objects, things, strict=True):
        evidence = np.array([odds.get(phrase, -20.0) for phrase, _, _ in vocabulary.LOOKS])
        beliefs[item.id] = belief_from_crop(evidence, item, seen, cut_off=False)
    return seen, beliefs


def named(*things, **relations):
    return tidy(*believed(*things, **relations))


def labels(observation):
    return [item.label for item in observation.scene.objects]


def test_every_phrase_is_shipped_and_belongs_to_the_catalogue():
    path = vocabulary.shipped("models") / vocabulary.SHIPPED_NAME
    missing = set(vocabulary.PHRASES) - vocabulary._read(path, PerceptionConfig().namer).keys()
    assert not missing, "run python -m vil3drel.perception.vocabulary"
    assert {*looks.OTHER_LOOKS, *looks.PARTS, *looks.COMMON} <= CATALOGUE.keys()


def test_size_decides_between_look_alikes():
    odds = {"cup": 0, "trash can": 0}
    assert labels(named(((0, 0, 0), (0.08, 0.08, 0.1), odds), ((2, 0, 0), (0.3, 0.3, 0.4), odds))) == [
        "cup",
        "trash can",
    ]


def test_a_general_name_shares_with_its_kinds_and_the_total_stays_one():
    (item,) = named(((0, 0, 0), (0.07, 0.07, 0.1), {"can": 0, "soup can": -0.7})).scene.objects
    assert item.label == "soup can"
    assert sum(p for _, p in item.names) == pytest.approx(1, abs=0.01)


def test_a_drawer_goes_back_to_its_dresser_and_a_shadow_is_nothing():
    seen = named(
        ((0, 0, 0.5), (1.1, 0.5, 1), {"dresser": 0}),
        ((0, -0.25, 0.5), (0.5, 0.02, 0.2), {"drawer": 0}),
        ((0, 0, 1.1), (0.15, 0.03, 0.2), {"picture frame": 0}),
        ((2, 0, 0), (0.3, 0.3, 0.01), {"shadow": 0}),
        parents={2: 1, 3: 1},
        doubtful=frozenset({2, 3, 4}),
    )
    assert labels(seen) == ["dresser", "picture frame"]
    assert seen.mask.tolist() == [0, 1, 1, 3, 0]


def test_a_headboard_joins_its_bed_but_two_chairs_stay_two():
    bed = named(((0, 0, 0.3), (1.5, 2, 0.6), {"bed": 0}), ((0, 1.05, 0.8), (1.5, 0.1, 0.6), {"headboard": 0}))
    assert [item.box.size for item in bed.scene.objects] == [pytest.approx((1.5, 2.1, 1.1))]
    chairs = named(*(((x, 0, 0.43), (0.5, 0.5, 0.86), {"chair": 0}) for x in (0, 0.51)))
    assert labels(chairs) == ["chair", "chair"]


def test_a_lamp_takes_its_base_and_stacked_books_stay_apart():
    lamp = named(((0, 0, 0.4), (0.3, 0.3, 0.2), {"lampshade": 0}), ((0, 0, 0.15), (0.1, 0.1, 0.3), {"vase": 0}))
    assert [(item.label, item.box.size[2]) for item in lamp.scene.objects] == [("lamp", pytest.approx(0.5))]
    assert labels(named(*(((0, 0, z), (0.15, 0.22, 0.02), {"book": 0}) for z in (0, 0.02)))) == ["book", "book"]


def solid(centre, size):
    """Points all through a box."""
    return np.add(centre, np.random.default_rng(0).uniform(-0.5, 0.5, (300, 3)) * size)


def test_one_mask_around_two_pillows_becomes_two():
    seen = named(
        ((0, 0, 0), (1.3, 0.4, 0.16), {"pillow": 0}),
        ((-0.33, 0, 0), (0.64, 0.4, 0.16), {"pillow": 0}),
        parents={2: 1},
        doubtful=frozenset({2}),
        sample=solid,
    )
    assert [item.box.center[0] for item in seen.scene.objects] == pytest.approx([0.33, -0.33], abs=0.03)


@pytest.mark.parametrize(("middle", "count"), [(3, 2), (0, 3)])
def test_the_ends_of_a_tube_join_only_if_something_hides_its_middle(middle, count):
    ends = [((x, 0, 0.04), (0.08, 0.075, 0.075), {"chips can": 0}) for x in (-0.08, 0.08)]
    mask = np.repeat([[1, middle, 2]], 10, axis=1).astype(np.uint16)
    seen = named(*ends, ((0, -0.15, 0.12), (0.08, 0.08, 0.24), {"bottle": 0}), mask=mask)
    assert len(seen.scene.objects) == count


def seen_as(beliefs, *angles):
    """With embeddings, whose cosines are those of the differences between the angles."""
    looks = [np.array([np.cos(angle), np.sin(angle)]) for angle in angles]
    return {id_: replace(belief, embedding=look) for (id_, belief), look in zip(beliefs.items(), looks, strict=True)}


def test_the_pieces_of_a_teddy_bear_join_but_a_mug_beside_it_and_stacked_tins_do_not():
    table, head = ((0, 0, -0.01), (1, 1, 0.02), {"table": 0}), ((0, 0, 0.19), (0.13, 0.13, 0.12), {"teddy bear": 0})
    body = ((0, 0, 0.065), (0.2, 0.15, 0.13), dict.fromkeys(("sponge", "cheese", "bread", "teddy bear"), 0))
    mug = ((0.16, 0, 0.05), (0.1, 0.08, 0.1), {"mug": 0})
    tins = [((-0.3, 0, z), (0.08, 0.08, 0.06), {"can": 0}) for z in (0.03, 0.09)]
    relations = {"surfaces": {1: "table"}, "supports": {2: 3, 3: 1, 4: 1, 5: 1, 6: 5}, "sample": solid}
    seen, beliefs = believed(table, head, body, mug, *tins, mask=np.uint16([0, 1, 2, 3, 3, 4, 5, 6]), **relations)
    (heap,) = heaps(seen, seen_as(beliefs, 0, 1, 1.5, 2.4, 3, 3))
    assert [piece.id for piece in heap] == [3, 2]
    whole = merged(seen, heap)
    assert (whole.mask.tolist(), whole.supports) == ([0, 1, 3, 3, 3, 4, 5, 6], {3: 1, 4: 1, 5: 1, 6: 5})
    assert whole.scene.objects[1].box.size[2] == pytest.approx(0.25, abs=0.01)


def test_a_twin_lends_its_name_and_a_stranger_does_not():
    things = [((x, 0, 0.1), (0.15, 0.15, 0.25), {name: 0}) for x, name in enumerate(("speaker", "canister", "vase"))]
    seen, beliefs = believed(*things)
    pooled = with_twins(seen_as(beliefs, 0, 0.3, 1.2), seen)
    assert [belief.category for belief in pooled.values()] == ["speaker", "canister", "vase"]
    assert pooled[2].of(["speaker"]) > 0.1 > 0.001 > pooled[3].of(["speaker"])


@pytest.mark.parametrize("turns", range(4))
def test_the_foot_of_a_far_leg_is_no_cup(turns):
    """Two alike specks on the floor, of which the second shows from under a table's edge."""
    cups = [((x, 2, 0.04), (0.08, 0.08, 0.08), {"cup": 0}) for x in (-0.5, 0.5)]
    mask, depth_m = np.ones((300, 300), np.uint16), np.full((300, 300), 2, np.float32)
    mask[200:210, 50:60], mask[200:210, 240:250], depth_m[:200, 150:] = 2, 3, 1
    floor = ((0, 2, 0), (4, 4, 0.01), {"floor": 0})
    seen, beliefs = believed(floor, *cups, mask=np.rot90(mask, turns), supports={2: 1, 3: 1})
    down = [(0, 1, 0), (1, 0, 0), (0, -1, 0), (-1, 0, 0)][turns]
    frame = Frame(np.rot90(depth_m, turns).copy(), None, Camera(300, 300, 150, 150, 300, 300))
    seen = replace(seen, reading=frame, scene=replace(seen.scene, gravity=down), surfaces={1: "floor"})
    assert [item.id for item in tidy(seen, {id_: beliefs[id_] for id_ in (2, 3)}).scene.objects] == [1, 2]
