"""A trial: a table, a person across it from the robot, what they say, and how they look and point in each setting.

Nothing here needs a renderer, except `Trial.render`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import DOWN, Array
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.inputs.object_table import plain_name
from vil3drel.sim import tabletop as tables
from vil3drel.sim.cameras import Shot, Size
from vil3drel.sim.models.library import Models, built_in
from vil3drel.sim.models.mesh import unit
from vil3drel.sim.people.avatar import AVATARS, SIDES, load_avatar
from vil3drel.sim.people.performance import Moment, Performance, Unreachable, perform
from vil3drel.sim.people.posing import Stance
from vil3drel.sim.people.timing import Timing
from vil3drel.sim.settings import NEUTRAL, PERSPECTIVES, Sentence, Setting
from vil3drel.sim.stage import Item, Stage
from vil3drel.sim.wording import Describer

if TYPE_CHECKING:
    from vil3drel.sim.renderer import Renderer, Rendering

# A target is this far from its copies, so that a gesture can single it out.
COPY_DISTANCE_M = 0.2
# The wrong object is this far from everything of the target's kind, on the table and as the person sees it.
WRONG_DISTANCE_M, WRONG_ANGLE_DEG = 0.3, 15.0
# From the table's edge to the person's hips: room to raise an arm.
STANDING_BACK_M = (0.5, 0.68)
RIGHT_HAND_CHANCE = 0.7
# As in the paper, locations (template 3) are said as often as relations (4 and 5).
TEMPLATE_WEIGHTS = {1: 1, 2: 1, 3: 2, 4: 1, 5: 1}
CHAIR_ID, ATTEMPTS = 99, 60
# Hardly any target is out of reach, so this many in one trial means that the script asks the impossible.
MAX_UNREACHABLE = 4


@dataclass(frozen=True)
class Script:
    """What to fix in a trial. Whatever is left as it is, is drawn at random.

    `objects` are categories, and get the ids 2, 3, ...; `target` is such an id, or a category. `wording` is a
    template's number or a sentence of your own. `error_deg` is how far the pointing misses: (to the right, up).
    """

    objects: Sequence[str] = ()
    target: int | str | None = None
    wording: int | str | None = None
    perspective: str | None = None
    avatar: str | None = None
    hand: str | None = None
    timing: Timing | None = None
    error_deg: tuple[float, float] | None = None
    seated: bool = False
    cluttered: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("perspective", PERSPECTIVES), ("avatar", AVATARS), ("hand", tuple(SIDES))):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        if not isinstance(self.wording, str) and self.wording not in (None, *TEMPLATE_WEIGHTS):
            raise InputError(f"wording must be a template from 1 to 5, or a sentence, not {self.wording!r}")
        if self.error_deg is not None and (np.shape(self.error_deg) != (2,) or not np.isfinite(self.error_deg).all()):
            raise InputError(f"error_deg must be two angles, to the right and up, not {self.error_deg!r}")
        if isinstance(self.target, int) and not 2 <= self.target < 2 + len(self.objects):
            raise InputError(f"the target {self.target} is not among the objects, whose ids count up from 2")


@dataclass(frozen=True, eq=False)
class Trial:
    """`sentence` is the one that is said, and `sentences` all the variants. Each has its like in `absent_sentences`,
    which name something that is not there. `anchor` and `wrong` are None only where all objects are of one kind.
    """

    tabletop: tables.Tabletop
    target: Item
    anchor: Item | None
    relations: dict[str, str]
    wrong: Item | None
    sentence: Sentence
    sentences: tuple[Sentence, ...]
    absent_sentences: tuple[Sentence, ...]
    viewpoints: dict[str, Viewpoint]
    describer: Describer
    performances: dict[Setting, Performance]

    @property
    def stage(self) -> Stage:
        return self.tabletop.stage

    @property
    def avatar(self) -> str:
        return self.performances[Setting.ONLY_OBJECTS].avatar.name

    @property
    def timing(self) -> Timing:
        return self.performances[Setting.ONLY_OBJECTS].timing

    def scene(self, stamp: float = 0.0) -> Scene:
        """The truth, with the exo camera as its observer."""
        return self.stage.scene(self.tabletop.exo, stamp)

    def indicated(self, setting: Setting | str) -> Item | None:
        """What the person looks or points at."""
        chosen = Setting.parse(setting)
        return None if chosen is Setting.ONLY_OBJECTS else self.wrong if chosen.wrong else self.target

    def at(self, t: float | None = None, setting: Setting | str = Setting.BOTH_GAZE_GESTURE) -> Moment:
        """The person `t` seconds in, or in the still. In `onlyObjects` they are at rest, and are not drawn."""
        if (chosen := Setting.parse(setting)) not in self.performances:
            raise InputError(f"{chosen} needs an object of another kind than the target")
        return self.performances[chosen].at(t)

    def shot(self, view: str, moment: Moment) -> Shot:
        shots = {"ego": moment.ego, "exo": self.tabletop.exo, "top": self.tabletop.top, "near": self.tabletop.near}
        if view not in shots:
            raise InputError(f"there is no view {view!r}. There are: {', '.join(shots)}")
        return shots[view]

    def render(
        self,
        renderer: "Renderer",
        view: str = "exo",
        moment: Moment | None = None,
        size: Size = (640, 480),
        noise: Generator | None = None,
        antialias: bool = False,
    ) -> "Rendering":
        """`moment` comes from `at`. Render all views of one moment together, and its shadows are drawn once."""
        moment = moment or self.at()
        person = None if moment.performance is self.performances[Setting.ONLY_OBJECTS] else moment.mesh
        return renderer.render(self.stage, self.shot(view, moment), size, person, noise, moment.t, antialias)


def trial(seed: int, index: int = 0, script: Script | None = None, models: Models | None = None) -> Trial:
    """Depends on nothing but its arguments."""
    if min(seed, index) < 0:
        raise InputError(f"the seed and the index must not be negative, but are {seed} and {index}")
    rng, script, models = np.random.default_rng([seed, index]), script or Script(), models or built_in("tabletop")
    empty = tables.empty_tabletop(rng)
    resting = _resting_person(empty, script, rng)
    if script.seated:
        empty = _with_chair(empty, resting.stance)
    count, shots = tables.object_count(rng, script.cluttered), [empty.exo, resting.at().ego]
    among = [script.target] if isinstance(script.target, str) else []
    unreachable = 0
    for attempt in range(ATTEMPTS):
        items = tables.choose_objects(rng, models, 0 if script.objects else count, script.objects or among)
        if among and plain_name(among[0]) not in (item.category for item in items):
            raise InputError(f"the target {among[0]!r} is not among the objects")
        if laid := (tables.heap if script.cluttered else tables.spread)(empty, items, rng, shots):
            # Every variant can be said of an object with a colour word, so others are a last resort.
            for target in _targets(laid.stage.objects, script, rng, any_colour=attempt > ATTEMPTS // 2):
                try:
                    if found := _refer(laid, target, resting, script, models, rng):
                        return found
                except Unreachable:
                    if (unreachable := unreachable + 1) == MAX_UNREACHABLE:
                        raise
    raise InputError("the objects do not fit on the table, in view and far enough apart; use fewer or smaller ones")


def _resting_person(empty: tables.Tabletop, script: Script, rng: Generator) -> Performance:
    # Everything is drawn even where the script fixes it, so that fixing one thing leaves the table as it was.
    avatar, hand = str(rng.choice(AVATARS)), "right" if rng.random() < RIGHT_HAND_CHANCE else "left"
    timing, x, back = Timing.random(rng), rng.uniform(-0.25, 0.25), rng.uniform(*STANDING_BACK_M)
    stance = Stance(x, empty.table.size[1] / 2 + back, rng.uniform(-0.12, 0.12) - 0.4 * x, script.seated)
    person = load_avatar(script.avatar or avatar)
    return perform(person, stance, empty.exo.position, rng, hand=script.hand or hand, timing=script.timing or timing)


def _with_chair(empty: tables.Tabletop, stance: Stance) -> tables.Tabletop:
    model = built_in("room")["chair"][0]
    chair = Item(CHAIR_ID, "chair", model.mesh, (stance.x, stance.y - 0.04, 0), stance.heading, model=model)
    return replace(empty, stage=replace(empty.stage, furniture=(*empty.stage.furniture, chair)))


def _targets(objects: Sequence[Item], script: Script, rng: Generator, any_colour: bool) -> Iterator[Item]:
    for item in (objects[index] for index in rng.permutation(len(objects))):
        copies = [other for other in objects if other.category == item.category and other is not item]
        asked = script.target == item.id or plain_name(script.target) == item.category
        allowed = asked if script.target is not None else item.colour or any_colour
        if allowed and all(math.dist(copy.box.center, item.box.center) >= COPY_DISTANCE_M for copy in copies):
            yield item


def _wrong_objects(objects: Sequence[Item], target: Item, head: Array) -> list[Item]:
    alike = np.array([item.box.center for item in objects if item.category == target.category])
    return [
        item
        for item in objects
        if np.linalg.norm(alike - item.box.center, axis=1).min() >= WRONG_DISTANCE_M
        and (unit(alike - head) @ unit(item.box.center - head)).max() <= math.cos(math.radians(WRONG_ANGLE_DEG))
    ]


def _absent_object(stage: Stage, models: Models, rng: Generator) -> Item:
    """Drawn as a target is, so that its words alone do not give it away."""
    present = [item.category for item in stage.items]
    for pool in [models] * ATTEMPTS + [built_in("tabletop")] * ATTEMPTS:
        category = tables.new_category(rng, pool, present)
        if category and (item := tables.new_object(rng, tables.pick(pool[category], rng), 0)).colour:
            return item
    raise InputError("every kind of object is on the table, so none can be absent")


def _refer(
    laid: tables.Tabletop, target: Item, resting: Performance, script: Script, models: Models, rng: Generator
) -> Trial | None:
    objects, idle = laid.stage.objects, resting.at().cues
    viewpoints = {"ego": Viewpoint(idle.head, idle.gaze), "exo": Viewpoint.of_camera(laid.exo.pose, DOWN)}
    describer = Describer(objects, laid.table, viewpoints)
    anchor, wrongs = describer.choose_anchor(target, rng), _wrong_objects(objects, target, np.array(idle.head))
    if not (anchor and wrongs) and any(item.category != target.category for item in objects):
        return None
    wrong = wrongs[rng.integers(len(wrongs))] if wrongs else None
    attribute = str(rng.choice(["size", "colour"]))
    sentences = describer.sentences(target, anchor, attribute)
    absent = describer.sentences(target, anchor, attribute, _absent_object(laid.stage, models, rng))
    performances, obstacles = {Setting.ONLY_OBJECTS: resting}, [item.box for item in (*objects, laid.table)]
    for setting, seed in zip(Setting, rng.integers(2**32, size=len(Setting)), strict=True):
        if setting not in performances and (meant := wrong if setting.wrong else target):
            look_at, point_at = (meant.box.center if used else None for used in (setting.gazes, setting.points))
            performances[setting] = perform(
                *(resting.avatar, resting.stance, resting.listener, np.random.default_rng(seed), look_at, point_at),
                *(obstacles, resting.hand, resting.timing, script.error_deg),
            )
    said = _said(sentences, target, script, rng)
    related, relations = anchor or (None, {})
    return Trial(laid, target, related, relations, wrong, said, sentences, absent, viewpoints, describer, performances)


def _said(sentences: Sequence[Sentence], target: Item, script: Script, rng: Generator) -> Sentence:
    if isinstance(script.wording, str):
        return Sentence(script.wording, perspective=script.perspective or NEUTRAL, fits=(target.id,))
    choices = [s for s in sentences if script.wording in (None, s.template)]
    choices = [s for s in choices if script.perspective in (None, s.perspective) or script.wording in (1, 2)]
    if not choices:
        raise InputError(f"template {script.wording} needs a target with one main colour, or an object of another kind")
    templates = [sentence.template for sentence in choices]
    weights = np.array([TEMPLATE_WEIGHTS[template] / templates.count(template) for template in templates])
    return choices[rng.choice(len(choices), p=weights / weights.sum())]
