"""The lines that show what a person points and looks at."""

import numpy as np

from vil3drel.core.cues import Cues
from vil3drel.core.geometry import Vector, as_vector

# Reaches across a room's table or floor without cluttering the view.
RAY_LENGTH_M = 2.5


def cue_rays(cues: Cues, length_m: float = RAY_LENGTH_M) -> list[tuple[str, Vector, Vector]]:
    """(kind, start, end) for each ray that the person has; the kinds are "pointing" and "gaze"."""
    pointing = None if cues.fingertip is None else np.subtract(cues.fingertip, cues.head)
    return [
        (kind, cues.head, as_vector(cues.head + np.multiply(ray, length_m / np.linalg.norm(ray))))
        for kind, ray in (("pointing", pointing), ("gaze", cues.gaze))
        if ray is not None
    ]
