"""How well an object's size and place suit each category of the catalogue, as log likelihoods."""

from functools import cache

import numpy as np

from vil3drel.core.geometry import Array, Vector
from vil3drel.language.colours import colour_name, told_apart
from vil3drel.perception.looks import COMMON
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
# Log odds for a colour that the category usually has, for one that it never has, and for a rare category.
USUAL_COLOUR = 0.3
ODD_COLOUR = -1.0
RARE = -1.3

COMMON_FIT = np.array([0.0 if name in COMMON else RARE for name in NAMES])
_SIZES = np.array([category.size for category in CATALOGUE.values()])
_LOG_SORTED = np.log(-np.sort(-_SIZES) + SIZE_NOISE_M)
_LOG_UPRIGHT = np.log(np.column_stack([-np.sort(-_SIZES[:, :2]), _SIZES[:, 2]]) + SIZE_NOISE_M)

# For what an object rests on, the likelihood of each placement of the catalogue.
_PLACES = {
    "floor": {"floor": 1.0, "surface": 0.4, "wall": 0.1, "ceiling": 0.01, "structure": 0.3},
    "raised": {"floor": 0.2, "surface": 1.0, "wall": 0.3, "ceiling": 0.02, "structure": 0.05},
    "aloft": {"floor": 0.15, "surface": 0.6, "wall": 1.0, "ceiling": 0.3, "structure": 0.3},
    "unknown": {"floor": 1.0, "surface": 1.0, "wall": 1.0, "ceiling": 0.3, "structure": 1.0},
}
_LOG_PLACES = {
    place: np.log([likelihood[category.placement] for category in CATALOGUE.values()])
    for place, likelihood in _PLACES.items()
}


def size_fit(size: Array, hidden: float = 1.0) -> Array:
    """For a thing seen from one side, lying any way up. `hidden` above 1 says that much of it may be out of sight."""
    excess = np.log(-np.sort(-size) + SIZE_NOISE_M) - _LOG_SORTED
    return _heavy_tailed(excess / np.where(excess > 0, SPREAD_LARGER, SPREAD_SMALLER * hidden))


def shape_fit(size: Array) -> Array:
    """For a thing that stands the usual way up."""
    upright = np.log(np.array([max(size[:2]), min(size[:2]), size[2]]) + SIZE_NOISE_M)
    return _heavy_tailed((upright - _LOG_UPRIGHT) / SPREAD_WHOLE)


def place_fit(place: str) -> Array:
    return _LOG_PLACES[place]


def colour_fit(colours: tuple[tuple[Vector, float], ...]) -> Array:
    if not colours:
        return np.zeros(len(NAMES))
    return _colour_fit(frozenset(colour_name(rgb) for rgb, share in colours if share >= colours[0][1] / 2))


@cache
def _colour_fit(seen: frozenset[str]) -> Array:
    def fit(usual: tuple[str, ...]) -> float:
        if not usual or seen & set(usual):
            return USUAL_COLOUR if usual else 0.0
        return ODD_COLOUR if all(told_apart(a, b) for a in seen for b in usual) else 0.0

    return np.array([fit(category.colours) for category in CATALOGUE.values()])


@cache
def called(words: frozenset[str]) -> Array:
    """Which categories any of these words is true of."""
    return np.array([not words.isdisjoint(category.words) for category in CATALOGUE.values()])


def _heavy_tailed(deviations: Array) -> Array:
    """Student's t with 6 degrees of freedom: a clear picture can outvote an odd size."""
    return -3.5 * np.log1p(deviations**2 / 6).sum(1)
