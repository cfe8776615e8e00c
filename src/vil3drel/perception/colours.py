"""An object's main colours, as they would look under neutral light."""

from functools import cache
from itertools import product
from random import Random

import numpy as np
from scipy.spatial.transform import Rotation

from vil3drel.core.geometry import Array, Vector
from vil3drel.language.colours import colour_name
from vil3drel.world.paint import COLOUR_WORDS, draw_rgb

# In a distance between colours, lightness counts half, because shadows change it.
LAB_WEIGHTS = (0.5, 1.0, 1.0)
# Colour words are looked up in a cube with this many cells a side.
LEVELS = 32
MAX_COLOURS = 3
# A colour on less than this share of the surface is a detail, such as lettering.
MIN_SHARE = 0.1
# Pixels this close to grey (1 - least channel / greatest) may be white things under coloured light.
NEAR_GREY = 0.35
# The correction stops at these factors, so that a view with nothing white in it is not bleached.
MAX_TINT = 1.25
MAX_EXPOSURE = 1.6
WHITE = 235.0
# A colour that the network does not see at all keeps this much weight, and the share of a colour is weighed by this
# power of the network's belief: a yellow box with much white lettering is yellow.
IMPRESSION_FLOOR = 0.02
SALIENCE = 0.3
# A colour that was in doubt lies at the edge of its word's range, and is moved this far toward the middle.
TOWARD_TYPICAL = 0.3

Colours = tuple[tuple[Vector, float], ...]

# The lights that may fall on one object, in standard deviations of log brightness, warmth and greenness.
_STEPS = np.array(list(product((-1.0, 0.0, 1.0, 2.0), (-1.5, 0.0, 1.5), (-1.2, 0.0, 1.2))))
_LIGHTS = np.exp(_STEPS @ [(0.25, 0.25, 0.25), (0.08, 0.0, -0.08), (0.0, 0.07, 0.0)])
_LIGHT_WEIGHTS = np.exp(-0.5 * np.square(_STEPS - (0.3, 0, 0)).sum(1))
# People draw the borders between hues in different places: teal is green to some and blue to others.
_HUE_TURNS = Rotation.from_rotvec(np.outer((-18, 0, 18), np.ones(3) / 3**0.5), degrees=True).as_matrix()
_HUE_WEIGHTS = (0.2, 0.6, 0.2)


def light_gains(rgb: Array) -> Array:
    """The factors for red, green and blue that make the brightest greyish pixels white."""
    pixels = rgb.astype(np.float32)
    least, greatest = pixels.min(1), pixels.max(1)
    greyish = (least > (1 - NEAR_GREY) * greatest) & (greatest > 60)
    if greyish.mean() < 0.02:
        return np.ones(3)
    brightest = pixels[greyish & (least >= np.sort(least[greyish])[greyish.sum() * 3 // 4])].mean(0)
    tint = (brightest.mean() / brightest).clip(1 / MAX_TINT, MAX_TINT)
    return tint * np.clip(WHITE / np.sort(greatest)[int(0.97 * len(greatest))], 1, MAX_EXPOSURE)


@cache
def _word_table() -> Array:
    """For each cell of the colour cube, its place in `COLOUR_WORDS`."""
    cells = (np.indices((LEVELS,) * 3).reshape(3, -1).T + 0.5) * (256 / LEVELS)
    return np.array([COLOUR_WORDS.index(colour_name(cell)) for cell in cells.tolist()])


def _words_of(pixels: Array) -> Array:
    return _word_table()[(pixels * (LEVELS / 256)).astype(np.intp) @ (LEVELS**2, LEVELS, 1)]


def main_colours(rgb: Array, gains: Array) -> Colours:
    """Pixels are grouped by the word that a person would use, and each group gives its mean."""
    pixels = np.minimum(rgb * gains, 255)
    return _largest(*_groups(pixels, _words_of(pixels), np.ones(len(pixels))))


def perceived_colours(rgb: Array, gains: Array, impression: Array) -> Colours:
    """`impression` is the probability of each of `COLOUR_WORDS` by a network that sees the object in its light.

    A pale blue pixel may be white in shade. Each pixel is tried under many lights, and takes those words that
    both some light and the impression allow. So the network settles doubt, but adds no colour that is not there.
    """
    turned = (rgb * gains @ _HUE_TURNS).transpose(1, 0, 2)
    pixels = (turned[:, :, None] * _LIGHTS).reshape(len(rgb), -1, 3).clip(0, 255)
    words = _words_of(pixels)
    weights = np.outer(_HUE_WEIGHTS, _LIGHT_WEIGHTS).ravel() * (impression[words] + IMPRESSION_FLOOR)
    weights /= weights.sum(1, keepdims=True)
    shares, means = _groups(pixels.reshape(-1, 3), words.ravel(), weights.ravel())
    shares *= (impression + IMPRESSION_FLOOR) ** SALIENCE
    return _largest(shares / shares.sum(), means + TOWARD_TYPICAL * (_typical() - means))


@cache
def _typical() -> Array:
    rng = Random(0)
    return np.array([np.mean([draw_rgb(rng, word) for _ in range(50)], axis=0) for word in COLOUR_WORDS])


def _groups(pixels: Array, words: Array, weights: Array) -> tuple[Array, Array]:
    """The share and the mean colour of each word."""
    totals = np.bincount(words, weights, len(COLOUR_WORDS))
    sums = np.stack([np.bincount(words, weights * channel, len(COLOUR_WORDS)) for channel in pixels.T], 1)
    return totals / totals.sum(), sums / np.maximum(totals, 1e-9)[:, None]


def _largest(shares: Array, means: Array) -> Colours:
    return tuple(
        (tuple(means[word].round().tolist()), int(shares[word] * 1000) / 1000)
        for word in np.argsort(-shares)[:MAX_COLOURS]
        if shares[word] >= MIN_SHARE
    )
