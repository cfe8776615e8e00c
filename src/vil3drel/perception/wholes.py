"""Things that fall into pieces, as a fan or a teddy bear does. No piece has a clear name, but all together have."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np

from vil3drel.core.scene import SceneObject
from vil3drel.perception.instances import linked
from vil3drel.perception.naming import Belief
from vil3drel.perception.observation import Observation
from vil3drel.perception.pairs import gap_m, joined, rise, share_over
from vil3drel.perception.parts import HOLDERS, SAME_NAME, SIZE_GAIN, STACKABLE
from vil3drel.perception.priors import size_fit
from vil3drel.perception.surfaces import TABLE

# Pieces of one thing are this close, and together no longer than this.
TOUCHING_M = 0.015
MAX_LENGTH_M = 0.6
# A piece that is over another may be this far from it, since a thin stem or neck gives no depth.
STEM_M = 0.06
# A piece's name is clear from this probability, and that of several together from the second.
CLEAR = 0.6
CLEAR_WHOLE = 0.5


def heaps(observation: Observation, beliefs: dict[int, Belief]) -> Iterator[list[SceneObject]]:
    """Pieces on a table that touch, some nameless and the rest of one kind. Each heap comes largest first."""
    loose = beliefs.keys() - observation.surfaces.keys() - observation.parents.keys()
    pieces = [item for item in observation.scene.objects if item.id in loose and max(item.box.size) < MAX_LENGTH_M]
    pieces.sort(key=lambda item: -np.prod(item.box.size))
    touching = [
        (a, b)
        for (a, one), (b, other) in combinations(enumerate(pieces), 2)
        if np.linalg.norm(np.subtract(one.box.center, other.box.center)) < MAX_LENGTH_M / 2
        and _may_join(one, other, observation)
    ]
    labels = linked(len(pieces), *np.array(touching, np.int64).reshape(-1, 2).T.copy())
    for label in np.flatnonzero(np.bincount(labels) > 1):
        heap = [piece for piece, own in zip(pieces, labels, strict=True) if own == label]
        clear = [beliefs[piece.id] for piece in heap if beliefs[piece.id].certainty > CLEAR]
        on_table = any(observation.surfaces.get(observation.supports.get(piece.id, 0)) == TABLE for piece in heap)
        alike = all(belief.of(clear[0].kin) > SAME_NAME and _comes_in_pieces(belief) for belief in clear)
        if on_table and alike and len(clear) < len(heap):
            yield heap


def _may_join(a: SceneObject, b: SceneObject, observation: Observation) -> bool:
    return gap_m(a, b) < (STEM_M if _hovers(a, b, observation) or _hovers(b, a, observation) else TOUCHING_M)


def _hovers(upper: SceneObject, lower: SceneObject, observation: Observation) -> bool:
    off_the_table = observation.supports.get(upper.id) not in observation.surfaces
    return off_the_table and rise(lower, upper) > 0 and share_over(lower, upper) > 0.5


def merged(observation: Observation, heap: list[SceneObject]) -> Observation:
    """With the heap as one object, under its first piece's id."""
    whole, ids = reduce(joined, heap), [piece.id for piece in heap]
    objects = (whole if item.id == whole.id else item for item in observation.scene.objects if item.id not in ids[1:])
    table = next(below for id_ in ids if (below := observation.supports.get(id_, 0)) in observation.surfaces)
    supports = {a: whole.id if b in ids else b for a, b in observation.supports.items() if a not in ids}
    return replace(
        observation,
        scene=replace(observation.scene, objects=tuple(objects)),
        mask=np.where(np.isin(observation.mask, ids), np.uint16(whole.id), observation.mask),
        supports=supports | {whole.id: table},
        parents={a: whole.id if b in ids else b for a, b in observation.parents.items()},
        doubtful=observation.doubtful.difference(ids),
    )


def is_one_thing(heap: list[SceneObject], belief: Belief) -> bool:
    """`belief` is of the whole heap. Its name must suit the size of the whole as well as that of any piece."""
    whole, *pieces = (size_fit(np.array(x.box.size))[belief.categories.argmax()] for x in (reduce(joined, heap), *heap))
    return belief.certainty > CLEAR_WHOLE and _comes_in_pieces(belief) and whole > max(pieces) - SIZE_GAIN / 2


def _comes_in_pieces(belief: Belief) -> bool:
    return belief.of((*STACKABLE, *HOLDERS)) < 0.5
