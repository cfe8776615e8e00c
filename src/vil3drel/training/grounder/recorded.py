"""Examples from a corpus: its own sentences, varied so that they are not learnt by heart, and generated ones."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.layout import Layout
from vil3drel.grounding.scene_arrays import SceneArrays
from vil3drel.grounding.shortlist import WHOLE, Shortlister
from vil3drel.language.colours import colour_name
from vil3drel.language.grammar.setting import nouns_for
from vil3drel.language.spelling import correct, tidy
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.vocabulary import sentence_vocabulary
from vil3drel.training.corpus.records import Corpus, Utterance
from vil3drel.training.grounder.example import ANCHOR, FITS, NAMED, Example, role_table
from vil3drel.training.grounder.generated import Generator
from vil3drel.training.grounder.misnaming import Misnamer
from vil3drel.training.grounder.observing import lookalikes
from vil3drel.training.grounder.typing_noise import roughen
from vil3drel.world.arrangement import Arrangement

MISNAMED = 0.45  # the share of sentences whose scene has a classifier's names, where the corpus has those
_SIDE = re.compile(r"(?<![a-z])(left|right)(?=most|hand|\b)")
# Sentences where "right" is not a side, or where a mirror changes more than left and right.
_UNMIRRORABLE = re.compile(
    r"(?<!the )(?<!your )(?<!far )\bright (next|above|below|under|beside|by|behind|in front|near|over|beneath|"
    r"against|across|underneath|at|on|up|as|when)\b|right (one|answer|choice) is|clockwise|o'clock|\b(east|west)"
)
_PARAPHRASES = (
    ("closest", "nearest"), ("farthest", "furthest"), ("closer", "nearer"), ("farther", "further"), ("gray", "grey"),
    ("next to", "beside", "right by"), ("under", "below", "beneath", "underneath"),
    ("choose", "select", "pick", "find"),
    ("facing", "looking at"), ("larger", "bigger"), ("largest", "biggest"), ("large", "big"), ("middle", "center"),
    ("near", "close to"), ("couch", "sofa"), ("opposite", "across from"), ("it is", "it's"), ("picture", "painting"),
)  # fmt: skip
_PARAPHRASES_OF = {words: group for group in _PARAPHRASES for words in group}
_PARAPHRASABLE = re.compile(rf"\b({'|'.join(_PARAPHRASES_OF)})\b")


class Recorded:
    """`clouds` holds PointNet++'s features of each scene's objects, for a student."""

    def __init__(self, corpus: Corpus, config: NetworkConfig, clouds: dict[str, Array] | None = None):
        self.corpus, self.config, self.clouds = corpus, config, clouds or {}
        self.scans = [
            scan for scan, scene in corpus.scenes.items() if corpus.part_of(scan) == "train" and scene.objects
        ]
        self.sources: dict[str, list[Utterance]] = {}
        for utterance in corpus.select("train"):
            self.sources.setdefault(utterance.source, []).append(utterance)
        self.classes = class_numbers(corpus, config.classes)
        self._misnamer = Misnamer(corpus)
        self._plain: dict[Utterance, tuple[Example, Array]] = {}
        self._arrays: dict[object, SceneArrays] = {}

    def plain(self, utterance: Utterance) -> tuple[Example, Array]:
        """The example as recorded, and which of its objects the sentence may be about."""
        if utterance not in self._plain:
            objects, key = self.corpus.scenes[utterance.scene_id].objects, (utterance.scene_id, utterance.viewpoint)
            if key not in self._arrays:
                arrays = SceneArrays.of_scene(self.corpus.scenes[utterance.scene_id], utterance.viewpoint)
                self._arrays[key] = replace(arrays, clouds=self.clouds.get(utterance.scene_id))
            arrays = self._arrays[key]
            text = correct(tidy(utterance.text), sentence_vocabulary(self.config).words, arrays.names)
            targets, anchors = (
                [i for i, o in enumerate(objects) if o.id in ids] for ids in (utterance.targets, utterance.anchors)
            )
            labels = {objects[i].label for i in targets}
            roles = role_table(len(objects), targets, [i for i, o in enumerate(objects) if o.label in labels], anchors)
            involved = _with_named(roles.max(axis=1) > 0, arrays, text)
            classes = np.array([self.classes.get(o.label, -1) for o in objects])
            known = (utterance.complete, bool(targets), bool(anchors))
            self._plain[utterance] = Example(arrays, text, roles, known, classes), involved
        return self._plain[utterance]

    def varied(self, generator: Generator, source: str) -> Iterator[Example]:
        rng, utterance = generator.rng, generator.rng.choice(self.sources[source])
        example, involved = self.plain(utterance)
        if not self.config.enriched:
            yield example
            return
        scene, text = self._jittered(rng, example.scene), example.text
        if rng.random() < 0.5 and not _UNMIRRORABLE.search(text):
            scene, text = _mirrored(scene), _SIDE.sub(lambda m: "left" if m[0] == "right" else "right", text)
        if rng.random() < MISNAMED:
            scene = self._misnamer.applied(rng, scene, utterance.scene_id)
            involved = _with_named(involved, scene, text)
        elif rng.random() < 0.4:
            scene, text = _renamed(rng, scene, text)
        text = _PARAPHRASABLE.sub(lambda m: rng.choice(_PARAPHRASES_OF[m[0]]) if rng.random() < 0.4 else m[0], text)
        example = replace(example, scene=scene, text=tidy(roughen(rng, text, generator.rare_words)))
        keep = rng.uniform(0.3, 1.1)
        kept = involved | np.array([rng.random() < keep for _ in range(len(scene))])
        twins = (example.roles[:, NAMED] > example.roles[:, [FITS, ANCHOR]].max(axis=1)).nonzero()[0]
        if (
            len(twins) > 2
            and rng.random() < 0.3
            and not re.search(r"middle|cent|second|third|2nd|three|four|\d|between", text)
        ):
            kept[rng.choice(twins)] = False
        yield example.keeping(np.sort(np.lexsort((~involved, ~kept))[: min(WHOLE, kept.sum())]))

    def described(self, generator: Generator) -> Iterator[Example]:
        """Generated sentences about one of the training scans."""
        rng, scan = generator.rng, generator.rng.choice(self.scans)
        scene = self.corpus.scenes[scan]
        if (key := (scan, None)) not in self._arrays:
            self._arrays[key] = replace(SceneArrays.of_scene(scene, None), clouds=self.clouds.get(scan))
        kept = np.sort(rng.sample(range(len(scene.objects)), min(WHOLE, len(scene.objects), rng.randint(20, 80))))
        colours = [_scanned_colour(o.colours[0][0]) if o.colours else "" for o in scene.objects]
        layout, arrays = Layout.from_scene(scene), self._jittered(rng, self._arrays[key])
        if rng.random() < 0.5 and self.config.enriched:
            layout, arrays = Layout(layout.centers * (-1, 1, 1), layout.sizes, -layout.yaws), _mirrored(arrays)
        if rng.random() < MISNAMED and self.config.enriched:
            arrays = self._misnamer.applied(rng, arrays, scan)
        truth = Arrangement([o.label for o in scene.objects], layout, colours).keeping(kept)
        classes = np.array([self.classes.get(label, -1) for label in truth.labels])
        for reference, absent in generator.references(truth):
            if example := generator.example(arrays[kept], reference, absent and rng.random() < 0.4, 0, classes):
                yield example

    @staticmethod
    def _jittered(rng: Random, scene: SceneArrays) -> SceneArrays:
        noise, boxes = np.random.default_rng(rng.getrandbits(32)), scene.boxes.copy()
        boxes[:, :3] += noise.normal(0, 0.03, (len(boxes), 3)) * boxes[:, 3:6].clip(max=1)
        boxes[:, 3:6] *= noise.normal(1, 0.035, (len(boxes), 3))
        boxes[:, :6] *= rng.uniform(0.92, 1.08)
        if not scene.facing.any():
            boxes[:, :2] += noise.normal(0, 0.15, 2)
        colours = scene.colours.copy()
        colours[..., :3] *= noise.normal(rng.uniform(0.85, 1.15), 0.02, 3) * noise.normal(1, 0.04, (len(boxes), 1, 1))
        return replace(scene, boxes=boxes, colours=colours)


def class_numbers(corpus: Corpus, most: int) -> dict[str, int]:
    counts = Counter(
        o.label for scan, scene in corpus.scenes.items() if corpus.splits[scan] == "train" for o in scene.objects
    )
    return {label: number for number, (label, _) in enumerate(counts.most_common(most))}


def _with_named(involved: Array, scene: SceneArrays, text: str) -> Array:
    involved = involved.copy()
    for group in Shortlister(scene).named(text):
        involved[group] = True
    return involved


def _mirrored(scene: SceneArrays) -> SceneArrays:
    flip = np.array([-1, 1, 1, 1, 1, 1, -1], np.float32)
    return replace(scene, boxes=scene.boxes * flip, facing=scene.facing * flip[:2])


def _renamed(rng: Random, scene: SceneArrays, text: str) -> tuple[SceneArrays, str]:
    """One category becomes a similar one, in the scene and in the sentence alike."""
    said = [
        name
        for name in scene.names
        if name in lookalikes() and name not in ("wall", "floor") and re.search(rf"\b{name}s?\b", text)
    ]
    if not said:
        return scene, text
    old = rng.choice(said)
    new = rng.choice(lookalikes()[old] if rng.random() < 0.7 else nouns_for(old)[0])
    if new.split()[-1] in text or new in scene.names or sum(old in name for name in scene.names) > 1:
        return scene, text
    return replace(scene, names=[new if name == old else name for name in scene.names]), re.sub(
        rf"\b{old}(?=s?\b)", new, text
    )


def _scanned_colour(rgb: tuple[float, float, float]) -> str:
    """Scans are dim and warm, and a mean over a whole object is dull."""
    neutral = np.array(rgb) * (1.1, 1.17, 1.28)
    return colour_name((neutral.mean() + 1.25 * (neutral - neutral.mean())).clip(0, 255).tolist())
