"""Runs perception over recorded sensor data: one reading by itself, or many into a map."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from vil3drel.core import limits
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.inputs.bag import Bag, storage_files
from vil3drel.inputs.bag_readings import bag_readings, choose_cameras
from vil3drel.inputs.cloud_file import SUFFIXES, read_cloud
from vil3drel.inputs.frame_folder import frame_folders, is_frame_folder, read_frame
from vil3drel.inputs.transforms import TransformTree
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.people.finder import find_people
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.readings import optical_gravity, prepare_reading, sensor_pose
from vil3drel.pipeline.stream import SceneStream

if TYPE_CHECKING:
    from vil3drel.pipeline.load import InputOptions

log = logging.getLogger(__name__)

Result = tuple[Scene, Frame | Cloud | None, Array | None]


def play(
    source: Path | Frame | Cloud,
    perception: PerceptionConfig | Perceiver | None,
    options: "InputOptions",
    progress: Callable[[float], None] | None,
) -> Result:
    tree = TransformTree()
    with ExitStack() as stack:
        readings = _readings(source, options, tree, stack)
        first = next(readings)  # a bad input is refused before any network loads
        perceiver = perception if isinstance(perception, Perceiver) else Perceiver(perception)
        second = next(readings, None)
        if second is None:
            return perceive_one(first[1], perceiver)
        stream, unposed = SceneStream(perceiver, tree=tree, background=False), []
        for camera, reading, done in chain((first, second), readings):
            if sensor_pose(reading) is None:
                unposed = [reading]
            else:
                stream.feed(reading, camera)
            if progress:
                progress(done)
    stream.flush()
    if (scene := stream.scene()) is None:
        log.warning("%s has no camera poses, so only its last frame is used.", source)
        return perceive_one(unposed[0], perceiver)
    if unposed:
        log.warning("%s has frames with no camera pose, which were left out.", source)
    return scene, None, None


def perceive_one(reading: Frame | Cloud, perceiver: Perceiver) -> Result:
    prepared = prepare_reading(reading)
    observation = perceiver.perceive(prepared.reading)
    scene = observation.scene
    if isinstance(prepared.reading, Frame):
        people = find_people(prepared.reading, optical_gravity(observation))
        scene = replace(scene, people=tuple(person.cues for person in people))
    return prepared.output(scene), prepared.shown, observation.things_mask


def _readings(
    source: Path | Frame | Cloud, options: "InputOptions", tree: TransformTree, stack: ExitStack
) -> Iterator[tuple[str, Frame | Cloud, float]]:
    """(camera, reading, share done), at least once."""
    if isinstance(source, Frame):
        limits.PIXELS.check(source.depth_m.size, "the frame")
        yield "", source, 1.0
    elif isinstance(source, Cloud):
        limits.POINTS.check(len(source.points), "the cloud")
        yield "", source, 1.0
    elif source.is_file() and source.suffix.lower() in SUFFIXES:
        yield "", read_cloud(source, options.unit.lower(), options.up.lower().lstrip("+")), 1.0
    elif is_frame_folder(source):
        yield "", read_frame(source), 1.0
    elif storage_files(path := source.parent if source.name == "metadata.yaml" else source):
        bag = stack.enter_context(Bag(path))
        yield from bag_readings(bag, choose_cameras(bag, options.cameras), tree, options.fixed_frame)
    elif source.is_dir() and (folders := frame_folders(source)):
        for done, folder in enumerate(folders, 1):
            yield "", read_frame(folder), done / len(folders)
    else:
        raise InputError(
            f"{source} is not a frame folder (color.jpg, depth.png, camera.json), a folder of them, "
            "a .ply or .pcd file, a ROS 2 bag or a .json object table"
        )
