"""A scene with what gestures and replies need from it, each worked out once and only when first needed."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from vil3drel.core.cues import Cues
from vil3drel.core.geometry import Array, levelling_rotation
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.grounding.gestures import Gesture, weigh_gesture
from vil3drel.language.descriptions import STRUCTURES
from vil3drel.language.utterance import plain_words
from vil3drel.perception.people.posture import hangs
from vil3drel.world.catalogue import CATALOGUE

# A ray that passes a mug also hits the table under it. Things wider than this are less likely to be what is meant,
# by their area, down to a least share; walls, floors and people are hardly ever meant.
HANDY_WIDTH_M = 0.45
FURNITURE_SALIENCE = 0.1
BACKDROP_SALIENCE = 0.01
SURFACES = frozenset(("table", "desk", "counter", "workbench", "shelf", "bookshelf", "windowsill", "rug"))


class Stage:
    def __init__(self, scene: Scene):
        self.scene = scene

    @cached_property
    def layout(self) -> Layout:
        return Layout.from_scene(self.scene)

    @cached_property
    def names(self) -> frozenset[str]:
        """Taught objects and other people's detectors bring names that the catalogue lacks."""
        names = {plain_words(name) for name in {name for item in self.scene.objects for name, _ in item.names}}
        return frozenset(names | {name.rpartition(" ")[2] for name in names})

    @cached_property
    def robot_view(self) -> Viewpoint | None:
        return Viewpoint.of_camera(self.scene.observer, self.scene.gravity) if self.scene.observer else None

    @cached_property
    def salience(self) -> Array:
        by_width = (HANDY_WIDTH_M / self.layout.sizes[:, :2].max(axis=1).clip(HANDY_WIDTH_M)) ** 2
        backdrop = [item.label in STRUCTURES or item.label == "person" for item in self.scene.objects]
        return np.where(backdrop, BACKDROP_SALIENCE, by_width.clip(FURNITURE_SALIENCE))

    @cached_property
    def _level(self) -> Array:
        return levelling_rotation(self.scene.gravity)

    @cached_property
    def _edges(self) -> Array:
        cos, sin = np.cos(self.layout.yaws), np.sin(self.layout.yaws)
        zero = np.zeros_like(cos)
        rotations = np.stack([cos, -sin, zero, sin, cos, zero, zero, zero, zero + 1], axis=1).reshape(-1, 3, 3)
        return rotations * self.layout.sizes[:, None]

    def is_surface(self, index: int) -> bool:
        """Whether it is there to hold other things, one of which perception may have missed."""
        label = self.scene.objects[index].label
        words = CATALOGUE[label].words if label in CATALOGUE else (label,)
        return label in STRUCTURES or not SURFACES.isdisjoint(words)

    def without_hanging_arm(self, cues: Cues) -> Cues:
        """Other people's trackers may report the hand whatever it is doing."""
        resting = cues.fingertip and hangs(np.subtract(cues.fingertip, cues.head), self._level[2])
        return replace(cues, fingertip=None) if resting else cues

    def gesture(self, cues: Cues) -> Gesture | None:
        level, observer = self._level, self.scene.observer
        head = level @ cues.head
        pointing = None if cues.fingertip is None else level @ cues.fingertip - head
        gaze = None if cues.gaze is None else level @ cues.gaze
        robot = None if observer is None else level @ observer.position
        return weigh_gesture(self.layout.centers, self._edges, head, pointing, gaze, robot)
