"""Objects of a cloud with no image."""

import numpy as np

from vil3drel.perception.levelled import Levelled
from vil3drel.perception.surfels import components
from vil3drel.perception.things import Segment, segments_of


def cloud_segments(view: Levelled) -> list[Segment]:
    free = np.ones(len(view.surfels.points), np.int32)
    for surface in view.surfaces:
        free[surface.indices] = 0
    return segments_of(view, components(view.surfels.neighbours, free))
