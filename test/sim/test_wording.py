from collections import Counter

import pytest

from vil3drel.core.layout import Viewpoint
from vil3drel.sim.models.mesh import Mesh
from vil3drel.sim.models.shapes import block
from vil3drel.sim.stage import Item
from vil3drel.sim.wording import Describer

RED, BLUE = (200, 30, 30), (30, 60, 200)
TABLE = Item(1, "table", Mesh((block((1.5, 0.9, 0.75)),)))
VIEWPOINTS = {"ego": Viewpoint((0, 1, 1.6), (0, -1, 0)), "exo": Viewpoint((0, -1.2, 1.4), (0, 1, 0))}


def thing(id_, category, x, y, paint, scale):
    return Item(id_, category, Mesh((block((0.1, 0.1, 0.1)),)), (x, y, 0.75), scale=(scale,) * 3, paint=paint)


@pytest.fixture
def said():
    """Seen by the robot: a small red mug at the front left, a kettle right of it, and a large red mug behind that."""
    mug, kettle = thing(2, "mug", -0.5, -0.3, RED, 0.85), thing(3, "kettle", -0.1, -0.3, BLUE, 1.15)
    describer = Describer([mug, kettle, thing(4, "mug", 0.4, 0.1, RED, 1.15)], TABLE, VIEWPOINTS)
    return describer.sentences(mug, (kettle, {"ego": "right of", "exo": "left of"}), "colour")


def test_the_twelve_variants_and_what_each_fits(said):
    assert [(s.text, s.perspective, s.fits) for s in said] == [
        ("the mug", "neutral", (2, 4)),
        ("the red mug", "neutral", (2, 4)),
        ("the back right corner small mug", "ego", (2,)),
        ("the back right corner red mug", "ego", (2,)),
        ("the mug right of the blue kettle", "ego", (2,)),
        ("the small mug right of the blue kettle", "ego", (2,)),
        ("the red mug right of the blue kettle", "ego", (2,)),
        ("the front left corner small mug", "exo", (2,)),
        ("the front left corner red mug", "exo", (2,)),
        ("the mug left of the blue kettle", "exo", (2,)),
        ("the small mug left of the blue kettle", "exo", (2,)),
        ("the red mug left of the blue kettle", "exo", (2,)),
    ]
    assert [sentence.ambiguous for sentence in said] == [True, True] + [False] * 10


def test_every_trial_has_every_variant_and_its_absent_twin(trials):
    for shown in trials:
        for sentences in (shown.sentences, shown.absent_sentences):
            assert Counter(sentence.template for sentence in sentences) == {1: 1, 2: 1, 3: 4, 4: 2, 5: 4}
        assert all(shown.target.id in sentence.fits for sentence in shown.sentences)
        assert not any(sentence.fits for sentence in shown.absent_sentences)
        assert shown.sentence in shown.sentences
