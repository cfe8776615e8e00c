"""The catalogue's second opinion on a noun, and the status that follows, from given probabilities."""

import numpy as np
import pytest

from vil3drel.core.answer import Status
from vil3drel.core.box import Box
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.grounding.decision import Decision, decide
from vil3drel.grounding.fusion import Belief, Words
from vil3drel.grounding.nouns import heeding_noun
from vil3drel.language.mentions import first_noun


def heeded(noun, labels, meant, named, keep_order=False):
    objects = [SceneObject(k, Box((k, 0, 0), (0.1,) * 3), ((label, 1.0),)) for k, label in enumerate(labels)]
    words = Words(np.array(meant), 1 - sum(meant), np.array(named), np.array(named))
    return heeding_noun(words, Scene(objects), noun, keep_order)


def status(words):
    return decide(Belief.of_words(words), np.argsort(-words.meant).tolist()).status


@pytest.mark.parametrize("keep_order", [False, True])
def test_a_noun_that_is_true_of_nothing_gives_no_box(keep_order):
    words = heeded("laptop", ("tape", "canister"), (0.55, 0.05), (0.6, 0.05), keep_order)
    assert words.meant.sum() + words.nothing == pytest.approx(1)
    assert status(words) is Status.NOT_FOUND


@pytest.mark.parametrize("noun", ["tin", "tins"])
def test_a_word_of_the_catalogue_counts_though_the_network_doubts_it(noun):
    words = heeded(noun, ("canister", "banana"), (0.3, 0.2), (0.3, 0.2))
    assert words.meant[0] > 0.5
    assert status(words) is Status.OK


def test_a_landmark_that_is_said_first_changes_nothing():
    assert heeded("window", ("window", "chair"), (0.01, 0.9), (0.01, 0.95)).meant.tolist() == [0.01, 0.9]


def test_a_label_from_outside_the_catalogue_is_left_to_the_network():
    assert heeded("couch", ("chaise longue",), (0.8,), (0.7,)).meant == pytest.approx([0.8])


@pytest.mark.parametrize(("named", "expected"), [(0.4, Status.OK), (1.0, Status.NOT_FOUND), (0, Status.NOT_FOUND)])
def test_doubt_about_a_name_is_forgiven_and_a_wrong_colour_or_kind_is_not(named, expected):
    assert status(Words(np.array([0.35, 0.03]), 0.62, np.array([0.35, 0.0]), np.array([named, 0.0]))) is expected


def test_a_thing_whose_name_hardly_fits_is_offered_and_not_given():
    words = Words(np.array([0.35, 0.03]), 0.62, np.array([0.17, 0.0]), np.array([0.04, 0.0]))
    assert decide(Belief.of_words(words), [0, 1]) == Decision(Status.NOT_FOUND, (0,))


def test_orange_is_a_colour_before_a_name_of_two_words():
    said = ("the orange hot dog", "the orange soccer balls", "the orange next to the hot dog")
    assert [first_noun(words) for words in said] == ["hot dog", "soccer balls", "orange"]
