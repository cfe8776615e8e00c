"""What perception makes of one reading."""

from dataclasses import dataclass, field

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, Vector
from vil3drel.core.scene import Scene


@dataclass(frozen=True, eq=False)
class Observation:
    """`scene` is in the world frame where the reading has a pose. Each object carries a sample of its `points`.

    `mask` (uint16) gives the object's id at each pixel of a frame or point of a cloud, and 0 for none.
    `supports` maps an object's id to the id of what it rests on.
    `surfaces` maps the ids of large planes to "floor", "wall" or "table". They are objects too.
    `parents` maps an object to the larger one whose outline holds it, until naming tells a pillow from a drawer.
    `doubtful` holds the ids that only the image suggests, which stay if they get a clear name.
    `detections` maps ids to the detector's label and score.
    `part_shares` maps named ids to the probability that the crop shows only a part of something.
    `light_gains` are the factors for red, green and blue that make the light neutral.
    `refined` says whether networks have had their say on the instances.
    """

    reading: Frame | Cloud
    scene: Scene
    mask: Array
    supports: dict[int, int] = field(default_factory=dict)
    surfaces: dict[int, str] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    doubtful: frozenset[int] = frozenset()
    detections: dict[int, tuple[str, float]] = field(default_factory=dict)
    part_shares: dict[int, float] = field(default_factory=dict)
    light_gains: Vector = (1.0, 1.0, 1.0)
    refined: bool = False

    @property
    def things_mask(self) -> Array:
        """`mask` without the floor, walls and tables, and without pixels that have no depth."""
        kept = ~np.isin(self.mask, list(self.surfaces))
        return self.mask * (kept & (self.reading.depth_m > 0) if isinstance(self.reading, Frame) else kept)
