"""A second opinion on the sentence's noun, from the catalogue.

The network knows nouns by their embeddings, in which a laptop is a little like a tape and a tin is not much like a
canister. The catalogue knows which words are true of which name. Each object's probability is scaled by how far the
two disagree about it, so that places, colours and sizes stay the network's to judge.
"""

from functools import lru_cache

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.grounding.fusion import Words
from vil3drel.language.utterance import plain_words
from vil3drel.world.catalogue import CATALOGUE

# Either opinion may be wrong. This is added to both, so that neither rules an object out.
DOUBT = 0.15
# People and perception mix up the words of one group, so each is this true of the others.
LOOSELY = 0.4
_GROUPS = (
    "can, tin, canister, jar, shaker, tub, tube",
    "cup, mug, teacup, glass",
    "book, magazine, notebook, binder, newspaper",
    "box, carton, bin, crate, packet",
    "bench, ottoman, stool",
    "couch, sofa, armchair",
    "cabinet, dresser, nightstand, wardrobe",
    "table, desk, counter, nightstand",
    "tv, television, monitor, screen",
    "picture, painting, poster, mirror",
)
# What is missing from an object's names may be anything, and is the noun this often.
UNLISTED = 0.1
# If what surely bears the noun fits it less than this by the network, the noun names a landmark and not the target.
LANDMARK = 0.05
# Objects with less probability than this are not looked up.
NEGLIGIBLE = 1e-5


def heeding_noun(words: Words, scene: Scene, noun: str, keep_order: bool = False) -> Words:
    """`noun` is the first one of the sentence, as it was said. With `keep_order`, only "nothing" can gain."""
    listed = words.named.copy()
    for index in np.flatnonzero(words.meant > NEGLIGIBLE).tolist():
        truths = [(_truth(noun, name), share) for name, share in scene.objects[index].names]
        if truths:
            listed[index] = sum(share * (listed[index] if truth is None else truth) for truth, share in truths)
            listed[index] += UNLISTED * max(0, 1 - sum(share for _, share in truths))
    bearers = [index for index, item in enumerate(scene.objects) if _truth(noun, item.label) == 1]
    if bearers and words.named[bearers].max() < LANDMARK:
        return words
    ratios = (listed + DOUBT) / (words.named + DOUBT)
    if keep_order:
        ratios = np.full_like(ratios, min(1, (listed.max() + DOUBT) / (words.named.max() + DOUBT)))
    total = float(words.meant @ ratios) + words.nothing + 1e-12
    return Words(words.meant * ratios / total, words.nothing / total, np.minimum(words.fits * ratios, 1), listed)


def bearing(scene: Scene, noun: str) -> Array:
    """Each object's probability of bearing the noun, by the catalogue."""
    return np.array([sum(p * (_truth(noun, name) or 0.0) for name, p in item.names) for item in scene.objects], float)


@lru_cache(maxsize=2**16)
def _truth(noun: str, name: str) -> float | None:
    """How true a noun is of a thing with this name, or None where the catalogue cannot say."""
    said = {noun, noun.removesuffix("s"), noun.removesuffix("es")}
    if name not in CATALOGUE:
        return 1.0 if {plain_words(name), plain_words(name).rpartition(" ")[2]} & said else None
    true = {plain_words(word) for word in CATALOGUE[name].words}
    if true & said:
        return 1.0
    groups = (set(group.split(", ")) for group in _GROUPS)
    if any(group & said and group & true for group in groups):
        return LOOSELY
    # A plain "table" may well be a dining table, and one kind of bottle is now and then taken for another.
    head = noun.rpartition(" ")[2]
    return LOOSELY if head == name else LOOSELY / 4 if head in true else 0.0
