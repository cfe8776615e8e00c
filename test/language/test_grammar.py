import math
import re
from random import Random

import numpy as np
import pytest

from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.language.colours import colour_name
from vil3drel.language.grammar.setting import Setting
from vil3drel.language.grammar.speaker import Speaker
from vil3drel.language.relations import FAILS, HOLDS, Relations
from vil3drel.language.spelling import correct, tidy
from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.paint import COLOUR_WORDS, draw_rgb
from vil3drel.world.rooms import generate_room
from vil3drel.world.tabletops import generate_tabletop


def test_relations_on_a_table():
    centers = np.array([(0, 1, 0.35), (-0.2, 1, 0.75), (0, 1, 0.75), (0, 1.3, 0.75), (0.2, 1, 0.05)])
    layout = Layout(centers, np.array([(1, 1, 0.7)] + [(0.1, 0.1, 0.1)] * 4), np.zeros(5))
    front, back = Relations(layout, Viewpoint((0, 0, 1))), Relations(layout, Viewpoint((0, 3, 1)))
    assert (front.left_of[1, 2], back.left_of[1, 2], back.right_of[1, 2]) == (HOLDS, FAILS, HOLDS)
    assert (front.behind[3, 2], back.in_front_of[3, 2], front.left_of[3, 2]) == (HOLDS, HOLDS, FAILS)
    assert (front.on[1, 0], front.on[4, 0], front.below[4, 0], front.below[1, 0]) == (HOLDS, FAILS, HOLDS, FAILS)


@pytest.fixture(scope="module")
def spoken():
    rng, rows = Random(0), []
    for index in range(900):
        truth = generate_tabletop(rng) if index % 3 else generate_room(rng, seen=index % 2 == 0)
        speaker = Speaker(Setting(truth, rng))
        rows += [(truth, reference) for turn in range(6) if (reference := speaker.refer(several=turn == 0))]
    return rows


def test_sentences_are_varied_and_fully_filled_in(spoken):
    texts = [reference.text for _, reference in spoken]
    assert len(set(texts)) > 0.9 * len(texts)
    assert not [text for text in texts if re.search(r"[${}|@~]", text)]
    assert 0.05 < np.mean([len(reference.targets) > 1 for _, reference in spoken]) < 0.25


def test_leftmost_is_left_in_the_picture(spoken):
    checked = 0
    for truth, reference in spoken:
        plain = not re.search(r"\b(not|don't|ignore|rather|second|third|fourth|fifth|\d\w\w)\b", reference.text)
        twins = [i for i in reference.named if truth.labels[i] == truth.labels[reference.targets[0]]]
        plain = plain and not reference.anchors
        if "leftmost" in reference.text and plain and truth.viewpoint and len(twins) == 2 == len(reference.named):
            (x, y, _), other = truth.viewpoint.position, sum(twins) - reference.targets[0]
            a, b = (math.atan2(c[1] - y, c[0] - x) for c in truth.layout.centers[[reference.targets[0], other]])
            assert math.sin(a - b) > 0, reference.text
            checked += 1
    assert checked >= 5


def test_held_out_wording_is_never_trained_on(spoken):
    assert not [reference.text for _, reference in spoken if re.search("retrieve|vicinity|sandwiched", reference.text)]
    rng = Random(1)
    speaker = Speaker(Setting(generate_tabletop(rng), rng, held_out=True))
    assert any(re.search("retrieve|snatch|referring|mind", r.text) for _ in range(50) if (r := speaker.refer()))


def test_a_colour_is_called_what_it_was_painted():
    rng = Random(0)
    for colour in COLOUR_WORDS:
        assert np.mean([colour_name(draw_rgb(rng, colour)) == colour for _ in range(200)]) > 0.8, colour


def test_the_catalogue_is_large_and_uses_known_colours():
    assert len(CATALOGUE) >= 300
    assert {colour for category in CATALOGUE.values() for colour in category.colours} <= set(COLOUR_WORDS)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("  \u201cTHE Mug\u201d!!  ", "the mug"),
        ("it\u2019s the night_stand ,on the left .", "it's the night stand, on the left"),
        ("the chiar on the lfet", "the chair on the left"),
        ("the gizmotron", "the gizmotron"),
        ("the gizmotorn", "the gizmotron"),
        ("the cat on the mat", "the cat on the mat"),
    ],
)
def test_typing_is_tidied(typed, read):
    assert correct(tidy(typed), {"the", "night", "stand", "left", "cat", "mat"}, ["gizmotron", "cap"]) == read
