"""Simulated tabletops from noisy pixels, with the truth known: sentences, box centres and names."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from vil3drel.core.answer import Answer
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.perception.overlap import box_iou
from vil3drel.perception.perceiver import Perceiver
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.stage import Item
from vil3drel.sim.tabletop import Tabletop, tabletop
from vil3drel.sim.wording import Describer

MIN_IOU = 0.25
TOP_NAMES = 5
# The template that places an object by the table's thirds; "the back left corner mug" is not something people say.
BY_THIRDS = 3


@dataclass
class Tally:
    """One entry for each sentence or true object. An object that was not found has no name and no centre error."""

    sentences_right: list[bool] = field(default_factory=list)
    wrong_boxes: list[bool] = field(default_factory=list)
    found: list[bool] = field(default_factory=list)
    name_first: list[bool] = field(default_factory=list)
    name_in_top: list[bool] = field(default_factory=list)
    centre_errors_m: list[float] = field(default_factory=list)


def score_table(
    seed: int,
    cluttered: bool,
    perceiver: Perceiver,
    ask: Callable[[Scene, str], Answer],
    renderer: Renderer,
    tally: Tally,
) -> None:
    table, rng = tabletop(seed, cluttered), np.random.default_rng(seed)
    frame = renderer.render(table.stage, table.near, size=(640, 480), noise=rng).frame
    scene = perceiver.perceive(frame).scene
    assert scene.observer is not None
    describer = _describer(table, Viewpoint.of_camera(scene.observer, scene.gravity))
    for item in table.stage.objects:
        best = max(scene.objects, key=lambda seen: box_iou(seen.box, item.box), default=None)
        names = []
        tally.found.append(best is not None and box_iou(best.box, item.box) >= MIN_IOU)
        if best is not None and tally.found[-1]:
            tally.centre_errors_m.append(float(np.linalg.norm(np.subtract(best.box.center, item.box.center))))
            names = [name for name, _ in best.names]
        tally.name_first.append(item.category in names[:1])
        tally.name_in_top.append(item.category in names[:TOP_NAMES])
        if sentence := _sentence(describer, item, rng):
            target = ask(scene, sentence).target
            tally.sentences_right.append(target is not None and box_iou(target.box, item.box) >= MIN_IOU)
            tally.wrong_boxes.append(target is not None and not tally.sentences_right[-1])


def _describer(table: Tabletop, camera: Viewpoint) -> Describer:
    x, y, z = camera.position
    return Describer(table.stage.objects, table.table, {"exo": camera, "ego": Viewpoint((-x, -y, z))})


def _sentence(describer: Describer, item: Item, rng: np.random.Generator) -> str | None:
    """One that fits this object alone, from the camera's side."""
    sentences = describer.sentences(item, describer.choose_anchor(item, rng), "colour")
    clear = [s.text for s in sentences if s.fits == (item.id,) and s.perspective != "ego" and s.template != BY_THIRDS]
    return clear[rng.integers(len(clear))] if clear else None
