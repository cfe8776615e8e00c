"""Name distributions."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from vil3drel.perception.observation import Observation
from vil3drel.perception.priors import NAMES, shape_fit


def name_objects(observation: Observation, ids: Iterable[int] | None) -> Observation:
    objects = []
    for item in observation.scene.objects:
        if item.id not in observation.surfaces and (ids is None or item.id in ids):
            p = softmax(shape_fit(np.array(item.box.size)))
            item = replace(item, names=tuple((NAMES[i], float(p[i])) for i in np.argsort(-p)[:8]))
        objects.append(item)
    return replace(observation, scene=replace(observation.scene, objects=tuple(objects)))
