"""Ten times the usual size: points, mapped objects and a bag's length. The baseline is ten runs at the usual size.

`python -m benchmarks.speed.scale 10` compares bags of 1 and 10 GB, in place of 0.1 and 1 GB.
"""

import itertools
import json
import multiprocessing
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from rclpy.serialization import serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from tf2_msgs.msg import TFMessage

from benchmarks.live_camera import RATE_HZ, swaying_frames
from benchmarks.speed.harness import Row, median_ms
from vil3drel import load_scene
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import matrix_to_quaternion, transform_points
from vil3drel.inputs.cloud_formats import write_ply
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.rehearsal import rehearse
from vil3drel.pipeline.stream import SceneStream
from vil3drel.ros import convert
from vil3drel.ros.sensor_messages import image_message, info_message
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.room import room

# The networks cost the same at any size, which would flatter every ratio.
GEOMETRY = PerceptionConfig(namer="none", segmenter="none", device="cpu")
POINTS, OBJECTS = 3_000_000, 3_000
ROOMS_APART_M = 25


def _row(path: str, usual: float, large: float, unit: str = "ms") -> Row:
    return Row(path, large, unit, 10 * usual, "ten times a tenth of it")


def point_rows(folder: Path, perceiver: Perceiver) -> list[Row]:
    made, renderer, rng = room(0), Renderer(), np.random.default_rng(0)
    tour = made.tour()
    frames = [renderer.render(made.stage, shot, size=(640, 480), noise=rng).frame for shot in tour[:: len(tour) // 14]]
    points = np.concatenate(
        [transform_points(f.camera_to_world, f.camera.unproject(f.depth_m)[f.depth_m > 0]) for f in frames]
    )
    colours, times = np.concatenate([frame.color[frame.depth_m > 0] for frame in frames]), []
    for count in (POINTS // 10, POINTS):
        chosen = np.sort(rng.choice(len(points), count, replace=False))
        write_ply(folder / "room.ply", points[chosen], colours[chosen])
        times.append(median_ms(lambda _: load_scene(folder / "room.ply", perceiver), 3, 0))
    return [_row(f"A room's PLY file of {POINTS:,} points, to a scene", *times)]


def _timed_map(path: Path, perceiver: Perceiver, frames: list[Frame]) -> tuple[float, float]:
    stream = SceneStream(perceiver)
    stored_ms = median_ms(lambda _: (stream.load(path), stream.save(path)), 3, 0)
    return median_ms(lambda i: (stream.feed(frames[i]), stream.scene()), len(frames) - 2), stored_ms


def map_rows(folder: Path, perceiver: Perceiver, frames: list[Frame]) -> list[Row]:
    """The map of one table, with copies of it in other rooms."""
    stream, path, times = SceneStream(perceiver), folder / "map.json", []
    stream.feed(frames[0])
    stream.save(path)
    document = json.loads(path.read_bytes())
    for count in (OBJECTS // 10, OBJECTS):
        copies = (
            row | {"center": np.add(row["center"], (ROOMS_APART_M * number, 0, 0)).tolist()}
            for number in itertools.count()
            for row in document["objects"]
        )
        objects = [row | {"id": id_} for id_, row in enumerate(itertools.islice(copies, count), 1)]
        path.write_text(json.dumps(document | {"objects": objects}))
        times.append(_timed_map(path, perceiver, frames))
    following, storing = zip(*times, strict=True)
    return [_row(f"A frame into a map of {OBJECTS:,} objects", *following), _row("Loading and saving it", *storing)]


def _record(path: Path, frames: list[Frame], size_gb: float) -> None:
    types, connections, written = get_typestore(Stores.ROS2_HUMBLE), {}, 0
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for tick, frame in enumerate(itertools.cycle(frames), RATE_HZ):
            header, pose = convert.header("camera_optical", tick / RATE_HZ), frame.camera_to_world
            place = pose[:3, 3], matrix_to_quaternion(pose[:3, :3])
            messages = {
                "/tf": TFMessage(transforms=[convert.transform("map", header.frame_id, tick / RATE_HZ, *place)]),
                "/color/camera_info": info_message(frame.camera, header),
                "/color/image_raw": image_message(frame.color, "rgb8", header),
                "/depth/image_raw": image_message(np.rint(frame.depth_m * 1000).astype("<u2"), "16UC1", header),
            }
            for topic, message in messages.items():
                if topic not in connections:
                    kind = f"{message.__module__.partition('.')[0]}/msg/{type(message).__name__}"
                    connections[topic] = writer.add_connection(topic, kind, typestore=types)
                writer.write(connections[topic], tick * 10**9 // RATE_HZ, data := serialize_message(message))
                written += len(data)
            if written >= size_gb * 1e9:
                return


def _play(path: Path) -> tuple[float, float]:
    """Seconds, and this process's peak memory in MB."""
    rehearse(perceiver := Perceiver(GEOMETRY))
    start = time.perf_counter()
    load_scene(path, perceiver)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return time.perf_counter() - start, int(status["VmHWM"].split()[0]) / 1000


def bag_rows(frames: list[Frame], size_gb: float) -> list[Row]:
    results = []
    for size in (size_gb / 10, size_gb):
        with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
            _record(Path(folder) / "bag", frames, size)
            os.sync()  # or the disk would still be writing the long bag while it is read
            results.append(pool.apply(_play, [Path(folder) / "bag"]))
    seconds, (short_mb, long_mb) = zip(*results, strict=True)
    return [
        _row(f"A bag of {size_gb:g} GB, 640x480 at {RATE_HZ} Hz, to a map", *seconds, "s"),
        Row("Peak memory meanwhile", long_mb, "MB", short_mb, "a tenth of it"),
    ]


def rows() -> list[Row]:
    rehearse(perceiver := Perceiver(GEOMETRY))
    frames = [replace(frame, stamp=tick / RATE_HZ) for tick, frame in enumerate(swaying_frames((640, 480)))]
    with tempfile.TemporaryDirectory() as folder:
        return [*point_rows(Path(folder), perceiver), *map_rows(Path(folder), perceiver, frames), *bag_rows(frames, 1)]


if __name__ == "__main__":
    for row in bag_rows(swaying_frames((640, 480)), float(sys.argv[1])):
        print(f"{row.path}: {row.ours:.4g} {row.unit}, against {row.baseline:.4g} for {row.baseline_name}")
