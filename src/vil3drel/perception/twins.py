"""Things that look alike and are of one size are mostly of one kind, though only one may show its telling side."""

import numpy as np
from scipy.special import expit

from vil3drel.perception.instances import FURNITURE_M
from vil3drel.perception.naming import Belief
from vil3drel.perception.observation import Observation
from vil3drel.perception.priors import SIZE_NOISE_M

# Two crops are as likely as not to show twins at this cosine, if their sizes differ by this much, as a logarithm.
TWIN_COSINE, COSINE_SPREAD, SIZE_SPREAD = 0.84, 0.025, 0.4
# A sure twin's names weigh this much beside an object's own.
TWIN_WEIGHT = 0.4


def with_twins(beliefs: dict[int, Belief], observation: Observation) -> dict[int, Belief]:
    """Furniture is left alone: a bed looks like the dresser of the same set."""
    things = beliefs.keys() - observation.surfaces.keys()
    items = [item for item in observation.scene.objects if item.id in things and max(item.box.size) < FURNITURE_M]
    if len(items) < 2:
        return beliefs
    own = [beliefs[item.id] for item in items]
    looks, names = np.array([belief.embedding for belief in own]), np.array([belief.categories for belief in own])
    sizes = np.log(np.sort([item.box.size for item in items])[:, 1:] + SIZE_NOISE_M)
    unlike = np.square((sizes[:, None] - sizes) / SIZE_SPREAD).max(2)
    weights = TWIN_WEIGHT * expit((looks @ looks.T - TWIN_COSINE) / COSINE_SPREAD + 1 - unlike)
    np.fill_diagonal(weights, 1)
    pooled = weights @ names / weights.sum(1, keepdims=True)
    return beliefs | {
        item.id: Belief(row, b.part, b.embedding) for item, b, row in zip(items, own, pooled, strict=True)
    }
