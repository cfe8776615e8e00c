from itertools import groupby

import numpy as np
import pytest
from scipy.spatial import Delaunay

from vil3drel.core.errors import InputError
from vil3drel.sim.people.avatar import AVATARS, INDEX, PARENTS, load_avatar
from vil3drel.sim.people.performance import perform
from vil3drel.sim.people.posing import Stance, two_joint_ik
from vil3drel.sim.people.timing import Timing
from vil3drel.sim.settings import Setting
from vil3drel.sim.trial import Script, trial

ROBOT, CUP = (0, -1.2, 1.4), (0.45, 0.1, 0.8)


def degrees(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (np.asarray(a) * b).sum(-1)))


def pointing(seed=0, avatar="blue-shirt", **options):
    return perform(load_avatar(avatar), Stance(0, 1), ROBOT, np.random.default_rng(seed), CUP, CUP, **options)


def following(avatar, *words):
    return np.isin(avatar.bones[:, 0], [index for name, index in INDEX.items() if any(word in name for word in words)])


def test_there_are_eight_different_people():
    heights = {round(float(load_avatar(name).body.vertices[:, 2].max()), 2) for name in AVATARS}
    assert len(heights) == 8 and 1.5 < min(heights) < max(heights) < 1.95


def test_ik_agrees_with_forward_kinematics():
    rng = np.random.default_rng(0)
    for shoulder, offset, pole in rng.normal(0, 0.25, (50, 3, 3)):
        elbow, wrist = two_joint_ik(shoulder, shoulder + offset, 0.3, 0.26, pole)
        assert np.linalg.norm([elbow - shoulder, wrist - elbow], axis=1) == pytest.approx([0.3, 0.26])
        assert np.allclose(wrist, shoulder + offset) == (0.041 < np.linalg.norm(offset) < 0.558)


def test_a_gesture_has_five_phases_moves_smoothly_and_ends_at_rest():
    act = pointing()
    moments = [act.at(t) for t in np.arange(0, act.timing.duration_s, 1 / 30)]
    phases = [phase for phase, _ in groupby(moment.phase for moment in moments)]
    assert phases == ["rest", "preparation", "stroke", "hold", "retraction", "rest"]
    assert all((moment.cues.fingertip is not None) == (moment.phase == "hold") for moment in moments)
    joints = np.array([list(moment.skeleton.values()) for moment in moments])
    assert np.linalg.norm(np.diff(joints, axis=0), axis=2).max() * 30 < 5.5
    assert np.abs(joints[-1] - joints[0]).max() < 0.02
    for name, parent in list(PARENTS.items())[1:]:
        assert np.ptp(np.linalg.norm(joints[:, INDEX[name]] - joints[:, INDEX[parent]], axis=1)) < 1e-3


def test_the_path_is_curved_differs_each_time_and_overshoots_a_little():
    paths = [
        [pointing(seed, error_deg=(0, 0)).at(t).skeleton["right_wrist"] for t in (0, 0.97, 2.2)] for seed in range(5)
    ]
    bows = [
        np.linalg.norm(np.cross(mid - start, end - start)) / np.linalg.norm(end - start) for start, mid, end in paths
    ]
    assert min(bows) > 0.01 and np.ptp(bows) > 0.01
    assert 1.003 < max(Timing().raised(t) for t in np.arange(0, 2, 0.01)) < 1.1


def test_the_head_turns_before_the_eyes_arrive_and_the_arm_rises():
    act = pointing()
    start, early, still = act.at(0), act.at(0.65), act.at()
    turned = degrees(start.cues.gaze, early.cues.gaze) / degrees(start.cues.gaze, still.cues.gaze)
    assert turned > 0.7 > 0.4 > degrees(start.eyes, early.eyes) / degrees(start.eyes, still.eyes)
    assert act.timing.raised(0.65) < 0.05
    assert degrees(still.eyes, np.subtract(CUP, still.cues.head)) < 0.01
    assert degrees(start.ego.pose.forward, still.ego.pose.forward) > 20


@pytest.mark.parametrize("hand", ["left", "right"])
def test_the_index_finger_is_out_and_on_the_ray(hand):
    for name in AVATARS:
        still = pointing(avatar=name, hand=hand, error_deg=(0, 0)).at()
        head, joint = np.array(still.cues.head), lambda end, still=still: still.skeleton[f"{hand}_{end}"]
        assert degrees(still.cues.fingertip - head, CUP - head) < 0.1
        assert degrees(joint("index_tip") - joint("index1"), joint("index2") - joint("index1")) < 5
        assert np.linalg.norm(joint("index_tip") - joint("wrist")) > 1.5 * np.linalg.norm(
            joint("middle_tip") - joint("wrist")
        )
        assert np.linalg.norm(still.mesh.positions - joint("index_tip"), axis=1).min() < 0.012


def test_no_arm_passes_through_the_body_the_table_or_an_object(trials):
    for shown in trials[:8]:
        avatar = load_avatar(shown.avatar)
        arms = following(avatar, "forearm", "wrist", "thumb", "index", "middle", "ring", "little")
        trunk = following(avatar, "pelvis", "waist", "chest", "hip")
        for t in np.arange(0.5, shown.timing.duration_s, 0.2):
            points = shown.at(t, "wrongGazeGesture").mesh.positions
            for item in (*shown.stage.objects, shown.tabletop.table):
                assert (np.abs((points[arms] - item.box.center) @ item.box.rotation) > item.size / 2).any(1).all()
            for height in np.arange(0.7, 1.4, 0.08):
                ring, limb = (points[part & (np.abs(points[:, 2] - height) < 0.04), :2] for part in (trunk, arms))
                if len(ring) > 20 and len(limb):  # cloth gives by a tenth
                    assert (Delaunay(ring - 0.1 * (ring - ring.mean(0))).find_simplex(limb) < 0).all()


def test_simulated_people_miss_as_real_ones_do(data_dir):
    table = np.genfromtxt(data_dir / "pointing_mocap.csv", delimiter=",", names=True)
    head, tip, target = (
        np.stack([table[name + axis] for axis in "XYZ"], 1) for name in ("hmd", "indexFinger", "target")
    )
    cues = [pointing(seed).at().cues for seed in range(250)]
    misses = [degrees(np.subtract(cue.fingertip, cue.head), np.subtract(CUP, cue.head)) for cue in cues]
    assert np.median(misses) == pytest.approx(np.median(degrees(tip - head, target - head)), abs=1)


def test_each_setting_shows_only_its_cues(trials):
    shown = trials[1]
    for setting in Setting:
        still, meant = shown.at(None, setting), shown.indicated(setting)
        assert meant is (shown.wrong if setting.wrong else None if setting is Setting.ONLY_OBJECTS else shown.target)
        assert (still.cues.fingertip is not None) == setting.points
        looked_at = meant.box.center if setting.gazes else shown.tabletop.exo.position
        assert degrees(still.eyes, np.subtract(looked_at, still.cues.head)) < 0.01


@pytest.mark.usefixtures("furniture")
@pytest.mark.parametrize("seated", [False, True])
def test_a_script_fixes_target_wording_perspective_timing_and_error(seated):
    script = Script(("mug", "mug", "Kettle"), 3, 4, "exo", "red-top", "left", Timing(hold_s=3), (5, 0), seated)
    shown = trial(0, 0, script)
    assert (shown.target.id, shown.avatar, shown.sentence.template, shown.sentence.perspective) == (
        3,
        "red-top",
        4,
        "exo",
    )
    assert shown.sentence.text.startswith("the mug") and shown.sentence.text.endswith("kettle")
    held = shown.at(4.0)
    ray, sight = (
        np.subtract(end, held.cues.head) for end in (held.skeleton["left_index_tip"], shown.target.box.center)
    )
    assert held.phase == "hold" and degrees(ray, sight) == pytest.approx(5, abs=0.5)
    assert np.cross(sight, ray)[2] < 0  # to the person's right


@pytest.mark.usefixtures("furniture")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objects": ("unicorn",)}, "no model of 'unicorn'. There are: .*mug"),
        ({"objects": ("mug", "bowl"), "target": "apple"}, "not among the objects"),
        ({"objects": ("mug",), "target": 7}, "not among the objects"),
        ({"objects": ("mug", "mug"), "wording": 4}, "another kind"),
        ({"perspective": "mine"}, "ego, exo"),
        ({"error_deg": 5}, "two angles"),
        ({"error_deg": (0, -60)}, "cannot point that way"),
    ],
)
def test_an_impossible_script_says_why(options, message):
    with pytest.raises(InputError, match=message):
        trial(0, 0, Script(**options))
