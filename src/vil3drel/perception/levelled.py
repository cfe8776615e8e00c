"""A reading turned so that z is up, with its floor, walls and tables."""

from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import DOWN, Array, Vector, levelling_rotation, matrix_to_quaternion, quaternion_to_matrix
from vil3drel.core.scene import Pose
from vil3drel.perception.planes import find_planes, up_in_camera
from vil3drel.perception.surfaces import Surface, find_surfaces
from vil3drel.perception.surfels import Surfels, surfels_of_cloud, surfels_of_frame

# A view holds few large planes, and a whole room many.
PLANES_IN_VIEW = 10
PLANES_IN_ROOM = 40
ROOM_SAMPLE_SIZE = 12_000


@dataclass(frozen=True, eq=False)
class Levelled:
    """`to_scene` (4x4) leads from the surfels' z-up frame to the scene's. `rgb` is each surfel's colour, if known.

    For a cloud, `owner` gives the surfel of each point.
    """

    reading: Frame | Cloud
    surfels: Surfels
    surfaces: list[Surface]
    to_scene: Array
    observer: Pose | None
    rgb: Array | None
    owner: Array | None = None

    @property
    def rotation(self) -> Array:
        """From a frame's optical frame to the surfels'."""
        return self.to_scene[:3, :3].T @ quaternion_to_matrix((self.observer or Pose()).orientation)

    def spread(self, labels: Array) -> Array:
        """Labels of surfels as labels of the reading's pixels or points."""
        if isinstance(self.reading, Cloud):
            return labels[self.owner]
        stride, (height, width) = self.surfels.stride, self.reading.depth_m.shape
        return labels.reshape(self.surfels.shape).repeat(stride, 1).repeat(stride, 0)[:height, :width]


def level_frame(frame: Frame, max_range_m: float, gravity: Vector | None = None) -> Levelled:
    """`gravity` is in the optical frame, and is used when the frame has no pose."""
    surfels = surfels_of_frame(frame, max_range_m)
    planes = find_planes(surfels, PLANES_IN_VIEW)
    pose = np.eye(4) if frame.camera_to_world is None else frame.camera_to_world
    if frame.camera_to_world is not None:
        gravity = tuple(-pose[2, :3])
    rotation = levelling_rotation(-up_in_camera(planes) if gravity is None else gravity)
    surfels = surfels.rotated(rotation)
    surfaces = find_surfaces(surfels, [replace(plane, normal=rotation @ plane.normal) for plane in planes])
    rgb = None
    if frame.color is not None and frame.has_colour:
        rgb = frame.color[:: surfels.stride, :: surfels.stride]
    return Levelled(frame, surfels, surfaces, pose @ _rigid(rotation.T, np.zeros(3)), _pose(pose), rgb)


def level_cloud(cloud: Cloud, gravity: Vector | None = None) -> Levelled:
    """A cloud with no pose and no stated gravity is taken to have z up."""
    pose = np.eye(4) if cloud.sensor_to_world is None else cloud.sensor_to_world
    down = -pose[2, :3] if cloud.sensor_to_world is not None else cloud.gravity or gravity or DOWN
    rotation, middle = levelling_rotation(down), np.median(cloud.points[::16].astype(float), axis=0)
    surfels, owner = surfels_of_cloud((cloud.points - middle) @ rotation.T)
    surfaces = find_surfaces(surfels, find_planes(surfels, PLANES_IN_ROOM, ROOM_SAMPLE_SIZE))
    rgb = None
    if cloud.colors is not None:
        rgb = np.empty((len(surfels.points), 3), np.uint8)
        rgb[owner] = cloud.colors
    return Levelled(cloud, surfels, surfaces, pose @ _rigid(rotation.T, middle), None, rgb, owner)


def _rigid(rotation: Array, translation: Array) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


def _pose(camera_to_scene: Array) -> Pose:
    return Pose(tuple(camera_to_scene[:3, 3]), matrix_to_quaternion(camera_to_scene[:3, :3]))
