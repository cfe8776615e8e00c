import pytest

from vil3drel.core.errors import InputError
from vil3drel.language.mentions import first_noun, is_bare, mentions_a_thing
from vil3drel.language.utterance import Perspective, read_utterance


@pytest.mark.parametrize("sentence", ["", "  \n", "x" * 1_000_000, None])
def test_unusable_sentences_are_refused_in_one_line(sentence):
    with pytest.raises(InputError, match=r"^the sentence [^\n]{0,90}$"):
        read_utterance(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "stop",
        "STOP!",
        "don't take the mug",
        "Don\u2019t take the mug.",
        "dont take the mug",
        "please do not touch the red mug",
        "don't go and get the mug",
        "could you not take the mug",
        "I don't want the mug",
        "never pick up the knife",
        "leave the mug alone",
        "anything but the mug",
        "get the mug, no wait, stop",
        "the mug, never mind",
        "stop picking up the mug",
        "no need to bring the mug",
        "robot, don't take the mug, please",
        "don't, um, take the mug",
        "don't take the mug, it is hot",
        "don't take the mug, the bowl or the plate",
        "don't take the mug and put it on the tray",
        "the mug, don't take it",
        "you must not take the mug",
        "the mug must not be touched",
        "the mug is not what I want",
        "keep off the mug",
        "I said leave the mug",
    ],
)
def test_a_prohibition_asks_for_nothing(sentence):
    utterance = read_utterance(sentence)
    assert utterance.rejected
    assert not mentions_a_thing(utterance.wanted) and not is_bare(utterance.wanted)


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("don't take the mug, take the bowl", "take the bowl"),
        ("dont take the mug take the bowl", "take the bowl"),
        ("not the mug, the bowl", "the bowl"),
        ("the mug, not the red one", "the mug"),
        ("the mug not the red one", "the mug"),
        ("the mug but not the red one", "the mug"),
        ("the bowl instead of the mug", "the bowl"),
        ("the mug that is not red", "the mug that is not red"),
        ("don't forget the mug", "dont forget the mug"),
        ("I can't find my keys", "i cant find my keys"),
        ("where did I leave my keys?", "where did i leave my keys"),
        ("any mug but the red one", "any mug"),
        ("cancel that and get the bowl", "get the bowl"),
        ("ignore the mug and take the bowl", "take the bowl"),
        ("what's behind the mug?", "the thing behind the mug"),
        ("what is that?", "what is that"),
        ("the stop sign", "the stop sign"),
        ("the door stop", "the door stop"),
        ("the mug, no wait, the bowl", "the bowl"),
        ("the mug next to the kettle, I mean the red one", "the mug next to the kettle i mean the red one"),
        ("take the mug but don't spill it", "take the mug"),
        ("UM, COULD YOU get the \u201cred\u201d mug?", "um could you get the red mug"),
    ],
)
def test_what_is_wanted(sentence, wanted):
    assert read_utterance(sentence).wanted == wanted


@pytest.mark.parametrize(
    ("sentence", "perspective"),
    [
        ("the mug on my left", Perspective.SPEAKER),
        ("can you get the mug closest to me", Perspective.SPEAKER),
        ("the left mug as I see it", Perspective.SPEAKER),
        ("hand me the mug to your right", Perspective.ROBOT),
        ("the mug in front of you", Perspective.ROBOT),
        ("could you hand me my mug on the left", Perspective.EITHER),
        ("bring the left mug to me", Perspective.EITHER),
    ],
)
def test_whose_side(sentence, perspective):
    assert read_utterance(sentence).perspective is perspective


def test_several_are_wanted_only_when_the_count_is_of_the_target():
    several = ["both mugs", "get all the cups", "bring me the two red mugs", "the mug and the bowl", "every mug"]
    single = [
        "the mug between the two bottles",
        "the tallest of all the bottles",
        "between the mug and the bowl",
        "the mug between the kettle and the bowl",
        "there are two mugs, take the left one",
        "the red and white mug",
        "the bananas",
        "the 2 liter bottle",
        "the all purpose cleaner",
        "all right, the mug",
        "grab the mug and put it on the tray",
    ]
    assert [sentence for sentence in several + single if read_utterance(sentence).several] == several


def test_chatter_mentions_nothing():
    chatter = ["hello robot", "can you hear me", "thanks a lot", "what a nice day", "the weather is lovely", "?!", "ok"]
    chatter += ["that is great", "one moment", "good morning", "how are you today", "watch out", "this is fine"]
    requests = ["mug", "MUGS", "the mgu", "hand me the gizmo", "the red one", "something to drink from", "red botle"]
    words = {sentence: read_utterance(sentence).wanted for sentence in chatter + requests}
    assert [sentence for sentence, said in words.items() if mentions_a_thing(said) or is_bare(said)] == requests


def test_bare_pointers_name_nothing():
    bare = ["that one", "this", "um could you hand me that", "over there", "whats that", "put that on the tray"]
    bare += ["can i have that", "ill take that one thanks", "gimme that", "whatever im pointing at"]
    assert [words for words in [*bare, "that mug", "that red one", "hi there", "please"] if is_bare(words)] == bare


@pytest.mark.parametrize(
    ("words", "noun"),
    [
        ("can you get the soda can", "soda can"),
        ("the orange mug next to the orange", "mug"),
        ("the one next to the kettle", "one"),
        ("robot get the boxes", "boxes"),
        ("the zorblat", "zorblat"),
    ],
)
def test_first_noun(words, noun):
    assert first_noun(words, {"zorblat"}) == noun
