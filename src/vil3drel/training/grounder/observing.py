"""What perception would make of a true scene: uncertain names, colours under some light, and rough boxes."""

import math
from functools import cache
from random import Random

import numpy as np

from vil3drel.core.geometry import Array, Vector, as_vector
from vil3drel.core.layout import Layout
from vil3drel.core.scene import UNNAMED
from vil3drel.grounding.scene_arrays import MAX_NAMES, Colours, Names
from vil3drel.language.grammar.phrasebook import plural
from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.paint import COLOUR_WORDS, draw_rgb

LOOKALIKES = 28
_PRINT_COLOURS = ("white", "white", "grey", "black", *COLOUR_WORDS)


@cache
def lookalikes() -> dict[str, list[str]]:
    """For each category, those that a camera might take it for, the likeliest first."""
    entries = list(CATALOGUE.values())
    sizes = np.log(np.sort([entry.size for entry in entries], axis=1))
    unlike = np.abs(sizes[:, None] - sizes).sum(axis=2)
    for i, a in enumerate(entries):
        for j, b in enumerate(entries):
            related = any(kind in b.words for kind in a.kinds[:1]) or a.name in b.kinds[:1]
            unlike[i, j] += 0.7 * (a.placement != b.placement) - 1.3 * related - 0.3 * bool({*a.kinds} & {*b.kinds})
    np.fill_diagonal(unlike, np.inf)
    return {
        a.name: [entries[j].name for j in row[:LOOKALIKES]] for a, row in zip(entries, unlike.argsort(), strict=True)
    }


@cache
def siblings(label: str) -> list[str]:
    """The look-alikes that are the same kind of thing, such as a cup for a mug."""
    own = CATALOGUE[label]
    return [n for n in lookalikes()[label] if {label, *own.kinds[:1]} & {n, *CATALOGUE[n].kinds[:1]}]


class Observer:
    """One camera on one day. `doubt` runs from 0, for true labels, to 1, for a poor classifier."""

    def __init__(self, rng: Random, doubt: float, scanned: bool):
        self.rng, self.doubt, self.scanned = rng, doubt, scanned
        self._choices = rng.choice((1, 3, 5, MAX_NAMES, MAX_NAMES, MAX_NAMES))
        self._mixtures = rng.random() < (0.15 if scanned else 0.8)
        warmth, gain = rng.gauss(0.06 if scanned else 0.01, 0.04), rng.uniform(0.65 if scanned else 0.75, 1.08)
        self._light = (gain * (1 + warmth), gain, gain * (1 - 1.5 * warmth))
        self._fade = rng.uniform(0.1, 0.5) if scanned else rng.uniform(0, 0.3)
        self._aliases: dict[str, str] = {}

    def names(self, label: str) -> Names:
        """The true name is at each rank about as often as that rank's probability says."""
        rng = self.rng
        if not self.doubt or label not in CATALOGUE or CATALOGUE[label].placement == "structure":
            return [(self._alias(label), 1.0)]
        if rng.random() < 0.04 * self.doubt:
            return [(UNNAMED, 1.0)]
        decay = rng.uniform(0.02, 0.45 + 0.5 * self.doubt) if rng.random() < 0.3 + 0.6 * self.doubt else 0.03
        weights = sorted((decay**rank * math.exp(rng.gauss(0, 0.5)) for rank in range(MAX_NAMES + 4)), reverse=True)
        # The wrong names are not always around the true one, or its place among them would give it away.
        near = lookalikes()[label if rng.random() < 0.5 else self._pick(lookalikes()[label])]
        wrong = (self._pick(near) if rng.random() < 0.88 else rng.choice(_names()) for _ in range(2 * MAX_NAMES))
        names = [name for name in dict.fromkeys(wrong) if name != label]
        if rng.random() < 0.2 * self.doubt:  # sure, and nearly right
            sibling = self._pick(siblings(label) or lookalikes()[label][:6])
            names = [sibling, *(name for name in names if name != sibling)]
            names.insert(rng.choice((1, 1, 1, 2, MAX_NAMES)), label)
        elif rng.random() > 0.1 * self.doubt:
            names.insert(rng.choices(range(len(weights)), [weight**0.75 for weight in weights])[0], label)
        total = sum(weights) * (1 + 0.4 * self.doubt * rng.random() ** 2)
        listed = [(name, weight / total) for name, weight in zip(names[: self._choices], weights, strict=False)]
        return listed[:1] + [(name, p) for name, p in listed[1:] if p > 0.005]

    def _pick(self, ranked: list[str]) -> str:
        return ranked[int(len(ranked) * self.rng.random() ** 2.2)]

    def _alias(self, label: str) -> str:
        """Other people's labels are not always the catalogue's."""
        if label not in self._aliases:
            roll, synonyms = self.rng.random(), CATALOGUE[label].synonyms if label in CATALOGUE else ()
            other = self.rng.choice(synonyms) if synonyms and roll < 0.2 else label
            self._aliases[label] = plural(label) if roll > 0.97 and label not in ("wall", "floor") else other
        return self._aliases[label]

    def colours(self, colour: str) -> Colours:
        if not colour:
            return []
        rng = self.rng
        main = draw_rgb(rng, colour)
        if rng.random() < 0.15 * self.doubt:  # between two words, as teal is
            other = draw_rgb(rng, rng.choice(COLOUR_WORDS))
            main = as_vector(np.average([main, other], 0, (1, rng.uniform(0.2, 0.8))))
        if rng.random() < 0.4:
            parts = [(main, 1.0)]
        else:
            share, shadow = (
                rng.uniform(0.36 - 0.18 * self.doubt if self._mixtures else 0.6, 0.9),
                rng.uniform(0.45, 0.8),
            )
            shaded = (main[0] * shadow, main[1] * shadow, main[2] * shadow)
            others = [shaded if rng.random() < 0.35 else draw_rgb(rng, rng.choice(_PRINT_COLOURS)) for _ in range(2)]
            split = rng.uniform(0.5, 1)
            parts = [(main, share), (others[0], (1 - share) * split), (others[1], (1 - share) * (1 - split))]
        if not self._mixtures:
            red, green, blue = (sum(rgb[channel] * share for rgb, share in parts) for channel in range(3))
            parts = [((red, green, blue), 1.0)]
        return [(self._lit(rgb), share) for rgb, share in parts]

    def _lit(self, rgb: Vector) -> list[float]:
        grey = 0.7 * sum(rgb) / 3 + 0.3 * 110
        return [min(255, (c + (grey - c) * self._fade) * light) for c, light in zip(rgb, self._light, strict=True)]

    def boxes(self, layout: Layout) -> Layout:
        noise = np.random.default_rng(self.rng.getrandbits(32))
        roughness = self.rng.uniform(0, 0.08 + 0.08 * self.doubt)
        sizes = layout.sizes * np.exp(noise.normal(0, roughness, layout.sizes.shape))
        if self.scanned:  # a scan's boxes are along the room's axes, and never thin
            sizes = Layout(layout.centers, sizes, layout.yaws).aligned_sizes() + noise.uniform(0, 0.06, sizes.shape)
        yaws = layout.yaws * 0 if self.scanned else layout.yaws + noise.normal(0, 2 * roughness, len(layout))
        centers = layout.centers + layout.sizes * noise.normal(0, roughness / 3, sizes.shape)
        if not self.scanned:  # of furniture, a camera may see only one face or the top
            partial = (sizes.min(axis=1) > 0.25) & (noise.random(len(layout)) < 0.4 * self.doubt)
            hidden = sizes * partial[:, None] * noise.uniform(0, 0.85, sizes.shape) * (noise.random(sizes.shape) < 0.5)
            centers[:, 2] += hidden[:, 2] / 2
            sizes = sizes - hidden
        return Layout(centers, sizes, yaws)

    def with_junk(self, layout: Layout, names: list[Names], colours: list[Colours]) -> Layout:
        """Adds, to all three, fragments of objects and patches that are no object."""
        rng, noise = self.rng, np.random.default_rng(self.rng.getrandbits(32))
        sources: Array = np.flatnonzero(noise.random(len(layout)) < self.doubt * rng.uniform(-0.15, 0.45))
        fragment = noise.random((len(sources), 1)) < 0.35
        near = layout[sources]
        sizes = near.sizes * np.where(fragment, noise.uniform(0.25, 0.8, near.sizes.shape), 1)
        sizes = np.where(fragment, sizes, sizes.clip(0.04, 0.5) * np.exp(noise.normal(-0.3, 0.6, sizes.shape)))
        reach = np.where(fragment, 0.4 * near.sizes, 0.5 * near.sizes + (0.4, 0.4, 0.1))
        centers = near.centers + reach * noise.uniform(-1, 1, sizes.shape)
        for source, part in zip(sources, fragment[:, 0], strict=True):
            guesses, sure = names[source] if part else self.names(rng.choice(_names())), rng.uniform(0.2, 0.7)
            names.append([(name, sure * p) for name, p in guesses])
            colours.append(colours[source] and (colours[source] if part else self.colours(rng.choice(_PRINT_COLOURS))))
        parts = (layout.centers, centers), (layout.sizes, sizes), (layout.yaws, near.yaws)
        return Layout(*map(np.concatenate, parts))


@cache
def _names() -> list[str]:
    return [name for name, category in CATALOGUE.items() if category.placement != "structure"]
