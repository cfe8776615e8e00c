"""An object's main colours, as they would look under neutral light."""

from functools import cache

import numpy as np

from vil3drel.core.geometry import Array, Vector
from vil3drel.language.colours import colour_name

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


def light_gains(rgb: Array) -> Array:
    """The factors for red, green and blue that make the brightest greyish pixels white."""
    pixels = rgb.astype(np.float32)
    least, greatest = pixels.min(1), pixels.max(1)
    greyish = (least > (1 - NEAR_GREY) * greatest) & (greatest > 60)
    if greyish.mean() < 0.02:
        return np.ones(3)
    brightest = pixels[greyish & (least >= np.quantile(least[greyish], 0.75))].mean(0)
    tint = (brightest.mean() / brightest).clip(1 / MAX_TINT, MAX_TINT)
    return tint * np.clip(WHITE / np.quantile(greatest, 0.97), 1, MAX_EXPOSURE)


@cache
def _word_table() -> Array:
    """For each cell of the colour cube, the number of its word."""
    cells = (np.indices((LEVELS,) * 3).reshape(3, -1).T + 0.5) * (256 / LEVELS)
    return np.unique([colour_name(cell) for cell in cells.tolist()], return_inverse=True)[1]


def main_colours(rgb: Array, gains: Array) -> tuple[tuple[Vector, float], ...]:
    """Pixels are grouped by the word that a person would use, and each group gives its mean."""
    pixels = np.minimum(rgb * gains, 255)
    words = _word_table()[(pixels * (LEVELS / 256)).astype(np.intp) @ (LEVELS**2, LEVELS, 1)]
    counts = np.bincount(words)
    means = np.stack([np.bincount(words, channel) for channel in pixels.T], 1) / np.maximum(counts, 1)[:, None]
    return tuple(
        (tuple(means[word].round().tolist()), round(float(counts[word]) / len(rgb), 3))
        for word in np.argsort(-counts)[:MAX_COLOURS]
        if counts[word] >= MIN_SHARE * len(rgb)
    )
