"""Furnished rooms for a moving robot, in which things can be added, moved and taken away."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.random import Generator

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, as_vector
from vil3drel.sim import interior
from vil3drel.sim.cameras import Shot
from vil3drel.sim.models.library import Model, Models, built_in, known_categories
from vil3drel.sim.placing import is_clear, put_on
from vil3drel.sim.stage import Item, Stage
from vil3drel.sim.tabletop import choose_objects, new_category, new_object, pick
from vil3drel.sim.tours import Floor
from vil3drel.sim.visibility import visible_shares
from vil3drel.world.arrangement import Arrangement
from vil3drel.world.catalogue import CATALOGUE
from vil3drel.world.rooms import generate_room

MIN_SIDE_M, HEIGHT_M, MIN_FURNITURE = 3.8, 2.7, 6
SURFACE_COUNT, SURFACE_HEIGHT_M, OBJECTS_A_SURFACE = (2, 4), (0.35, 1.0), 3
# A model is stretched toward its box in the layout by no more than this.
STRETCH = 1.15
FIRST_FURNITURE_ID, MIN_VISIBLE_SHARE, GAP_M = 150, 0.7, 0.06
# A moved object goes at least this far, so that nobody could take it for the same place.
MIN_MOVE_M = 0.4
ATTEMPTS = 500


@dataclass(frozen=True, eq=False)
class Room:
    """`stops` holds the view of each surface, by its id. Every loose object is in plain sight from one of them."""

    stage: Stage
    floor: Floor
    stops: dict[int, Shot]
    models: Models
    next_id: int = 1

    def tour(self, rate_hz: float = 10.0) -> list[Shot]:
        """Once round, pausing at each stop. It ends where it began, so it can be repeated after a change."""
        return self.floor.tour(list(self.stops.values()), rate_hz)

    def added(self, rng: Generator, category: str | None = None) -> "Room":
        """The new object is the last of `stage.objects`. No id is ever used twice."""
        category = category or new_category(rng, self.models, (item.category for item in self.stage.items))
        name = known_categories([category or next(iter(self.models))], self.models)[0]
        return self._placed(new_object(rng, pick(self.models[name], rng), self.next_id), rng)

    def moved(self, id_: int, rng: Generator) -> "Room":
        item = self.stage[id_]
        return self.removed(id_)._placed(item, rng, away_from=item.position)

    def removed(self, id_: int) -> "Room":
        gone = self.stage[id_]
        if gone not in self.stage.objects:
            raise InputError(f"the {gone.category} is furniture; only loose objects can be moved or removed")
        return replace(self, stage=replace(self.stage, objects=tuple(o for o in self.stage.objects if o is not gone)))

    def _placed(self, item: Item, rng: Generator, away_from: Sequence[float] = (math.inf,) * 3) -> "Room":
        for id_ in rng.choice(list(self.stops), 12).tolist():
            placed = put_on(item, self.stage[id_], self.stage.items, rng, GAP_M)
            if placed is None or math.dist(placed.position, away_from) < MIN_MOVE_M:
                continue
            beside = [placed, *(other for other in self.stage.objects if other.support == id_)]
            shares = visible_shares([*beside, *self.stage.furniture], self.stops[id_])
            if shares[: len(beside)].min() >= MIN_VISIBLE_SHARE:
                stage = replace(self.stage, objects=(*self.stage.objects, placed))
                return replace(self, stage=stage, next_id=max(self.next_id, item.id + 1))
        raise InputError(f"no surface has room in plain sight for the {item.category}")


def room(seed: int | Sequence[int] | Generator, models: Models | None = None) -> Room:
    rng, models = np.random.default_rng(seed), models or built_in("tabletop")
    for _ in range(ATTEMPTS):
        if found := _furnished(generate_room(Random(int(rng.integers(2**32)))), models, rng):
            try:
                for item in choose_objects(rng, models, OBJECTS_A_SURFACE * len(found.stops)):
                    found = found._placed(replace(item, id=found.next_id), rng)
            except InputError:
                continue
            return found
    raise InputError("no room has surfaces that these objects fit on; use smaller ones")


def _furnished(plan: Arrangement, models: Models, rng: Generator) -> Room | None:
    width, depth, _ = plan.layout.sizes[plan.labels.index("floor")]
    if min(width, depth) < MIN_SIDE_M:
        return None
    low, high = np.array([-width / 2, -depth / 2, 0]), np.array([width / 2, depth / 2, HEIGHT_M])
    furniture: list[Item] = []
    # Things of a kind match, as the chairs round a table do.
    chosen = {label: pick(built_in("room")[label], rng) for label in plan.labels if label in built_in("room")}
    for index, label in enumerate(plan.labels):
        if label in chosen and (item := _fitted(chosen[label], plan, index, furniture, high, rng)):
            furniture.append(item)
    floor = Floor(low, high, furniture)
    surfaces = [i for i in furniture if "flat" in i.traits and SURFACE_HEIGHT_M[0] < i.top < SURFACE_HEIGHT_M[1]]
    surfaces.sort(key=lambda item: -item.size[0] * item.size[1])
    stops = [(item.id, shot) for item in surfaces if (shot := floor.stop_before(item))][: SURFACE_COUNT[1]]
    if len(furniture) < MIN_FURNITURE or len(stops) < SURFACE_COUNT[0]:
        return None
    stops.sort(key=lambda stop: math.atan2(stop[1].position[1], stop[1].position[0]))
    shell, wall_rgb = interior.room_shell(rng, low, high)
    lights, ambient = interior.lighting(rng, (0, 0, 0))
    stage = Stage((), tuple(furniture), shell, lights, ambient, wall_rgb, (0, 0, 0), 0.6 * max(width, depth))
    return Room(stage, floor, dict(stops), models)


def _fitted(
    model: Model, plan: Arrangement, index: int, others: Sequence[Item], high: Array, rng: Generator
) -> Item | None:
    """A model in the place of one box: indoors, resting on something or hung, and touching nothing else."""
    label, (x, y, z), size, yaw = (
        plan.labels[index],
        plan.layout.centers[index],
        plan.layout.sizes[index],
        plan.layout.yaws[index],
    )
    placement = CATALOGUE[label].placement
    scale = np.clip(size / model.mesh.size, 1 / STRETCH, STRETCH)
    # A layout's fronts face +y, and a model's -y.
    item = Item(FIRST_FURNITURE_ID + len(others), label, model.mesh, (x, y, 0), yaw + np.pi, as_vector(scale))
    item = replace(item, paint=model.random_paint(rng), model=model)
    backward, bottom = item.box.rotation[:, 1], z - size[2] / 2
    hosts = [o for o in others if "flat" in o.traits and math.dist(o.position[:2], (x, y)) < o.radius]
    if hosts and bottom > 0.3 and label not in ("picture", "window", "wall cabinet"):
        return put_on(item, hosts[0], others, rng)
    if placement == "wall" or label == "door":
        item = item.at(
            (x, y, min(bottom, HEIGHT_M - item.size[2] - 0.05)) + 0.6 * backward * (np.abs(backward).max() > 0.999)
        )
    elif bottom > 0.05 or placement == "surface":
        return None
    # Boxes in a layout may overlap a little, as a chair does its table; solid things may not.
    for step_m in (0, 0.15, 0.3):
        moved = item.at(item.position + step_m * backward)
        beyond = (moved.footprint.max(0) - high[:2]).clip(0) + (moved.footprint.min(0) + high[:2]).clip(max=0)
        moved = moved.at(np.subtract(moved.position, np.append(beyond, 0)))
        if is_clear(moved, others, 0.01):
            return moved
    return None
