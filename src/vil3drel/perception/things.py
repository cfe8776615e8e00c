"""From labelled surfels to the segments that become objects."""

from dataclasses import dataclass

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.perception.detector import Detection
from vil3drel.perception.levelled import Levelled
from vil3drel.perception.surfaces import CEILING, HIDDEN_TOP_M, TABLE, Surface
from vil3drel.perception.surfels import members, thinned

# Fewer surfels than this are a speck, and so is anything shorter than this.
MIN_SURFELS = 30
MIN_LENGTH_M = 0.025
# A thing stands out of a surface by this many times the depth noise, over a fifth of its points.
MIN_RELIEF = 2.0
# A leg or an apron reaches to within this distance of the table's top.
UNDER_TOP_M = 0.07


@dataclass(eq=False)
class Segment:
    """`indices` are surfels. `parent` is a larger segment whose outline holds this one."""

    indices: Array
    surface: Surface | None = None
    parent: "Segment | None" = None
    doubtful: bool = False
    detection: Detection | None = None


def segments_of(view: Levelled, labels: Array) -> list[Segment]:
    """The surfaces, each table with its legs, and then the labelled things that are not noise."""
    surfaces = [Segment(surface.indices, surface) for surface in view.surfaces if surface.kind != CEILING]
    things = []
    for indices in members(labels, MIN_SURFELS).values():
        sample = thinned(indices, 100)
        points = view.surfels.points[sample]
        if np.ptp(points, axis=0).max() < MIN_LENGTH_M or lies_in(view, sample) is not None:
            continue
        table = next((segment for segment in surfaces if holds_up(points, segment.surface)), None)
        if table is None:
            things.append(Segment(indices))
        else:
            table.indices = np.concatenate([table.indices, indices])
    return surfaces + things


def lies_in(view: Levelled, sample: Array) -> Surface | None:
    """The surface from which depth cannot tell these surfels apart."""
    points, limit = view.surfels.points[sample], MIN_RELIEF * view.surfels.noise_m[sample]
    planes = np.array([(*each.plane.normal, each.plane.offset) for each in view.surfaces]).reshape(-1, 4)
    within = (abs(planes[:, :3] @ points.T - planes[:, 3:]) < limit).sum(axis=1)
    for surface, count in zip(view.surfaces, within.tolist(), strict=True):
        if count > 0.8 * len(sample) and (
            surface.kind != TABLE or surface.covers(points[len(points) // 2], HIDDEN_TOP_M)
        ):
            return surface
    return None


def holds_up(points: Array, table: Surface | None) -> bool:
    if table is None or table.kind != TABLE:
        return False
    top = points[points[:, 2].argmax()]
    near_top = -UNDER_TOP_M < top[2] - table.height_at(top) < UNDER_TOP_M / 4
    return near_top and table.covers(points.mean(0), UNDER_TOP_M)
