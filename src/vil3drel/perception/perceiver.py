"""Objects from one frame or cloud."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Vector
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.describe import describe
from vil3drel.perception.instances import find_instances, find_patches
from vil3drel.perception.levelled import level_cloud, level_frame
from vil3drel.perception.naming import name_objects
from vil3drel.perception.observation import Observation
from vil3drel.perception.surfels import components
from vil3drel.perception.things import segments_of


class Perceiver:
    def __init__(self, config: PerceptionConfig | None = None) -> None:
        self.config = config or PerceptionConfig()

    def perceive(self, reading: Frame | Cloud, gravity: Vector | None = None) -> Observation:
        return self.name(self.refine(self.segment(reading, gravity)))

    def segment(self, reading: Frame | Cloud, gravity: Vector | None = None) -> Observation:
        if isinstance(reading, Cloud):
            view = level_cloud(reading, gravity)
            free = np.ones(len(view.surfels.points), np.int32)
            for surface in view.surfaces:
                free[surface.indices] = 0
            return describe(view, segments_of(view, components(view.surfels.neighbours, free)))
        view = level_frame(reading, self.config.max_range_m, gravity)
        _, things = find_instances(view.surfels, view.surfaces, find_patches(view.surfels, view.surfaces))
        return describe(view, segments_of(view, things))

    def refine(self, observation: Observation) -> Observation:
        return replace(observation, refined=True)

    def name(self, observation: Observation, ids: Collection[int] | None = None) -> Observation:
        return name_objects(observation, ids)

    def warm_up(self) -> None:
        pass
