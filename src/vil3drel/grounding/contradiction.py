"""A check of the network's choice against the geometry and the colours.

The network gives the best fit, and may do so when even that one is plainly wrong: a mug to the right of the kettle,
for "the mug left of the kettle". The ranking stays the network's; only the chance of "nothing" rises.
"""

from itertools import product

import numpy as np

from vil3drel.core.geometry import Array, as_vector
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.grounding.fusion import Words
from vil3drel.language.colours import might_be_called
from vil3drel.language.relations import FAILS, HOLDS, Relations

SURE_LANDMARK, POSSIBLE_LANDMARK = 0.5, 0.05
MOST_LANDMARKS = 20  # among more, one is in the right place
STILL_MEANT = 0.1
PLAIN_SHARE = 0.6
_OPPOSITES = {"left_of": "right_of", "right_of": "left_of", "behind": "in_front_of", "in_front_of": "behind"}
# Boxes hold only what was seen, and people are loose about distances, so a miss must be by this many `reach`es.
_TOO_FAR = {"on": 0.5, "inside": 0.5, "below": 1.0, "above": 1.0, "next_to": 3.0}


def unless_misplaced(
    words: Words, relation: str, landmarks: list[Array], layout: Layout, viewpoint: Viewpoint | None
) -> Words:
    """`landmarks` has, for each one mentioned, every object's probability of being it."""
    best = int(words.meant.argmax())
    if any(shares[best] > SURE_LANDMARK and np.count_nonzero(shares) == 1 for shares in landmarks):
        return _doubted(words)  # it is the landmark itself
    landmarks = [np.where(np.arange(len(shares)) == best, 0, shares) for shares in landmarks]
    groups = [np.flatnonzero(shares > POSSIBLE_LANDMARK) for shares in landmarks]
    if min(shares.max() for shares in landmarks) < SURE_LANDMARK or max(map(len, groups)) > MOST_LANDMARKS:
        return words
    relations = Relations(layout[np.concatenate([[best], *groups])], viewpoint)
    if relation in _OPPOSITES:
        wrong = viewpoint is not None and (getattr(relations, _OPPOSITES[relation])[0, 1:] == HOLDS).all()
    elif relation in _TOO_FAR:
        wrong = (relations.level_gap[0, 1:] > _TOO_FAR[relation] * relations.reach[0, 1:]).all()
    elif relation == "between":
        first, second = np.split(np.arange(1, len(relations.layout)), [len(groups[0])])
        wrong = all(relations.between(a, b)[0] == FAILS for a, b in product(first, second))
    else:
        wrong = False
    return _doubted(words) if wrong else words


def unless_miscoloured(words: Words, colour: str, scene: Scene) -> Words:
    return _doubted(words) if colour and miscoloured(scene.objects[int(words.meant.argmax())], colour) else words


def miscoloured(item: SceneObject, colour: str) -> bool:
    """A printed thing may be called by a colour that covers little of it, so only a plain one is ever ruled out."""
    shares = [share for _, share in item.colours]
    plain = bool(shares) and max(shares) >= PLAIN_SHARE * sum(shares)
    return plain and not any(might_be_called(as_vector(rgb), colour) for rgb, _ in item.colours)


def _doubted(words: Words) -> Words:
    return Words(
        words.meant * STILL_MEANT, 1 - STILL_MEANT * (1 - words.nothing), words.fits * STILL_MEANT, words.named
    )
