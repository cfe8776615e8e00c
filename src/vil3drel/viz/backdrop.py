"""The image that boxes are drawn on: the camera's own, or a view from above and behind the observer."""

import cv2
import numpy as np

from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.geometry import Array, levelling_rotation, transform_points
from vil3drel.core.scene import Scene

BACKGROUND = (34, 37, 45)
# The view looks down by this angle, from this many times the scene's radius away.
PITCH_RAD = 1.0
DISTANCE = 4.0
MAX_POINTS = 400_000


def backdrop(scene: Scene, reading: Frame | Cloud | None, width_px: int) -> tuple[Array, Camera, Array]:
    """An RGB image, its camera, and the transform from the scene into that camera's optical frame."""
    if isinstance(reading, Frame):
        return _photograph(reading, width_px)
    points, colours = _points(scene, reading)
    corners = np.concatenate([points[::20], *(item.box.corners() for item in scene.objects)])
    camera, scene_to_camera = _overview(scene, corners if len(corners) else np.zeros((1, 3)), width_px)
    seen = transform_points(scene_to_camera, points)
    order = np.argsort(-seen[:, 2])
    x, y = camera.project(seen[order]).round().astype(int).T
    inside = (x >= 0) & (x < camera.width - 2) & (y >= 0) & (y < camera.height - 2)
    image = np.full((camera.height, camera.width, 3), BACKGROUND, np.uint8)
    down, right = np.indices((3, 3)).reshape(2, -1)
    image[y[inside, None] + down, x[inside, None] + right] = colours[order][inside, None]
    return image, camera, scene_to_camera


def _photograph(frame: Frame, width_px: int) -> tuple[Array, Camera, Array]:
    image = frame.color
    if image is None:
        shade = np.where(frame.depth_m > 0, 230 - 170 * frame.depth_m / max(frame.depth_m.max(), 0.1), 0)
        image = cv2.cvtColor(shade.astype(np.uint8), cv2.COLOR_GRAY2RGB)
    lens, scale = frame.camera, width_px / max(image.shape[:2])
    centre = ((lens.cx + 0.5) * scale - 0.5, (lens.cy + 0.5) * scale - 0.5)
    camera = Camera(lens.fx * scale, lens.fy * scale, *centre, round(lens.width * scale), round(lens.height * scale))
    pose = np.eye(4) if frame.camera_to_world is None else frame.camera_to_world
    return cv2.resize(image, (camera.width, camera.height), interpolation=cv2.INTER_CUBIC), camera, np.linalg.inv(pose)


def _points(scene: Scene, cloud: Cloud | None) -> tuple[Array, Array]:
    """The cloud, or else the objects' own samples."""
    if cloud is not None:
        step = len(cloud.points) // MAX_POINTS + 1
        points = transform_points(
            np.eye(4) if cloud.sensor_to_world is None else cloud.sensor_to_world, cloud.points[::step]
        )
        return points, np.full(points.shape, 130) if cloud.colors is None else cloud.colors[::step]
    sampled = [(o.points, o.colours[0][0] if o.colours else 130) for o in scene.objects if o.points is not None]
    none = np.empty((0, 3))
    colours = [np.full(own.shape, colour) for own, colour in sampled]
    return np.concatenate([none, *(own for own, _ in sampled)]), np.concatenate([none, *colours])


def _overview(scene: Scene, points: Array, width_px: int) -> tuple[Camera, Array]:
    """A camera that has all of `points` in view."""
    level = levelling_rotation(scene.gravity)
    ahead = level @ scene.observer.forward if scene.observer else np.array([0.3, 1, 0])
    heading = np.arctan2(ahead[1], ahead[0])
    right = np.array([np.sin(heading), -np.cos(heading), 0])
    forward = np.array([np.cos(heading), np.sin(heading), -np.tan(PITCH_RAD)]) * np.cos(PITCH_RAD)
    middle = (points.min(0) + points.max(0)) / 2
    radius = max(float(np.linalg.norm(points - middle, axis=1).max()), 0.1)
    scene_to_camera = np.eye(4)
    scene_to_camera[:3, :3] = np.stack([right, np.cross(forward, right), forward]) @ level
    scene_to_camera[:3, 3] = (0, 0, DISTANCE * radius) - scene_to_camera[:3, :3] @ middle
    seen = transform_points(scene_to_camera, points)
    low, high = (seen[:, :2] / seen[:, 2:]).min(0), (seen[:, :2] / seen[:, 2:]).max(0)
    height_px = width_px * 3 // 4
    focal = 0.9 * float(((width_px, height_px) / np.maximum(high - low, 0.01)).min())
    cx, cy = np.array([width_px, height_px]) / 2 - focal * (low + high) / 2
    return Camera(focal, focal, cx, cy, width_px, height_px), scene_to_camera
