"""Runs the network once for each point of view that a sentence may have been spoken from."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from vil3drel.core.cues import Cues
from vil3drel.core.geometry import Array, as_vector
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.grounding.contradiction import miscoloured, unless_miscoloured, unless_misplaced
from vil3drel.grounding.counting import SEEN_FROM_SOMEWHERE, counted
from vil3drel.grounding.fusion import Words
from vil3drel.grounding.gestures import Gesture
from vil3drel.grounding.nouns import bearing, heeding_noun
from vil3drel.grounding.scorer import WordScorer
from vil3drel.grounding.stage import Stage
from vil3drel.grounding.vouching import loosely_described
from vil3drel.language.claims import COLOUR, read_colour, read_count, read_place
from vil3drel.language.mentions import NOUNS, content_words, first_noun
from vil3drel.language.utterance import ARTICLE, Perspective, Utterance

# How often "that one" means something that perception has not found.
UNSEEN = 0.15
# How many times as likely a landmark that nothing is named as was missed, rather than misnamed.
WITHOUT_LANDMARK = 3
MIN_LANDMARK = 0.01
# Each thing that a sentence rules out costs a run of the network.
MAX_REJECTED = 4
# A sentence made only of these and of nouns reads the same from every side.
_VIEWLESS = re.compile(f"{COLOUR}|big|large|small|tall")
_ONE = re.compile(r"\bone\b")
_REJECTED_THING = re.compile(rf"(?:(?<=not )(on|in|under|by|near|next to|beside|behind) )?\b{ARTICLE} .*")


class Reader:
    def __init__(self, scorer: WordScorer):
        self._scorer = scorer

    def read(
        self,
        stage: Stage,
        text: str,
        utterance: Utterance,
        speaker: Cues | None,
        gesture: Gesture | None,
        bare: bool,
        shares: Array | None,
    ) -> list[Words]:
        """One reading for each point of view. `shares` marks the objects still in question, or is None for all."""
        if bare:  # the words say nothing about any object, so there is nothing for the network to read
            fits = np.ones(len(stage.salience)) if shares is None else shares
            weights = stage.salience * fits
            return [Words((1 - UNSEEN) * weights / max(weights.sum(), 1e-9), UNSEEN, fits, fits)]
        noun = first_noun(utterance.wanted, stage.names) or "one"
        if noun == "one" and (said_before := first_noun(" ".join(utterance.rejected), stage.names)):
            noun, text = said_before, _ONE.sub(said_before, text, count=1)  # "not the red mug, the white one"
        readings = []
        for viewpoint in _viewpoints(stage, utterance, speaker):
            hear = partial(self._hear, stage.scene, noun, viewpoint, shares, gesture)
            words = _checked(hear, stage, text, utterance.wanted, noun, viewpoint)
            for clause in utterance.rejected[:MAX_REJECTED] if utterance.wanted else ():
                if thing := _REJECTED_THING.search(clause):
                    # In "the mug, not the red one" and "the mug, not on the tray", what is ruled out is a mug.
                    ruled_out = f"the {noun} {thing[0]}" if thing[1] else _ONE.sub(noun, thing[0], count=1)
                    words = words.keeping(1 - self._score(stage.scene, ruled_out, viewpoint, shares).fits)
            readings.append(words)
        return readings

    def _hear(
        self,
        scene: Scene,
        noun: str,
        viewpoint: Viewpoint | None,
        shares: Array | None,
        gesture: Gesture | None,
        text: str,
    ) -> Words:
        words = self._score(scene, text, viewpoint, shares)
        if noun == "one":
            return words
        heeded = heeding_noun(words, scene, noun, self._scorer.config.knows_nouns)
        if gesture is None or not gesture.pointing:
            return heeded
        return loosely_described(heeded, bearing(scene, noun) * (1 if shares is None else shares), gesture)

    def _score(self, scene: Scene, words: str, viewpoint: Viewpoint | None, shares: Array | None) -> Words:
        if shares is None:
            scores = self._scorer.score(scene, words, viewpoint)
            return Words(scores.meant, scores.nothing, scores.fits, scores.named)
        # "The left one" is the left of those in question, so their like are hidden; the rest stay, as landmarks.
        labels = {item.label for item, share in zip(scene.objects, shares, strict=True) if share}
        kept = [index for index, item in enumerate(scene.objects) if shares[index] or item.label not in labels]
        if len(kept) < len(shares):
            scene = replace(scene, objects=tuple(scene.objects[index] for index in kept))
        scores = self._scorer.score(scene, words, viewpoint)
        meant, fits, named = np.zeros((3, len(shares)))
        meant[kept], fits[kept], named[kept] = scores.meant, scores.fits, scores.named
        return Words(meant, scores.nothing, fits, named).keeping(shares)


def _checked(
    hear: Callable[[str], Words], stage: Stage, text: str, wanted: str, noun: str, viewpoint: Viewpoint | None
) -> Words:
    """The network's reading of `text`, corrected where the sentence has a form that can be checked exactly."""
    level = viewpoint and viewpoint.levelled(stage.scene.gravity)
    if (count := read_count(wanted, noun)) and (viewpoint or count.quantity not in SEEN_FROM_SOMEWHERE):
        return counted(hear(count.among), count, stage.layout, level)
    words = unless_miscoloured(hear(text), read_colour(wanted, noun), stage.scene)
    if (place := read_place(wanted, noun, stage.names)) is None:
        return words
    landmarks = [(found := bearing(stage.scene, name)) * (found >= MIN_LANDMARK) for name in place.landmarks]
    if all(shares.any() for shares in landmarks):
        for shares, landmark, colour in zip(landmarks, place.landmarks, place.colours, strict=True):
            if colour and landmark == noun:  # "the mug left of the red mug"
                shares[[i for i in np.flatnonzero(shares) if miscoloured(stage.scene.objects[i], colour)]] = 0
        return unless_misplaced(words, place.relation, landmarks, stage.layout, level)
    # A landmark that was not seen tells nothing apart, though the network may take another thing for it.
    return words if noun == "one" else Words.mean([words, *[hear(place.subject)] * WITHOUT_LANDMARK])


def _viewpoints(stage: Stage, utterance: Utterance, speaker: Cues | None) -> list[Viewpoint | None]:
    """A speaker who is not seen is taken to stand beside the camera."""
    robot = stage.robot_view
    if speaker is None:
        return [robot]
    own = Viewpoint(speaker.head)
    if utterance.perspective is Perspective.ROBOT:
        return [robot] if robot else [own, _across(stage.scene, own)]
    if utterance.perspective is Perspective.SPEAKER or robot is None:
        return [own]
    viewless = all(word in NOUNS or _VIEWLESS.fullmatch(word) for word in content_words(utterance.wanted))
    return [robot] if viewless else [own, robot]


def _across(scene: Scene, viewpoint: Viewpoint) -> Viewpoint:
    """The far side of the objects. A robot that does not know its place may be there, or beside the speaker."""
    offset = np.median([item.box.center for item in scene.objects], axis=0) - viewpoint.position
    level = offset - np.multiply(scene.gravity, offset @ scene.gravity)
    return Viewpoint(as_vector(viewpoint.position + 2 * level))
