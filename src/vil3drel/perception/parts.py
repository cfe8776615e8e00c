"""What names tell about the masks: which are background, and which are pieces of one object."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.scene import SceneObject
from vil3drel.perception.naming import Belief
from vil3drel.perception.observation import Observation
from vil3drel.perception.priors import NAMES, size_fit
from vil3drel.perception.surfaces import CEILING, FLOOR, WALL
from vil3drel.world.catalogue import CATALOGUE

# A mask is dropped when it is this likely to be no object. One that only the image suggests must do better.
BACKGROUND = 0.7
DOUBTFUL_BACKGROUND = 0.3
# A doubtful mask needs a name, or a general word, that is this likely.
CLEAR_NAME = 0.4
VAGUE_NAME = 0.3
# The log likelihood of a size far too small for its name.
GLIMPSE_FIT = -3.5
# Two pieces may be one object if each is this likely to have the other's name, and they are this close,
# in metres plus a share of the larger one's length.
SAME_NAME = 0.3
GAP_M = 0.01
GAP_SHARE = 0.08
# Joined, they must suit that name's size this much better, in log odds, than the smaller does alone,
# and no more than this much worse than the larger.
SIZE_GAIN = 0.5
SIZE_LOSS = 0.8
PART_SIZE_LOSS = 3.0
# These come in every size, and often touch.
STACKABLE = ("box", "book", "paper", "can", "carton", "block")
# Furniture is not stacked: a piece with this share of its points within its namesake's footprint belongs to that.
WITHIN = 0.8
WITHIN_MARGIN_M = 0.05
# Words too wide to say that two things are of one kind.
VAGUE = frozenset(("furniture", "container", "device", "food", "appliance", "tool", "toy", "seat", "package"))


def tidy(observation: Observation, beliefs: dict[int, Belief], sure: Collection[int]) -> Observation:
    """Gives the objects in `beliefs` their names, drops those that are no object, and joins the pieces of one.

    Those in `sure` are never dropped.
    """
    objects = {item.id: item for item in observation.scene.objects}
    beliefs, heirs = dict(beliefs), {}
    for id_, belief in list(beliefs.items()):
        parent = observation.parents.get(id_, 0)
        if id_ not in (*observation.surfaces, *sure) and not _stands(
            belief, beliefs.get(parent), id_ in observation.doubtful
        ):
            heirs[id_] = parent
    for id_ in heirs:
        del objects[id_], beliefs[id_]
    while pair := _pieces_of_one(objects, beliefs, observation):
        kept, piece = pair
        objects[kept] = _joined(objects[kept], objects.pop(piece))
        beliefs[kept] = Belief(0.75 * beliefs[kept].categories + 0.25 * beliefs.pop(piece).categories)
        heirs[piece] = kept
    for id_ in beliefs.keys() - sure - observation.surfaces.keys() - set(heirs.values()):
        if _is_scrap(objects[id_], beliefs[id_], observation):
            heirs[id_] = observation.parents.get(id_, 0)
            del objects[id_]

    ids = np.arange(max(observation.mask.max(initial=0), *objects, *heirs, 0) + 1, dtype=np.uint16)
    for id_ in heirs:
        while int(ids[id_]) in heirs:
            ids[id_] = heirs[int(ids[id_])]
    named = tuple(replace(item, names=beliefs[id_].names) if id_ in beliefs else item for id_, item in objects.items())
    return replace(
        observation,
        scene=replace(observation.scene, objects=named),
        mask=ids[observation.mask],
        supports={a: int(ids[b]) for a, b in observation.supports.items() if a in objects and ids[b] not in (0, a)},
        surfaces={id_: kind for id_, kind in observation.surfaces.items() if id_ in objects},
        parents={a: int(ids[b]) for a, b in observation.parents.items() if a in objects and ids[b] not in (0, a)},
        doubtful=observation.doubtful - beliefs.keys() - heirs.keys(),
    )


def _kin(belief: Belief) -> set[str]:
    category = CATALOGUE[belief.category]
    return {category.name, *category.kinds[:1]} - VAGUE


def _stands(belief: Belief, parent: Belief | None, doubtful: bool) -> bool:
    background = 1 - belief.categories.sum() + belief.of((FLOOR, WALL, CEILING))
    if not doubtful:
        return background < BACKGROUND
    if background > DOUBTFUL_BACKGROUND or belief.of(_kin(belief)) < CLEAR_NAME:
        return False
    if parent is None:
        return True
    # Furniture inside furniture is a drawer, a footboard or a mattress.
    return belief.of(("furniture",)) < 0.5 and belief.of(_kin(parent)) < SAME_NAME and belief.part < 0.5


def _is_scrap(item: SceneObject, belief: Belief, observation: Observation) -> bool:
    """A glimpse of something far larger, or a nameless bit that rests on nothing."""
    if item.id in observation.detections and belief.of(_kin(belief)) >= CLEAR_NAME:
        return False
    if belief.part > 0.5 and size_fit(np.array(item.box.size))[belief.categories.argmax()] < GLIMPSE_FIT:
        return True
    return item.id not in observation.supports and belief.of(_kin(belief)) < VAGUE_NAME


def _pieces_of_one(
    objects: dict[int, SceneObject], beliefs: dict[int, Belief], observation: Observation
) -> tuple[int, int] | None:
    """The larger and the smaller of two objects that belong together."""
    for a, b in combinations(sorted(beliefs, key=lambda id_: -np.linalg.norm(objects[id_].box.size)), 2):
        whole, piece = objects[a], objects[b]
        detected = [observation.detections.get(id_, ("",))[0] for id_ in (a, b)]
        if beliefs[a].category == WALL or (
            detected[0] and detected[0] == detected[1] and detected[0] in _kin(beliefs[a])
        ):
            continue
        if beliefs[b].of(_kin(beliefs[a])) < SAME_NAME and beliefs[a].of(_kin(beliefs[b])) < SAME_NAME:
            continue
        if _gap_m(whole, piece) > GAP_M + GAP_SHARE * max(whole.box.size):
            continue
        name = int((beliefs[a].categories * beliefs[b].categories).argmax())
        fits = [size_fit(np.array(item.box.size))[name] for item in (whole, piece, _joined(whole, piece))]
        if CATALOGUE[NAMES[name]].placement != "surface":
            loss = PART_SIZE_LOSS if beliefs[b].part > 0.5 else SIZE_LOSS
            if _share_over(whole, piece) > WITHIN or fits[2] > max(fits[1] + SIZE_GAIN, fits[0] - loss):
                return a, b
        elif beliefs[a].of(STACKABLE) > 0.5:
            continue
        elif fits[2] > max(fits[1] + SIZE_GAIN, fits[0] - SIZE_LOSS) or fits[2] > max(fits[:2]) - SIZE_GAIN / 2:
            return a, b
    return None


def _share_over(whole: SceneObject, piece: SceneObject) -> float:
    """The share of the piece that is over or under the whole's footprint."""
    assert piece.points is not None
    local = abs((piece.points - whole.box.center) @ whole.box.rotation)[:, :2]
    return float((local < np.divide(whole.box.size[:2], 2) + WITHIN_MARGIN_M).all(1).mean())


def _gap_m(whole: SceneObject, piece: SceneObject) -> float:
    assert piece.points is not None
    outside = abs((piece.points - whole.box.center) @ whole.box.rotation) - np.divide(whole.box.size, 2)
    return float(np.quantile(np.linalg.norm(outside.clip(0), axis=1), 0.03))


def _joined(whole: SceneObject, piece: SceneObject) -> SceneObject:
    assert whole.points is not None and piece.points is not None
    rotation, half = whole.box.rotation, np.divide(whole.box.size, 2)
    low, high = np.quantile((piece.points - whole.box.center) @ rotation, (0.01, 0.99), axis=0)
    low, high = np.minimum(low, -half), np.maximum(high, half)
    box = Box(tuple(whole.box.center + rotation @ (low + high) / 2), tuple(high - low), whole.box.orientation)
    return replace(whole, box=box, points=np.concatenate([whole.points, piece.points[::2]]))
