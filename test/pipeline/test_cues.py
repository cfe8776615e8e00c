import numpy as np
import pytest

from vil3drel.core.cues import Cues
from vil3drel.core.geometry import rigid_transform
from vil3drel.grounding.rays import cue_rays
from vil3drel.pipeline.cue_buffer import CueBuffer
from vil3drel.pipeline.hri import cues_from_frames, is_person_frame

HEAD, LEFT, RIGHT = (0, 0, 1.6), (0.5, 0.3, 1.3), (0.5, -0.3, 1.3)


def filled(*spans, person="a", buffer=None):
    """Each span is (start, end, fingertip), sampled at 20 Hz."""
    buffer = buffer or CueBuffer()
    for start, end, tip in spans:
        for stamp in np.arange(start, end, 0.05):
            buffer.add(Cues(HEAD, tip, stamp=stamp, person=person))
    return buffer


def tips(people):
    return [person.fingertip for person in people]


def test_a_sentence_takes_the_gesture_held_while_it_was_said():
    buffer = filled((0, 2, RIGHT), (2, 4, LEFT), (4, 6, None), (6, 9, RIGHT))
    assert tips(buffer.during(1.8, 4.2)) == [LEFT]
    assert tips(buffer.during(4.5, 5.5)) == [None]


def test_an_arm_on_its_way_is_no_gesture():
    sweep = [(1 + i / 10, 1.09 + i / 10, (0.5, 0.15 * i - 0.5, 1.2)) for i in range(6)]
    assert tips(filled((0, 1, None), *sweep, (1.6, 2, None)).during(0.5, 2)) == [None]


def test_a_typed_sentence_takes_a_recent_gesture_once():
    buffer = filled((0, 1, LEFT), (1, 2, None))
    assert tips(buffer.latest(2)) == [LEFT]
    assert tips(buffer.latest(2, since_s=1.5)) == [None]
    assert buffer.latest(10) == ()


def test_one_message_is_a_gesture_but_not_for_ever():
    buffer = CueBuffer()
    buffer.add(Cues(HEAD, LEFT, stamp=5.0))
    assert tips(buffer.latest(5.01)) == tips(buffer.during(5.5, 7)) == [LEFT]
    assert buffer.during(20, 22) == ()


def test_missed_and_bad_frames_do_not_break_a_gesture():
    flicker = [(i / 10, i / 10 + 0.09, (LEFT, None, LEFT, RIGHT)[i % 4]) for i in range(21)]
    assert tips(filled(*flicker).during(0.5, 1.5)) == [LEFT]
    assert filled((0, 2, LEFT), (2, 2.1, None), (2.1, 4, LEFT)).begun_after(1, 0.6) == ()


def test_two_people_are_not_mixed():
    buffer = CueBuffer()
    for stamp in np.arange(0, 1, 0.05):
        buffer.add(Cues(HEAD, LEFT, stamp=stamp, person="a"))
        buffer.add(Cues((2, 0, 1.7), stamp=stamp, person="b"))
    assert [(cues.head, cues.fingertip) for cues in buffer.during(0, 1)] == [(HEAD, LEFT), ((2, 0, 1.7), None)]


def test_a_looping_bag_forgets_the_last_round():
    assert tips(filled((100, 101, LEFT), (0, 1, None)).during(0, 200)) == [None]


def test_only_a_new_and_held_gesture_counts_as_an_answer():
    assert filled((0, 3, LEFT)).begun_after(1, 0.6) == ()
    assert filled((0, 2, LEFT), (2, 2.3, RIGHT)).begun_after(1, 0.6) == ()
    assert tips(filled((0, 2, LEFT), (2, 3, RIGHT)).begun_after(1, 0.6)) == [RIGHT]


def skeleton(body, y, elbow, wrist):
    joints = {"head": (0, 0, 1.6), "r_shoulder": (0, -0.2, 1.4), "r_elbow": elbow, "r_wrist": wrist}
    return {f"{name}_{body}": rigid_transform(np.add(at, (0, y, 0)), (0, 0, 0, 1)) for name, at in joints.items()}


def test_ros4hri_frames_become_one_cues_a_person():
    z_along_x = (0, 0.5**0.5, 0, 0.5**0.5)
    poses = {
        **skeleton("b1", 0, (0.28, -0.2, 1.4), (0.55, -0.2, 1.4)),
        **skeleton("b2", 2, (0, -0.2, 1.1), (0.03, -0.2, 0.85)),
        **skeleton("b3", 4, (0.05, -0.2, 1.1), (0.3, -0.2, 1.2)),
        "gaze_f7": rigid_transform((0.08, 2, 1.6), z_along_x),
        "gaze_f8": rigid_transform((5, 5, 1.6), z_along_x),
    }
    pointer, rester, carrier, face = cues_from_frames(poses, 3.0)
    assert pointer.fingertip == pytest.approx((0.73, -0.2, 1.4)) and pointer.gaze is None
    assert rester.fingertip is None and rester.head == (0.08, 2, 1.6) and rester.gaze == pytest.approx((1, 0, 0))
    assert carrier.fingertip is None
    assert (face.person, face.stamp) == ("f8", 3.0)
    assert all(map(is_person_frame, poses))


def test_a_robots_own_links_are_not_a_person():
    links = ["head_link", "head_camera_link", "head_pan_link", "r_wrist_flex_link", "head_1_link", "base_link"]
    assert not any(map(is_person_frame, links))


def test_rays_start_at_the_head():
    rays = cue_rays(Cues((0, 0, 1), (0.5, 0, 1), gaze=(0, 3, 0)), length_m=2)
    assert rays == [("pointing", (0, 0, 1), (2, 0, 1)), ("gaze", (0, 0, 1), (0, 2, 1))]
