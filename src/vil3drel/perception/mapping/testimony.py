"""What the views of an entry say about whether it is a whole thing: how it is outlined, and what depth makes of it."""

import math
from dataclasses import dataclass

import numpy as np

from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array
from vil3drel.perception.observation import Observation
from vil3drel.perception.surfels import compiled

# What one keyframe says about a piece, with the usual values, which stand in where there is no image.
USUAL_LOOK = {"solid angle": -3.9, "hidden outline": 0.06, "faint outline": 0.18, "looks a part": 0.1, "detected": 0.2}
# An outline is judged between points this many radians inside and outside it: colour and depth disagree at an edge.
EDGE_RAD = 0.006
# Something else is in front there when it is nearer by this much, plus this share of the range.
JUMP_M, JUMP_SHARE = 0.015, 0.02
# The same colour goes on where no channel differs by more.
SAME_LEVEL = 22
MEMORY_FRAMES = 15


@dataclass(eq=False)
class Testimony:
    """`look` is the mean over its keyframes, in the order of `USUAL_LOOK`.

    `alone` is the share of it that recent frames showed as a piece of about its own size, and not as a part of a
    larger piece, as a bare surface, or as empty space.
    """

    look: Array | None = None
    alone: float = 0.5
    looks: int = 0
    frames: int = 0

    def add_look(self, look: Array) -> None:
        self.looks += 1
        self.look = look if self.look is None else self.look + (look - self.look) / self.looks

    def add_frame(self, alone: float) -> None:
        self.frames += 1
        self.alone += (alone - self.alone) / min(self.frames, MEMORY_FRAMES)


def looks(observation: Observation) -> dict[int, Array]:
    """By the id of each named piece."""
    frame, ids = observation.reading, [item.id for item in observation.scene.objects]
    if not isinstance(frame, Frame) or frame.color is None:
        return dict.fromkeys(ids, np.array(list(USUAL_LOOK.values())))
    mask, depth_m, colour = map(np.ascontiguousarray, (observation.mask, frame.depth_m.astype(np.float32), frame.color))
    count = max([int(observation.mask.max()), *ids]) + 1
    area, outline, hidden, faint = _count(mask, depth_m, colour, count, math.ceil(EDGE_RAD * frame.camera.fx)).T
    shown = np.column_stack(
        [np.log((area + 1) / frame.camera.fx**2), hidden / outline.clip(1), faint / outline.clip(1)]
    )
    return {
        id_: np.append(shown[id_], (observation.part_shares.get(id_, 0), id_ in observation.detections)) for id_ in ids
    }


@compiled
def _count(mask: Array, depth: Array, colour: Array, ids: int, reach: int) -> Array:
    """For each id its pixels, the length of its outline, and how much of that is hidden, and how much faint."""
    counts, (height, width) = np.zeros((ids, 4)), mask.shape
    for row in range(reach, height - reach):
        for column in range(reach, width - reach):
            id_ = mask[row, column]
            counts[id_, 0] += 1
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                outer = row + reach * down, column + reach * right
                if mask[row + down, column + right] == id_ or mask[outer] == id_:
                    continue
                inner = row - reach * down, column - reach * right
                if mask[inner] != id_:
                    inner = row, column
                faint = True
                for channel in range(3):
                    faint &= abs(float(colour[inner][channel]) - float(colour[outer][channel])) < SAME_LEVEL
                counts[id_, 1] += 1
                counts[id_, 2] += 0 < depth[outer] < (1 - JUMP_SHARE) * depth[inner] - JUMP_M
                counts[id_, 3] += faint
    return counts
