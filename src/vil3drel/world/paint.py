"""How a surface of a named colour looks to a camera."""

import colorsys
from random import Random

from vil3drel.core.geometry import Vector

# Ranges of hue (degrees), saturation and value under neutral light.
_RANGES = {
    "red": ((-14, 10), (0.58, 0.95), (0.38, 0.9)),
    "orange": ((16, 34), (0.62, 0.98), (0.72, 1.0)),
    "yellow": ((43, 62), (0.48, 0.98), (0.62, 1.0)),
    "green": ((74, 165), (0.3, 0.9), (0.25, 0.85)),
    "blue": ((188, 245), (0.3, 0.95), (0.25, 0.92)),
    "purple": ((262, 296), (0.3, 0.8), (0.3, 0.8)),
    "pink": ((315, 352), (0.25, 0.6), (0.72, 1.0)),
    "brown": ((14, 38), (0.35, 0.75), (0.22, 0.64)),
    "beige": ((28, 50), (0.2, 0.4), (0.6, 0.9)),
    "white": ((0, 360), (0.0, 0.09), (0.72, 1.0)),
    "grey": ((0, 360), (0.0, 0.1), (0.32, 0.62)),
    "black": ((0, 360), (0.0, 0.22), (0.04, 0.22)),
}
COLOUR_WORDS = tuple(_RANGES)


def draw_rgb(rng: Random, colour: str) -> Vector:
    """From 0 to 255."""
    hue, saturation, value = (rng.uniform(*span) for span in _RANGES[colour])
    red, green, blue = colorsys.hsv_to_rgb(hue % 360 / 360, saturation, value)
    return 255 * red, 255 * green, 255 * blue
