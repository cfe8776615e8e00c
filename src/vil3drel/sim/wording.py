"""CAESAR's five templates in their twelve variants, true by the geometry, each with every object that it may fit.

| template | example                                   | variants                                  |
| 1        | the mug                                   | one                                       |
| 2        | the red mug                               | one                                       |
| 3        | the left small mug                        | size or colour, from either perspective   |
| 4        | the mug behind the black kettle           | from either perspective                   |
| 5        | the red mug behind the black kettle       | size or colour, from either perspective   |
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from vil3drel.core.geometry import Array
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.language.colours import colour_name, told_apart
from vil3drel.language.relations import FAILS, HOLDS, Relations
from vil3drel.sim.settings import NEUTRAL, PERSPECTIVES, Sentence
from vil3drel.sim.stage import Item

RELATIONS = ("left of", "right of", "behind", "in front of", "next to")
# A table is three places wide and three deep. From its middle to its edge is 1; this near a border is doubtful.
THIRD, DOUBT = 1 / 3, 0.15
# People relate a thing to one of its nearest neighbours.
ANCHOR_CHOICES = 3


def size_word(item: Item) -> str:
    """Against the usual size of such a thing."""
    return "small" if item.scale[0] < 1 else "large"


def attribute_word(item: Item, attribute: str) -> str | None:
    return {"": "", "size": size_word(item), "colour": item.colour}[attribute]


def _may_be(item: Item, category: str, attribute: str, word: str) -> bool:
    if item.category != category:
        return False
    if attribute == "colour":
        return not told_apart(colour_name(item.colours[0][0]), word)
    return attribute_word(item, attribute) == word


class Describer:
    """What is true of the objects on a table, for two people who face each other along its y axis."""

    def __init__(self, objects: Sequence[Item], table: Item, viewpoints: dict[str, Viewpoint]):
        self.objects = list(objects)
        layout = Layout(
            *(np.array(rows) for rows in zip(*((o.box.center, o.size, o.yaw) for o in objects), strict=True))
        )
        self._relations = {name: Relations(layout, viewpoint) for name, viewpoint in viewpoints.items()}
        places = (layout.centers - table.position)[:, :2] / (table.size[:2] / 2)
        self._right_and_back = {
            name: places * np.sign(table.position[1] - v.position[1]) for name, v in viewpoints.items()
        }

    def verdicts(self, relation: str, perspective: str) -> Array:
        return getattr(self._relations[perspective], relation.replace(" ", "_"))

    def _cell(self, item: Item, perspective: str) -> Array:
        place = self._right_and_back[perspective][self.objects.index(item)]
        return (np.sign(place) * (np.abs(place) > THIRD)).astype(int)

    def location(self, item: Item, perspective: str) -> str:
        """The front is the side nearer to whoever is looking."""
        column, row = self._cell(item, perspective)
        words = [("front", "", "back")[row + 1], ("left", "", "right")[column + 1], "corner" if row and column else ""]
        return " ".join(filter(None, words)) or "center"

    def _may_be_located_as(self, item: Item, perspective: str) -> Array:
        cell, places = self._cell(item, perspective), self._right_and_back[perspective]
        return ((places * cell > THIRD - DOUBT) | (cell == 0) if cell.any() else np.abs(places) < THIRD + DOUBT).all(1)

    def choose_anchor(self, target: Item, rng: Generator) -> tuple[Item, dict[str, str]] | None:
        """A near object of another kind, and a relation to it that plainly holds from each perspective."""
        index = self.objects.index(target)
        by_distance = np.argsort(self._relations["exo"].gap[index], kind="stable").tolist()
        others = [other for other in by_distance if self.objects[other].category != target.category][:ANCHOR_CHOICES]
        facing = dict(zip(RELATIONS, ("right of", "left of", "in front of", "behind", "next to"), strict=True))
        choices = [
            (self.objects[other], {"ego": ego, "exo": exo})
            for other in others
            for ego, exo in facing.items()
            if self.verdicts(ego, "ego")[index, other] == self.verdicts(exo, "exo")[index, other] == HOLDS
        ]
        return choices[rng.integers(len(choices))] if choices else None

    def sentences(
        self, target: Item, anchor: tuple[Item, dict[str, str]] | None, anchor_attribute: str, named: Item | None = None
    ) -> tuple[Sentence, ...]:
        """With `named`, its name and looks take the place of the target's. Variants with no true words are left out."""
        named, ids = named or target, np.array([item.id for item in self.objects])
        found = []

        def say(
            template: int, perspective: str, attribute: str, where: Array | bool, before: str = "", after: str = ""
        ) -> None:
            if (word := attribute_word(named, attribute)) is not None:
                fits = np.array([_may_be(item, named.category, attribute, word) for item in self.objects]) & where
                text = " ".join(filter(None, ("the", before, word, named.category, after)))
                found.append(Sentence(text, template, perspective, attribute, tuple(ids[fits].tolist())))

        say(1, NEUTRAL, "", True)
        say(2, NEUTRAL, "colour", True)
        for perspective in PERSPECTIVES:
            for attribute in ("size", "colour"):
                located = self._may_be_located_as(target, perspective)
                say(3, perspective, attribute, located, before=self.location(target, perspective))
            if anchor:
                item, relation = anchor[0], anchor[1][perspective]
                kind = anchor_attribute if attribute_word(item, anchor_attribute) else "size"
                word = str(attribute_word(item, kind))
                alike = [_may_be(other, item.category, kind, word) for other in self.objects]
                related = (self.verdicts(relation, perspective)[:, alike] != FAILS).any(1)
                for template, attribute in ((4, ""), (5, "size"), (5, "colour")):
                    say(template, perspective, attribute, related, after=f"{relation} the {word} {item.category}")
        return tuple(found)
