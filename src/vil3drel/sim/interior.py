"""Walls, floors, tables and lights."""

import numpy as np
from numpy.random import Generator

from vil3drel.core.geometry import Array, Vector, as_vector
from vil3drel.sim.models.mesh import Mesh, Part, assemble
from vil3drel.sim.models.shapes import block, lathe, panel
from vil3drel.sim.models.textures import surface
from vil3drel.sim.stage import TABLE_ID, Item, Light

WOODS = ((222, 188, 142), (196, 150, 100), (160, 112, 72), (118, 80, 54), (205, 185, 160))
PALES = ((236, 234, 228), (228, 220, 202), (205, 208, 210), (188, 204, 216), (196, 208, 188), (226, 204, 186))
MUTED = ((130, 132, 138), (104, 120, 144), (150, 136, 118), (112, 128, 112), (84, 84, 90))
# (texture, the colours that it comes in, metres a tile), each as often as it is listed.
FLOORS = (("planks", WOODS, 1.2), ("planks", WOODS, 1.6), ("tiles", PALES, 1.5), ("carpet", MUTED, 0.9))
WALLS = (("plaster", PALES, 2.0),) * 3 + (("stripes", PALES, 1.2), ("plaster", MUTED[:4], 2.0))
TOPS = (("wood", WOODS, 0.8),) * 4 + (
    ("plaster", PALES[:3] + MUTED, 0.6),
    ("marble", PALES, 1.0),
    ("checks", PALES, 0.5),
)
TABLE_TOP_M = 0.035
# A floor this near the colour of the table would hide it from above, and is darkened.
ALIKE_RGB = 30


def _finish(choices: tuple, rng: Generator) -> dict:
    kind, colours, tile_m = choices[rng.integers(len(choices))]
    rgb = np.minimum(
        colours[rng.integers(len(colours))] * rng.uniform(0.96, 1.04, 3) ** 0.5 * rng.uniform(0.9, 1.08), 255
    )
    return {"rgb": rgb, "texture": surface(kind, int(rng.integers(3))), "tile_m": tile_m}


def room_shell(rng: Generator, low: Array, high: Array, table_rgb: Vector | None = None) -> tuple[Mesh, Vector]:
    """The inside of the box from `low` to `high`, and the colour of its walls."""
    wall, (x, y, z) = _finish(WALLS, rng), np.diag(high - low)
    floor = _finish(FLOORS, rng)
    if table_rgb and np.abs(floor["rgb"] - table_rgb).max() < ALIKE_RGB:
        floor["rgb"] *= 0.65
    parts = [panel(low, x, y, **floor), panel(low + z, x, y, rgb=(240, 240, 238), gloss=0)]
    for corner, along, inward in ((low, x, y), (low + y, x, -y), (low, y, x), (low + x, y, -x)):
        parts.append(panel(corner, along, z, gloss=0, **wall))
        proud = 0.008 * inward / np.linalg.norm(inward)
        parts.append(panel(corner + proud, along, (0, 0, 0.09), rgb=(235, 234, 230)))
    return assemble(parts), as_vector(wall["rgb"].round())


def table(rng: Generator) -> Item:
    """A rectangular table over the origin, with its long side along x."""
    width, depth, height = rng.uniform((1.2, 0.75, 0.71), (1.6, 0.95, 0.78))
    top, under = _finish(TOPS, rng), height - TABLE_TOP_M
    parts: list[Part] = [block((width, depth, TABLE_TOP_M), (0, 0, under), gloss=rng.uniform(0.05, 0.3), **top)]
    metal = rng.random() < 0.45
    rgb = ((45, 45, 48), (175, 177, 182), (235, 235, 232))[rng.integers(3)] if metal else top["rgb"] * 0.8
    for x, y in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * (width / 2 - 0.07, depth / 2 - 0.07):
        round_leg = lathe([(0.016, 0), (0.024, under)], 10, rgb=rgb, gloss=0.5).moved((x, y, 0))
        parts.append(round_leg if metal else block((0.06, 0.06, under), (x, y, 0), rgb=rgb))
    if not metal:
        parts.append(block((width - 0.12, depth - 0.12, 0.07), (0, 0, under - 0.07), rgb=rgb))
    return Item(TABLE_ID, "table", assemble(parts))


def lighting(rng: Generator, focus: Vector) -> tuple[tuple[Light, ...], float]:
    """One to three lamps overhead, and the ambient level that brings the whole to a sensible exposure."""
    count, kelvin = int(rng.integers(1, 4)), rng.uniform(3200, 6500)
    intensities = [rng.uniform(0.35, 0.55), *rng.uniform(0.08, 0.18, count - 1)]
    lights = []
    for intensity in intensities:
        heading, away = rng.uniform(0, 2 * np.pi), rng.uniform(0.5, 1.6)
        position = as_vector((focus[0] + away * np.cos(heading), focus[1] + away * np.sin(heading), 2.5))
        lights.append(Light(position, float(intensity), float(round(kelvin * rng.uniform(0.92, 1.08)))))
    return tuple(lights), float(rng.uniform(0.86, 1.02) - 0.7 * sum(intensities))
