"""Ordinals, and sentences that the best fit plainly contradicts, through the whole grounder."""

import pytest

from vil3drel import Box, Grounder, Scene, SceneObject
from vil3drel.core.scene import Pose
from vil3drel.language.claims import read_colour, read_count, read_place
from vil3drel.language.mentions import first_noun

RED, WHITE, BLACK = (200, 25, 25), (240, 240, 240), (25, 25, 25)


@pytest.fixture(scope="module")
def grounder():
    return Grounder(device="cpu")


def table(*things):
    """Each thing is (label, metres ahead, metres to the left, colour, side). Ids count from 1."""
    objects = [SceneObject(0, Box((1.2, 0, 0.36), (0.8, 1.6, 0.72)), (("table", 1.0),))]
    for id_, (label, x, y, rgb, side) in enumerate(things, 1):
        objects.append(SceneObject(id_, Box((x, y, 0.72 + side / 2), (side,) * 3), ((label, 1.0),), ((rgb, 1.0),)))
    return Scene(tuple(objects), observer=Pose((0, 0, 1.3), (-0.5, 0.5, -0.5, 0.5)))


ROW = table(
    ("mug", 1.1, 0.5, RED, 0.13),
    ("mug", 1.0, 0.25, WHITE, 0.07),
    ("mug", 1.3, 0.0, RED, 0.085),
    ("mug", 1.45, -0.25, WHITE, 0.105),
    ("mug", 0.85, -0.5, RED, 0.16),
)
PAIR = table(("mug", 1.1, 0.3, RED, 0.1), ("mug", 1.1, -0.2, BLACK, 0.1))
APART = table(("kettle", 1.1, 0.6, WHITE, 0.2), ("mug", 1.1, -0.6, BLACK, 0.1), ("bowl", 1.4, 0.3, RED, 0.15))
ODD = table(
    ("mug", 1.1, 0.4, (215, 195, 40), 0.1),
    ("cucumber", 1.1, 0, (50, 130, 50), 0.2),
    ("wine bottle", 1.1, -0.4, (22, 20, 20), 0.25),
)


@pytest.mark.parametrize(
    ("scene", "sentence", "expected"),
    [
        (ROW, "the third mug from the left", 3),
        (ROW, "Hand me the 4th mug from the left, please.", 4),
        (ROW, "the mug that's second from the right", 4),
        (ROW, "counting from the right, the fourth mug", 2),
        (ROW, "the second red mug from the left", 3),
        (ROW, "the second biggest mug", 1),
        (ROW, "the second closest mug to me", 2),
        (ROW, "the medium-sized mug", 4),
        (ROW, "the last mug from the left", 5),
        (ROW, "the last mug on the left", 1),
        (ROW, "the last mug", "ambiguous"),
        (PAIR, "the mug to the right of the red mug", 2),
        (PAIR, "the mug to the right of the black mug", "not_found"),
        (ROW, "the sixth mug from the left", "not_found"),
        (ROW, "the second mug", "ambiguous"),
        (ROW, "the white mug next to the banana", "ambiguous"),
        (APART, "the mug right of the kettle", 2),
        (APART, "the mug on the table", 2),
        (APART, "the black mug", 2),
        (APART, "put the mug next to the kettle", 2),
        (APART, "Could you hand me the mug to the left of the kettle?", "not_found"),
        (APART, "the mug left of the kettle", "not_found"),
        (APART, "the mug in the bowl", "not_found"),
        (APART, "the mug next to the kettle", "not_found"),
        (APART, "the mug between the kettle and the bowl", "not_found"),
        (APART, "the blue mug", "not_found"),
        (ODD, "the yellow mug", 1),
        (ODD, "the yellow teacup", 1),
        (ODD, "the green mug", "not_found"),
        (ODD, "the brown mug", "not_found"),
        (ODD, "the green wine bottle", "not_found"),
    ],
)
def test_the_answer(grounder, scene, sentence, expected):
    answer = grounder.ground(scene, sentence)
    assert (answer.target.id if answer.target else answer.status) == expected


@pytest.mark.parametrize("noun", ["book", "cake", "bread", "figurine", "donut"])
def test_a_colour_does_not_outweigh_the_noun(grounder, noun):
    scene = table(("cucumber", 1.1, 0, (50, 130, 50), 0.2), ("bowl", 1.4, 0.3, RED, 0.15))
    assert grounder.ground(scene, f"the green {noun}").status == "not_found"


@pytest.mark.parametrize(
    "words",
    [
        "the book on the second shelf",
        "the book on the second shelf from the top",
        "the cup next to the second bottle from the left",
        "facing the window the second chair from the left",
        "the second mug to the left of the kettle",
        "the first aid kit",
        "give me a second",
        "wait a second get the mug",
        "first get the mug on the left",
        "first the mug",
        "get the mug first",
    ],
)
def test_other_ordinals_are_left_to_the_network(words):
    assert read_count(words, first_noun(words) or "one") is None


@pytest.mark.parametrize(
    "words",
    ["the green tea box", "the red wine bottle", "the mug with the red handle", "the mug by the tap on the wall"],
)
def test_so_are_other_colours_and_places(words):
    assert not read_colour(words, first_noun(words)) and not read_place(words, first_noun(words), ())
