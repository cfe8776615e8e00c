import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vil3drel import Box, InputError, Scene, SceneObject
from vil3drel.core.files import atomic_path
from vil3drel.core.geometry import matrix_to_quaternion, quaternion_to_matrix, rigid_transform, yaw_to_quaternion
from vil3drel.core.layout import Layout, footprints


def test_quaternions_agree_with_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3))
    for rotation in [*Rotation.random(50, 0), *half_turns]:
        assert np.allclose(quaternion_to_matrix(rotation.as_quat()), rotation.as_matrix())
        assert abs(np.dot(matrix_to_quaternion(rotation.as_matrix()), rotation.as_quat())) == pytest.approx(1)


@pytest.mark.parametrize("center", [(0, 0), (0, 0, float("nan")), "abc", None])
def test_a_box_refuses_a_bad_centre(center):
    with pytest.raises(InputError, match="center must be 3 finite numbers"):
        Box(center, (1, 1, 1))


def test_a_layout_is_level_whatever_the_frame():
    boxes = [Box((1, 2, 0.5), (0.2, 0.4, 1), yaw_to_quaternion(0.3)), Box((2, 2, 1.5), (1, 1, 0.1))]
    tilt = Rotation.random(random_state=3)
    moved = [box.transformed(rigid_transform((5, 6, 7), tilt.as_quat())) for box in boxes]
    layout = Layout.from_scene(Scene([SceneObject(i, b) for i, b in enumerate(moved)], gravity=tilt.apply((0, 0, -1))))
    assert layout.centers[1, 2] - layout.centers[0, 2] == pytest.approx(1)
    assert np.cos(layout.yaws[0] - layout.yaws[1]) == pytest.approx(np.cos(0.3))
    assert np.allclose(layout.sizes, [box.size for box in boxes])


def test_a_box_whose_own_y_is_up_keeps_its_height():
    lying = Box((0, 0, 0), (0.1, 2.0, 0.3), Rotation.from_euler("x", 90, degrees=True).as_quat())
    assert Layout.from_scene(Scene([SceneObject(0, lying)])).sizes[0, 2] == 2.0


def test_footprints_of_a_mug_half_over_an_edge_and_one_away():
    centers = np.array([(0, 0, 0), (0.5, 0, 0), (0.85, 0.95, 0)])
    sizes = np.array([(1, 1, 1), (0.1, 0.1, 1), (0.1, 0.1, 1)])
    gap, share = footprints(centers, sizes, np.ones(3), np.zeros(3))
    assert share[1, 0] == pytest.approx(0.5, abs=1e-4)
    assert share[0, 1] == pytest.approx(0.005, abs=1e-4)
    assert (gap[1, 0], gap[2, 0]) == pytest.approx((0, 0.5))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "map.json").write_text("old")
    with pytest.raises(OSError, match="full"), atomic_path(path) as partial:
        partial.write_text("ne")
        raise OSError("disk full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("map.json", "old")]
