"""A scene as a speaker sees it: what each thing can be called, and what a clause about it means."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from random import Random

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.language.grammar.phrasebook import Phrasebook, plural
from vil3drel.language.relations import FAILS, HOLDS, Relations
from vil3drel.world.arrangement import Arrangement
from vil3drel.world.catalogue import CATALOGUE

GENERAL_NOUNS = ("thing", "object", "item", "one")
_PACKAGES = ("box", "can", "bottle", "jar", "carton", "tube")
_ENTRIES = {
    form: category
    for names in (lambda c: c.synonyms, lambda c: (c.name,))  # a category's own name wins over another's synonym
    for category in CATALOGUE.values()
    for word in names(category)
    for form in (plural(word), word)
} | CATALOGUE


@cache
def nouns_for(label: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A label's own names, itself first, and its more general ones. Labels need not be in the catalogue."""
    head = label.rsplit(" ", 1)[-1]
    if category := _ENTRIES.get(label):
        contents, _, holder = category.name.rpartition(" ")
        filled = [f"{holder} of {contents}"] if contents and holder in _PACKAGES else []
        return tuple(dict.fromkeys((label, category.name, *category.synonyms, *filled))), category.kinds
    return (label,), (head,) if head != label else ()


@dataclass
class Clause:
    """One thing said about the target. `verdict` judges it for every object, as a relation does.

    A `relative` clause picks among rivals ("leftmost"), so it would pick another object if the target were gone.
    """

    kind: str
    verdict: Array
    slots: dict[str, str] = field(default_factory=dict)
    anchors: tuple[int, ...] = ()
    relative: bool = False
    lead: str = ""
    negated: bool = False

    @property
    def gist(self) -> list[str]:
        """What it says, whatever the wording."""
        slots = [self.slots.get(name, "") for name in ("s", "d", "nth", "colour")]
        return [self.kind, *slots, "not" * self.negated]


@dataclass
class Mention:
    """Words for another object, article included, and all the objects that they fit."""

    text: str
    noun: str
    objects: Array


ClauseMaker = Callable[["Setting", int, Array], Clause | None]


class Setting:
    def __init__(self, arrangement: Arrangement, rng: Random, held_out: bool = False):
        self.arrangement, self.rng = arrangement, rng
        self.labels, self.sizes = arrangement.labels, arrangement.layout.sizes
        self.book = Phrasebook(rng, held_out)
        self.relations = Relations(arrangement.layout, arrangement.viewpoint)
        self.seen = arrangement.viewpoint is not None
        self.structure = np.array([label in ("wall", "floor", "ceiling") for label in self.labels])
        self.walls = np.flatnonzero([label == "wall" for label in self.labels])
        self.nameable = ~self.structure & np.array([label != "object" for label in self.labels])
        # Set by the grammar: narrows a noun to one object with a clause, or gives None.
        self.single_out: Callable[[int, str, Array], str | None] = lambda *_: None
        self.noun = ""  # what the target of the current sentence is being called
        self._matches: dict[str, Array] = {}

    @cached_property
    def is_tabletop(self) -> bool:
        return self.seen and float(np.median(self.sizes[~self.structure].max(axis=1))) < 0.35

    def draw_noun(self, index: int) -> str:
        names, kinds = nouns_for(self.labels[index])
        roll = self.rng.random()
        if kinds and roll < (0.45 if names[0].endswith(kinds[0]) else 0.16):
            return kinds[0] if self.rng.random() < 0.75 else self.rng.choice(kinds)
        return self.rng.choice(names) if roll > 0.72 else names[0]

    def called(self, noun: str) -> Array:
        """The verdict of a noun. A desk is doubtful as "the table" when there is also a plain table."""
        if noun not in self._matches:
            if noun in GENERAL_NOUNS:
                large = self.is_tabletop & (self.sizes.max(axis=1) > 0.6)
                verdict = np.where(self.structure | large, FAILS, HOLDS)
            else:
                words = [nouns_for(label) for label in self.labels]
                own = np.array([noun in names or (noun in kinds and names[0].endswith(noun)) for names, kinds in words])
                general = np.array([noun in kinds for _, kinds in words])
                verdict = np.where(own, HOLDS, np.where(general, 0 if own.any() else HOLDS, FAILS))
            self._matches[noun] = verdict.astype(np.int8)
        return self._matches[noun]

    def only(self, index: int | Array) -> Array:
        verdict = np.full(len(self.labels), FAILS, np.int8)
        verdict[index] = HOLDS
        return verdict

    def pick(self, eligible: Array, weights: Array | None = None) -> int | None:
        indices = np.flatnonzero(eligible)
        if not len(indices):
            return None
        return self.rng.choices(indices.tolist(), None if weights is None else (weights[indices] + 1e-9).tolist())[0]

    @cached_property
    def salience(self) -> Array:
        """People steer by things that are large and have no twin."""
        twins = np.array([self.labels.count(label) for label in self.labels])
        landmark = np.array([2.5 if label in ("door", "window") else 1 for label in self.labels])
        return self.nameable * landmark * self.sizes.max(axis=1) ** 0.7 / twins**1.5

    def mention(self, index: int, target: int, single: bool = False) -> Mention | None:
        """Words for an object that do not also fit the target. With `single`, they fit only that object."""
        noun = self.draw_noun(index)
        verdict = self.called(noun)
        objects = np.flatnonzero(verdict >= min(verdict[index], HOLDS))
        shared = target in objects
        if shared or (len(objects) > 1 and (single or self.rng.random() < 0.4)) or self.rng.random() < 0.15:
            said = "one" if shared and self.rng.random() < 0.5 else noun
            if text := self.single_out(index, said, objects):
                return Mention(text, noun, np.array([index]))
            if shared or (single and len(objects) > 1):
                return None
        article = "the" if self.rng.random() < (0.88 if len(objects) == 1 else 0.5) else "a"
        return Mention(f"{article} {noun}", noun, objects)
