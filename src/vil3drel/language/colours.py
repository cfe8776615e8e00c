"""Colour words."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

# The upper end of each hue's range, in degrees.
_HUES = ((14, "red"), (40, "orange"), (70, "yellow"), (170, "green"), (258, "blue"), (300, "purple"), (340, "pink"))

# Words that two people may use for one surface. Neither tells an object apart from one of the other colour.
_CLOSE_PAIRS = (
    "white grey, white beige, grey beige, grey black, beige brown, beige yellow, brown orange, red orange, red pink, "
    "pink purple, purple blue, yellow orange"
)
CLOSE_COLOURS = frozenset(frozenset(pair.split()) for pair in _CLOSE_PAIRS.split(", "))


def colour_name(rgb: Sequence[float]) -> str:
    """The everyday word for a surface seen under neutral light; `rgb` is from 0 to 255."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    if value < 0.14 or (value < 0.27 and saturation < 0.4):
        return "black"
    if saturation < 0.17:
        return "white" if value > 0.66 else "grey"
    name = next((name for end, name in _HUES if hue * 360 < end), "red")
    if name in ("orange", "yellow") and saturation < 0.42 and value > 0.52:
        return "beige"
    if (name == "orange" and value < 0.68) or (name == "yellow" and value < 0.45):
        return "brown"
    if name == "red" and saturation < 0.42:
        return "pink" if value > 0.6 else "brown"
    return name


@lru_cache(maxsize=4096)
def might_be_called(rgb: tuple[float, float, float], word: str) -> bool:
    """Whether anyone might use the word for the surface, in a somewhat different light."""
    hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
    variants = (
        colorsys.hsv_to_rgb((hue + turn / 360) % 1, min(1, saturation * richer), min(255, value * brighter))
        for turn, richer, brighter in product((-12, 0, 12), (0.75, 1, 1.6), (0.75, 1, 1.4))
    )
    return not told_apart(colour_name(rgb), word) or word in map(colour_name, variants)


def told_apart(first: str, second: str) -> bool:
    return first != second and frozenset((first, second)) not in CLOSE_COLOURS
