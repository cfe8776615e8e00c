"""Corrects a view's pose against the map. Two centimetres and a degree of error would miss a mug altogether."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from vil3drel.core.geometry import Array, transform_points
from vil3drel.perception.mapping.entry import NORMAL, XYZ, Entry
from vil3drel.perception.mapping.view import View
from vil3drel.perception.surfels import NOISE_FLOOR_M, NOISE_PER_M2, median, thinned

# In the search for neighbours, a normal that differs by 1 counts as this far away. So fronts never match backs.
NORMAL_WEIGHT_M = 0.04
MAX_REFERENCE = 8_000
MAX_ALIGNED = 700
# Each round of point-to-plane ICP trusts matches up to about this distance.
GATES_M = (0.35, 0.2, 0.12, 0.06, 0.03, 0.015)
MAX_NEIGHBOUR_M = 0.25
# What the pose is trusted to, where the geometry leaves a direction open, against what one match is trusted to.
POSE_SPREAD = np.array([0.02, 0.02, 0.02, 0.03, 0.03, 0.03])
MATCH_SPREAD_M = 0.015
MIN_MATCHES = 40
MAX_CORRECTION_M = 0.2
# A smaller correction is noise, and would make the boxes of a still scene tremble.
MIN_CORRECTION_M = 0.004
# Two boxes of a small thing each hold all of it when their sides, plus the slack, differ by less than this logarithm.
SMALL_M, SIZE_SLACK_M, SAME_SIZE = 0.4, 0.04, 0.35
MAX_OFFSET_M = 0.12


class Reference:
    """The samples of the map that face a viewpoint."""

    def __init__(self, samples: Array, spacings_m: Array, position: Array):
        facing = np.flatnonzero(np.einsum("ij,ij->i", samples[:, NORMAL], position - samples[:, XYZ]) >= 0)
        self.chosen = thinned(facing, MAX_REFERENCE)
        self.position = position.copy()
        self.points, self.normals = samples[self.chosen, XYZ] - position, samples[self.chosen, NORMAL]
        self.spacings_m = spacings_m[self.chosen] * (len(facing) / max(len(self.chosen), 1)) ** 0.5
        self._tree = KDTree(
            np.hstack([self.points, NORMAL_WEIGHT_M * self.normals]), balanced_tree=False, compact_nodes=False
        )

    def nearest(self, points: Array, normals: Array) -> tuple[Array, Array, Array]:
        """Each point's neighbour, its height over the point's plane, and how far beyond the samples' spacing it is.

        `points` are relative to `position`. The last is infinite where there is no neighbour that faces the same way.
        """
        query = np.hstack([points, NORMAL_WEIGHT_M * normals])
        distance, index = self._tree.query(query, eps=0.3, distance_upper_bound=MAX_NEIGHBOUR_M)
        index %= len(self.points)
        offsets = self.points[index] - points
        height = np.einsum("ij,ij->i", offsets, normals)
        beyond = np.maximum(abs(height), np.linalg.norm(offsets, axis=1) - 1.5 * self.spacings_m[index])
        turned = np.square(self.normals[index] - normals).sum(axis=1) > 1.1
        return index, height, np.where(np.isinf(distance) | turned, np.inf, beyond)

    def explained(self, samples: Array) -> Array:
        """Which of these samples lie on a surface that the map has."""
        if not len(self.points):
            return np.zeros(len(samples), bool)
        points = samples[:, XYZ] - self.position
        noise_m = NOISE_FLOOR_M + NOISE_PER_M2 * np.square(points).sum(axis=1)
        return self.nearest(points, samples[:, NORMAL])[2] < 0.005 + 1.5 * noise_m


def correction(view: View, reference: Reference) -> Array | None:
    """The 4x4 move that lays the view onto the map. None where they have too little in common to tell."""
    if len(reference.points) < MIN_MATCHES or not view.pieces:
        return None
    samples = _evenly_from(view.pieces)
    start, move = samples[:, XYZ] - reference.position, np.eye(4)
    trust = 1 / np.maximum(1, np.square(start).sum(axis=1) / 2)  # depth noise grows with range
    total, prior = np.zeros(6), np.diag((MATCH_SPREAD_M / POSE_SPREAD) ** 2)
    for gate_m in GATES_M:
        points, normals = transform_points(move, start), samples[:, NORMAL] @ move[:3, :3].T
        _, height, beyond = reference.nearest(points, normals)
        weights = trust / (1 + (2 * beyond / gate_m) ** 2) ** 2
        rows = np.hstack([np.cross(points, normals), normals])
        total += np.linalg.solve(rows.T * weights @ rows + prior, rows.T @ (weights * height) - prior @ total)
        move[:3, :3], move[:3, 3] = Rotation.from_rotvec(total[:3]).as_matrix(), total[3:]
        shift_m = float(median(np.linalg.norm(transform_points(move, start) - start, axis=1))) if len(start) else 0
        if shift_m < MIN_CORRECTION_M:
            move = np.eye(4)
            break
    if np.sum(beyond < 2 * GATES_M[-1]) < MIN_MATCHES or shift_m > MAX_CORRECTION_M:
        return None
    move[:3, 3] += reference.position - move[:3, :3] @ reference.position
    return move


def draw_together(entry: Entry, piece: Entry, share: float) -> None:
    """Moves a small thing this share of the way to a whole new view of it, and that view the rest of the way.

    What error of pose is left would otherwise smear a carrot to three times its width.
    """
    sizes = [np.sort(each.box.size) + SIZE_SLACK_M for each in (entry, piece)]
    offset = np.subtract(piece.box.center, entry.box.center)
    whole = not (entry.cut_off or piece.cut_off or entry.surface) and abs(np.log(sizes[0] / sizes[1])).max() < SAME_SIZE
    if whole and max(entry.box.size) < SMALL_M and MIN_CORRECTION_M < np.linalg.norm(offset) < MAX_OFFSET_M:
        for each, shift in ((entry, share * offset), (piece, (share - 1) * offset)):
            move, viewpoint = np.eye(4), each.viewpoint
            move[:3, 3] = shift
            each.move(move)
            each.viewpoint = viewpoint


def _evenly_from(pieces: list[Entry]) -> Array:
    """Each piece has about the same say, so that one moved object is outvoted by the rest."""
    each = max(10, MAX_ALIGNED // len(pieces))
    samples = np.concatenate([thinned(piece.samples, 2 * each if piece.surface else each) for piece in pieces])
    return samples[samples[:, NORMAL].any(axis=1)]
