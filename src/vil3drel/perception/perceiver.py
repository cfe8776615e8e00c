"""Objects from one frame or cloud."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Vector
from vil3drel.perception.config import NO_MODEL, PerceptionConfig
from vil3drel.perception.describe import describe
from vil3drel.perception.detector import Detector
from vil3drel.perception.instances import find_instances, find_patches
from vil3drel.perception.levelled import level_cloud, level_frame
from vil3drel.perception.masks import Segmenter
from vil3drel.perception.naming import name_objects
from vil3drel.perception.observation import Observation
from vil3drel.perception.outlines import lift
from vil3drel.perception.proposals import propose
from vil3drel.perception.selection import select
from vil3drel.perception.sketch import sketch_of
from vil3drel.perception.surfels import components
from vil3drel.perception.things import segments_of

T = TypeVar("T")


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
        things = find_instances(view.surfels, view.surfaces, find_patches(view.surfels, view.surfaces))
        return describe(view, segments_of(view, things))

    def refine(self, observation: Observation) -> Observation:
        frame = observation.reading
        if isinstance(frame, Cloud) or frame.color is None or self._segmenter is None:
            return replace(observation, refined=True)
        view = level_frame(frame, self.config.max_range_m, observation.scene.gravity)
        patches = find_patches(view.surfels, view.surfaces)
        segments = segments_of(view, find_instances(view.surfels, view.surfaces, patches))
        sketch = sketch_of(view, frame.color, segments, patches)
        detections = self._detector.detect(frame.color) if self._detector else []
        choices = select(propose(self._segmenter.read(frame.color), sketch, detections), sketch)
        return replace(describe(*lift(view, segments, choices)), refined=True)

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        return self._load(Segmenter, self.config.segmenter)

    @cached_property
    def _detector(self) -> Detector | None:
        return self._load(Detector, self.config.detector)

    def _load(self, kind: Callable[[str, str, int | None], T], model: str) -> T | None:
        return None if model == NO_MODEL else kind(model, self.config.device, self.config.threads or None)

    def name(self, observation: Observation, ids: Collection[int] | None = None) -> Observation:
        return name_objects(observation, ids)

    def warm_up(self) -> None:
        pass
