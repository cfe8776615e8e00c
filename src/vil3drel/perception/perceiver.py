"""Objects from one frame or cloud. Geometry finds them, SAM outlines them, and an image-text model names them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy.special import softmax

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import Array, Vector
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.perception.appearance import SHARPNESS, Appearance
from vil3drel.perception.colours import perceived_colours
from vil3drel.perception.config import NO_MODEL, PerceptionConfig
from vil3drel.perception.crops import central_object, clarities, crops_of, cut_off_ids, inner_pixels
from vil3drel.perception.describe import describe
from vil3drel.perception.detector import Detector
from vil3drel.perception.instances import find_instances, find_patches
from vil3drel.perception.levelled import level_cloud, level_frame
from vil3drel.perception.masks import Segmenter
from vil3drel.perception.naming import MAX_NAMES, Belief, Names, belief_from_crop, belief_from_shape
from vil3drel.perception.observation import Observation
from vil3drel.perception.outlines import lift
from vil3drel.perception.parts import tidy
from vil3drel.perception.proposals import propose
from vil3drel.perception.rooms import cloud_segments
from vil3drel.perception.selection import select
from vil3drel.perception.sketch import sketch_of
from vil3drel.perception.surfaces import FLOOR, TABLE, WALL
from vil3drel.perception.taught import MAX_VIEWS, TaughtObjects, taught_name, view_of
from vil3drel.perception.things import segments_of
from vil3drel.perception.twins import with_twins
from vil3drel.perception.wholes import comes_in_pieces, heaps, merged
from vil3drel.world.catalogue import CATALOGUE

# A taught or user-detected name takes at most this much, so that "the box" still finds the pill box.
OWN_NAME_SHARE = 0.7
MIN_OWN_NAME = 0.1
# The detector is there for furniture, which a smaller share of the image than this does not hold.
DETECTION_SHARE = 0.15

T = TypeVar("T")


class Perceiver:
    """`perceive` is `segment`, `refine` and `name` in turn. A network loads when it is first needed."""

    def __init__(self, config: PerceptionConfig | None = None) -> None:
        self.config = config or PerceptionConfig()
        self.taught = TaughtObjects(self.config.taught)

    def perceive(self, reading: Frame | Cloud, gravity: Vector | None = None) -> Observation:
        return self.name(self.refine(self.segment(reading, gravity)))

    def segment(self, reading: Frame | Cloud, gravity: Vector | None = None) -> Observation:
        """By geometry alone, fast enough for every frame. `gravity`, in the reading's axes, stands in for a pose."""
        if isinstance(reading, Frame):
            view = level_frame(reading, self.config.max_range_m, gravity)
            things = find_instances(view.surfels, view.surfaces, find_patches(view.surfels, view.surfaces))
            return describe(view, segments_of(view, things))
        if not len(reading.points):
            return Observation(reading, Scene((), reading.frame_id, reading.stamp), np.zeros(0, np.uint16))
        view = level_cloud(reading, gravity)
        return describe(view, cloud_segments(view))

    def refine(self, observation: Observation, known: Array | None = None) -> Observation:
        """Segments a frame again with its image, which shows flat things and whole furniture. The ids are new.

        Where the boolean image `known` is set, no time is spent, and depth alone has the say.
        """
        frame = observation.reading
        if isinstance(frame, Cloud) or frame.color is None or self._segmenter is None:
            return replace(observation, refined=True)
        view = level_frame(frame, self.config.max_range_m, observation.scene.gravity)
        patches = find_patches(view.surfels, view.surfaces)
        segments = segments_of(view, find_instances(view.surfels, view.surfaces, patches))
        sketch = sketch_of(view, frame.color, segments, patches)
        roomy = known is None or known.mean() < 1 - DETECTION_SHARE
        detections = self._detector.detect(frame.color) if self._detector and roomy else []
        choices = select(propose(self._segmenter.read(frame.color), sketch, detections, known), sketch)
        return replace(describe(*lift(view, segments, choices)), refined=True)

    def name(self, observation: Observation, ids: Collection[int] | None = None) -> Observation:
        """Names the objects with these ids, or all. Those that prove to be background or parts are dropped."""
        frame = observation.reading
        wanted = [
            item
            for item in observation.scene.objects
            if (ids is None or item.id in ids) and observation.surfaces.get(item.id) != FLOOR
        ]
        own = {id_: found for id_, found in observation.detections.items() if self._is_users_class(found[0])}
        if isinstance(frame, Cloud) or frame.color is None or self._appearance is None:
            # The size of a plane says something only in a scan, which shows all of it.
            kept = (WALL,) if isinstance(frame, Cloud) else (WALL, TABLE)
            shaped = [item for item in wanted if observation.surfaces.get(item.id) not in kept]
            return _renamed(observation, {item.id: belief_from_shape(item, observation).names for item in shaped}, own)
        observation, beliefs, matches = self.look_at(observation, [item.id for item in wanted])
        for heap in heaps(observation, beliefs):
            trial, of_whole, match = self.look_at(merged(observation, heap), [heap[0].id])
            if comes_in_pieces(of_whole[heap[0].id]):
                gone = {piece.id for piece in heap}
                observation, matches = trial, matches | match
                beliefs = {id_: belief for id_, belief in beliefs.items() if id_ not in gone} | of_whole
        own |= matches
        return _renamed(
            tidy(observation, with_twins(beliefs, observation), own.keys(), cut_off_ids(observation)), {}, own
        )

    def teach(
        self, name: str, views: Sequence[Observation | Frame | Cloud], ids: Sequence[int | None] | None = None
    ) -> int:
        """Learns the object with the given id, or else the most central one, in each view. Returns its view count."""
        name = taught_name(name)
        if not 1 <= len(views) <= MAX_VIEWS:
            raise InputError(f"teach from 1 to {MAX_VIEWS} views, not {len(views)}")
        if ids is not None and len(ids) != len(views):
            raise InputError(f"give one id for each view: there are {len(views)} views and {len(ids)} ids")
        learned = []
        for view, id_ in zip(views, ids or [None] * len(views), strict=True):
            reading = view.reading if isinstance(view, Observation) else view
            if isinstance(reading, Cloud) or reading.color is None or self._appearance is None:
                raise InputError("teaching needs a colour image and a namer")
            observation = view if isinstance(view, Observation) else self.perceive(view)
            item = central_object(observation, id_)
            crop = crops_of(observation, [item.id])[item.id]
            embedding = self._appearance.embed([crop])[0]
            learned.append(
                view_of(self._recoloured(item, observation, crop, embedding), self.config.namer, embedding, name)
            )
        return self.taught.add(learned)

    @property
    def devices(self) -> dict[str, str]:
        """Where each model really runs. It loads them."""
        parts = {
            self.config.namer: self._appearance,
            self.config.segmenter: self._segmenter,
            self.config.detector: self._segmenter and self._detector,
        }
        return {model: part.network.device for model, part in parts.items() if part}

    def warm_up(self) -> None:
        """Loads the networks and the taught objects now, so that a fault in them shows at once."""
        _ = self.devices, self.taught.names

    def look_at(
        self, observation: Observation, ids: Sequence[int]
    ) -> tuple[Observation, dict[int, Belief], dict[int, tuple[str, float]]]:
        """The observation with these objects' colours as they seem, what each may be, and the taught names that fit."""
        assert self._appearance is not None
        crops = crops_of(observation, ids)
        embeddings = dict(zip(crops, self._appearance.embed(list(crops.values())), strict=True))
        clarity, cut_off = clarities(observation), cut_off_ids(observation)
        objects, beliefs, matches = [], {}, {}
        for item in observation.scene.objects:
            if (embedding := embeddings.get(item.id)) is not None:
                item = self._recoloured(item, observation, crops[item.id], embedding)
                evidence = SHARPNESS * clarity[item.id] * self._appearance.looks @ embedding
                belief = belief_from_crop(evidence, item, observation, item.id in cut_off)
                beliefs[item.id] = replace(belief, embedding=embedding)
                match = self.taught.recognise(view_of(item, self.config.namer, embedding))
                if match[1] >= MIN_OWN_NAME:
                    matches[item.id] = match
            objects.append(item)
        return replace(observation, scene=replace(observation.scene, objects=tuple(objects))), beliefs, matches

    def _recoloured(
        self, item: SceneObject, observation: Observation, crop: tuple[Array, Array], embedding: Array
    ) -> SceneObject:
        if not item.colours or self._appearance is None:
            return item
        impression = softmax(SHARPNESS * self._appearance.colours @ embedding)
        return replace(
            item, colours=perceived_colours(inner_pixels(*crop), np.array(observation.light_gains), impression)
        )

    def _is_users_class(self, label: str) -> bool:
        return self.config.detector != PerceptionConfig.detector and label not in CATALOGUE

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        return self._load(Segmenter, self.config.segmenter)

    @cached_property
    def _detector(self) -> Detector | None:
        return self._load(Detector, self.config.detector)

    @cached_property
    def _appearance(self) -> Appearance | None:
        return self._load(Appearance, self.config.namer)

    def _load(self, kind: Callable[[str, str, int | None], T], model: str) -> T | None:
        return None if model == NO_MODEL else kind(model, self.config.device, self.config.threads or None)


def _renamed(observation: Observation, named: dict[int, Names], own: dict[int, tuple[str, float]]) -> Observation:
    """With new names, and with the user's `own` names put ahead of the catalogue's."""
    objects = []
    for item in observation.scene.objects:
        names = named.get(item.id, item.names)
        if item.id in own:
            share = OWN_NAME_SHARE * own[item.id][1]
            mixed = {name: probability * (1 - share) for name, probability in names}
            mixed[own[item.id][0]] = mixed.get(own[item.id][0], 0) + share
            names = tuple(sorted(mixed.items(), key=lambda pair: -pair[1])[:MAX_NAMES])
        objects.append(replace(item, names=names))
    return replace(observation, scene=replace(observation.scene, objects=tuple(objects)))
