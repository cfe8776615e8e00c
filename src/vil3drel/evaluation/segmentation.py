"""Scores of instance segmentation: masks of frames, and boxes of whole rooms."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from vil3drel.core.geometry import Array


def overlap_f_measure(predicted: Array, true: Array) -> float:
    """Over label images in which 0 is no object, with instances matched one to one (Xie et al., 2021)."""
    shared = np.zeros((int(predicted.max()) + 1, int(true.max()) + 1))
    np.add.at(shared, (predicted.ravel(), true.ravel()), 1)
    predicted_sizes, true_sizes, shared = shared.sum(1)[1:], shared.sum(0)[1:], shared[1:, 1:]
    matches = linear_sum_assignment(shared / np.maximum(predicted_sizes[:, None] + true_sizes, 1), maximize=True)
    total = predicted_sizes.sum() + true_sizes.sum()
    return float(2 * shared[matches].sum() / total) if total else 1.0
