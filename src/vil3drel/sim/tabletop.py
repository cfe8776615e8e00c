"""Tables with things on them. The table is over the origin, the robot toward -y and the person toward +y."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, as_vector
from vil3drel.sim import interior
from vil3drel.sim.cameras import Shot
from vil3drel.sim.models.library import Model, Models, built_in, known_categories
from vil3drel.sim.placing import is_clear, put_against, put_atop, put_on
from vil3drel.sim.stage import TABLE_ID, Item, Stage
from vil3drel.sim.visibility import visible_shares
from vil3drel.world.catalogue import CATALOGUE

OBJECT_COUNT, CLUTTER_COUNT, MAX_OF_A_KIND = (4, 10), (8, 16), 3
# How often an object is another of a kind that is already there.
TWIN_CHANCE = 0.3
# Scales of the two sizes. They are far enough apart that anyone would say which is the larger.
SCALES = {"small": (0.82, 0.9), "large": (1.12, 1.2)}
MIN_VISIBLE_SHARE = 0.35
BACKDROP = ("bookshelf", "dresser", "cabinet", "couch", "radiator", "door", "window", "picture", "wardrobe", "shelf")
HUNG_AT_M = {"window": 0.9, "picture": 1.2}
ATTEMPTS = 200


@dataclass(frozen=True, eq=False)
class Tabletop:
    """`exo` is the robot across the table, far enough back to see a person; `near` is a robot about 1 m away."""

    stage: Stage
    exo: Shot
    top: Shot
    near: Shot

    @property
    def table(self) -> Item:
        return self.stage[TABLE_ID]


def tabletop(
    seed: int | Sequence[int] | Generator,
    cluttered: bool = False,
    objects: Sequence[str] = (),
    models: Models | None = None,
) -> Tabletop:
    """A random table, or one with the categories in `objects`, whose ids then count up from 2 in that order."""
    rng, models = np.random.default_rng(seed), models or built_in("tabletop")
    empty, count = empty_tabletop(rng), object_count(rng, cluttered)
    for _ in range(ATTEMPTS):
        items = choose_objects(rng, models, 0 if objects else count, objects)
        if laid := (heap if cluttered else spread)(empty, items, rng, [empty.exo, empty.near]):
            return laid
    raise InputError("the objects do not fit on a table with each one in view; use fewer or smaller ones")


def empty_tabletop(rng: Generator) -> Tabletop:
    table = interior.table(rng)
    _, depth, height = table.size
    low, high = rng.uniform((-3.0, -2.8, 0), (-2.2, -2.2, 0)), rng.uniform((2.2, 2.5, 3.3), (3.0, 3.2, 3.4))
    shell, wall_rgb = interior.room_shell(rng, low, high, table.colours[0][0])
    focus = as_vector((0, 0.3, height))
    lights, ambient = interior.lighting(rng, focus)
    stage = Stage((), (table, *_backdrop(rng, low, high)), shell, lights, ambient, wall_rgb, focus, 1.9)
    eye = rng.uniform((-0.15, -depth / 2 - 0.85, 1.35), (0.15, -depth / 2 - 0.7, 1.5))
    exo = Shot.looking(eye, (0, 0, eye[2] + eye[1] * np.tan(np.radians(17))), 60)
    top = Shot.looking((0, 0.48, 3.2), (0, 0.48, 0), 49, up=(0, 1, 0))
    bearing, pitch = rng.uniform(-0.35, 0.35), rng.uniform(0.55, 0.9)
    back = np.array([np.sin(bearing) * np.cos(pitch), -np.cos(bearing) * np.cos(pitch), np.sin(pitch)])
    middle = np.array([0, -0.08, height])
    return Tabletop(stage, exo, top, Shot.looking(middle + rng.uniform(1.0, 1.15) * back, middle, 58))


def _backdrop(rng: Generator, low: Array, high: Array) -> list[Item]:
    """Furniture along the far wall. Its ids are above those of any table's objects."""
    items: list[Item] = []
    for category in rng.choice(BACKDROP, rng.integers(2, 5), replace=False).tolist():
        model = pick(built_in("room")[category], rng)
        width, depth, _ = model.mesh.size
        x = rng.uniform(low[0] + width / 2, high[0] - width / 2)
        position = as_vector((x, high[1] - depth / 2 - 0.01, HUNG_AT_M.get(category, 0)))
        item = Item(100 + len(items), category, model.mesh, position, paint=model.random_paint(rng), model=model)
        if is_clear(item, items, 0.05):
            items.append(item)
    return items


def pick(models: Sequence[Model], rng: Generator) -> Model:
    return models[int(rng.integers(len(models)))]


def confusable(first: str, second: str) -> bool:
    """Whether one's name might be said of the other: a mug is a cup, and a wine bottle a bottle."""

    def words(name: str) -> set[str]:
        nouns = CATALOGUE[name].words if name in CATALOGUE else (name,)
        return {*nouns, *(noun.split()[-1] for noun in nouns)}

    return first in words(second) or second in words(first)


def new_category(rng: Generator, models: Models, present: Iterable[str]) -> str | None:
    """One that nobody would take for any of those present."""
    names, taken = list(models), set(present)
    shuffled = (names[index] for index in rng.permutation(len(names)))
    return next((name for name in shuffled if not any(confusable(name, other) for other in taken)), None)


def new_object(rng: Generator, model: Model, id_: int) -> Item:
    scale = rng.uniform(*SCALES[rng.choice(list(SCALES))])
    yaw, paint = rng.uniform(-np.pi, np.pi), model.random_paint(rng)
    return Item(id_, model.category, model.mesh, yaw=yaw, scale=(scale,) * 3, paint=paint, model=model)


def object_count(rng: Generator, cluttered: bool) -> int:
    return int(rng.integers(*(CLUTTER_COUNT if cluttered else OBJECT_COUNT), endpoint=True))


def choose_objects(rng: Generator, models: Models, count: int, wanted: Sequence[str] = ()) -> list[Item]:
    """The `wanted` categories, and others up to `count`. Those of a kind share a model, so scale tells their size."""
    kinds = known_categories(wanted, models)
    while len(kinds) < count:
        repeatable = [kind for kind in kinds if kinds.count(kind) < MAX_OF_A_KIND]
        fresh = None if repeatable and rng.random() < TWIN_CHANCE else new_category(rng, models, kinds)
        if not (fresh or repeatable):
            break
        kinds.append(fresh or str(rng.choice(repeatable)))
    chosen = {kind: pick(models[kind], rng) for kind in dict.fromkeys(kinds)}
    return [new_object(rng, chosen[kind], TABLE_ID + 1 + index) for index, kind in enumerate(kinds)]


def spread(empty: Tabletop, items: Sequence[Item], rng: Generator, shots: Sequence[Shot]) -> Tabletop | None:
    """With a gap around each, and each partly visible in every shot; None if they would not go."""
    return _lay(empty, items, shots, MIN_VISIBLE_SHARE, lambda item, placed: put_on(item, empty.table, placed, rng))


def heap(empty: Tabletop, items: Sequence[Item], rng: Generator, shots: Sequence[Shot]) -> Tabletop | None:
    """Crowded toward the middle: touching, stacked, and some on their sides."""

    def put(item: Item, placed: Sequence[Item]) -> Item | None:
        if item.model and "lies" in item.traits and rng.random() < 0.35:
            # A box on its side is still flat on top, and a can is not.
            traits = item.traits if "box" in item.category else item.traits - {"flat"}
            model = replace(item.model, tipped=True, traits=traits)
            item = replace(item, mesh=model.mesh, model=model)
        stacks = (put_atop(item, placed[index], placed, rng) for index in rng.permutation(len(placed)))
        if rng.random() < 0.6 and (stacked := next(filter(None, stacks), None)):
            return stacked
        if placed and rng.random() < 0.8:
            return put_against(item, placed[int(rng.integers(len(placed)))], empty.table, placed, rng)
        return put_on(item, empty.table, placed, rng, gap_m=0, spread=0.6)

    return _lay(empty, items, shots, MIN_VISIBLE_SHARE / 3, put)


def _lay(
    empty: Tabletop,
    items: Sequence[Item],
    shots: Sequence[Shot],
    min_share: float,
    put: Callable[[Item, Sequence[Item]], Item | None],
) -> Tabletop | None:
    placed: list[Item] = []
    for item in sorted(items, key=lambda item: -item.size[0] * item.size[1]):
        tried = filter(None, (put(item, placed) for _ in range(8)))
        in_view = (new for new in tried if all(visible_shares([*placed, new], s).min() >= min_share for s in shots))
        if (found := next(in_view, None)) is None:
            return None
        placed.append(found)
    return replace(empty, stage=replace(empty.stage, objects=tuple(sorted(placed, key=lambda item: item.id))))
