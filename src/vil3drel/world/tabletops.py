"""Things on a table in front of a camera, as labelled boxes."""

import math
from random import Random

from vil3drel.core.layout import Viewpoint
from vil3drel.world.arrangement import Arrangement, Item, Items, draw_alike, draw_colour, draw_item
from vil3drel.world.catalogue import CATALOGUE

_THINGS = [name for name, c in CATALOGUE.items() if c.placement == "surface" and max(c.size) < 0.56 and name != "sink"]
_EVERYDAY_KINDS = {"box", "can", "bottle", "cup", "bowl", "book", "fruit", "dish"}
_WEIGHTS = [3 if _EVERYDAY_KINDS.intersection(CATALOGUE[name].words) else 1 for name in _THINGS]
_BACKGROUND = ["chair", "office chair", "person", "trash can", "cabinet", "shelf", "door", "couch", "backpack"]
_TABLES = ["table"] * 6 + ["desk", "desk", "counter", "coffee table", "dining table", "workbench"]
_HOLDERS = {"bowl", "basket", "tray", "plate", "pot", "frying pan", "food container", "cardboard box"}


def generate_tabletop(rng: Random) -> Arrangement:
    """The floor is at z = 0, and the viewer looks along about +y."""
    items = Items()
    count = rng.choice((1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 12, 14, 18))
    width = rng.uniform(0.22, 0.5) * math.sqrt(count + 1)
    depth, height = width * rng.uniform(0.45, 1), rng.uniform(0.45, 0.95)
    _add_surroundings(rng, items, width, depth, height)

    things: list[Item] = []
    in_row = rng.random() < 0.15
    for _ in range(count):
        item = _next_thing(rng, things)
        for _ in range(8):
            if things and rng.random() < 0.14:
                host = rng.choice(things)
                if host.size[0] * host.size[1] < 0.6 * item.size[0] * item.size[1]:
                    continue
                sunk = host.label in _HOLDERS and max(item.size[:2]) < min(host.size[:2])
                across, forward = (rng.gauss(0, 0.1) * side for side in host.size[:2])
                moved = item.relative_to(host, across, forward, host.z + 0.01 if sunk else host.top, rng.gauss(0, 0.4))
            else:
                host, y = None, rng.gauss(0, 0.03) if in_row else rng.uniform(-0.5, 0.5) * depth
                moved = item.moved(rng.uniform(-0.5, 0.5) * width, y, height, rng.uniform(0, math.pi))
            if items.fits(moved, host):
                things.append(items.add(moved))
                break

    away = depth / 2 + rng.uniform(0.3, 0.7) + rng.uniform(0.1, 1) * width
    x, heading = rng.gauss(0, 0.25) * away, rng.gauss(0, 0.13)
    heading += math.atan2(away, -x)
    eye = (x, -away, height + rng.uniform(0.2, 0.95))
    return items.arrangement(Viewpoint(eye, (math.cos(heading), math.sin(heading), 0)))


def _next_thing(rng: Random, things: list[Item]) -> Item:
    """Tables hold twins and relatives, and packages also lie on their side."""
    choice = rng.random() if things else 1
    if choice < 0.25:
        item = draw_alike(rng, rng.choice(things), 0.3)
    elif choice < 0.45 and (kinds := CATALOGUE[rng.choice(things).label].kinds):
        item = draw_item(rng, rng.choice([name for name in _THINGS if kinds[0] in CATALOGUE[name].words]))
    else:
        item = draw_item(rng, rng.choices(_THINGS, _WEIGHTS)[0])
    if rng.random() < (0.35 if {"box", "book"}.intersection(CATALOGUE[item.label].words) else 0.1):
        x, y, z = rng.sample(item.size, 3)
        item.size = (x, y, z)
    return item


def _add_surroundings(rng: Random, items: Items, width: float, depth: float, height: float) -> None:
    label = rng.choice(_TABLES)
    thickness = rng.choice((0.02, 0.04, height))  # a camera often sees only the top
    size = (width + rng.uniform(0.1, 0.6), depth + rng.uniform(0.1, 0.5), thickness)
    table = Item(label, size, draw_colour(rng, label), z=height - thickness, yaw=rng.gauss(0, 0.08))
    if rng.random() < 0.92:
        items.add(table, solid=False)
    if rng.random() < 0.4:
        items.add(Item("floor", (rng.uniform(1, 4), rng.uniform(1, 4), 0.02), draw_colour(rng, "floor"), y=0.5), False)
    if rng.random() < 0.35:
        wall = Item("wall", (rng.uniform(1, 4), 0.04, rng.uniform(0.6, 2.4)), draw_colour(rng, "wall"))
        items.add(wall.relative_to(table, 0, size[1] / 2 + rng.expovariate(1.5), rng.choice((0, height))), False)
    for _ in range(rng.choice((0, 0, 0, 1, 2, 3))):
        item = draw_item(rng, rng.choice(_BACKGROUND))
        behind = (size[1] + item.size[1]) / 2 + rng.expovariate(2)
        item = item.relative_to(table, rng.uniform(-1.2, 1.2), behind, 0, math.pi)
        if items.fits(item):
            items.add(item)
