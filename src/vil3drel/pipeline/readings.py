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
