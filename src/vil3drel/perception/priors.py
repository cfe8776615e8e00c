"""How well an object's size and place suit each category of the catalogue, as log likelihoods."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.world.catalogue import CATALOGUE

NAMES = tuple(CATALOGUE)
# Sizes are compared as logarithms after adding this, so that millimetres of noise do not matter on thin things.
SIZE_NOISE_M = 0.02
# The spread of log size, for the longest, middle and shortest side. A thing that is partly hidden looks smaller
# than it is, so too small is forgiven more readily than too large.
SPREAD_LARGER = np.array([0.4, 0.45, 0.8])
SPREAD_SMALLER = np.array([0.55, 0.8, 1.6])
# The same for a thing that is seen from all sides, by width, depth and height.
SPREAD_WHOLE = np.array([0.35, 0.4, 0.3])

_SIZES = np.array([category.size for category in CATALOGUE.values()])
_LOG_SORTED = np.log(-np.sort(-_SIZES) + SIZE_NOISE_M)
_LOG_UPRIGHT = np.log(np.column_stack([-np.sort(-_SIZES[:, :2]), _SIZES[:, 2]]) + SIZE_NOISE_M)

# For what an object rests on, the likelihood of each placement of the catalogue.
_PLACES = {
    "floor": {"floor": 1.0, "surface": 0.4, "wall": 0.1, "ceiling": 0.01, "structure": 0.3},
    "raised": {"floor": 0.2, "surface": 1.0, "wall": 0.3, "ceiling": 0.02, "structure": 0.05},
    "wall": {"floor": 0.3, "surface": 0.2, "wall": 1.0, "ceiling": 0.2, "structure": 1.0},
    "unknown": {"floor": 1.0, "surface": 1.0, "wall": 1.0, "ceiling": 0.3, "structure": 1.0},
}
_LOG_PLACES = {
    place: np.log([likelihood[category.placement] for category in CATALOGUE.values()])
    for place, likelihood in _PLACES.items()
}


def size_fit(size: Array, cut_off: bool = False) -> Array:
    """For a thing seen from one side, lying any way up. One that the image's edge has `cut_off` may be far larger."""
    excess = np.log(-np.sort(-size) + SIZE_NOISE_M) - _LOG_SORTED
    return _heavy_tailed(excess / np.where(excess > 0, SPREAD_LARGER, SPREAD_SMALLER * (2 if cut_off else 1)))


def shape_fit(size: Array) -> Array:
    """For a thing that stands the usual way up."""
    upright = np.log(np.array([max(size[:2]), min(size[:2]), size[2]]) + SIZE_NOISE_M)
    return _heavy_tailed((upright - _LOG_UPRIGHT) / SPREAD_WHOLE)


def place_fit(place: str) -> Array:
    return _LOG_PLACES[place]


def _heavy_tailed(deviations: Array) -> Array:
    """Student's t with 6 degrees of freedom: a clear picture can outvote an odd size."""
    return -3.5 * np.log1p(deviations**2 / 6).sum(1)
