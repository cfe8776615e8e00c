"""Another detector's objects, laid over the map's."""

from dataclasses import replace

import numpy as np

from vil3drel.core.scene import Scene

# A detector that has been silent this long, while the camera goes on, no longer counts.
MAX_DETECTION_AGE_S = 5.0
# Beside a map, a detector's ids start here, so that they never meet the map's.
FIRST_DETECTED_ID = 2**30
# Two boxes are one object when their centres and their diagonals differ by less than this share of the diagonal.
SAME_OBJECT = 0.4


def with_detections(mapped: Scene | None, detected: Scene | None) -> Scene | None:
    """The newest detections stand whole, since no depth says when one has gone. They rename what the map has too."""
    if mapped is None or detected is None:
        return mapped or detected
    if abs(mapped.stamp - detected.stamp) > MAX_DETECTION_AGE_S:
        return max(mapped, detected, key=lambda scene: scene.stamp)
    if mapped.frame_id != detected.frame_id:
        return mapped
    objects = list(mapped.objects)
    centres = np.array([item.box.center for item in objects]).reshape(-1, 3)
    diagonals = np.array([np.linalg.norm(item.box.size) for item in objects])
    used = set()
    for item in detected.objects:
        diagonal = float(np.linalg.norm(item.box.size))
        apart = np.maximum(np.linalg.norm(centres - item.box.center, axis=1), abs(diagonals - diagonal))
        if len(apart) and apart.min() < SAME_OBJECT * diagonal:
            known = objects[apart.argmin()]
            objects[apart.argmin()] = replace(known, names=item.names or known.names)
        elif (id_ := item.id | FIRST_DETECTED_ID) not in used:
            used.add(id_)
            objects.append(replace(item, id=id_))
    return replace(mapped, objects=tuple(objects), stamp=max(mapped.stamp, detected.stamp))
