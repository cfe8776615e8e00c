"""What names tell about the masks: which are background, and which are pieces of one object."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np

from vil3drel.core.scene import SceneObject
from vil3drel.perception.crops import is_stub
from vil3drel.perception.naming import Belief
from vil3drel.perception.observation import Observation
from vil3drel.perception.pairs import fitted, gap_m, joined, outside_m, rise, share_over
from vil3drel.perception.priors import NAMES, size_fit
from vil3drel.perception.surfaces import CEILING, FLOOR, TABLE, WALL
from vil3drel.world.catalogue import CATALOGUE

# A mask is dropped when it is this likely to be no object. One that only the image suggests must do better.
BACKGROUND = 0.7
DOUBTFUL_BACKGROUND = 0.3
# A doubtful mask needs a name, or a general word, that is this likely.
CLEAR_NAME = 0.4
VAGUE_NAME = 0.3
SURELY_A_THING = 0.85
FLAT_M = 0.12
# Thinner than this is one face of a thing.
FACE_M = 0.025
# The log likelihood of a size far too small for its name.
GLIMPSE_FIT = -3.5
# Two pieces may be one object if each is this likely to have the other's name, and they are this close,
# in metres plus a share of the larger one's length.
SAME_NAME = 0.3
GAP_M = 0.01
GAP_SHARE = 0.08
# Something else may hide this much of a thing's middle.
HIDDEN_M = 0.12
# Joined, they must suit that name's size this much better, in log odds, than the smaller does alone,
# and no more than this much worse than the larger.
SIZE_GAIN = 0.5
SIZE_LOSS = 0.8
PART_SIZE_LOSS = 3.0
# These come in every size, and often touch.
STACKABLE = ("box", "book", "paper", "can", "carton", "block")
# One drill does not stand on another, but these may.
PILED = ("food", "dish", "container", "toy", "cloth", "clothes", "pillow")
HOLDERS = ("bowl", "plate", "tray", "basket", "furniture")
ON_A_BASE = ("lamp", "plant")
# Furniture is not stacked: a piece with this share of its points within its namesake's footprint belongs to that.
WITHIN = 0.8


def tidy(
    observation: Observation, beliefs: dict[int, Belief], sure: Collection[int] = (), cut_off: Collection[int] = ()
) -> Observation:
    """Gives the objects in `beliefs` their names, drops those that are no object, and joins the pieces of one.

    Those in `sure` are never dropped. Those in `cut_off` reach the image's edge.
    """
    objects = {item.id: item for item in observation.scene.objects}
    beliefs, heirs = dict(beliefs), {}
    for id_, belief in list(beliefs.items()):
        parent = observation.parents.get(id_, 0)
        if parent in beliefs and (twin := _twin(objects[id_], objects[parent], belief, beliefs[parent])):
            objects[parent] = twin
            continue
        # On a table, something that is surely not the table may go without a name.
        on_table = observation.surfaces.get(observation.supports.get(id_, 0)) == TABLE and not parent
        doubtful = id_ in observation.doubtful and not (on_table and belief.categories.sum() > SURELY_A_THING)
        if id_ not in (*observation.surfaces, *sure) and not _stands(belief, beliefs.get(parent), doubtful):
            heirs[id_] = parent
    for id_ in heirs:
        del objects[id_], beliefs[id_]
    while pair := _pieces_of_one(objects, beliefs, observation):
        kept, piece = pair
        objects[kept] = joined(objects[kept], objects.pop(piece))
        beliefs[kept] = Belief(0.75 * beliefs[kept].categories + 0.25 * beliefs.pop(piece).categories)
        heirs[piece] = kept
    for id_ in beliefs.keys() - sure - observation.surfaces.keys() - set(heirs.values()):
        if _is_scrap(objects[id_], beliefs[id_], observation, cut_off):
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
        part_shares={id_: belief.part for id_, belief in beliefs.items()},
        doubtful=observation.doubtful - beliefs.keys() - heirs.keys(),
    )


def _stands(belief: Belief, parent: Belief | None, doubtful: bool) -> bool:
    background = 1 - belief.categories.sum() + belief.of((FLOOR, WALL, CEILING))
    if not doubtful:
        return background < BACKGROUND
    if background > DOUBTFUL_BACKGROUND or belief.certainty < CLEAR_NAME:
        return False
    if parent is None:
        return True
    # Furniture inside furniture is a drawer, a footboard or a mattress.
    return belief.of(("furniture",)) < 0.5 and belief.of(parent.kin) < SAME_NAME and belief.part < 0.5


def _twin(piece: SceneObject, whole: SceneObject, of_piece: Belief, of_whole: Belief) -> SceneObject | None:
    """The rest of a mask that is too long for one of its kind and holds a second, as one around two pillows does."""
    assert whole.points is not None
    name = int(of_whole.categories.argmax())
    lengthwise = whole.box.rotation[:, np.argmax(whole.box.size)]
    middle = np.dot(piece.box.center, lengthwise)
    rest = whole.points[abs(whole.points @ lengthwise - middle) > max(piece.box.size) / 2 + GAP_M]
    alike = CATALOGUE[NAMES[name]].placement == "surface" and of_piece.of(of_whole.kin) > SAME_NAME
    if not alike or not 0.25 < len(rest) / len(whole.points) < 0.75:
        return None
    twin = replace(whole, box=fitted(whole.box, rest), points=rest)
    one, other, both = (size_fit(np.array(item.box.size))[name] for item in (piece, twin, whole))
    return twin if min(one, other) > both + SIZE_GAIN else None


def _is_scrap(item: SceneObject, belief: Belief, observation: Observation, cut_off: Collection[int]) -> bool:
    """A glimpse of something far larger, or a nameless bit that is not on anything."""
    if item.id in observation.detections and belief.certainty >= CLEAR_NAME:
        return False
    if belief.part > 0.5 and size_fit(np.array(item.box.size))[belief.categories.argmax()] < GLIMPSE_FIT:
        return True
    if observation.surfaces.get(observation.supports.get(item.id, 0)) == FLOOR and is_stub(observation, item.id):
        return True
    if item.id in observation.doubtful and item.box.size[2] < FLAT_M and belief.of(("furniture",)) > 0.5:
        return True  # the shadow under a table looks like a table
    if (item.id in observation.supports and item.id not in cut_off) or belief.certainty >= VAGUE_NAME:
        return False
    tables = [table for table in observation.scene.objects if observation.surfaces.get(table.id) == TABLE]
    return not any(share_over(table, item) > WITHIN and rise(table, item) > 0 for table in tables)


def _pieces_of_one(
    objects: dict[int, SceneObject], beliefs: dict[int, Belief], observation: Observation
) -> tuple[int, int] | None:
    """The larger and the smaller of two objects that belong together."""
    for a, b in combinations(sorted(beliefs, key=lambda id_: -np.linalg.norm(objects[id_].box.size)), 2):
        whole, piece = objects[a], objects[b]
        reach = sum(math.hypot(*item.box.size) / 2 for item in (whole, piece))
        apart_m = math.dist(whole.box.center, piece.box.center) - reach
        if apart_m > HIDDEN_M or WALL in (beliefs[a].category, beliefs[b].category):
            continue
        detected = {observation.detections.get(id_, ("",))[0] for id_ in (a, b)}
        if len(detected) == 1 and detected <= beliefs[a].kin:
            continue  # the detector counted two
        apart_m = gap_m(whole, piece)
        if apart_m < HIDDEN_M and _are_halves(whole, piece, beliefs[a], beliefs[b], observation):
            return a, b
        if apart_m > GAP_M + GAP_SHARE * max(whole.box.size):
            continue
        if _is_base(whole, piece, beliefs[a], beliefs[b]) or _is_neck(whole, piece, beliefs[a]):
            return a, b
        if a not in observation.surfaces and _is_face(whole, piece, beliefs[a], beliefs[b]):
            return a, b
        if _is_base(piece, whole, beliefs[b], beliefs[a]):
            return b, a
        if _are_namesakes(whole, piece, beliefs[a], beliefs[b]) or (
            observation.surfaces.get(observation.supports.get(b, 0)) is None
            and _is_handle(whole, piece, beliefs[a], beliefs[b])
        ):
            return a, b
    return None


def _fits(whole: SceneObject, piece: SceneObject, name: int) -> list[float]:
    """How well the name suits the size of the whole, of the piece, and of the two together."""
    return [size_fit(np.array(item.box.size))[name] for item in (whole, piece, joined(whole, piece))]


def _are_namesakes(whole: SceneObject, piece: SceneObject, of_whole: Belief, of_piece: Belief) -> bool:
    if max(of_piece.of(of_whole.kin), of_whole.of(of_piece.kin)) < SAME_NAME or of_whole.of(STACKABLE) > 0.5:
        return False
    name = int((of_whole.categories * of_piece.categories).argmax())
    larger, smaller, both = _fits(whole, piece, name)
    if CATALOGUE[NAMES[name]].placement == "surface":
        upon = max(rise(whole, piece), rise(piece, whole)) > -GAP_M and of_whole.of(PILED) < 0.5
        if upon and both > larger - PART_SIZE_LOSS:
            return True
        return both > max(smaller + SIZE_GAIN, larger - SIZE_LOSS) or both > max(larger, smaller) - SIZE_GAIN / 2
    # A nightstand looks like a piece of the dresser beside it, but is of the right size by itself.
    smaller = size_fit(np.array(piece.box.size))[of_piece.categories > SAME_NAME / 2].max(initial=smaller)
    loss = PART_SIZE_LOSS if of_piece.part > 0.5 else SIZE_LOSS
    return share_over(whole, piece) > WITHIN or both > max(smaller + SIZE_GAIN, larger - loss)


def _are_halves(whole: SceneObject, piece: SceneObject, of_whole: Belief, of_piece: Belief, seen: Observation) -> bool:
    """Two ends of one thing, whose middle is hidden by another that lies across it or stands before it."""
    alike = min(of_piece.of(of_whole.kin), of_whole.of(of_piece.kin)) > SAME_NAME
    if not alike or seen.mask.ndim != 2 or abs(rise(whole, piece) + piece.box.size[2] / 2) > GAP_M:
        return False
    larger, smaller, both = _fits(whole, piece, int((of_whole.categories * of_piece.categories).argmax()))
    if both < max(smaller + SIZE_GAIN / 2, larger - SIZE_GAIN):
        return False
    ends = [np.argwhere(seen.mask == item.id) for item in (whole, piece)]
    if not all(map(len, ends)):
        return False
    rows, columns = np.linspace(ends[0].mean(0), ends[1].mean(0), 30).astype(int).T
    between = set(seen.mask[rows, columns].tolist()) - {0, whole.id, piece.id}
    return len(between) == 1 and between.isdisjoint(seen.surfaces)


def _is_handle(whole: SceneObject, piece: SceneObject, of_whole: Belief, of_piece: Belief) -> bool:
    """A nameless piece that does not stand on the table, and with which its neighbour's size suits its name."""
    if of_piece.certainty >= VAGUE_NAME or of_whole.of((*STACKABLE, *HOLDERS)) > 0.5:
        return False
    larger, _, both = _fits(whole, piece, int(of_whole.categories.argmax()))
    return both > larger - SIZE_GAIN / 2


def _is_face(whole: SceneObject, piece: SceneObject, of_whole: Belief, of_piece: Belief) -> bool:
    """A flat or nameless piece that lies within a solid thing's box."""
    assert piece.points is not None
    flat_namesake = min(piece.box.size) < FACE_M and of_piece.of(of_whole.kin) > SAME_NAME
    if of_whole.of(HOLDERS) > 0.5 or not (flat_namesake or of_piece.certainty < VAGUE_NAME):
        return False
    return bool(np.mean(outside_m(whole, piece.points) < GAP_M) > WITHIN)


def _is_neck(whole: SceneObject, piece: SceneObject, of_whole: Belief) -> bool:
    """Nothing stands on a bottle but its own neck, cap or sprayer."""
    on_top = rise(whole, piece) > -GAP_M and share_over(whole, piece) > WITHIN
    return on_top and of_whole.of(("bottle",)) > 0.6 and math.prod(piece.box.size) < 0.4 * math.prod(whole.box.size)


def _is_base(top: SceneObject, base: SceneObject, of_top: Belief, of_base: Belief) -> bool:
    """A lamp's shade and a plant's leaves look like the whole thing, and what holds them up like something else."""
    if of_top.of(ON_A_BASE) < 0.5 or of_base.of(("furniture", *STACKABLE)) > 0.5:
        return False
    x, y, z = np.subtract(base.box.center, top.box.center) @ top.box.rotation
    return bool(z < -top.box.size[2] / 2 and max(math.hypot(x, y) * 2.5, *base.box.size[:2]) < 1.3 * max(top.box.size))
