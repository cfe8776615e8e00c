"""Runs every compiled routine once on a made-up view, so that none compiles while a person waits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.geometry import Array, Vector
from vil3drel.core.scene import Scene
from vil3drel.inputs.registration import register_depth
from vil3drel.perception.people.body import head_centre
from vil3drel.perception.people.patch import patch_around
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.standoff import standoff_pose
from vil3drel.pipeline.stream import SceneStream

CAMERA = Camera(280, 280, 159.5, 119.5, 320, 240)
Block = tuple[Box, Vector]  # and its colour
TABLE: tuple[Block, ...] = (
    (Box((0, 0, -0.05), (9, 9, 0.1)), (120, 120, 115)),
    (Box((0, 0, 0.68), (1.2, 0.8, 0.04)), (190, 180, 165)),
)
THINGS: tuple[Block, ...] = (
    (Box((-0.25, 0, 0.76), (0.09, 0.09, 0.12)), (200, 30, 30)),
    (Box((0.05, 0.1, 0.82), (0.18, 0.07, 0.24)), (30, 60, 200)),
    (Box((0.3, -0.1, 0.74), (0.14, 0.2, 0.08)), (40, 170, 60)),
)


def view_of_blocks(blocks: Sequence[Block], eye: Vector, at: Vector = (0, 0, 0.7), camera: Camera = CAMERA) -> Frame:
    """Casts a ray for each pixel. It needs no OpenGL, which a robot may lack."""
    forward = np.subtract(at, eye) / np.linalg.norm(np.subtract(at, eye))
    right = np.cross(forward, (0, 0, 1)) / np.hypot(*forward[:2])
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])
    rays = camera.unproject(np.ones((camera.height, camera.width), np.float32))
    depth_m, colour = np.full(rays.shape[:2], np.inf, np.float32), np.zeros(rays.shape, np.uint8)
    for box, rgb in blocks:
        distance = _distance_to(box, pose, rays)
        colour[distance < depth_m] = rgb
        depth_m = np.minimum(depth_m, distance)
    return Frame(np.nan_to_num(depth_m, posinf=0), colour, camera, pose, "world")


def _distance_to(box: Box, pose: Array, rays: Array) -> Array:
    start = (pose[:3, 3] - box.center) @ box.rotation
    along = np.tensordot((box.rotation.T @ pose[:3, :3]).astype(np.float32), rays, (1, 2)) + np.float32(1e-12)
    faces = [((sign * np.array(box.size) / 2 - start).astype(np.float32))[:, None, None] / along for sign in (-1, 1)]
    enter, leave = np.minimum(*faces).max(axis=0), np.maximum(*faces).min(axis=0)
    return np.where((enter < leave) & (enter > 0), enter, np.float32(np.inf))


def rehearse(perceiver: Perceiver) -> Scene:
    perceiver.warm_up()
    stream = SceneStream(perceiver)
    for eye in ((0, -1.0, 1.3), (0.1, -1.0, 1.3)):
        stream.feed(frame := view_of_blocks(TABLE + THINGS, eye))
    scene = stream.scene() or Scene()
    if scene.objects:
        standoff_pose(scene, scene.objects[-1].id)
    ahead = np.array([0.0, 0.0, 1.0])
    head_centre(patch_around(frame, ahead, np.eye(3), 0.3, 0.01), ahead)
    register_depth(frame.depth_m, frame.camera, frame.camera, np.eye(4))
    perceiver.segment(replace(frame, camera_to_world=None))
    seen = frame.depth_m > 0
    perceiver.perceive(Cloud(frame.camera.unproject(frame.depth_m)[seen][::5], None, frame.camera_to_world))
    return scene
