"""Scenes and sentences as the arrays that the network reads, for training and for queries alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array, levelling_rotation
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.core.scene import UNNAMED, Scene, SceneObject
from vil3drel.language.spelling import tidy
from vil3drel.networks.grounder.vocabulary import Vocabulary

MAX_NAMES, MAX_COLOURS, CLOUD_POINTS = 8, 3, 1024
Names = Sequence[tuple[str, float]]
Colours = Sequence[tuple[Sequence[float], float]]


@dataclass(frozen=True, eq=False)
class SceneArrays:
    """See `SceneEncoder.forward` for the shapes; there is no batch axis here, and `names` are still text."""

    boxes: Array
    facing: Array
    colours: Array
    names: list[str]
    name_index: Array
    name_weight: Array
    clouds: Array | None = None

    @classmethod
    def build(
        cls, layout: Layout, viewpoint: Viewpoint | None, names: Sequence[Names], colours: Sequence[Colours]
    ) -> "SceneArrays":
        eye, facing = layout.standpoint(viewpoint)
        boxes = np.column_stack([layout.centers - eye, layout.sizes, layout.yaws]).astype(np.float32)
        blank = [(0, 0, 0, 0)] * MAX_COLOURS
        rows = [([(*rgb, 255 * share) for rgb, share in mixture] + blank)[:MAX_COLOURS] for mixture in colours]
        palette = np.array(rows, np.float32) / 255
        palette[..., 3] /= palette[..., 3].sum(axis=1, keepdims=True) + 1e-9
        return cls(boxes, facing.astype(np.float32), palette, *index_names(names))

    @classmethod
    def of_scene(cls, scene: Scene, viewpoint: Viewpoint | None, clouds: bool = False) -> "SceneArrays":
        level = None if viewpoint is None else viewpoint.levelled(scene.gravity)
        arrays = cls.build(
            Layout.from_scene(scene), level, [o.names for o in scene.objects], [o.colours for o in scene.objects]
        )
        arrays = replace(arrays, names=[tidy(name) or UNNAMED for name in arrays.names])
        if not clouds:
            return arrays
        rotation = levelling_rotation(scene.gravity)
        return replace(arrays, clouds=np.stack([unit_cloud(item, rotation) for item in scene.objects]))

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: Any) -> "SceneArrays":
        clouds = None if self.clouds is None else self.clouds[chosen]
        per_object = self.name_index[chosen], self.name_weight[chosen], clouds
        return SceneArrays(self.boxes[chosen], self.facing, self.colours[chosen], self.names, *per_object)


def index_names(names: Sequence[Names]) -> tuple[list[str], Array, Array]:
    """The distinct names, and each object's indices into them and probabilities."""
    known: dict[str, int] = {}
    choices = min(MAX_NAMES, max(1, *map(len, names)))
    blank = [(0, 0.0)] * choices
    rows = np.array(
        [
            ([(known.setdefault(n, len(known)), p) for n, p in own[:choices] or [(UNNAMED, 1.0)]] + blank)[:choices]
            for own in names
        ]
    )
    return list(known), rows[..., 0].astype(np.int64), rows[..., 1].astype(np.float32)


def unit_cloud(item: SceneObject, rotation: Array) -> Array:
    """(CLOUD_POINTS, 6): points in the unit ball, with their own RGB if they have six columns, else the object's."""
    if item.points is None or not len(item.points):
        raise InputError(
            f"this model reads point clouds, but object {item.id} has no points; give it a frame or a cloud"
        )
    points = item.points[np.resize(np.random.default_rng(0).permutation(len(item.points)), CLOUD_POINTS)]
    xyz = (points[:, :3] - points[:, :3].mean(axis=0)) @ rotation.T
    mean_rgb = np.average([c for c, _ in item.colours], 0, [s for _, s in item.colours]) if item.colours else 127.5
    rgb = points[:, 3:] if points.shape[1] == 6 else np.broadcast_to(mean_rgb, xyz.shape)
    return np.hstack([xyz / (np.linalg.norm(xyz, axis=1).max() + 1e-6), rgb / 127.5 - 1]).astype(np.float32)


def pad(arrays: Sequence[Array], multiple: int = 1) -> Array:
    """Stacks arrays, filling each axis with zeros up to the longest, and the first up to a `multiple`."""
    first, *rest = map(max, zip(*(array.shape for array in arrays), strict=True))
    stacked = np.zeros((len(arrays), -(-first // multiple) * multiple, *rest), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return stacked


def stack_scenes(scenes: Sequence[SceneArrays], labels: Vocabulary, multiple: int = 1) -> dict[str, Array]:
    known: dict[str, int] = {}
    renumbered: dict[int, Array] = {}  # the sentences about one scene share its list of names
    for scene in scenes:
        if id(scene.names) not in renumbered:
            renumbered[id(scene.names)] = np.array([known.setdefault(name, len(known)) for name in scene.names])
    batch = {
        "boxes": pad([scene.boxes for scene in scenes], multiple),
        "facing": np.stack([scene.facing for scene in scenes]),
        "mask": pad([np.ones(len(scene), np.float32) for scene in scenes], multiple),
        "colours": pad([scene.colours for scene in scenes], multiple),
        "names": pad([labels.label_vectors(list(known))], multiple)[0],
        "name_index": pad([renumbered[id(scene.names)][scene.name_index] for scene in scenes], multiple),
        "name_weight": pad([scene.name_weight for scene in scenes], multiple),
    }
    if clouds := [scene.clouds for scene in scenes if scene.clouds is not None]:
        batch["clouds"] = pad(clouds, multiple)
    return batch


def stack_sentences(texts: Sequence[str], vocabulary: Vocabulary, multiple: int = 1) -> dict[str, Array]:
    tokens = [np.array(vocabulary.encode(text)) for text in texts]
    return {
        "tokens": pad(tokens, multiple),
        "word_mask": pad([np.ones(len(row), np.float32) for row in tokens], multiple),
    }
