"""The grounder on generated scenes with imperfect perception, in wording that training never saw."""

from random import Random

import numpy as np

from vil3drel.core.box import Box
from vil3drel.core.geometry import as_vector, yaw_to_quaternion
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.evaluation.referit import calibration_error
from vil3drel.grounding.scene_arrays import SceneArrays
from vil3drel.grounding.scorer import WordScorer
from vil3drel.training.grounder.example import FITS
from vil3drel.training.grounder.generated import Generator, rare_words


def as_scene(arrays: SceneArrays) -> tuple[Scene, Viewpoint | None]:
    objects = []
    for i, box in enumerate(arrays.boxes):
        choices = zip(arrays.name_index[i], arrays.name_weight[i], strict=True)
        names = tuple((arrays.names[name], float(p)) for name, p in choices if p)
        colours = tuple((as_vector(255 * part[:3]), float(part[3])) for part in arrays.colours[i] if part[3])
        objects.append(SceneObject(i, Box(box[:3], box[3:6], yaw_to_quaternion(box[6])), names, colours))
    return Scene(tuple(objects)), Viewpoint((0, 0, 0), as_vector([*arrays.facing, 0])) if arrays.facing.any() else None


def measure(scorer: WordScorer, kind: str, count: int) -> dict[str, float]:
    """`kind` is rooms, views or tabletops. Of several objects that fit, each is right with its share of the chance."""
    generator = Generator(Random("evaluation"), rare_words(scorer.config), held_out=True)
    rows: list[tuple[float, float, float, bool]] = []
    while len(rows) < count:
        for example in getattr(generator, kind)():
            scene, viewpoint = as_scene(example.scene)
            scores, fits = scorer.score(scene, example.text, viewpoint), example.roles[:, FITS]
            best = scores.meant.argmax()
            rows.append(
                (fits.sum(), fits[best] / max(fits.sum(), 1), scores.meant[best], scores.nothing > scores.meant[best])
            )
    fitting, right, score, refused = np.array(rows[:count]).T
    return {
        "one fits: first candidate right": 100 * right[fitting == 1].mean(),
        "none fits: nothing is likeliest": 100 * refused[fitting == 0].mean(),
        "ECE": calibration_error(score, right),
    }
