"""An object's names over several views, and whether two objects are named alike."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import Vector
from vil3drel.perception.naming import MAX_NAMES, Names
from vil3drel.perception.priors import NAMES, size_fit
from vil3drel.world.catalogue import CATALOGUE, Category

# Views of one object share their errors, so each further one sharpens the mean only by this power, and only a few do.
SHARPENING = 0.3
MAX_SHARPENING_VIEWS = 4
# The weight of the views so far is capped at this many of the newest, so that a name can still change.
MEMORY_VIEWS = 6
# An object can be this much larger than is typical of its name, plus the noise of depth.
MAX_OVERSIZE = 1.4
SIZE_NOISE_M = 0.02
# With under this share of the typical largest face, it is no whole object of that name.
MIN_FACE_SHARE = 0.3
_INDEX = {name: index for index, name in enumerate(NAMES)}


@dataclass(frozen=True)
class NameVotes:
    """`mean` is the weighted mean of the views' distributions, and `names` is what to believe."""

    names: Names = ()
    mean: Names = ()
    weight: float = 0.0
    views: int = 0

    @classmethod
    def of(cls, names: Names, weight: float = 1.0) -> "NameVotes":
        return cls(names, names, weight, 1) if names else cls()

    def joined(self, other: "NameVotes") -> "NameVotes":
        if not (self.views and other.views):
            return self if self.views else other
        own = min(self.weight, MEMORY_VIEWS * max(other.weight, self.weight / self.views))
        totals: dict[str, float] = defaultdict(float)
        for votes, weight in ((self, own), (other, other.weight)):
            for name, probability in votes.mean:
                totals[name] += probability * weight / (own + other.weight)
        mean = tuple(sorted(totals.items(), key=lambda entry: -entry[1])[: 2 * MAX_NAMES])
        views = self.views + other.views
        power = 1 + SHARPENING * (min(views, MAX_SHARPENING_VIEWS) - 1)
        # "None of these" stands for many unlikely names, so it is sharpened as the least likely name is.
        rest = max(0.0, 1 - sum(p for _, p in mean))
        total = sum(p**power for _, p in mean) + rest * min(rest, mean[0][1]) ** (power - 1)
        names = tuple((name, p**power / max(total, 1e-12)) for name, p in mean[:MAX_NAMES])
        return NameVotes(names, mean, own + other.weight, views)

    @property
    def sureness(self) -> float:
        return max(self._families.values(), default=0.0)

    @property
    def family(self) -> str:
        families = self._families
        return max(families, key=families.__getitem__, default="")

    @property
    def kinds(self) -> set[str]:
        """The best name, and the more general words for it."""
        return {
            word for name, _ in self.names[:1] for word in (name, *(CATALOGUE[name].kinds if name in CATALOGUE else ()))
        }

    @property
    def placement(self) -> str:
        """Where a thing of the best name belongs. One that the catalogue lacks is taken to stand on a surface."""
        return next((CATALOGUE[name].placement for name, _ in self.names[:1] if name in CATALOGUE), "surface")

    @property
    def loose(self) -> bool:
        return self.placement == "surface"

    def likeness(self, other: "NameVotes") -> float:
        """The Bhattacharyya coefficient over families of names: 1 for the same distribution, 0 for none in common."""
        ours, theirs = self._families, other._families
        shared = sum((p * theirs.get(family, 0.0)) ** 0.5 for family, p in ours.items())
        return float(shared / max(sum(ours.values()) * sum(theirs.values()), 1e-12) ** 0.5)

    def allows(self, box: Box) -> bool:
        """Whether one object with one of the likely names could be so large."""
        return any(
            all(side <= MAX_OVERSIZE * usual + SIZE_NOISE_M for side, usual in _sides(box, category))
            for category in self._likely()
        )

    def dwarfs(self, box: Box) -> bool:
        """Whether an object with any of the likely names would be far larger, so that this is a piece at most."""
        likely = self._likely()
        return bool(likely) and all(
            _face(box.size) < MIN_FACE_SHARE * _face(category.size)
            or (category.placement == "floor" and box.size[2] < MIN_FACE_SHARE * category.size[2] - SIZE_NOISE_M)
            for category in likely
        )

    def suits(self, box: Box) -> float:
        """The log likelihood of this size, for the likely name that it suits best."""
        fits = size_fit(np.array(box.size))
        return max((float(fits[_INDEX[category.name]]) for category in self._likely()), default=0.0)

    def _likely(self) -> list[Category]:
        return [CATALOGUE[name] for name, p in self.names if p >= self.names[0][1] / 2 and name in CATALOGUE]

    @cached_property
    def _families(self) -> dict[str, float]:
        families: dict[str, float] = defaultdict(float)
        for name, probability in self.names:
            families[family(name)] += probability
        return families


def _sides(box: Box, category: Category) -> Iterator[tuple[float, float]]:
    """Each side with its typical length. Furniture stands upright, and a small thing may lie any way up."""
    turned = 3 if category.placement == "surface" else 2
    ours, typical = ([*sorted(size[:turned]), *size[turned:]] for size in (box.size, category.size))
    return zip(ours, typical, strict=True)


def _face(size: Vector) -> float:
    return math.prod(side + SIZE_NOISE_M for side in sorted(size)[1:])


@cache
def family(name: str) -> str:
    """`chair` for an office chair: the first more general word that is a category itself."""
    kinds = CATALOGUE[name].kinds if name in CATALOGUE else ()
    return next((kind for kind in kinds if kind in CATALOGUE), name)
