"""Patches: connected surfels that face one way and, where colour is given, have one colour."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import Surfels, compiled

# Within a patch, normals stay within 25 degrees of its mean, and colours within this many Lab units.
PATCH_COSINE = 0.9
PATCH_CONTRAST = 14.0
_NO_COLOUR = np.empty((0, 3), np.float32)


def grow_patches(surfels: Surfels, free: Array, trusted: Array, least: int, lab: Array = _NO_COLOUR) -> Array:
    """Labels from 1 on the `free` surfels. Patches of at least `least` grow over the `trusted`, then take the rest."""
    return _grow(surfels.normals, lab, surfels.neighbours, free, free & trusted, least)


@compiled
def _grow(normals: Array, lab: Array, neighbours: Array, free: Array, open_: Array, least: int) -> Array:
    labels = np.zeros(len(free), np.int32)
    queue = np.empty(len(free), np.int32)
    colour, count, end = np.zeros(3), 0, 0
    for seed in range(len(free)):
        if not open_[seed]:
            continue
        start = head = end
        queue[end], open_[seed] = seed, False
        end += 1
        x, y, z = normals[seed, 0], normals[seed, 1], normals[seed, 2]
        for axis in range(3 if len(lab) else 0):
            colour[axis] = lab[seed, axis]
        while head < end:
            here = queue[head]
            head += 1
            aligned = PATCH_COSINE * np.sqrt(x * x + y * y + z * z)
            for side in range(neighbours.shape[1]):
                i = neighbours[here, side]
                if i < 0 or not open_[i]:
                    continue
                agreement, contrast = normals[i, 0] * x + normals[i, 1] * y + normals[i, 2] * z, 0.0
                for axis in range(3 if len(lab) else 0):
                    contrast += (lab[i, axis] - colour[axis] / (end - start)) ** 2
                if abs(agreement) > aligned and contrast < PATCH_CONTRAST**2:
                    queue[end], open_[i] = i, False
                    end += 1
                    sign = np.sign(agreement)
                    x, y, z = x + sign * normals[i, 0], y + sign * normals[i, 1], z + sign * normals[i, 2]
                    for axis in range(3 if len(lab) else 0):
                        colour[axis] += lab[i, axis]
        if end - start < least:
            end = start
        else:
            count += 1
            for place in range(start, end):
                labels[queue[place]] = count
    head = 0
    while head < end:
        here = queue[head]
        head += 1
        for side in range(neighbours.shape[1]):
            i = neighbours[here, side]
            if i >= 0 and free[i] and not labels[i]:
                labels[i], queue[end] = labels[here], i
                end += 1
    return labels
