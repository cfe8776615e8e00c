import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import quaternion_to_matrix, transform_points
from vil3drel.core.scene import Pose, Scene, SceneObject
from vil3drel.inputs.moving import moved_scene
from vil3drel.pipeline.rehearsal import view_of_blocks
from vil3drel.pipeline.standoff import standoff_pose

ROOM = (
    ("mug", (0, 0.2, 0.8), (0.1, 0.1, 0.1)),
    ("table", (0, 0, 0.375), (1.6, 1.23, 0.75)),
    ("floor", (0, 0, -0.01), (9, 9, 0.02)),
    ("rug", (0, 0, 0.01), (5, 5, 0.02)),
)


def scene_of(*rows):
    objects = [SceneObject(id_, Box(centre, size), ((label, 1.0),)) for id_, (label, centre, size) in enumerate(rows)]
    return Scene(objects, observer=Pose((0, -3, 1)))


def test_it_faces_the_object_from_clear_of_its_table():
    (x, y, z), orientation = standoff_pose(scene_of(*ROOM), 0)
    assert abs(x) < 0.15 and z == 0 and -0.97 < y <= -0.9
    toward = np.array([-x, 0.2 - y, 0]) / np.hypot(x, 0.2 - y)
    assert np.allclose(quaternion_to_matrix(orientation)[:, [0, 2]].T, [toward, (0, 0, 1)])


def test_it_never_stands_behind_a_wall():
    position, _ = standoff_pose(scene_of(*ROOM, ("wall", (0, 0.64, 1), (12, 0.04, 2))), 0, robot=(0, 3, 0))
    assert position[1] < 0.3


def test_it_is_the_same_in_a_cameras_frame():
    scene, to_camera = scene_of(*ROOM), np.linalg.inv(view_of_blocks((), (0.4, -3, 1)).camera_to_world)
    position, _ = standoff_pose(moved_scene(scene, to_camera), 0)
    assert np.allclose(position, transform_points(to_camera, standoff_pose(scene, 0)[0]))


def test_with_no_free_place_there_is_no_pose():
    assert standoff_pose(scene_of(ROOM[0], ("stage", (0, 0, 0.3), (9, 9, 0.6))), 0) is None
