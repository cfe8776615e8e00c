"""Clauses about an object's own looks."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.language.colours import told_apart
from vil3drel.language.grammar.setting import Clause, Setting
from vil3drel.language.relations import FAILS, HOLDS, judge
from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.paint import COLOUR_WORDS

_OTHER_WORDS = {
    "grey": ("gray", "gray", "silver", "light gray", "dark grey"),
    "brown": ("wooden", "wood", "dark brown", "light brown"),
    "beige": ("tan", "cream", "light brown", "off-white"),
    "blue": ("dark blue", "light blue", "navy", "bluish"),
    "green": ("dark green", "light green", "greenish", "olive"),
    "red": ("dark red", "maroon", "reddish", "bright red"),
    "yellow": ("gold", "yellowish", "bright yellow"),
    "purple": ("violet",),
    "black": ("dark",),
}
_LIGHTNESS = {"black": 0, "brown": 1, "blue": 1, "purple": 1, "green": 1.4, "red": 1.4, "grey": 1.6, "": 1.5}


def colour(setting: Setting, target: int, group: Array) -> Clause:
    rng, colours = setting.rng, setting.arrangement.colours
    name = colours[target] or rng.choice(COLOUR_WORDS)  # where there is no colour, the word counts for nothing
    verdict = [HOLDS if other in (name, "") else FAILS if told_apart(name, other) else 0 for other in colours]
    word = rng.choice(_OTHER_WORDS.get(name, (name,))) if rng.random() < 0.25 else name
    if rng.random() < 0.05:
        word += f" and {rng.choice(('white', 'black', rng.choice(COLOUR_WORDS)))}"
    return Clause("colour", np.array(verdict, np.int8), {"c": word, "colour": name})


def shade(setting: Setting, target: int, group: Array) -> Clause | None:
    lightness = np.array([_LIGHTNESS.get(name, 3) for name in setting.arrangement.colours])
    contrast = lightness[group[group != target]] - lightness[target]
    if len(contrast) and (contrast.min() >= 1.4 or contrast.max() <= -1.4):
        return Clause("dark" if contrast[0] > 0 else "light", setting.only(target), relative=True)
    return None


def shape(setting: Setting, target: int, group: Array) -> Clause | None:
    long, short = setting.relations.length, setting.sizes[:, :2].min(axis=1) + 1e-3
    if setting.is_tabletop and setting.rng.random() < 0.7:
        steepness = setting.sizes[:, 2] / (long + 1e-3)
        options = {"upright": judge(steepness > 1.1, steepness < 0.7), "lying": judge(steepness < 0.5, steepness > 0.9)}
    else:
        aspect = long / short
        options = {"square": judge(aspect < 1.2, aspect > 1.45), "oblong": judge(aspect > 1.6, aspect < 1.25)}
    return next((Clause(kind, verdict) for kind, verdict in options.items() if verdict[target] == HOLDS), None)


def aside(setting: Setting, target: int, group: Array) -> Clause:
    """Something that boxes and labels cannot check, and that must not change the answer."""
    everything = np.full(len(setting.labels), HOLDS, np.int8)
    category = CATALOGUE.get(setting.labels[target])
    if len(group) == 1 and category and setting.rng.random() < 0.25:
        return Clause("large" if setting.sizes[target].prod() > np.prod(category.size) else "small", everything)
    return Clause("aside", everything)
