from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.box import Box
from vil3drel.core.geometry import transform_points
from vil3drel.perception.people.finder import PeopleTracker, find_people
from vil3drel.pipeline.rehearsal import view_of_blocks
from vil3drel.sim.cameras import Shot
from vil3drel.sim.models.mesh import Mesh
from vil3drel.sim.people.avatar import HELD_OUT, load_avatar
from vil3drel.sim.people.performance import perform
from vil3drel.sim.people.posing import Stance
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.stage import PERSON_ID
from vil3drel.sim.tabletop import tabletop


@pytest.fixture(scope="module")
def renderer():
    return Renderer()


@pytest.fixture(scope="module")
def table():
    return tabletop(3, objects=("mug", "apple", "bowl"))


def person(table, avatar=HELD_OUT[0], x=0.0, heading=0.0, seated=False, target=None, **how):
    stance, at = Stance(x, table.table.size[1] / 2 + 0.55, heading, seated), target and table.stage[target].box.center
    return perform(load_avatar(avatar), stance, table.exo.position, np.random.default_rng(0), at, at, **how).at()


def degrees(a, b):
    return np.degrees(np.arccos(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)))


def ray(cues):
    return np.subtract(cues.fingertip, cues.head)


@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize(
    "pose",
    [{"target": 2}, {"target": 3, "avatar": HELD_OUT[1], "hand": "left"}, {"target": 4, "seated": True}],
    ids=str,
)
def test_the_rays_of_people_not_trained_on(renderer, table, pose, noise):
    truth = person(table, **pose)
    seen = renderer.render(table.stage, table.exo, person=truth.mesh, noise=np.random.default_rng(0) if noise else None)
    (found,) = find_people(seen.frame)
    assert degrees(ray(found.cues), ray(truth.cues)) < 7
    assert degrees(found.cues.gaze, truth.cues.gaze) < 15
    assert found.mask[seen.instances == PERSON_ID].mean() > 0.9
    assert found.mask[np.isin(seen.instances, (2, 3, 4))].mean() < 0.1


def test_nobody_and_a_resting_arm(renderer, table):
    assert find_people(renderer.render(table.stage, table.exo).frame) == []
    for seated in (False, True):
        (found,) = find_people(renderer.render(table.stage, table.exo, person=person(table, seated=seated).mesh).frame)
        assert found.cues.fingertip is None


def test_a_ball_the_colour_of_a_face_is_nobody_on_top_of_a_cupboard():
    cupboard = (Box((0, 0, 0.45), (0.6, 0.45, 0.9)), (220, 220, 220))
    slices = [
        (Box((0, 0, 0.995 + z), (w := 1.7 * (0.095**2 - z**2) ** 0.5, w, 0.02)), (220, 160, 130))
        for z in np.arange(-0.085, 0.09, 0.02)
    ]
    assert find_people(view_of_blocks((cupboard, *slices), (0, -1.5, 1.6), (0, 0, 0.9))) == []


def test_a_rolled_camera_with_no_pose_and_no_colour(renderer, table):
    truth = person(table, target=2)
    shot = Shot.looking(table.exo.position, (0, 0.6, 1.1), 65, up=(1, 0, 0.3))
    frame = renderer.render(table.stage, shot, person=truth.mesh).frame
    (found,) = find_people(replace(frame, camera_to_world=None, color=None), gravity=-shot.camera_to_world[2, :3])
    assert transform_points(shot.camera_to_world, found.cues.fingertip) == pytest.approx(truth.cues.fingertip, abs=0.04)


def test_two_people_keep_their_own_arms_and_ids(renderer, table):
    tracker, names = PeopleTracker(), []
    for step, pointer in enumerate((0, 1)):
        pair = [
            person(table, avatar, x + 0.1 * step, target=4 if index == pointer else None)
            for index, (avatar, x) in enumerate(zip(HELD_OUT, (-0.5, 0.4), strict=True))
        ]
        both = Mesh(pair[0].mesh.parts + pair[1].mesh.parts)
        found = tracker.update(renderer.render(table.stage, table.exo, person=both, stamp=0.2 * step).frame)
        people = sorted((each.cues for each in found), key=lambda cues: cues.head[0])
        assert [cues.fingertip is not None for cues in people] == [pointer == 0, pointer == 1]
        names.append([cues.person for cues in people])
    assert names[0] == names[1] and len(set(names[0])) == 2


def test_someone_who_turns_away_is_still_followed(renderer, table):
    tracker = PeopleTracker()
    frames = [renderer.render(table.stage, table.exo, person=person(table, heading=turn).mesh).frame for turn in (0, 3)]
    assert [len(tracker.update(frame)) for frame in frames] == [1, 1]
