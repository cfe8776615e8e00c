"""A classifier's names for the training scans, made as unreliable as they are on scans that it has not seen."""

from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np

from vil3drel.core.scene import UNNAMED
from vil3drel.grounding.scene_arrays import Names, SceneArrays, index_names
from vil3drel.training.corpus.records import RANK_PROBABILITIES, Corpus

LIKE_ITS_TWINS = 0.5  # things of one kind in one room look alike, so this often they share their luck
AS_A_DETECTOR = 0.2  # which gives one name only
_LATER_RANKS = (*RANK_PROBABILITIES[1:], 1 - sum(RANK_PROBABILITIES))


class Misnamer:
    """The kinds that the classifier finds hard in training stay the hard ones. A kind it lacks is unnamed at best."""

    def __init__(self, corpus: Corpus):
        self._corpus = corpus
        scans = [scan for scan in corpus.predicted if corpus.splits[scan] == "train"]
        self._known = {name for scan in scans for o in corpus.predicted[scan].objects for name, _ in o.names}
        guesses = [pair for scan in scans for pair in self._guesses(scan)]
        counts = Counter(best for best, _ in guesses)
        wrong = Counter(best for best, ranked in guesses if ranked[:1] != [best])
        totals = np.array(list(counts.values()))
        right = 1 - (np.array([wrong[kind] for kind in counts]) + 1) / (totals + 10)
        power = min(np.arange(1, 20, 0.1), key=lambda p: abs(totals @ (right**p - RANK_PROBABILITIES[0])))
        self._right = dict(zip(counts, (right**power).tolist(), strict=True))

    def _guesses(self, scan: str) -> list[tuple[str, list[str]]]:
        """For each object, the best name that the classifier could give, and those that it gave."""
        pairs = zip(self._corpus.scenes[scan].objects, self._corpus.predicted[scan].objects, strict=True)
        return [(true.label if true.label in self._known else UNNAMED, [n for n, _ in o.names]) for true, o in pairs]

    def names(self, rng: Random, scan: str) -> list[Names]:
        luck: dict[str, float] = {}
        result: list[Names] = []
        for best, guessed in self._guesses(scan):
            draw = luck.setdefault(best, rng.random()) if rng.random() < LIKE_ITS_TWINS else rng.random()
            ranked = [name for name in guessed if name != best]
            if draw < self._right[best]:
                ranked.insert(0, best)
            elif (rank := rng.choices(range(1, 6), _LATER_RANKS)[0]) <= len(ranked):
                ranked.insert(rank, best)
            result.append(list(zip(ranked, RANK_PROBABILITIES, strict=False)))
        return result

    def applied(self, rng: Random, scene: SceneArrays, scan: str) -> SceneArrays:
        if scan not in self._corpus.predicted:
            return scene
        names = self.names(rng, scan)
        if rng.random() < AS_A_DETECTOR:
            names = [[(name, p * rng.uniform(0.5, 1)) for name, p in own[:1]] for own in names]
        distinct, index, weight = index_names(names)
        return replace(scene, names=distinct, name_index=index, name_weight=weight)
