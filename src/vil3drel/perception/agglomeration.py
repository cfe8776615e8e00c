"""Joins a cloud's patches into objects, the likeliest pair first."""

import heapq
import math
from dataclasses import dataclass, field

import numpy as np

from vil3drel.core.geometry import Array

# The cost of joining two groups is a sum of these, and no join costs more than 1.
COLOUR_COST = 0.006  # for each Lab unit between their colours
NECK_COST = 0.5  # for each factor e by which their border is shorter than the smaller one is wide
EMPTY_COST = 0.5  # for each factor e by which their joint bounds exceed the larger's and the smaller's together
CONCAVE_COST = 0.6  # if their whole border is a concave crease
RESTING_COST = 0.7  # if one stands on the other's level top
LENGTH_COST = 0.6  # for each metre by which they are longer than furniture usually is
SIZE_COST = 0.8  # for each metre of the smaller one's length: the larger both are, the more evidence it takes
FURNITURE_LENGTH_M = 1.2
# A border with less than this share of concave links is an outer edge, and the room behind it is the thing's inside.
CONVEX = 0.1
# Bounds are widened by this much, so that a flat patch has a volume.
MARGIN_M = 0.04


@dataclass(eq=False)
class Group:
    """`top` is the height of a level surface that things may rest on.

    `borders` counts the links to each other group: all of them, and the concave ones.
    """

    count: int
    lab: Array
    low: Array
    high: Array
    top: float | None = None
    borders: dict[int, Array] = field(default_factory=dict)


def agglomerate(groups: dict[int, Group], noise_m: float) -> dict[int, int]:
    """For each group's key, the key of the group that it ends in."""
    homes = {key: key for key in groups}
    queue: list[tuple[float, int, int, int, int]] = []

    def offer(a: int, b: int) -> None:
        if (cost := _cost(groups[a], groups[b], groups[a].borders[b], noise_m)) < 1:
            heapq.heappush(queue, (cost, a, b, groups[a].count, groups[b].count))

    for a, group in groups.items():
        for b in group.borders:
            if a < b:
                offer(a, b)
    while queue:
        _, a, b, *counts = heapq.heappop(queue)
        if a in groups and b in groups and counts == [groups[a].count, groups[b].count]:
            _absorb(groups, a, b)
            homes[b] = a
            for other in groups[a].borders:
                offer(a, other)
    for key in homes:
        while homes[key] not in groups:
            homes[key] = homes[homes[key]]
    return homes


def _absorb(groups: dict[int, Group], key: int, gone: int) -> None:
    a, b = groups[key], groups.pop(gone)
    a.lab = (a.lab * a.count + b.lab * b.count) / (a.count + b.count)
    a.low, a.high = np.minimum(a.low, b.low), np.maximum(a.high, b.high)
    a.top = max((top for top in (a.top, b.top) if top is not None), default=None)
    a.count += b.count
    for other, length in b.borders.items():
        del groups[other].borders[gone]
        if other != key:
            a.borders[other] = groups[other].borders[key] = a.borders.get(other, 0) + length


def _cost(a: Group, b: Group, border: Array, noise_m: float) -> float:
    joint = np.maximum(a.high, b.high) - np.minimum(a.low, b.low)
    volumes = [math.prod(size + 2 * MARGIN_M) for size in (joint, a.high - a.low, b.high - b.low)]
    resting = any(x.top is not None and y.low[2] > x.top - noise_m and y.top is None for x, y in ((a, b), (b, a)))
    return (
        COLOUR_COST * math.dist(a.lab, b.lab)
        + NECK_COST * max(0, math.log(6 * math.sqrt(min(a.count, b.count)) / border[0]))
        + CONCAVE_COST * border[1] / border[0]
        + EMPTY_COST
        * max(0, math.log(volumes[0] / (volumes[1] + volumes[2])))
        * (min(volumes) > 0.1 and border[1] > CONVEX * border[0])
        + RESTING_COST * resting
        + LENGTH_COST * max(0, max(joint[:2]) - max(FURNITURE_LENGTH_M, *(a.high - a.low)[:2], *(b.high - b.low)[:2]))
        + SIZE_COST * min(volumes) ** (1 / 3)
    )
