import pytest

from vil3drel.speech.vocabulary import Vocabulary, names_a_thing


@pytest.mark.parametrize(
    ("said", "misheard"),
    [
        ("Hand me the blue mug.", "Hand me the blue monk."),
        ("The gray pot, please.", "The great pot, please."),
        ("The game console on the left.", "The gain console on the left."),
        ("The ladle behind the box.", "The little behind the box."),
        ("I need the box, please.", "I need the box piece."),
        ("The large teacup.", "The large, Tika."),
    ],
)
def test_a_request_is_not_odd_and_its_mishearing_is(said, misheard):
    vocabulary = Vocabulary()
    assert vocabulary.oddness(said, True) == 0 < vocabulary.oddness(misheard, True)
    assert not any(vocabulary.oddness(said[:end], False) for end in range(len(said)))


def test_the_names_in_view_and_in_the_context_are_preferred():
    knowing = Vocabulary("Bring the zorblat.", frozenset(("pitcher", "gizmo")))
    costs = [knowing.oddness(f"The {noun}.", True) for noun in ("pitcher", "jug", "gizmo", "picture", "pitchure")]
    assert costs[0] == costs[1] == costs[2] == 0 < costs[3] < costs[4]
    assert knowing.oddness("The zorblat.", True) == 0
    assert Vocabulary().oddness("The picture.", True) == 0


@pytest.mark.parametrize("text", ["Stop.", "No, don't!", "Yes", "Thanks a lot."])
def test_words_that_name_nothing_are_left_as_heard(text):
    assert not names_a_thing(text) and Vocabulary("", frozenset(("mug",))).oddness(text, True) == 0
