"""A simulated camera for the benchmarks of the nodes: it sways over a table, and publishes at 30 Hz."""

import itertools
import multiprocessing
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event
from typing import Any

import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.ros.client import Observer, connect
from vil3drel.ros.sensor_messages import CameraPublisher
from vil3drel.sim.cameras import Shot
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.tabletop import tabletop

RATE_HZ = 30
THINGS = ("mug", "mug", "laptop", "bottle", "bowl", "book", "kettle", "apple")
SWAY_M, SWAY_FRAMES = 0.03, 30


def swaying_frames(size: tuple[int, int]) -> list[Frame]:
    made, renderer, noise = tabletop(11, objects=THINGS), Renderer(), np.random.default_rng(0)
    eye = made.near.camera_to_world[:3, 3]
    at = eye + made.near.camera_to_world[:3, 2]
    angles = np.linspace(0, 2 * np.pi, SWAY_FRAMES, endpoint=False)
    shots = [Shot.looking(eye + SWAY_M * np.array([np.cos(a), np.sin(a), 0]), at, 65) for a in angles]
    return [renderer.render(made.stage, shot, size=size, noise=noise).frame for shot in shots]


def sentences() -> Iterator[str]:
    """Thousands of different ones, so that no cache can answer."""
    openings = ("", "find ", "bring me ", "where is ", "hand me ", "please get ", "show me ", "pick up ")
    relations = ("next to", "left of", "right of", "behind", "in front of", "near", "closest to", "far from")
    things = [*dict.fromkeys(THINGS), "box"]
    parts = list(itertools.product(openings, ("", "small ", "big "), things, relations, things))
    random.Random(0).shuffle(parts)
    return itertools.cycle(f"{opening}the {size}{a} {relation} the {b}" for opening, size, a, relation, b in parts)


@contextmanager
def streaming(
    frames: list[Frame], send: Callable[[CameraPublisher, Frame, float], None] = CameraPublisher.publish
) -> Iterator[Callable[[], float]]:
    """Plays the frames in a loop, from a process of its own, as a driver would. It yields a meter of the rate."""
    context = multiprocessing.get_context("spawn")
    stop, sent, start_s = context.Event(), context.Value("i"), time.monotonic()
    process = context.Process(target=_play, args=(frames, send, stop, sent), daemon=True)
    process.start()
    try:
        yield lambda: sent.value / (time.monotonic() - start_s) * process.is_alive()
    finally:
        stop.set()
        process.join()


def _play(frames: list[Frame], send: Callable[[CameraPublisher, Frame, float], None], stop: Event, sent: Any) -> None:
    with connect(kind=Observer) as node:
        camera, due_s = CameraPublisher(node), time.monotonic()
        for frame in itertools.cycle(frames):
            send(camera, frame, node.now_s())
            sent.value += 1
            due_s = max(due_s + 1 / RATE_HZ, time.monotonic() - 1)
            if stop.wait(max(0.0, due_s - time.monotonic())):
                return
