import pytest

from vil3drel.speech.addressing import EchoFilter, WakeWord

QUESTION = "The red mug or the white one?"


def after(reply):
    echo = EchoFilter()
    echo.robot_says(reply, 100)
    return echo


@pytest.mark.parametrize("heard", [QUESTION, "the read mug, or the wide one", "The red mug", "or the white one", "Mm."])
def test_nothing_heard_while_the_robot_talks_is_a_query(heard):
    assert after(QUESTION).remove(heard, 100.5, 102) == ""


def test_a_late_voice_is_known_by_its_words_sentence_by_sentence():
    echo = after("I see no kettle. Do you mean the jug?")
    assert echo.remove("I see no cattle.", 115, 116) == ""
    assert echo.remove("Do you mean the jug?", 117, 118) == ""


def test_an_answer_in_the_words_of_the_question_gets_through():
    echo = after(QUESTION)
    assert echo.remove(QUESTION, 100.3, 102) == ""
    assert echo.remove("The white one.", 102.7, 103.5) == "The white one."
    assert after(QUESTION).remove("The white one.", 105, 106) == "The white one."
    assert after(QUESTION).remove(f"{QUESTION} The red one.", 100.3, 104) == "The red one."


def test_a_person_may_repeat_the_reply_once_it_has_been_heard():
    echo = after("The red mug.")
    assert [echo.remove("The red mug.", start, start + 1) for start in (100.3, 104)] == ["", "The red mug."]


def test_what_was_said_before_the_reply_is_kept():
    assert after("The red mug.").remove("The red mug.", 98, 99.5) == "The red mug."


@pytest.mark.parametrize(
    ("phrase", "heard", "request_"),
    [
        ("robot", "Robot, the red mug.", "the red mug."),
        ("robot", "Hey ROBOT the red mug", "the red mug"),
        ("Hey, Stretch!", "hey stretch, that one", "that one"),
        ("robot", "I told the robot to get the mug.", ""),
        ("robot", "The red mug.", ""),
        ("robot", "Robert, pass the mug.", ""),
        ("", "The red mug.", "The red mug."),
    ],
)
def test_wake_word(phrase, heard, request_):
    assert WakeWord(phrase).remove(heard, 0, 1) == request_


def test_the_wake_word_alone_or_a_question_opens_the_ears_once_and_briefly():
    wake = WakeWord("robot")
    assert [wake.remove(text, t, t + 1) for text, t in [("Robot.", 0), ("a", 2), ("b", 4)]] == ["", "a", ""]
    wake.robot_says(QUESTION, 10)
    assert wake.remove("The red one.", 14, 15) == "The red one."
    wake.robot_says(QUESTION, 20)
    assert wake.remove("The red one.", 60, 61) == ""
