"""A moving camera's frames going into the map, against DETR in eager PyTorch on every frame."""

import os
import statistics
import time
from pathlib import Path

import numpy as np

from benchmarks.speed.harness import Row, median_ms
from vil3drel.core.frame import Frame
from vil3drel.inputs.frame_folder import frame_folders, read_frame
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.rehearsal import rehearse
from vil3drel.pipeline.stream import SceneStream

DETR = "facebook/detr-resnet-50"
KITCHEN_HZ = 3.0


def tour_frames() -> list[Frame]:
    from vil3drel.sim.renderer import Renderer
    from vil3drel.sim.room import room

    made, renderer, noise = room(0), Renderer(), np.random.default_rng(0)
    return [renderer.render(made.stage, shot, size=(640, 480), noise=noise).frame for shot in made.tour(KITCHEN_HZ)]


def _detr_ms(frames: list[Frame]) -> dict[int, float]:
    """By the image's height: the frames' own, and the 800 pixels to which its processor enlarges them by default."""
    import torch
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    processor = AutoImageProcessor.from_pretrained(DETR)
    model = AutoModelForObjectDetection.from_pretrained(DETR).eval()

    @torch.inference_mode()
    def detect(i: int, enlarged: bool = False) -> object:
        inputs = processor(frames[i].color, do_resize=enlarged, return_tensors="pt")
        return processor.post_process_object_detection(model(**inputs))

    return {frames[0].camera.height: median_ms(detect, 7, 1), 800: median_ms(lambda i: detect(i, True), 3, 1)}


def _lap_ms(stream: SceneStream, frames: list[Frame]) -> list[float]:
    times = []
    for frame in frames:
        start = time.perf_counter()
        stream.feed(frame)
        if frame is frames[-1]:
            stream.flush()
        stream.scene()
        times.append(1000 * (time.perf_counter() - start))
    return times


def rows() -> list[Row]:
    kitchen = Path(os.environ.get("VIL3DREL_DATA", "data")) / "frames" / "kitchen"
    source = "kitchen" if kitchen.is_dir() else "simulated tour"
    frames = [read_frame(folder) for folder in frame_folders(kitchen)] if kitchen.is_dir() else tour_frames()
    perceiver = Perceiver()
    rehearse(perceiver)
    stream = SceneStream(perceiver)
    first, named, second = _lap_ms(stream, frames), stream.keyframe_count, _lap_ms(stream, frames)
    path = f"A frame of a moving stream ({source}: {len(frames)} frames, {named} named), naming included"
    return [
        *(Row(path, statistics.mean(first), "ms", ms, f"eager DETR at {px} px") for px, ms in _detr_ms(frames).items()),
        Row("The same frames again, once their objects are named", statistics.mean(second)),
    ]
