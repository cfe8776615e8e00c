"""Names and conventions of the released CAESAR datasets, which the writer and the reader share."""

import math
from collections.abc import Sequence

import numpy as np

from vil3drel.sim.settings import SPLITS, Setting

VERSION = 1
MANIFEST, ANNOTATIONS = "dataset.json", "data.json"
STILL, VIDEO, SKELETAL = "canonical_frame", "video", "_skeletal"
# Where data.json keeps each variant, by (template, attribute): a key of `instructions`, and which of its two strings.
SLOTS = {
    (1, ""): ("template_1_1", 2),
    (2, "colour"): ("template_1_2", 1),
    (3, "size"): ("template_2_1", 2),
    (3, "colour"): ("template_2_2", 2),
    (4, ""): ("template_3_1", 1),
    (5, "size"): ("template_3_1", 2),
    (5, "colour"): ("template_3_2", 2),
}
LOCATION_KEYS = {"ego": "absolute_location_participant", "exo": "absolute_location_observer"}

PixelBox = tuple[float, float, float, float]


def scene_name(index: int) -> str:
    return f"scene_{index:07d}"


def view_folder(setting: Setting, view: str) -> str:
    return f"{setting}/{view}_view"


def split_of(index: int, shares: Sequence[float]) -> str:
    """Multiples of the golden ratio fill the shares evenly, and a scene keeps its split as more are added."""
    place = index * (math.sqrt(5) - 1) / 2 % 1 * sum(shares)
    return SPLITS[int(np.searchsorted(np.cumsum(shares), place, side="right"))]


def corner_points(box: PixelBox | None) -> list[dict[str, float]]:
    """CAESAR-L's form of a box: bottom left, then top right, with y from the top; -1 where it is not seen."""
    left, top, right, bottom = box or (-1, -1, -1, -1)
    return [{"x": left, "y": bottom}, {"x": right, "y": top}]
