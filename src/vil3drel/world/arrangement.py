"""A generated scene, with the truth about each object, and the list that it is built up in."""

import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from vil3drel.core.geometry import Array, Vector
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.world.catalogue import CATALOGUE

# How often each colour is met on things that may have any.
FURNITURE_COLOURS = {"black": 20, "brown": 18, "white": 14, "grey": 14, "blue": 10, "beige": 8, "red": 6, "green": 5,
                     "yellow": 2, "orange": 2, "purple": 1, "pink": 1}  # fmt: skip
PRODUCT_COLOURS = {"white": 16, "blue": 14, "red": 14, "black": 11, "green": 11, "yellow": 10, "orange": 6, "grey": 6,
                   "brown": 5, "beige": 2, "purple": 3, "pink": 3}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Labelled boxes with z up. `colours` are colour words, and are "" where the scene has no colour."""

    labels: list[str]
    layout: Layout
    colours: list[str]
    viewpoint: Viewpoint | None = None

    def keeping(self, kept: Array) -> "Arrangement":
        """`kept` lists the objects that stay."""
        labels, colours = [self.labels[i] for i in kept], [self.colours[i] for i in kept]
        return replace(self, labels=labels, layout=self.layout[kept], colours=colours)


@dataclass
class Item:
    """An object whose front faces along its own +y. `z` is the height of its underside."""

    label: str
    size: Vector
    colour: str
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0

    @property
    def top(self) -> float:
        return self.z + self.size[2]

    def moved(self, x: float, y: float, z: float, yaw: float) -> "Item":
        return Item(self.label, self.size, self.colour, x, y, z, yaw)

    def relative_to(self, host: "Item", across: float, forward: float, z: float, turn: float = 0.0) -> "Item":
        cos, sin = math.cos(host.yaw), math.sin(host.yaw)
        return self.moved(
            host.x + across * cos - forward * sin, host.y + across * sin + forward * cos, z, host.yaw + turn
        )

    def bounds(self) -> tuple[float, float, float, float, float, float]:
        cos, sin = abs(math.cos(self.yaw)), abs(math.sin(self.yaw))
        half_x, half_y = (self.size[0] * cos + self.size[1] * sin) / 2, (self.size[0] * sin + self.size[1] * cos) / 2
        return self.x - half_x, self.x + half_x, self.y - half_y, self.y + half_y, self.z, self.top


def draw_colour(rng: Random, label: str) -> str:
    category = CATALOGUE.get(label)
    if category and category.colours and rng.random() < 0.85:
        return rng.choice(category.colours)
    weights = PRODUCT_COLOURS if category is None or category.placement == "surface" else FURNITURE_COLOURS
    return rng.choices(list(weights), list(weights.values()))[0]


def draw_item(rng: Random, label: str, spread: float = 0.2) -> Item:
    """An item of about its category's size; `spread` is the deviation of its logarithm."""
    scale = rng.gauss(0, spread)
    x, y, z = (side * math.exp(scale + rng.gauss(0, 0.8 * spread)) for side in CATALOGUE[label].size)
    if CATALOGUE[label].placement == "floor":
        z = min(2.3, math.sqrt(z * CATALOGUE[label].size[2]))  # furniture varies less in height
    return Item(label, (x, y, z), draw_colour(rng, label))


def draw_alike(rng: Random, item: Item, sameness: float) -> Item:
    """Another of the same category. With chance `sameness`, it is the same model."""
    other = draw_item(rng, item.label)
    if rng.random() < sameness:
        other.size = item.size
        other.colour = item.colour if rng.random() < 0.75 else other.colour
    return other


class Items:
    """Placed items, which refuse one that would stand inside another."""

    def __init__(self) -> None:
        self.placed: list[Item] = []
        self._solid: list[tuple[float, ...]] = []

    def add(self, item: Item, solid: bool = True) -> Item:
        self.placed.append(item)
        if solid:
            self._solid.append(item.bounds())
        return item

    def fits(self, item: Item, host: Item | None = None) -> bool:
        """Boxes may overlap by a tenth of the item's size, as the boxes of real things do, and may overlap `host`."""
        x0, x1, y0, y1, z0, z1 = item.bounds()
        dx, dy, dz = 0.1 * (x1 - x0), 0.1 * (y1 - y0), 0.1 * (z1 - z0)
        x0, x1, y0, y1, z0, z1 = x0 + dx, x1 - dx, y0 + dy, y1 - dy, z0 + dz, z1 - dz
        ignored = host.bounds() if host else None
        return not any(
            b[0] < x1 and x0 < b[1] and b[2] < y1 and y0 < b[3] and b[4] < z1 and z0 < b[5] and b != ignored
            for b in self._solid
        )

    def arrangement(self, viewpoint: Viewpoint | None = None) -> Arrangement:
        rows = np.array([(i.x, i.y, i.z + i.size[2] / 2, *i.size, i.yaw) for i in self.placed])
        layout = Layout(rows[:, :3], rows[:, 3:6], rows[:, 6])
        return Arrangement([i.label for i in self.placed], layout, [i.colour for i in self.placed], viewpoint)
