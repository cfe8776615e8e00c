"""Objects from depth alone: smooth patches, joined into convex parts, joined into things."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.occlusion import cut_faces
from vil3drel.perception.patches import grow_patches
from vil3drel.perception.surfaces import TABLE, Surface
from vil3drel.perception.surfels import Surfels, compiled
from vil3drel.perception.vessels import shared_rims

# Smaller patches, in surfels, are creases and noise. Their surfels go to the nearest patch.
MIN_PATCH = 24
# A surfel seen at a flatter angle than this cosine may be the smear that stereo depth leaves between two things.
GRAZING = 0.28
# Two patches touch along at least this many surfels.
MIN_CONTACT = 5
# A patch may rise above its neighbour's plane by this slope, and the pair still count as convex.
CONVEX_SLOPE = 0.12
# Where the normal turns by less than this from one surfel to the next, in radians, there is a curve and no crease.
SMOOTH_TURN = 0.085
# Touching parts that span more than this, and stand on no table, are one piece of furniture.
FURNITURE_M = 0.55
# A part with this share of its bounds inside another's belongs to it, as the inside of a mug does.
ENCLOSED = 0.6
# Bounds are widened by this much, so that a flat part has a volume.
BOUNDS_MARGIN_M = 0.012


def find_patches(surfels: Surfels, surfaces: list[Surface]) -> Array:
    """A label for each surfel: 0 on surfaces, specks and where there is no data."""
    free = surfels.area_m2 > 0
    for surface in surfaces:
        free[surface.indices] = False
    return grow_patches(surfels, free, _squarely_seen(surfels.points, surfels.normals, free), MIN_PATCH)


def find_instances(surfels: Surfels, surfaces: list[Surface], patches: Array) -> Array:
    """A label for each surfel, 0 where `patches` is."""
    count = int(patches.max()) + 1
    sizes, centres, normals, low, high = _measure(surfels.points, surfels.normals, patches)
    contact, turn = _borders(surfels.points, surfels.normals, surfels.neighbours, patches)
    a, b = np.nonzero(contact >= MIN_CONTACT)
    step = centres[b] - centres[a]
    slack = CONVEX_SLOPE * np.linalg.norm(step, axis=1)
    convex = ((normals[a] * step).sum(1) < slack) & (-(normals[b] * step).sum(1) < slack)
    convex |= np.linalg.norm(turn[a, b], axis=1) < SMOOTH_TURN * contact[a, b]

    tables = [surface for surface in surfaces if surface.kind == TABLE]
    on_table = np.array([any(c[2] > t.height_at(c) and t.covers(c) for t in tables) for c in centres], bool)
    grounded = ~on_table[a] & ~on_table[b]
    clusters = linked(count, a[grounded], b[grounded])
    cluster_low, cluster_high = _bounds(clusters, low, high)
    furniture = grounded & ((cluster_high - cluster_low).max(1) > FURNITURE_M)[clusters[a]]
    joins = np.stack([a, b])[:, convex | furniture]
    things = linked(
        count, *np.hstack([joins, cut_faces(surfels, patches, sizes * on_table, centres, normals, high[:, 2])])
    )
    tops = _bounds(things, low, high)[1][:, 2].copy()
    rims = shared_rims(surfels.points, things[patches].reshape(surfels.shape), tops)
    things = linked(len(rims), *np.array(np.nonzero(rims)))[things]
    return _join_enclosed(things, sizes, low, high)[things][patches]


@compiled
def linked(count: int, a: Array, b: Array) -> Array:
    """Component labels of the graph with edges (a, b). Node 0, given no edges, keeps label 0."""
    parents = np.arange(count)
    for edge in range(len(a)):
        i, j = a[edge], b[edge]
        while parents[i] != i:
            i = parents[i]
        while parents[j] != j:
            j = parents[j]
        parents[max(i, j)] = min(i, j)
    labels, found = np.zeros(count, np.int32), 0
    for node in range(count):
        labels[node] = found if parents[node] == node else labels[parents[node]]
        found += parents[node] == node
    return labels


def _bounds(groups: Array, low: Array, high: Array) -> tuple[Array, Array]:
    group_low, group_high = np.full((groups.max() + 1, 3), 1e9), np.full((groups.max() + 1, 3), -1e9)
    np.minimum.at(group_low, groups, low)
    np.maximum.at(group_high, groups, high)
    return group_low, group_high


def _join_enclosed(things: Array, sizes: Array, low: Array, high: Array) -> Array:
    low, high = _bounds(things, low - BOUNDS_MARGIN_M, high + BOUNDS_MARGIN_M)
    extent = high - low
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
    inside = shared / extent.prod(1)[:, None]
    weight = np.bincount(things, sizes)
    # Furniture has room inside its bounds for whole other objects.
    inside[(weight[:, None] >= weight) | (extent.max(1) > FURNITURE_M)] = 0
    inside[0] = inside[:, 0] = 0
    guests = np.flatnonzero(inside.max(1) > ENCLOSED)
    return linked(len(low), guests, inside.argmax(1)[guests])


@compiled
def _is_grazing(points: Array, normals: Array, i: int) -> bool:
    x, y, z = points[i, 0], points[i, 1], points[i, 2]
    return (x * normals[i, 0] + y * normals[i, 1] + z * normals[i, 2]) ** 2 < GRAZING**2 * (x * x + y * y + z * z)


@compiled
def _squarely_seen(points: Array, normals: Array, among: Array) -> Array:
    seen = among.copy()
    for i in range(len(among)):
        seen[i] = among[i] and not _is_grazing(points, normals, i)
    return seen


@compiled
def _measure(points: Array, normals: Array, patches: Array) -> tuple[Array, ...]:
    """Each patch's size, centre, normal and bounds."""
    count = patches.max() + 1
    sizes, centres, directions = np.zeros(count), np.zeros((count, 3)), np.zeros((count, 3))
    low, high = np.full((count, 3), 1e9), np.full((count, 3), -1e9)
    low[0] = high[0] = 0
    for here in range(len(patches)):
        patch = patches[here]
        if patch:
            sizes[patch] += 1
            for axis in range(3):
                centres[patch, axis] += points[here, axis]
                directions[patch, axis] += normals[here, axis]
                low[patch, axis] = min(low[patch, axis], points[here, axis])
                high[patch, axis] = max(high[patch, axis], points[here, axis])
    for patch in range(1, count):
        length = np.sqrt(directions[patch, 0] ** 2 + directions[patch, 1] ** 2 + directions[patch, 2] ** 2)
        for axis in range(3):
            centres[patch, axis] /= sizes[patch]
            directions[patch, axis] /= length
    return sizes, centres, directions, low, high


@compiled
def _borders(points: Array, normals: Array, neighbours: Array, patches: Array) -> tuple[Array, Array]:
    """For each two patches, the length of their border and the summed change of the normal across it."""
    count = patches.max() + 1
    contact, turn = np.zeros((count, count), np.int32), np.zeros((count, count, 3), np.float32)
    for here in range(len(patches)):
        if patches[here] and not _is_grazing(points, normals, here):
            for side in range(neighbours.shape[1]):
                there = neighbours[here, side]
                if there >= 0 and patches[there] > patches[here]:
                    contact[patches[here], patches[there]] += 1
                    for axis in range(3):
                        turn[patches[here], patches[there], axis] += normals[there, axis] - normals[here, axis]
    return contact, turn
