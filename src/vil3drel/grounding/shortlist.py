"""Pair attention is quadratic, so a large map is first cut to the objects that a sentence may be about."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.grounding.scene_arrays import SceneArrays
from vil3drel.language.grammar.phrasebook import plural
from vil3drel.language.grammar.setting import nouns_for

WHOLE = 72  # a scene of up to this many objects is read whole
CONTEXT = 40  # a shortlist is filled up to this many with the named objects' neighbours
MOST = 200  # and never grows beyond this many
LIKELY_NAME = 0.05  # the probability from which an object counts as having a name


class Shortlister:
    def __init__(self, scene: SceneArrays):
        self._scene = scene
        self._names_of: dict[str, list[int]] = {}
        for index, name in enumerate(scene.names):
            own, general = nouns_for(name)
            for word in {form for noun in own + general for form in (noun.split()[-1], plural(noun).split()[-1])}:
                self._names_of.setdefault(word, []).append(index)
                self._names_of.setdefault(word.removesuffix("s"), []).append(index)

    def named(self, text: str) -> list[Array]:
        """For each word of the sentence that names some objects, their indices; the rarest first."""
        scene, groups = self._scene, []
        for word in dict.fromkeys(text.replace(",", " ").replace(".", " ").split()):
            if word in self._names_of:
                said = np.zeros(len(scene.names), np.float32)
                said[self._names_of[word]] = 1
                groups.append(np.flatnonzero((said[scene.name_index] * scene.name_weight).sum(axis=1) > LIKELY_NAME))
        return sorted((group for group in groups if len(group)), key=len)

    def choose(self, groups: list[Array]) -> Array:
        """Every named object, and then whatever is nearest to them; with none named, what is nearest the viewer."""
        centers = self._scene.boxes[:, :3]
        if not groups:
            return np.sort(np.argsort(np.square(centers).sum(axis=1), kind="stable")[:MOST])
        named = np.unique(np.concatenate(groups))
        seeds = (
            named
            if len(named) <= MOST
            else groups[0][np.argsort(np.square(centers[groups[0]]).sum(axis=1))[: MOST // 2]]
        )
        nearness = np.square(centers[:, None] - centers[seeds]).sum(axis=2).min(axis=1)
        unnamed = np.ones(len(centers), bool)
        unnamed[named] = False
        return np.sort(np.lexsort((nearness, unnamed))[: min(MOST, max(CONTEXT, len(named) + CONTEXT // 2))])
