"""Name distributions: what a crop looks like, weighed by the object's size, place and colour."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from vil3drel.core.frame import Cloud
from vil3drel.core.geometry import Array
from vil3drel.core.scene import SceneObject
from vil3drel.perception import priors
from vil3drel.perception.observation import Observation
from vil3drel.perception.priors import NAMES
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.vocabulary import LOOKS
from vil3drel.world.catalogue import CATALOGUE

# The right name is among the unlikely ones often enough to matter when a gesture vouches for it.
MAX_NAMES = 24
MIN_PROBABILITY = 0.0007
# Log odds for a category that the detector names, and for a mask being background, beside priors of at most 0.
DETECTED = 3.0
# A chair is mostly hidden by its table. The detector sees that setting, and a crop does not.
DETECTED_CHAIR = 7.0
PART_PRIOR = -1.0
BACKGROUND_PRIOR = -1.0
# What depth shows to stand on a table is hardly ever a shadow or a blur.
STANDING_BACKGROUND = -2.0
# A picture of a soup can is a picture of a can too. A general name hands its probability on to its kinds,
# half of it when they have this much of its own.
HAND_ON = 0.3
# The detector's classes are wider than their words.
SAME_CLASS = {"tv": ("monitor",), "dining table": ("table",), "book": ("magazine", "box"), "bottle": ("can", "carton")}
# Words too wide to say that two things are of one kind.
VAGUE = frozenset(("furniture", "container", "device", "food", "appliance", "tool", "toy", "seat", "package"))

Names = tuple[tuple[str, float], ...]

_CATEGORY = np.array([len(NAMES) if name is None else NAMES.index(name) for _, name, _ in LOOKS])
_IS_PART = np.array([part for _, _, part in LOOKS])
_KINDS_OF = {
    NAMES.index(general): np.array([general in category.kinds[:1] for category in CATALOGUE.values()])
    for general in ("can", "box", "bottle")
}
# What a large plane may turn out to be.
_PLANES = {
    TABLE: "table, dining table, coffee table, end table, desk, workbench, counter, shelf, nightstand, dresser, "
    "cabinet, bed, couch, chair, armchair, bench, ottoman, stool, cardboard box, wardrobe, refrigerator, floor",
    WALL: "wall, kitchen cabinet, cabinet, wardrobe, dresser, door, curtain, refrigerator, whiteboard, bookshelf",
}
_PLANE_PRIORS = {
    kind: np.array([3.0 if name == kind else 0 if name in names.split(", ") else -50 for name in NAMES])
    for kind, names in _PLANES.items()
}


@dataclass(frozen=True, eq=False)
class Belief:
    """A probability for each of `NAMES`; the rest is for background. `part` is that of being part of something.

    `embedding` is that of the crop, where there is one.
    """

    categories: Array
    part: float = 0.0
    embedding: Array = field(default_factory=lambda: np.zeros(1))

    def mixed(self, other: "Belief", share: float) -> "Belief":
        """With this share of `other`."""
        categories, part, embedding = (
            (1 - share) * getattr(self, name) + share * getattr(other, name)
            for name in ("categories", "part", "embedding")
        )
        return Belief(categories, part, embedding / (np.linalg.norm(embedding) + 1e-9))

    @property
    def names(self) -> Names:
        best = np.argsort(-self.categories)[:MAX_NAMES]
        likely = [index for rank, index in enumerate(best) if not rank or self.categories[index] >= MIN_PROBABILITY]
        return tuple((NAMES[index], int(self.categories[index] * 1e4) / 1e4) for index in likely)

    @property
    def category(self) -> str:
        return NAMES[self.categories.argmax()]

    @property
    def kin(self) -> set[str]:
        """The likeliest name, and the general word for it."""
        return {self.category, *[kind for kind in CATALOGUE[self.category].kinds if kind not in VAGUE][:1]}

    @property
    def certainty(self) -> float:
        """The probability that it is of the kind that it seems."""
        return self.of(self.kin)

    def of(self, words: Collection[str]) -> float:
        """The probability that any of these words is true of it."""
        return float(self.categories[priors.called(frozenset(words))].sum())


def belief_from_shape(item: SceneObject, observation: Observation) -> Belief:
    """With no image. Common things weigh more here, because little else tells categories apart."""
    fit = priors.shape_fit(np.array(item.box.size)) + 2 * priors.COMMON_FIT
    kind = observation.surfaces.get(item.id)
    return Belief(softmax(fit + (_setting_fit(item, observation) if kind is None else _PLANE_PRIORS[kind] / 2)))


def belief_from_crop(evidence: Array, item: SceneObject, observation: Observation, cut_off: bool) -> Belief:
    """`evidence` is the crop's log likelihood for each of `LOOKS`."""
    size, kind = np.array(item.box.size), observation.surfaces.get(item.id)
    setting = _setting_fit(item, observation) + priors.COMMON_FIT if kind is None else _PLANE_PRIORS[kind]
    whole, part = (setting + priors.size_fit(size, hidden) for hidden in (2.0 if cut_off or kind else 1.0, 4.0))
    background = BACKGROUND_PRIOR + (0 if kind is None else _PLANE_PRIORS[kind].max())
    if observation.surfaces.get(observation.supports.get(item.id, 0)) == TABLE and item.id not in observation.doubtful:
        background += STANDING_BACKGROUND
    prior = np.where(_IS_PART, np.append(part + PART_PRIOR, 0)[_CATEGORY], np.append(whole, background)[_CATEGORY])
    looks = softmax(evidence + prior)
    categories = np.bincount(_CATEGORY, looks)[:-1]
    if kind is not None:
        # A bare plane is what geometry took it for.
        categories[NAMES.index(kind)] += 1 - categories.sum()
    for general, kinds in _KINDS_OF.items():
        moved = categories[general] / (categories[kinds].sum() + HAND_ON * categories[general] + 1e-12)
        categories[general] -= moved * categories[kinds].sum()
        categories[kinds] *= 1 + moved
    return Belief(categories.clip(0), float(looks[_IS_PART].sum()))


def _setting_fit(item: SceneObject, observation: Observation) -> Array:
    support = observation.supports.get(item.id)
    place = "unknown" if support is None else "floor" if observation.surfaces.get(support) == FLOOR else "raised"
    if support is None and isinstance(observation.reading, Cloud) and FLOOR in observation.surfaces.values():
        place = "aloft"  # in a scan, nothing hides a thing's foot
    fit = priors.place_fit(place) + priors.colour_fit(item.colours)
    if item.id in observation.detections:
        label, score = observation.detections[item.id]
        odds = DETECTED_CHAIR if label == "chair" else DETECTED
        fit = fit + odds * score**4 * priors.called(frozenset((label, *SAME_CLASS.get(label, ()))))
    return fit
