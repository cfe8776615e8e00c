"""What a moving robot's camera reports, with errors in its depth and pose, and how a room changes between two laps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.sim.cameras import Shot
from vil3drel.sim.models.shapes import about_z
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.room import Room
from vil3drel.sim.stage import Stage
from vil3drel.sim.tabletop import Tabletop
from vil3drel.sim.tours import FOV_DEG

RATE_HZ = 3.0
# Drawn anew for each frame, as the standard deviation along and about each axis.
POSITION_NOISE_M = 0.02
ANGLE_NOISE_RAD = np.radians(1)
CHANGES_OF_EACH_KIND = 2
PASSING_RAD, PASSING_FRAMES = (0.4, 1.2), 16


def lap(
    stage: Stage, shots: Sequence[Shot], renderer: Renderer, rng: Generator, start_s: float = 0.0
) -> Iterator[tuple[Frame, Array]]:
    """Each frame with its true instance mask."""
    for tick, shot in enumerate(shots):
        view = renderer.render(stage, shot, size=(640, 480), noise=rng, stamp=start_s + tick / RATE_HZ)
        pose = shot.camera_to_world.copy()
        pose[:3, :3] = Rotation.from_rotvec(rng.normal(0, ANGLE_NOISE_RAD, 3)).as_matrix() @ pose[:3, :3]
        pose[:3, 3] += rng.normal(0, POSITION_NOISE_M, 3)
        yield replace(view.frame, camera_to_world=pose), view.instances


def past(table: Tabletop, rng: Generator) -> list[Shot]:
    """From the near view, part of the way round the table, with a pause at each end."""
    middle, turn = np.array([0, 0, table.table.top]), rng.choice((-1, 1)) * rng.uniform(*PASSING_RAD)
    back = (table.near.position - middle) * rng.uniform(1, 1.5)
    shares = np.linspace(-0.4, 1.5, PASSING_FRAMES).clip(0, 1)
    return [Shot.looking(middle + about_z(share * turn) @ back, middle, FOV_DEG) for share in shares]


def changed(state: Room, rng: Generator) -> tuple[Room, list[int], list[int]]:
    """The room with things removed, moved and added, and the ids of the moved and of the removed."""
    ids = rng.permutation([item.id for item in state.stage.objects]).tolist()
    removed, moved = ids[:CHANGES_OF_EACH_KIND], []
    for gone, shifted in zip(removed, ids[CHANGES_OF_EACH_KIND:], strict=False):
        state = state.removed(gone)
        with suppress(InputError):  # the surfaces may be full
            state = state.moved(shifted, rng)
            moved.append(shifted)
        with suppress(InputError):
            state = state.added(rng)
    return state, moved, removed
