"""The grounder and the dialogue, on the shipped network."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from vil3drel import Box, Cues, Grounder, InputError, Scene, SceneObject, Status
from vil3drel.core.geometry import matrix_to_quaternion, rigid_transform, transform_points
from vil3drel.core.scene import Pose
from vil3drel.pipeline.conversation import Conversations

RED_MUG, WHITE_MUG, KETTLE, TRAY, BOWL, TABLE = range(1, 7)
THINGS = [
    ("mug", (-0.35, 0.0), (0.11, 0.09, 0.1), (200, 25, 25)),
    ("mug", (0.35, 0.0), (0.11, 0.09, 0.1), (240, 240, 240)),
    ("kettle", (0.55, 0.1), (0.2, 0.16, 0.22), (20, 20, 20)),
    ("tray", (0.0, -0.25), (0.35, 0.25, 0.03), (130, 85, 40)),
    ("bowl", (0.0, 0.2), (0.16, 0.16, 0.07), (30, 60, 200)),
]
# The robot looks north from the south, so the red mug is on its left. The speaker faces it across the table.
ROBOT = Pose((0.0, -1.2, 1.4), matrix_to_quaternion([[1, 0, 0], [0, -0.5, 0.866], [0, -0.866, -0.5]]))
HEAD = np.array([0.0, 1.1, 1.6])
SCENE = Scene(
    (
        *(
            SceneObject(i, Box((*at, 0.75 + size[2] / 2), size), ((name, 1.0),), ((rgb, 1.0),))
            for i, (name, at, size, rgb) in enumerate(THINGS, 1)
        ),
        SceneObject(TABLE, Box((0, 0, 0.375), (1.5, 0.9, 0.75)), (("table", 1.0),)),
    ),
    observer=ROBOT,
)
STANDING = Cues(HEAD)


def toward(id, head=HEAD):
    ray = np.subtract(SCENE.objects[id - 1].box.center, head)
    return ray / np.linalg.norm(ray)


def pointing(id, head=HEAD, **more):
    return Cues(head, head + 0.65 * toward(id, head), **more)


def outcome(answer):
    assert (answer.target is not None) == (answer.status is Status.OK)
    return answer.target.id if answer.target else answer.status


@pytest.fixture(scope="module")
def grounder():
    return Grounder(device="cpu")


@pytest.mark.parametrize(
    ("sentence", "cues", "expected"),
    [
        ("the red mug", None, RED_MUG),
        ("THE RED MUG", None, RED_MUG),
        ("um, could you hand me the \u201cred\u201d mugg?", None, RED_MUG),
        ("the mug next to the kettle", None, WHITE_MUG),
        ("put the bowl on the tray", None, BOWL),
        ("the mug", None, Status.AMBIGUOUS),
        ("the banana", None, Status.NOT_FOUND),
        ("the mug, not the red one", None, WHITE_MUG),
        ("don't take the kettle, take the bowl", None, BOWL),
        ("both mugs", pointing(RED_MUG), Status.AMBIGUOUS),
        ("the bowl and the kettle", None, Status.AMBIGUOUS),
        ("all the bowls", None, Status.AMBIGUOUS),
        ("that one", None, Status.AMBIGUOUS),
        ("that one", STANDING, Status.AMBIGUOUS),
        ("that one", pointing(BOWL), BOWL),
        ("that one", Cues(HEAD, HEAD + np.array([0.6, 0, 0.2])), Status.NOT_FOUND),
        ("put that on the tray", pointing(RED_MUG), RED_MUG),
        ("that mug", pointing(WHITE_MUG), WHITE_MUG),
        ("that mug", Cues(HEAD, gaze=toward(RED_MUG)), RED_MUG),
        ("the kettle", pointing(RED_MUG), Status.CONFLICT),
        ("the white mug", pointing(RED_MUG), Status.CONFLICT),
        ("the kettle", Cues(HEAD, gaze=toward(RED_MUG)), KETTLE),
        ("put the kettle there", pointing(TRAY), KETTLE),
        ("the banana", pointing(RED_MUG), Status.NOT_FOUND),
        ("the left mug", None, RED_MUG),
        ("the mug on my left", STANDING, WHITE_MUG),
        ("the mug on your left", STANDING, RED_MUG),
        ("the left mug", STANDING, Status.AMBIGUOUS),
        ("the left mug", pointing(RED_MUG), RED_MUG),
        ("the left mug", pointing(WHITE_MUG), WHITE_MUG),
        ("that mug", [Cues((1.5, 0, 1.7)), pointing(RED_MUG)], RED_MUG),
        ("that mug", [pointing(WHITE_MUG, np.array([0.3, 1.1, 1.6])), pointing(RED_MUG)], Status.AMBIGUOUS),
    ],
)
def test_one_sentence(grounder, sentence, cues, expected):
    answer = grounder.ground(SCENE, sentence, cues)
    assert outcome(answer) == expected
    assert len(answer.candidates) == 5 and sum(each.score for each in answer.candidates) <= 1 + 1e-6


@pytest.mark.parametrize("cues", [None, pointing(BOWL)])
@pytest.mark.parametrize(
    "sentence", ["stop", "don't take the bowl", "thanks a lot", "that is great", "?!", "\U0001f600"]
)
def test_prohibitions_and_chatter_give_no_box(grounder, sentence, cues):
    answer = grounder.ground(SCENE, sentence, cues)
    assert outcome(answer) is Status.NOT_FOUND
    assert answer.candidates and not any(each.score for each in answer.candidates)


@pytest.mark.parametrize("cues", [None, pointing(BOWL)])
def test_a_remark_about_a_thing_gives_no_box(grounder, cues):
    remarks = ["Thank you, that one is perfect", "thanks that one is perfect", "thanks for the bowl", "nice bowl"]
    remarks += ["That's a nice bowl!", "careful, the bowl is hot", "this one works", "that one looks good to me"]
    remarks += ["that one's great", "I already have the bowl", "I bought this bowl yesterday", "you found the bowl"]
    assert [said for said in remarks if outcome(grounder.ground(SCENE, said, cues)) is not Status.NOT_FOUND] == []


def test_a_request_may_come_with_a_remark(grounder):
    requests = ["the bowl is empty, take it", "the kettle is hot, now the bowl", "thanks for the mug, get the bowl"]
    requests += ["thanks, the bowl", "the bowl that is empty", "the bowl is blue", "the bowl I washed"]
    assert [said for said in requests if outcome(grounder.ground(SCENE, said)) != BOWL] == []


@pytest.mark.parametrize(
    ("names", "sentence", "cues", "expected"),
    [
        ((("toy block", 0.5), ("camera", 0.01)), "the camera", pointing(BOWL), BOWL),
        ((("toy block", 0.5), ("camera", 0.01)), "the blue camera", pointing(BOWL), BOWL),
        ((("toy block", 0.5), ("camera", 0.01)), "the camera", STANDING, Status.NOT_FOUND),
        ((("toy block", 0.5), ("camera", 0.01)), "the camera", pointing(RED_MUG), Status.NOT_FOUND),
        ((("toy block", 0.5), ("camera", 0.01)), "the yellow camera", pointing(BOWL), Status.NOT_FOUND),
        ((("toy block", 0.5), ("camera", 0.01)), "the banana", pointing(BOWL), Status.NOT_FOUND),
        ((("bowl", 0.98), ("kettle", 0.01)), "the kettle", pointing(BOWL), Status.CONFLICT),
        ((("bowl", 1.0),), "the bowl next to the radio", pointing(BOWL), BOWL),
        ((("bowl", 1.0),), "the yellow bowl", pointing(BOWL), Status.NOT_FOUND),
    ],
)
def test_a_gesture_vouches_for_an_unlikely_name_but_not_against_what_is_plain(
    grounder, names, sentence, cues, expected
):
    scene = replace(SCENE, objects=[replace(item, names=names) if item.id == BOWL else item for item in SCENE.objects])
    assert outcome(grounder.ground(scene, sentence, cues)) == expected


def test_replies_name_what_tells_objects_apart(grounder):
    assert grounder.ground(SCENE, "the bowl").reply == "The blue bowl."
    assert grounder.ground(SCENE, "the mug").reply in ("The red mug or the white one?", "The white mug or the red one?")
    conflict = grounder.ground(SCENE, "the kettle", pointing(RED_MUG))
    assert conflict.reply == "Your words fit the kettle, but your gesture shows the mug. Which do you mean?"
    assert [each.id for each in conflict.candidates[:2]] == [KETTLE, RED_MUG]


@pytest.mark.parametrize("sentence", ["the mug", "the red mug", "that one"])
def test_a_glance_at_the_robot_or_a_hanging_arm_changes_nothing(grounder, sentence):
    plain = grounder.ground(SCENE, sentence, STANDING)
    for cues in (Cues(HEAD, gaze=ROBOT.position - HEAD), Cues(HEAD, HEAD + np.array([0.2, -0.05, -0.9]))):
        answer = grounder.ground(SCENE, sentence, cues)
        assert (answer.status, answer.candidates) == (plain.status, plain.candidates)


def test_a_gesture_gives_the_same_answer_in_any_frame(grounder):
    move = rigid_transform((1e4, -3e3, 40), np.array([0.3, -0.5, 0.2, 0.7]) / 0.87**0.5)
    turn = move[:3, :3]
    observer = move @ rigid_transform(ROBOT.position, ROBOT.orientation)
    moved = Scene(
        tuple(replace(item, box=item.box.transformed(move)) for item in SCENE.objects),
        gravity=-turn[:, 2],
        observer=Pose(observer[:3, 3], matrix_to_quaternion(observer[:3, :3])),
    )
    cues = pointing(WHITE_MUG, gaze=toward(KETTLE))
    there = Cues(*transform_points(move, [cues.head, cues.fingertip]), gaze=turn @ cues.gaze)
    first, second = grounder.ground(SCENE, "the left mug", cues), grounder.ground(moved, "the left mug", there)
    assert second.target.id == WHITE_MUG and second.target.score == pytest.approx(first.target.score, abs=1e-3)


def test_pointing_at_something_unseen_does_not_give_the_table_under_it(grounder):
    without_mug = replace(SCENE, objects=(SCENE.objects[KETTLE - 1], SCENE.objects[TABLE - 1]))
    answer = grounder.ground(without_mug, "that one", pointing(RED_MUG))
    assert (outcome(answer), answer.reply) == (Status.AMBIGUOUS, "Do you mean the table?")


def test_a_scene_brings_its_own_people(grounder):
    seen = replace(SCENE, people=(pointing(BOWL),))
    assert outcome(grounder.ground(seen, "that one")) == BOWL
    assert outcome(grounder.ground(seen, "that one", cues=())) is Status.AMBIGUOUS
    assert outcome(grounder.ground(seen, "that kettle")) is Status.CONFLICT
    assert outcome(grounder.ground(seen, "the kettle")) == KETTLE
    assert outcome(grounder.ground(replace(SCENE, people=(pointing(RED_MUG),)), "the mug")) == RED_MUG


def test_missing_things(grounder):
    assert outcome(grounder.ground(None, "the mug")) is Status.NO_SCENE
    assert outcome(grounder.ground(Scene(), "the mug")) is Status.NOT_FOUND
    with pytest.raises(InputError, match="empty"):
        grounder.ground(SCENE, " ")
    with pytest.raises(InputError, match="cues must be"):
        grounder.ground(SCENE, "the mug", {"head": (0, 0, 1)})


def test_the_grounder_loads_no_heavy_library():
    code = "import sys, vil3drel.pipeline.conversation; print({'torch', 'scipy', 'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


ASKED, NONE = Status.AMBIGUOUS, Status.NOT_FOUND


@pytest.mark.parametrize(
    "turns",
    [
        [("the mug", ASKED), ("the red one", RED_MUG), ("no, the other one", WHITE_MUG), ("no, the other one", NONE)],
        [("the mug", ASKED), ("White.", WHITE_MUG)],
        [("the mug", ASKED), ("not the red one", WHITE_MUG)],
        [("the mug", ASKED), ("next to the kettle", WHITE_MUG)],
        [("the mug", ASKED), ("the one on the left", RED_MUG)],
        [("the mug", ASKED), ("yes", ASKED), ("the other one", ASKED), ("red please", RED_MUG)],
        [("the mug", ASKED), ("that one", WHITE_MUG, pointing(WHITE_MUG))],
        [("the mug", ASKED), ("no, that one", BOWL, pointing(BOWL))],
        [("the mug", ASKED), ("the bowl", BOWL), ("the black one", KETTLE)],
        [("the mug", ASKED), ("never mind", NONE), ("the blue one", BOWL)],
        [("the mug", ASKED), ("the blue one", NONE)],
        [("the red mug", RED_MUG), ("no, the other one", WHITE_MUG)],
        [("the red mug", RED_MUG), ("no, the white one", WHITE_MUG)],
        [("the red mug", RED_MUG), ("no", ASKED), ("yes", WHITE_MUG)],
        [("the red mug", RED_MUG), ("ok", NONE)],
        [("the red mug", RED_MUG), ("thank you, that one is perfect", NONE, pointing(RED_MUG))],
        [("the mug", ASKED), ("the red one is fine", RED_MUG)],
        [("the red mug", RED_MUG), ("that was the wrong one", ASKED), ("no", NONE)],
        [("the red mug", RED_MUG), ("no thanks", NONE)],
        [("where is the bowl?", BOWL), ("bring it here", BOWL)],
        [("no, the other one", NONE)],
        [("that is the wrong one", NONE, pointing(BOWL))],
        [("not the red mug, the white one", WHITE_MUG)],
        [("the mug", ASKED), ("hmm", ASKED), ("sorry, what?", ASKED), ("both", ASKED), ("not red", WHITE_MUG)],
        [("the red mug", RED_MUG), ("no, the bowl", BOWL)],
        [("the red mug", RED_MUG), ("no, stop", NONE)],
        [("the bowl", BOWL), ("the other one", NONE)],
        [("both mugs", ASKED), ("the red one first", RED_MUG), ("now the other one", WHITE_MUG)],
        [("the left mug", ASKED, STANDING), ("mine", WHITE_MUG, STANDING)],
        [("the left mug", ASKED, STANDING), ("your left", RED_MUG, STANDING)],
        [("the kettle", Status.CONFLICT, pointing(RED_MUG)), ("the kettle", KETTLE, pointing(RED_MUG))],
        [("the kettle", Status.CONFLICT, pointing(RED_MUG)), ("the one I'm pointing at", RED_MUG)],
        [("the kettle", Status.CONFLICT, pointing(RED_MUG)), ("the second one", RED_MUG)],
        [("the kettle", Status.CONFLICT, pointing(RED_MUG)), ("what I said", KETTLE)],
        [("the banana", NONE, pointing(RED_MUG)), ("yes", RED_MUG)],
        [("the banana", NONE, pointing(RED_MUG)), ("what?", ASKED)],
        [("the banana", NONE, pointing(RED_MUG)), ("no", NONE), ("yes", NONE)],
    ],
    ids=lambda turns: " / ".join(turn[0] for turn in turns),
)
def test_dialogue(grounder, turns):
    talk = Conversations(grounder, max_age_s=0)
    heard = [outcome(talk.hear(SCENE, said, time, cues=cues)) for time, (said, _, *cues) in enumerate(turns)]
    assert heard == [turn[1] for turn in turns]


def test_a_question_belongs_to_one_conversation_and_expires(grounder):
    talk = Conversations(grounder, max_age_s=0, question_timeout_s=10)
    talk.hear(SCENE, "the mug", 0, "a")
    assert outcome(talk.hear(SCENE, "not the red one", 1, "b")) is NONE
    assert outcome(talk.hear(SCENE, "not the red one", 2, "a")) == WHITE_MUG
    talk.hear(SCENE, "the mug", 3, "a")
    assert outcome(talk.hear(SCENE, "not the red one", 14, "a")) is NONE


def test_an_option_that_has_gone_is_not_given(grounder):
    talk = Conversations(grounder, max_age_s=0)
    talk.hear(SCENE, "the mug", 0)
    answer = talk.hear(replace(SCENE, objects=SCENE.objects[1:]), "the red one", 1)
    assert (outcome(answer), answer.reply) == (NONE, "I don't see it any more.")


def test_a_new_gesture_alone_settles_a_question_once(grounder):
    talk = Conversations(grounder, max_age_s=0)
    talk.hear(SCENE, "the mug", 0)
    answers = []
    for time in np.arange(1, 4, 0.1):
        talk.cues.add(pointing(BOWL if time < 2 else RED_MUG, stamp=time))
        answers += [(time > 2.5, answer.target.id)] if (answer := talk.watch(SCENE, time)) else []
    assert answers == [(True, RED_MUG)]


def test_a_spoken_sentence_gets_the_gesture_of_its_time(grounder):
    talk = Conversations(grounder, max_age_s=0)
    for time in np.arange(0, 8, 0.1):
        talk.cues.add(pointing(WHITE_MUG, stamp=time) if 1 < time < 2.5 else replace(STANDING, stamp=time))
    assert outcome(talk.hear(SCENE, "that mug", 8, "a", spoken=(1.2, 2.2))) == WHITE_MUG
    assert outcome(talk.hear(SCENE, "that mug", 8, "b")) is ASKED


def test_stale_data_is_refused_with_its_age(grounder):
    talk = Conversations(grounder, max_age_s=5)
    assert outcome(talk.hear(SCENE, "the bowl", 4)) == BOWL
    answer = talk.hear(SCENE, "the bowl", 12.5, no_scene_cause="No depth arrives.")
    assert (outcome(answer), answer.reply) == (Status.NO_SCENE, "My last sensor data is 12.5 s old. No depth arrives.")
    assert answer.candidates[0].id == BOWL
