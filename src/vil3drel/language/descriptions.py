"""Short phrases that tell objects apart: by name, colour, size, what they are on or next to, or where they stand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.core.scene import SceneObject
from vil3drel.language.colours import colour_name, told_apart
from vil3drel.language.relations import HOLDS, Relations
from vil3drel.world.catalogue import CATALOGUE

# A colour names an object when it covers this much of it.
MAIN_COLOUR_SHARE = 0.45
# One object is "the bigger" at this ratio of volumes, well beyond what a partial view does to a box.
BIGGER_VOLUME = 2.0
# A landmark belongs to an object when every rival is this many times as far from it.
LANDMARK_RATIO = 1.6
# Only this many of the nearest objects are tried as landmarks, so that a large map costs no more than a table.
MAX_LANDMARKS = 24
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
STRUCTURES = frozenset(name for name, category in CATALOGUE.items() if category.placement == "structure")


@dataclass(frozen=True)
class Description:
    noun: str
    adjectives: str = ""
    place: str = ""

    def phrase(self, noun: str = "") -> str:
        return " ".join(filter(None, ("the", self.adjectives, noun or self.noun, self.place)))


def _colour_of(item: SceneObject) -> str:
    name = colour_name(item.colours[0][0]) if item.colours and item.colours[0][1] >= MAIN_COLOUR_SHARE else ""
    return "" if name in item.label.split() else name


def describe(item: SceneObject) -> Description:
    return Description(item.label, _colour_of(item))


def either(descriptions: Sequence[Description]) -> str:
    """As in "the red mug or the white one"."""
    phrases = [
        each.phrase("one" if i and each.noun == descriptions[i - 1].noun else "") for i, each in enumerate(descriptions)
    ]
    return " or ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))


def tell_apart(
    objects: Sequence[SceneObject],
    layout: Layout,
    chosen: Sequence[int],
    viewpoint: Viewpoint | None,
    listeners_view: bool = False,
    avoid_sides: bool = False,
) -> list[Description]:
    """A description of each chosen index that fits none of the others. At most `len(ORDINALS)` may be chosen.

    `viewpoint` is in the layout's frame. With `listeners_view` it is the listener's own, and sides become "your left".
    """
    found = {index: Description(objects[index].label) for index in chosen}
    for group in _alike(found):
        colours = [_colour_of(objects[index]) for index in group]
        distinct = set(colours)
        if all(colours) and len(distinct) > 1 and all(told_apart(*pair) for pair in combinations(distinct, 2)):
            found.update({i: replace(found[i], adjectives=colour) for i, colour in zip(group, colours, strict=True)})
    for group in _alike(found):
        volumes = layout.sizes[group].prod(axis=1)
        if len(group) == 2 and volumes.max() > BIGGER_VOLUME * volumes.min():
            for index, volume in zip(group, volumes, strict=True):
                size = "bigger" if volume == volumes.max() else "smaller"
                found[index] = replace(found[index], adjectives=f"{size} {found[index].adjectives}".strip())
            continue
        places = _by_landmark(objects, layout, group) if viewpoint is None or avoid_sides else None
        places = places or _by_position(layout[group], viewpoint, listeners_view)
        found.update({index: replace(found[index], place=place) for index, place in zip(group, places, strict=True)})
    return [found[index] for index in chosen]


def _alike(found: dict[int, Description]) -> list[list[int]]:
    groups: dict[Description, list[int]] = {}
    for index, description in found.items():
        groups.setdefault(description, []).append(index)
    return [group for group in groups.values() if len(group) > 1]


def _by_landmark(objects: Sequence[SceneObject], layout: Layout, group: list[int]) -> list[str] | None:
    """Each by something that there is only one of."""
    counts = Counter(item.label for item in objects)
    away = np.linalg.norm(layout.centers[:, None] - layout.centers[group], axis=-1).min(axis=1)
    marks = [i for i in away.argsort().tolist() if counts[objects[i].label] == 1 and objects[i].label not in STRUCTURES]
    marks = marks[:MAX_LANDMARKS]
    if not marks:
        return None
    relations, count = Relations(layout[group + marks]), len(group)
    on, gaps = relations.on[:count, count:] == HOLDS, relations.gap[:count, count:] + 0.02
    places = []
    for own in range(count):
        alone_on = on[own] & (on.sum(axis=0) == 1)
        nearest = np.delete(gaps, own, axis=0).min(axis=0) > LANDMARK_RATIO * gaps[own]
        if alone_on.any():
            places.append(f"on the {objects[marks[alone_on.argmax()]].label}")
        elif nearest.any():
            mark = int(np.where(nearest, gaps[own], np.inf).argmin())
            link = "next to" if relations.next_to[own, count + mark] == HOLDS else "nearest to"
            places.append(f"{link} the {objects[marks[mark]].label}")
        else:
            places.append("")
    if count == 2 and places.count("") == 1:
        landmark = max(places).partition("the ")[2]
        places[places.index("")] = f"away from the {landmark}"
    return places if all(places) else None


def _by_position(layout: Layout, viewpoint: Viewpoint | None, listeners_view: bool) -> list[str]:
    """Along whichever of left to right, near to far and bottom to top separates them best."""
    relations = Relations(layout, viewpoint)
    whose, whom = ("your", "you") if listeners_view else ("the", "me")
    orders: list[tuple[Array, str, str, str]] = [
        # Sides are the easiest to take in, so they win unless another order is twice as clear.
        (2 * relations.rightward(np.arange(len(layout)))[0], f"on {whose} left", f"on {whose} right", f"{whose} left"),
        (layout.centers[:, 2], "at the bottom", "at the top", "the bottom"),
    ]
    if viewpoint is not None:
        orders.append((relations.range, f"nearest to {whom}", f"farthest from {whom}", "the front"))
    values, first, last, start = max(orders, key=lambda order: np.diff(np.sort(order[0])).min())
    inner = ["in the middle"] if len(layout) == 3 else [f"{nth} from {start}" for nth in ORDINALS[1 : len(layout) - 1]]
    places = [first, *inner, last]
    return [places[rank] for rank in values.argsort().argsort()]
