"""Furnished rooms, as labelled boxes. rooms.yaml says what each kind of room holds."""

import math
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import yaml

from vil3drel.core.layout import Viewpoint
from vil3drel.world.arrangement import Arrangement, Item, Items, draw_alike, draw_colour, draw_item
from vil3drel.world.catalogue import CATALOGUE

TRIES = 5
FREE_STANDING = {"table": 0.75, "dining table": 0.8, "coffee table": 0.9, "column": 0.8, "person": 1.0, "rug": 1.0}
SUPPORTS = {"desk", "table", "dining table", "counter", "kitchen cabinet", "cabinet", "dresser", "coffee table", "bed"}
_FURNISHINGS = [name for name, category in CATALOGUE.items() if category.placement in ("floor", "wall")]
_SMALL_THINGS = [name for name, category in CATALOGUE.items() if category.placement == "surface"]


@cache
def _recipes() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


@cache
def _entries(text: str) -> list[tuple[str, float, int]]:
    rows = [entry.strip().rsplit(" ", 2) for entry in text.split(",")]
    return [(label, float(chance), int(most)) for label, chance, most in rows]


def generate_room(rng: Random, seen: bool = False) -> Arrangement:
    """A room around the origin, with its floor at z = 0. With `seen`, it has a viewpoint inside it."""
    kinds = list(_recipes()["rooms"].values())
    recipe = rng.choices(kinds, [kind["weight"] for kind in kinds])[0]
    room = _Room(rng, rng.uniform(*recipe["side_m"]), rng.uniform(*recipe["side_m"]))
    room.furnish(_recipes()["every room"])
    room.furnish(recipe["holds"])
    for _ in range(rng.randrange(5)):
        room.place(rng.choice(rng.choice((_FURNISHINGS, _SMALL_THINGS))), rng.choice((1, 1, 1, 2, 3)))
    return room.items.arrangement(room.viewpoint() if seen else None)


class _Room:
    def __init__(self, rng: Random, width: float, depth: float):
        self.rng, self.width, self.depth = rng, width, depth
        self.height = rng.uniform(2.2, 3.0)
        self.items = Items()
        self.items.add(Item("floor", (width, depth, 0.06), draw_colour(rng, "floor"), z=-0.05), solid=False)
        colour = draw_colour(rng, "wall")
        self.walls = [
            Item("wall", (length, 0.1, self.height), colour, x, y, 0, quarter * math.pi / 2)
            for quarter, (length, x, y) in enumerate(
                [(width, 0, -depth / 2), (depth, width / 2, 0), (width, 0, depth / 2), (depth, -width / 2, 0)]
            )
        ]
        for wall in self.walls:
            # Scans miss walls, and break them at doors and alcoves.
            length, cut = wall.size[0], rng.uniform(0.2, 0.8)
            for start, end in rng.choices(([(0, 1)], [(0, cut), (cut, 1)], [(0, cut)], []), (60, 22, 10, 8))[0]:
                piece = Item("wall", ((end - start) * length, rng.uniform(0.05, 0.3), self.height), colour)
                self.items.add(piece.relative_to(wall, ((start + end) / 2 - 0.5) * length, -0.05, 0), solid=False)

    def viewpoint(self) -> Viewpoint:
        x, y = self.rng.uniform(-0.48, 0.48) * self.width, self.rng.uniform(-0.48, 0.48) * self.depth
        heading = math.atan2(-y, -x) + self.rng.gauss(0, 0.45)
        return Viewpoint((x, y, self.rng.uniform(0.8, 1.7)), (math.cos(heading), math.sin(heading), 0))

    def furnish(self, entries: str) -> None:
        for label, chance, most in _entries(entries):
            if self.rng.random() < chance:
                self.place(label, self.rng.randint(1, most))

    def place(self, label: str, count: int) -> None:
        """Several of a category stand in a row, or each in a place of its own."""
        rng, model, last = self.rng, draw_item(self.rng, label), None
        in_row, step = rng.random() < 0.45, rng.choice((-1, 1))
        spacing = rng.choice((0.02, 0.05, 0.15, 0.5))
        for _ in range(count):
            item = draw_alike(rng, model, 0.8 if in_row else 0.4)
            for attempt in range(TRIES):
                if last and in_row and attempt < 2:
                    step *= 1 - 2 * attempt
                    along = (last.size[0] + item.size[0]) / 2 + spacing
                    moved = item.relative_to(last, step * along, (item.size[1] - last.size[1]) / 2, last.z)
                else:
                    moved = self._somewhere(item)
                if self._accept(moved):
                    last = moved
                    break

    def _somewhere(self, item: Item) -> Item:
        rng, placement = self.rng, CATALOGUE[item.label].placement
        if item.label == "ceiling":
            return Item("ceiling", (self.width * rng.uniform(0.4, 1), self.depth, 0.1), item.colour, z=self.height)
        hosts = [other for other in self.items.placed if other.label in SUPPORTS] if placement == "surface" else []
        if hosts and item.label != "sink" and rng.random() < 0.7:
            return self._by(rng.choice(hosts), item, "on", 0, 1)
        if placement == "ceiling" or (placement != "wall" and rng.random() < self._chance_to_stand_free(item)):
            yaw = rng.randrange(4) * math.pi / 2 + (rng.uniform(-0.8, 0.8) if rng.random() < 0.2 else 0)
            z = self.height - item.size[2] if placement == "ceiling" else 0
            return item.moved(rng.uniform(-0.3, 0.3) * self.width, rng.uniform(-0.3, 0.3) * self.depth, z, yaw)
        wall = rng.choice(self.walls)
        room_to_slide = max(wall.size[0] - item.size[0], 0) / 2
        across = room_to_slide * (rng.choice((-0.97, 0.97)) if rng.random() < 0.22 else rng.uniform(-1, 1))
        z = max(0.1, rng.gauss(1.45, 0.28) - item.size[2] / 2) if placement == "wall" else 0.65 * (item.label == "sink")
        if item.label in ("door", "closet door") and rng.random() < 0.3:
            return item.relative_to(wall, across, item.size[0] / 2, 0, rng.uniform(1.0, 1.7))  # standing open
        return item.relative_to(wall, across, item.size[1] / 2 + abs(rng.gauss(0, 0.04)), z)

    @staticmethod
    def _chance_to_stand_free(item: Item) -> float:
        return FREE_STANDING.get(item.label, 0.0 if "door" in item.label else 0.15)

    def _accept(self, item: Item, host: Item | None = None) -> bool:
        indoors = abs(item.x) < self.width / 2 + 0.05 and abs(item.y) < self.depth / 2 + 0.05 and item.z <= self.height
        if not indoors or not self.items.fits(item, host):
            return False
        self.items.add(item, solid=item.label not in ("rug", "ceiling"))
        for where, entries in _recipes()["companions"].get(item.label, {}).items():
            for label, chance, most in _entries(entries):
                if self.rng.random() < chance and (item.z < 1 or CATALOGUE[item.label].placement == "wall"):
                    self._accompany(item, where, label, self.rng.randint(1, most))
        return True

    def _accompany(self, host: Item, where: str, label: str, count: int) -> None:
        model = draw_item(self.rng, label)
        count += where == "around" and count == 1
        for index in range(count):
            item = draw_alike(self.rng, model, 0.92 if where == "around" else 0.6)
            for _ in range(2):
                if self._accept(self._by(host, item, where, index, count), host):
                    break

    def _by(self, host: Item, item: Item, where: str, index: int, count: int) -> Item:
        """The place of the `index`th of `count` companions."""
        rng, (width, depth, height) = self.rng, host.size
        spread = ((index + rng.uniform(0.2, 0.8)) / count - 0.5) * width
        hung = CATALOGUE[item.label].placement == "wall"
        at_back, in_front = (item.size[1] - depth) / 2, (item.size[1] + depth) / 2
        if where == "on":
            soft = "seat" in CATALOGUE[host.label].kinds or "bed" in host.label
            z = host.z + 0.6 * height if soft else host.top - item.size[2] * 0.8 * (item.label == "sink")
            forward = at_back * 0.9 if item.label in ("pillow", "monitor", "tv") else rng.uniform(-0.35, 0.35) * depth
            return item.relative_to(host, spread, forward, z, rng.gauss(0, 0.25))
        if where == "within":
            return item.relative_to(host, rng.uniform(-0.3, 0.3) * width, 0, host.z + rng.randrange(4) * height / 4.2)
        if where == "under":
            return item.relative_to(host, spread, 0.1 * (host.z > 0), host.z - 0.08 if hung and host.z else 0)
        if where == "above":
            return item.relative_to(host, spread, at_back, host.top + rng.uniform(0.2, 0.65))
        if where == "beside":
            side = (-1, 1)[index % 2] if count > 1 else rng.choice((-1, 1))
            across = side * ((width + item.size[0]) / 2 + rng.uniform(0.01, 0.2))
            return item.relative_to(host, across, at_back + 0.2 * hung, 0.6 * hung)
        if where == "front":
            gap = (
                rng.uniform(0.25, 0.6)
                if "seat" in CATALOGUE[host.label].kinds
                else rng.uniform(-0.5, 0.5) * item.size[1]
            )
            turn = math.pi + rng.gauss(0, 0.4) * ("chair" in item.label)
            return item.relative_to(host, spread, in_front + gap, max(0, host.top - item.size[2]) * hung, turn)
        if where == "around":
            return self._around(host, item, index, count)
        return item.relative_to(host, 0, 0, host.z)

    def _around(self, table: Item, seat: Item, index: int, count: int) -> Item:
        rng, (width, depth, _) = self.rng, table.size
        side, pulled = (-1, 1)[index % 2], seat.size[1] * rng.uniform(-0.15, 0.7)
        along_sides = count - 2 if count > 4 or (count == 4 and width < 1.3 * depth) else count
        if index >= along_sides:
            return seat.relative_to(table, side * (width / 2 + pulled), 0, 0, side * math.pi / 2 + rng.gauss(0, 0.2))
        across = ((index // 2 + 0.5) / math.ceil(along_sides / 2) - 0.5) * width * 1.1
        return seat.relative_to(table, across, side * (depth / 2 + pulled), 0, math.pi * (side > 0) + rng.gauss(0, 0.2))
