"""What every reading goes through before perception, whether it comes alone or in a stream."""

from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, Vector, as_vector
from vil3drel.core.scene import Scene
from vil3drel.inputs.cloud_image import as_image
from vil3drel.inputs.moving import moved_scene
from vil3drel.inputs.transforms import FIXED_FRAMES
from vil3drel.perception.observation import Observation

Sphere = tuple[Array, float]  # centre and radius


@dataclass(frozen=True, eq=False)
class Prepared:
    """A camera's cloud becomes an image again. With no pose, its results are in optical axes, which `turn` undoes."""

    reading: Frame | Cloud
    turn: Array | None = None

    @property
    def shown(self) -> Frame | Cloud:
        """The reading as it lies in the output's frame, for pictures."""
        if isinstance(self.reading, Frame) and self.turn is not None:
            return replace(self.reading, camera_to_world=self.turn)
        return self.reading

    def output(self, scene: Scene) -> Scene:
        return scene if self.turn is None else moved_scene(scene, self.turn)


def sensor_pose(reading: Frame | Cloud) -> Array | None:
    return reading.camera_to_world if isinstance(reading, Frame) else reading.sensor_to_world


def prepare_reading(reading: Frame | Cloud) -> Prepared:
    if isinstance(reading, Frame) or reading.gravity is not None:
        return Prepared(reading)
    pose = reading.sensor_to_world
    if reading.frame_id.rpartition("/")[2] in FIXED_FRAMES if pose is None else np.array_equal(pose, np.eye(4)):
        # Its publisher has put it in the fixed frame already, so the origin is not where it was seen from.
        return Prepared(replace(reading, sensor_to_world=None))
    # Resampling costs detail. It is worth that only where the image must show which way is up.
    found = as_image(reading, resample=pose is None)
    if found is None:
        optical = pose is None and "optical" in reading.frame_id
        return Prepared(replace(reading, gravity=(0.0, 1.0, 0.0)) if optical else reading)
    frame, turn = found
    if pose is not None:
        return Prepared(replace(frame, camera_to_world=pose @ turn))
    return Prepared(frame, None if np.array_equal(turn, np.eye(4)) else turn)


def optical_gravity(observation: Observation) -> Vector:
    """Gravity in the reading's own axes."""
    pose = sensor_pose(observation.reading)
    return observation.scene.gravity if pose is None else as_vector(-pose[2, :3])


def without_spheres(reading: Frame | Cloud, spheres: list[Sphere]) -> Frame | Cloud:
    """The reading with no points inside the spheres, whose centres are in its own axes."""
    if isinstance(reading, Cloud):
        keep = np.ones(len(reading.points), bool)
        for centre, radius_m in spheres:
            keep &= np.square(reading.points - centre).sum(axis=1) > radius_m**2
        colours = None if reading.colors is None else reading.colors[keep]
        return Cloud(
            reading.points[keep], colours, reading.sensor_to_world, reading.gravity, reading.frame_id, reading.stamp
        )
    depth_m, camera = reading.depth_m.copy(), reading.camera
    x, y = (np.arange(camera.width) - camera.cx) / camera.fx, (np.arange(camera.height) - camera.cy) / camera.fy
    for (cx, cy, cz), radius_m in spheres:
        # A plane through the camera and a row or column of pixels cuts the sphere only if it passes within the radius.
        columns, rows = (np.flatnonzero(abs(c - t * cz) < radius_m * np.hypot(t, 1)) for c, t in ((cx, x), (cy, y)))
        if len(columns) and len(rows) and cz > -radius_m:
            down, across = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
            z = depth_m[down, across]
            z[(z * x[across] - cx) ** 2 + (z * y[down, None] - cy) ** 2 + (z - cz) ** 2 < radius_m**2] = 0
    return replace(reading, depth_m=depth_m)
