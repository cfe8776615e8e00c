"""The object map, on views of blocks whose true boxes are known."""

import resource
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from vil3drel.core.box import Box
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud
from vil3drel.core.geometry import matrix_to_quaternion
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.inputs.moving import moved_scene
from vil3drel.inputs.transforms import TransformTree
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.overlap import box_iou
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.load import load_scene
from vil3drel.pipeline.rehearsal import TABLE, THINGS, view_of_blocks
from vil3drel.pipeline.stream import SceneStream, StreamConfig

GEOMETRY = PerceptionConfig(namer="none", segmenter="none", device="cpu")
PERCEIVER = Perceiver(GEOMETRY)
FRONT = (0.0, -1.0, 1.3)
RED, BLUE, GREEN = THINGS


def eye_at(angle):
    return (np.sin(angle), -np.cos(angle), 1.3)


def shifted(block, x, y):
    return replace(block[0], center=(x, y, block[0].center[2])), block[1]


class Robot:
    def __init__(self, perceiver=PERCEIVER, **options):
        self.stream, self.stamp = SceneStream(perceiver, **options), 0.0

    def look(self, things=THINGS, eyes=(FRONT,) * 3, at=(0, 0, 0.7), change=lambda frame: frame, source=""):
        for eye in eyes:
            self.stamp += 0.1
            self.stream.feed(change(replace(view_of_blocks(TABLE + tuple(things), eye, at), stamp=self.stamp)), source)
        self.stream.flush()
        return self.stream.scene()


def ids_of(things, scene, iou=0.5):
    """The id of each block. The scene must have them and nothing else on the table."""
    found = [item for item in scene.objects if item.box.center[2] > 0.71]
    best = [max(found, key=lambda item: box_iou(box, item.box)) for box, _ in things]
    assert all(box_iou(box, item.box) > iou for (box, _), item in zip(things, best, strict=True))
    assert len(found) == len(things)
    return [item.id for item in best]


def test_the_first_view_gives_what_one_frame_gives_and_is_named_once():
    robot = Robot()
    scene, alone = robot.look(eyes=[FRONT] * 40), load_scene(view_of_blocks(TABLE + THINGS, FRONT), PERCEIVER)
    assert robot.stream.keyframe_count == 1
    for mapped, item in zip(scene.objects, alone.objects, strict=True):
        assert (mapped.id, mapped.names, mapped.colours) == (item.id, item.names, item.colours)
        assert np.allclose(mapped.box.corners(), item.box.corners())


def test_a_camera_that_sways_takes_no_second_look():
    robot = Robot()
    robot.look(eyes=[FRONT] * 3 + [(0.03, -1.0, 1.32)] * 35)
    assert robot.stream.keyframe_count == 1


def test_a_box_grows_as_more_sides_are_seen():
    long = [(Box((0, 0, 0.85), (0.1, 0.25, 0.3)), (200, 30, 30))]
    robot = Robot()
    (id_,) = ids_of(long, before := robot.look(long, [(0, -1.2, 0.98)]), iou=0)
    assert min(next(item for item in before.objects if item.id == id_).box.size) < 0.05
    assert ids_of(long, robot.look(long, [eye_at(angle) for angle in np.linspace(0, 2, 12)]), iou=0.75) == [id_]


def test_objects_come_move_and_go():
    robot = Robot()
    red, blue, green = ids_of(THINGS, robot.look())
    moved, new = shifted(RED, -0.3, -0.25), (Box((0.45, 0.2, 0.85), (0.06, 0.06, 0.3)), (240, 220, 30))
    ids = ids_of([moved, BLUE, new], robot.look([moved, BLUE, new]))
    assert ids[:2] == [red, blue] and ids[2] not in (red, blue, green)
    assert robot.stream.locate(green) is None


def test_an_object_seen_at_its_new_place_first_still_keeps_its_id():
    robot, left, right = Robot(), shifted(RED, -0.5, 0), shifted(RED, 0.5, 0)
    leftward, rightward = ({"eyes": [(x, -0.6, 1.2)] * 3, "at": (x, 0, 0.7)} for x in (-0.5, 0.5))
    (id_,) = ids_of([left], robot.look([left], **leftward))
    _, passing_id = ids_of([left, right], robot.look([right], **rightward))
    assert ids_of([right], robot.look([right], **leftward)) == [id_]
    assert robot.stream.locate(passing_id).item.id == id_


def test_a_swapped_object_takes_its_new_colour():
    robot, yellow = Robot(), (RED[0], (240, 220, 30))
    robot.look()
    scene = robot.look([yellow, BLUE, GREEN])
    assert robot.stream.locate(ids_of(THINGS, scene)[0]).item.colours[0][0][1] > 150


def test_a_thing_whose_place_a_larger_one_has_taken_goes():
    robot, small = Robot(), (Box((-0.25, 0, 0.73), (0.05, 0.05, 0.06)), RED[1])
    large = (Box((-0.25, 0, 0.8), (0.2, 0.24, 0.2)), (240, 220, 30))
    (gone,) = ids_of([small], robot.look([small]))
    ids_of([large], robot.look([large]))
    assert robot.stream.locate(gone) is None


def test_a_withheld_object_is_not_saved_and_is_not_said_to_be_gone(tmp_path):
    robot = Robot()
    red, *_ = ids_of(THINGS, robot.look())
    robot.stream.objects.find(red).withheld = True
    robot.stream.save(tmp_path / "map.json")
    ids_of([BLUE, GREEN], robot.stream.scene())
    assert load_scene(tmp_path / "map.json") == robot.stream.scene()
    assert box_iou(robot.stream.locate(red).item.box, RED[0]) > 0.5


def test_a_doll_on_a_table_is_remembered_out_of_view():
    robot = Robot()
    red, *_ = ids_of(THINGS, robot.look())
    robot.stream.objects.find(red).votes = NameVotes.of((("person", 0.9),))
    robot.look(at=(3, -1, 0.3))
    assert robot.stream.locate(red).item.label == "person"


def test_what_is_out_of_view_hidden_or_too_near_stays():
    robot = Robot()
    ids, last_seen = ids_of(THINGS, robot.look()), robot.stamp
    robot.look([], at=(0, -3, 0))
    robot.look(change=lambda frame: replace(frame, depth_m=frame.depth_m * (frame.depth_m > 1.9)))
    robot.look([(Box((0, -0.6, 1.1), (2, 0.02, 1)), (9, 9, 9))])
    for id_ in ids:
        located = robot.stream.locate(id_)
        assert not located.in_view and located.item.last_seen == last_seen


def test_the_back_of_a_chair_at_a_table_becomes_a_whole_chair():
    back = (Box((0.1, 0.55, 0.8), (0.44, 0.04, 0.2)), (90, 50, 20))
    robot, eyes = Robot(), [(x, -1.4, 1.5) for x in (0, 0.15, 0.3, 0.45)]
    robot.look(eyes=eyes[:1])
    scene = robot.look([*THINGS, back], eyes)
    (chair,) = [item for item in scene.objects if item.label == "chair"]
    (table,) = [item for item in scene.objects if item.label == "table"]
    assert box_iou(chair.box, Box((0.1, 0.32, 0.45), (0.44, 0.5, 0.9))) > 0.8
    assert box_iou(table.box, Box((0, 0, 0.35), (1.2, 0.8, 0.7))) > 0.9


def test_a_moving_camera_spends_the_networks_only_on_what_it_has_not_examined():
    class Watched(Perceiver):
        def refine(self, observation, known):
            skipped.append(known)
            return super().refine(observation, known)

    skipped, crate = [], (Box((1.5, 0.3, 0.2), (0.3, 0.3, 0.4)), (240, 220, 30))
    robot = Robot(Watched(GEOMETRY))
    robot.look([*THINGS, crate], [FRONT])
    robot.look([*THINGS, crate], [FRONT], at=(0.8, 0, 0.7))
    colours = view_of_blocks((*TABLE, *THINGS, crate), FRONT, (0.8, 0, 0.7)).color
    old, new = (skipped[1][(colours == rgb).all(axis=2)].mean() for _, rgb in (TABLE[1], crate))
    assert skipped[0] is None and old > 0.7 and new == 0


def test_a_thing_that_its_keyframe_missed_is_tried_again_from_nearer():
    class Blind(Perceiver):
        def name(self, observation, ids):
            kept = [item for item in observation.scene.objects if seeing or box_iou(item.box, RED[0]) < 0.3]
            return super().name(replace(observation, scene=replace(observation.scene, objects=kept)), ids)

    robot, seeing = Robot(Blind(GEOMETRY)), False
    ids_of([BLUE, GREEN], robot.look(eyes=[(0, -1.4, 1.5)]))
    seeing = True
    ids_of(THINGS, robot.look(eyes=[FRONT] * 2))


def test_a_change_of_colour_far_off_takes_no_keyframe_from_a_moving_camera():
    def keyframes_after(range_m):
        robot, crate = Robot(), Box((0, 0, 0.85), (0.3, 0.3, 0.3))
        for rgb, x in (((200, 30, 30), 0), ((30, 200, 200), 0.05)):
            robot.look([(crate, rgb)], [(x, -range_m, 1.6)])
        return robot.stream.keyframe_count

    assert (keyframes_after(1.2), keyframes_after(2.8)) == (2, 1)


def test_locate_gives_points_and_the_support():
    robot = Robot()
    located = robot.stream.locate(ids_of(THINGS, robot.look())[0])
    assert located.in_view and located.support.label == "table"
    assert (abs(located.points - RED[0].center) < np.array(RED[0].size) / 2 + 0.01).all()


@settings(derandomize=True, deadline=None, database=None, max_examples=5)
@given(st.integers(0, 2**32 - 1).map(np.random.default_rng))
def test_any_circuit_with_noisy_poses_leaves_each_object_once(rng):
    def noisy(frame):
        pose = frame.camera_to_world.copy()
        pose[:3, :3] = Rotation.from_rotvec(rng.normal(0, np.radians(1), 3)).as_matrix() @ pose[:3, :3]
        pose[:3, 3] += rng.normal(0, 0.02, 3)
        return replace(frame, camera_to_world=pose)

    robot, eyes = Robot(), [eye_at(angle) for angle in rng.uniform(0, 6) + np.linspace(0, 2 * np.pi, 18)]
    ids = ids_of(THINGS, robot.look(eyes=eyes, change=noisy), iou=0.4)
    kept = sorted(rng.permutation(3)[:2])
    things = [THINGS[index] for index in kept]
    assert ids_of(things, robot.look(things, eyes[:8], change=noisy), iou=0.4) == [ids[index] for index in kept]


def test_with_no_pose_it_follows_the_newest_frame_and_says_so():
    def unposed(frame):
        return replace(frame, camera_to_world=None, frame_id="camera")

    robot, eyes = Robot(), [eye_at(angle) for angle in np.linspace(0, 0.15, 6)]
    ids = ids_of(THINGS, moved_scene(robot.look(change=unposed), view_of_blocks((), FRONT).camera_to_world))
    scene = robot.look([RED, BLUE], eyes, change=unposed)
    assert scene.frame_id == "camera" and robot.stream.mode.startswith("newest frame only")
    assert ids_of([RED, BLUE], moved_scene(scene, view_of_blocks((), eyes[-1]).camera_to_world)) == ids[:2]


def test_the_map_outlasts_a_gap_in_tf():
    robot = Robot()
    ids = ids_of(THINGS, robot.look())
    lost = robot.look(change=lambda frame: replace(frame, camera_to_world=None, frame_id="camera"))
    assert lost.frame_id == "camera" and not set(ids) & {item.id for item in lost.objects}
    assert ids_of(THINGS, robot.look(at=(0, -3, 0))) == ids


def test_a_stream_of_clouds_with_no_image():
    def scattered(frame):
        points = frame.camera.unproject(frame.depth_m)[(frame.depth_m > 0) & (frame.depth_m < 2)][::2]
        points += np.random.default_rng(0).normal(0, 0.001, points.shape).astype(np.float32)
        return Cloud(points, None, frame.camera_to_world, stamp=frame.stamp)

    robot = Robot()
    ids = ids_of(THINGS, robot.look(eyes=[FRONT], change=scattered), iou=0.4)
    assert ids_of([RED, GREEN], robot.look([RED, GREEN], [FRONT] * 2, change=scattered), iou=0.4) == ids[::2]


def test_the_robots_own_body_is_kept_out():
    tree, gripper = TransformTree(), (Box((0.05, -0.2, 0.85), (0.08, 0.08, 0.08)), (20, 20, 20))
    tree.add("world", "gripper", gripper[0].center, (0, 0, 0, 1))
    ids_of([*THINGS, gripper], Robot().look([*THINGS, gripper]), iou=0.3)
    ids_of(THINGS, Robot(config=StreamConfig({"gripper": 0.09}), tree=tree).look([*THINGS, gripper]))


def test_the_map_moves_from_odom_to_map_when_that_appears():
    tree, offset = TransformTree(), np.eye(4)
    offset[:3, 3] = (3, 1, 0)
    robot = Robot(tree=tree)
    ids = ids_of(THINGS, robot.look(change=lambda frame: replace(frame, frame_id="odom")))
    tree.add("map", "odom", offset[:3, 3], matrix_to_quaternion(offset[:3, :3]))
    scene = robot.look(change=lambda f: replace(f, frame_id="map", camera_to_world=offset @ f.camera_to_world))
    assert scene.frame_id == "map" and ids_of(THINGS, moved_scene(scene, np.linalg.inv(offset))) == ids


def test_another_detector_names_and_adds_objects():
    robot, far = Robot(), Box((5, 5, 0.5), (0.3, 0.3, 1))
    found = (SceneObject(1, RED[0], (("pill box", 1.0),)), SceneObject(2, far, (("bin", 1.0),)))
    robot.stream.feed_detections(Scene(found))
    assert robot.stream.scene().objects == found
    scene = robot.look()
    assert robot.stream.locate(ids_of(THINGS, scene)[0]).item.label == "pill box" and scene.objects[-1].box == far
    robot.stamp += 60
    assert far not in [item.box for item in robot.look().objects]


def test_slow_naming_never_holds_up_the_frames():
    class Held(Perceiver):
        def refine(self, observation, known):
            assert released.wait(60)
            return super().refine(observation, known)

    released = threading.Event()
    stream = SceneStream(Held(GEOMETRY), background=True)
    for tick in range(12):
        stream.feed(replace(view_of_blocks(TABLE + THINGS[: 3 if tick < 6 else 2], FRONT), stamp=tick / 10))
    assert stream.scene() is None and stream.naming
    released.set()
    stream.flush()
    stream.close()
    ids_of(THINGS[:2], stream.scene())
    assert stream.keyframe_count <= 2 and not stream.naming


def test_clearing_never_reuses_an_id():
    robot = Robot()
    before = ids_of(THINGS, robot.look())
    robot.stream.clear()
    assert robot.stream.scene() is None and min(ids_of(THINGS, robot.look())) > max(before)


def test_a_saved_map_goes_on_in_another_stream(tmp_path):
    first, second = Robot(), Robot()
    scene = first.look()
    first.stream.save(tmp_path / "map.json")
    assert load_scene(tmp_path / "map.json") == scene
    second.stream.load(tmp_path / "map.json")
    assert ids_of([RED, BLUE], second.look([RED, BLUE])) == ids_of(THINGS, scene)[:2]
    assert second.stream.keyframe_count == 0


@contextmanager
def room_for(size):
    """The kernel refuses to write more of any file, as it does when the disk fills part of the way through."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_or_a_bad_file_loses_nothing(tmp_path):
    robot, path = Robot(), tmp_path / "map.json"
    saved = robot.look()
    robot.stream.save(path)
    now = robot.look([RED])
    with pytest.raises(OSError, match="too large"), room_for(4096):
        robot.stream.save(path)
    assert load_scene(path) == saved and list(tmp_path.iterdir()) == [path]
    text = path.read_text()
    for damaged in (
        text[:-99],
        text.replace('"version": 1', '"version": 2'),
        text.replace('"samples": "', '"samples": "!'),
    ):
        path.write_text(damaged)
        with pytest.raises(InputError, match=r"map\.json"):
            robot.stream.load(path)
    assert robot.stream.scene() == now


def test_names_firm_up_over_views_and_can_still_change():
    mug, bowl = (NameVotes.of(((name, 0.5), ("cup", 0.2), ("vase", 0.1))) for name in ("mug", "bowl"))
    votes = mug.joined(mug).joined(mug)
    assert votes.names[0][1] > 0.6 and sum(p for _, p in votes.names) <= 1
    assert votes.joined(bowl).names[0][0] == "mug"
    for _ in range(5):
        votes = votes.joined(bowl)
    assert votes.names[0][0] == "bowl"
