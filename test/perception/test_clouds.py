import numpy as np
import pytest

from vil3drel.core.box import Box
from vil3drel.core.frame import Cloud
from vil3drel.core.geometry import rigid_transform, transform_points, yaw_to_quaternion
from vil3drel.evaluation.segmentation import read_room, score_room
from vil3drel.perception.overlap import box_iou

FURNITURE = {
    "bed": (Box((-1.2, 0.9, 0.28), (1.5, 2.0, 0.56)), (60, 80, 170)),
    "wardrobe": (Box((1.3, 1.65, 0.9), (1.0, 0.6, 1.8)), (120, 80, 40)),
    "trash can": (Box((1.5, -1.2, 0.2), (0.3, 0.3, 0.4)), (30, 30, 30)),
    "picture": (Box((0, -1.99, 1.5), (0.7, 0.03, 0.5)), (190, 30, 30)),
}


def room():
    rng, points, colours = np.random.default_rng(0), [], []
    for box, rgb in [(Box((0, 0, 1.25), (4.2, 4, 2.5)), (220, 220, 210)), *FURNITURE.values()]:
        for axis in range(3):
            for side in (-0.5,) if axis == 1 and box.center[1] > 0 else (-0.5, 0.5):  # a scan misses the backs
                face = rng.uniform(-0.5, 0.5, (int(700 * np.prod(box.size) / box.size[axis]), 3))
                face[:, axis] = side
                points.append(face * box.size + box.center + rng.normal(0, 0.003, face.shape))
                colours.append(np.full(face.shape, rgb, np.uint8))
    return np.concatenate(points), np.concatenate(colours)


@pytest.mark.parametrize("pose", [np.eye(4), rigid_transform((1e4, 500, -3), yaw_to_quaternion(0.6))])
def test_the_furniture_of_a_room_is_found_and_named_from_its_shape(geometer, pose):
    points, colours = room()
    seen = geometer.perceive(Cloud(transform_points(pose, points), colours))
    assert seen.mask.shape == (len(points),)
    assert sorted(kind for kind in seen.surfaces.values() if kind != "table") == ["floor", *["wall"] * 4]
    for name, (box, _) in FURNITURE.items():
        best = max(seen.scene.objects, key=lambda item: box_iou(item.box, box.transformed(pose)))
        assert box_iou(best.box, box.transformed(pose)) > 0.3, name
        assert name in dict(best.names)
    assert len(seen.scene.objects) <= 5 + len(FURNITURE) + 2


def test_a_tabletop_cloud_with_no_colour(cast, geometer):
    box, can = (
        ("box", (-0.2, 0, 0.85), (0.16, 0.07, 0.2), (0, 0, 0)),
        ("cylinder", (0.2, 0, 0.81), (0.08,) * 2 + (0.12,), (0,) * 3),
    )
    frame, ids = cast([box, can])
    seen = geometer.perceive(Cloud(frame.camera.unproject(frame.depth_m)[ids > 0], None, frame.camera_to_world))
    things = sorted(item.box.center for item in seen.scene.objects if item.id not in seen.surfaces)
    assert things == [pytest.approx(box[1], abs=0.015), pytest.approx(can[1], abs=0.015)]
    assert all(item.colours == () for item in seen.scene.objects)


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.zeros((1, 3)), np.ones((500, 3)), np.eye(3)])
def test_a_cloud_of_next_to_nothing_has_no_objects(geometer, points):
    assert geometer.perceive(Cloud(points)).scene.objects == ()


def test_a_real_scan(geometer, data_dir):
    cloud, truth = read_room(data_dir / "rooms" / "scene0001_00.npz")
    score = score_room(geometer.perceive(cloud).scene, truth)
    assert score.found >= 0.45 * score.objects
    assert score.proposed <= 2.5 * score.objects
