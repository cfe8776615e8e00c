"""Faces that something in front has cut in two."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.surfels import Surfels, compiled

# Smaller patches, in surfels, have no trustworthy plane.
MIN_FACE = 60
# Two halves of a face agree within 8 degrees, and each lies this close to their common plane.
PARALLEL = 0.99
COPLANAR_M = 0.006
# They end at the same height, and are no farther apart than a large box is long.
SAME_TOP_M = 0.015
MAX_SPAN_M = 0.35
# What hides the middle stands at least this far in front of it.
IN_FRONT_M = 0.012
STEPS = 24


def cut_faces(surfels: Surfels, patches: Array, sizes: Array, centres: Array, normals: Array, tops: Array) -> Array:
    """Pairs of patches, (2, n), that lie in one plane with only nearer things between them."""
    faces = np.flatnonzero(sizes >= MIN_FACE)
    a, b = faces[np.array(np.nonzero(np.triu(normals[faces] @ normals[faces].T > PARALLEL, 1)))]
    step, normal = centres[b] - centres[a], (normals[a] + normals[b]) / 2
    likely = (abs((step * normal).sum(1)) < COPLANAR_M) & (abs(tops[a] - tops[b]) < SAME_TOP_M)
    likely &= np.linalg.norm(step, axis=1) < MAX_SPAN_M
    pairs = np.stack([a, b])[:, likely]
    if not pairs.size:
        return pairs
    return pairs[:, _hidden_between(surfels.points, patches.reshape(surfels.shape), pairs.T.copy(), centres, normals)]


@compiled
def _hidden_between(points: Array, patches: Array, pairs: Array, centres: Array, normals: Array) -> Array:
    rows, columns = patches.shape
    middles = np.zeros((len(centres), 3))
    for row in range(rows):
        for column in range(columns):
            middles[patches[row, column], 0] += row
            middles[patches[row, column], 1] += column
            middles[patches[row, column], 2] += 1
    hidden = np.zeros(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        in_front = behind = 0
        for step in range(STEPS):
            from_a, from_b = (1 - step / STEPS) / middles[a, 2], step / STEPS / middles[b, 2]
            row = int(from_a * middles[a, 0] + from_b * middles[b, 0])
            here = row * columns + int(from_a * middles[a, 1] + from_b * middles[b, 1])
            if points[here, 0] or points[here, 1]:
                height = 0.0
                for axis in range(3):
                    height += (points[here, axis] - centres[a, axis]) * normals[a, axis]
                in_front += height > IN_FRONT_M
                behind += height < -IN_FRONT_M
        hidden[pair] = behind == 0 and in_front >= STEPS // 5
    return hidden
