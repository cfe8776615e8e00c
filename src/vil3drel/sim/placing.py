"""Putting objects down: apart, touching or stacked, and always resting on something. Footprints are convex outlines."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from vil3drel.core.geometry import Array
from vil3drel.sim.models.mesh import unit
from vil3drel.sim.stage import Item

# Nothing is put nearer than this to the edge of its table.
EDGE_M = 0.03
# How far the floor of a home-made bowl or plate is above its underside, at scale 1.
VESSEL_FLOOR_M = 0.004
ROUND_FRUIT = ("apple", "orange", "tomato", "lemon", "pear", "egg")
TRIES = 40


def separation(first: Array, second: Array) -> float:
    """The widest level gap that a line along an edge of either outline finds. Negative where they overlap."""
    edges = np.concatenate([np.roll(first, 1, axis=0) - first, np.roll(second, 1, axis=0) - second])
    normals = unit(edges[:, ::-1] * (1, -1)).T
    one, other = first @ normals, second @ normals
    return float(np.maximum(one.min(0) - other.max(0), other.min(0) - one.max(0)).max())


def is_clear(item: Item, others: Sequence[Item], gap_m: float = 0.0) -> bool:
    """Of everything that shares some of its height."""
    level = (o for o in others if o.top > item.position[2] + 1e-4 and o.position[2] < item.top - 1e-4)
    near = (o for o in level if math.dist(o.position[:2], item.position[:2]) < o.radius + item.radius + gap_m)
    return all(separation(item.footprint, other.footprint) >= gap_m for other in near)


def is_over(item: Item, surface: Item) -> bool:
    local = (item.footprint - surface.position[:2]) @ surface.box.rotation[:2, :2]
    return bool((np.abs(local) < surface.size[:2] / 2 - EDGE_M).all())


def put_on(
    item: Item, surface: Item, others: Sequence[Item], rng: Generator, gap_m: float = 0.03, spread: float = 1.0
) -> Item | None:
    """Anywhere free within the middle `spread` of the surface's top, or None if no such place turns up."""
    for _ in range(TRIES):
        offset = surface.box.rotation @ (np.append(rng.uniform(-0.5, 0.5, 2) * spread, 1) * surface.size)
        placed = item.at(surface.position + offset, support=surface.id)
        if is_over(placed, surface) and is_clear(placed, others, gap_m):
            return placed
    return None


def put_against(item: Item, neighbour: Item, surface: Item, others: Sequence[Item], rng: Generator) -> Item | None:
    """Slid toward `neighbour` from some side until their outlines touch."""
    for heading in rng.uniform(0, 2 * np.pi, TRIES // 4):
        start, outward = (
            np.array([*neighbour.position[:2], surface.top]),
            np.array([np.cos(heading), np.sin(heading), 0]),
        )
        near, far = 0.0, 0.6
        while far - near > 0.001:
            middle = (near + far) / 2
            overlaps = separation(item.at(start + middle * outward).footprint, neighbour.footprint) < 0
            near, far = (middle, far) if overlaps else (near, middle)
        placed = item.at(start + far * outward, support=surface.id)
        if is_over(placed, surface) and is_clear(placed, others):
            return placed
    return None


def put_atop(item: Item, base: Item, others: Sequence[Item], rng: Generator) -> Item | None:
    """On a flat thing that carries most of it, or as a fruit in a bowl or on a plate."""
    if any(other.support == base.id for other in others):
        return None
    if "hollow" in base.traits and item.category in ROUND_FRUIT and item.size[:2].max() < 0.55 * base.size[0]:
        placed = item.at(np.add(base.position, (0, 0, VESSEL_FLOOR_M * base.scale[2])), support=base.id)
        return placed if is_clear(placed, [other for other in others if other is not base]) else None
    if "flat" in base.traits and base.size[2] < 1.6 * base.size[:2].min():
        placed = item.at(
            [*(base.position[:2] + rng.normal(0, 0.08 * base.size[:2].min(), 2)), base.top], support=base.id
        )
        carried = np.mean(
            [cv2.pointPolygonTest(base.footprint, xy, False) > 0 for xy in placed.points[::4, :2].tolist()]
        )
        return placed if carried > 0.75 and is_clear(placed, others) else None
    return None
