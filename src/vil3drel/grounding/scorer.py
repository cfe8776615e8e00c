"""What the words alone say about each object: the learned network, behind a cache of what it knows of the scene."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.grounding.scene_arrays import SceneArrays, stack_scenes, stack_sentences
from vil3drel.grounding.shortlist import WHOLE, Shortlister
from vil3drel.language.spelling import correct, tidy
from vil3drel.networks.grounder.vocabulary import label_vocabulary, sentence_vocabulary
from vil3drel.networks.grounder.weights import find_weights, fingerprint, read_config
from vil3drel.networks.runtime import Network
from vil3drel.networks.spec import NetworkSpec

CACHED_VIEWS = 8  # the robot's and the speaker's, of this scene, the one before, and two with other names
GRAPH_PADDING = 16  # on CUDA, lengths are rounded up to this, so that few graphs serve all queries


@dataclass(frozen=True)
class WordScores:
    """Arrays follow the scene's objects.

    `meant` and `nothing` sum to 1; objects that fit equally well share the probability. The others are each object's
    own probability that it fits the sentence, that it fits the sentence's noun, and that it is used as a landmark.
    """

    meant: Array
    nothing: float
    fits: Array
    named: Array
    attended: Array


@dataclass(frozen=True)
class _View:
    scene: Scene
    viewpoint: Viewpoint | None
    arrays: SceneArrays
    encoded: dict[str, Array] | Shortlister


class WordScorer:
    def __init__(self, model: str | Path = "default", device: str = "auto", threads: int | None = None):
        path = find_weights(model)
        self.config, digest = read_config(path), fingerprint(path)
        self.version = f"{path.stem}-{digest}"
        self._words, self._labels = sentence_vocabulary(self.config), label_vocabulary(self.config)
        # Most weights are the text encoder's. Rounding there cannot make an answer depend on the objects' order.
        specs = (
            NetworkSpec("grounder.model:scene_half", {"weights": str(path)}, digest),
            NetworkSpec("grounder.model:query_half", {"weights": str(path)}, digest, int8="query.text"),
        )
        self._scene, self._query = (Network(spec, device, threads, graphs=True) for spec in specs)
        self._views: list[_View] = []

    @property
    def device(self) -> str:
        return self._query.device

    def prepare(self, scene: Scene, viewpoint: Viewpoint | None = None) -> None:
        """Does ahead of time the work that does not depend on the sentence."""
        if scene.objects:
            self._view(scene, viewpoint)

    def score(self, scene: Scene, sentence: str, viewpoint: Viewpoint | None = None) -> WordScores:
        """Left and right are those of `viewpoint`, in the scene's frame; with none, as from the room's middle."""
        count = len(scene.objects)
        if not count:
            return WordScores(np.zeros(0), 1.0, np.zeros(0), np.zeros(0), np.zeros(0))
        view = self._view(scene, viewpoint)
        text = correct(tidy(sentence), self._words.words, view.arrays.names)
        if not isinstance(view.encoded, Shortlister):
            meant, nothing, roles = self._ask(view.encoded, text, count)
            return WordScores(meant, nothing, *roles.T)

        groups = view.encoded.named(text)
        chosen = view.encoded.choose(groups)
        chosen_meant, nothing, chosen_roles = self._ask(self._encode(view.arrays[chosen]), text, len(chosen))
        meant, roles = np.zeros(count), np.zeros((count, 3))
        # Objects that the words may fit but that had no room are taken to be like the typical one that had.
        unread = np.setdiff1d(np.concatenate(groups) if groups else np.arange(count), chosen)
        meant[unread], roles[unread] = np.median(chosen_meant), np.median(chosen_roles, axis=0)
        meant[chosen], roles[chosen] = chosen_meant, chosen_roles
        return WordScores(meant * (1 - nothing) / max(meant.sum(), 1e-12), nothing, *roles.T)

    @property
    def _padding(self) -> int:
        return 1 if self.device == "cpu" else GRAPH_PADDING

    def _view(self, scene: Scene, viewpoint: Viewpoint | None) -> _View:
        for view in self._views:
            if view.scene is scene and view.viewpoint == viewpoint:
                return view
        arrays = SceneArrays.of_scene(scene, viewpoint, clouds=self.config.objects_from == "points")
        view = _View(scene, viewpoint, arrays, self._encode(arrays) if len(arrays) <= WHOLE else Shortlister(arrays))
        self._views = [view, *self._views[: CACHED_VIEWS - 1]]
        return view

    def _encode(self, arrays: SceneArrays) -> dict[str, Array]:
        inputs = stack_scenes([arrays], self._labels, self._padding)
        objects, location, pairs = self._scene(**inputs)
        kept = {name: inputs[name] for name in ("mask", "names", "name_index", "name_weight")}
        return {"objects": objects, "location": location, "pairs": pairs, **kept}

    def _ask(self, encoded: dict[str, Array], text: str, count: int) -> tuple[Array, float, Array]:
        sentence = stack_sentences([text], self._words, self._padding)
        meant, roles = self._query(
            words=self._words.table[sentence["tokens"]], word_mask=sentence["word_mask"], **encoded
        )
        return meant[0, :count].astype(float), float(meant[0, -1]), roles[0, :count].astype(float)
