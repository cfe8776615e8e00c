"""Examples from the grammar, over generated scenes or over scanned ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.core.scene import UNNAMED
from vil3drel.grounding.scene_arrays import SceneArrays
from vil3drel.language.colours import told_apart
from vil3drel.language.grammar.setting import Setting, nouns_for
from vil3drel.language.grammar.speaker import Reference, Speaker
from vil3drel.language.spelling import tidy
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.vocabulary import sentence_vocabulary
from vil3drel.training.grounder.example import Example, role_table
from vil3drel.training.grounder.observing import Observer, lookalikes, siblings
from vil3drel.training.grounder.typing_noise import roughen
from vil3drel.world.arrangement import Arrangement
from vil3drel.world.paint import COLOUR_WORDS
from vil3drel.world.rooms import generate_room
from vil3drel.world.tabletops import generate_tabletop

# The shares of sentences that fit several objects, and none. Calibrated probabilities assume these.
SEVERAL, ABSENT = 0.1, 0.11


def rare_words(config: NetworkConfig) -> list[str]:
    """The later half of the vocabulary, which holds no word of grammar."""
    numbers = sentence_vocabulary(config).words
    words = sorted((word for word in numbers if word.isascii() and word.isalpha()), key=numbers.__getitem__)
    return words[len(words) // 2 :]


class Generator:
    """`rare_words` stand in for names that the catalogue lacks, so that any detector's labels work."""

    def __init__(self, rng: Random, rare_words: Sequence[str], held_out: bool = False):
        self.rng, self.rare_words, self.held_out = rng, rare_words, held_out

    def rooms(self) -> Iterator[Example]:
        """Whole rooms with no viewpoint, as a scan or a map gives them."""
        return self._observed(generate_room(self.rng), scanned=self.rng.random() < 0.8, doubtful=0.12)

    def views(self) -> Iterator[Example]:
        """Rooms as a robot inside them sees them."""
        room = generate_room(self.rng, seen=True)
        if self.rng.random() < 0.75:
            eye, facing = room.layout.standpoint(room.viewpoint)
            offsets = (room.layout.centers - eye)[:, :2]
            ahead = offsets @ facing + 0.25 * room.layout.sizes[:, :2].max(axis=1)
            visible = (ahead > self.rng.uniform(0.7, 0.88) * np.linalg.norm(offsets, axis=1)) & (ahead > 0.6)
            visible[0] = True  # the floor
            room = room.keeping(np.flatnonzero(visible))
        return self._observed(room, scanned=False, doubtful=0.65)

    def tabletops(self) -> Iterator[Example]:
        return self._observed(generate_tabletop(self.rng), scanned=False, doubtful=0.7)

    def _observed(self, truth: Arrangement, scanned: bool, doubtful: float) -> Iterator[Example]:
        rng = self.rng
        invented = {
            label: " ".join(rng.sample(self.rare_words, rng.choice((1, 1, 2))))
            for label in dict.fromkeys(truth.labels)
            if rng.random() < 0.025 and label not in ("wall", "floor", "ceiling")
        }
        labels = [
            UNNAMED if scanned and i and rng.random() < 0.02 else invented.get(n, n) for i, n in enumerate(truth.labels)
        ]
        truth = replace(truth, labels=labels, colours=[""] * len(labels) if rng.random() < 0.04 else truth.colours)
        observer = Observer(rng, rng.uniform(0.2, 1) if rng.random() < doubtful else 0, scanned)
        names, colours = [observer.names(n) for n in labels], [observer.colours(c) for c in truth.colours]
        layout = observer.with_junk(observer.boxes(truth.layout), names, colours)

        def altered(reference: Reference) -> SceneArrays | None:
            """The scene with its one fitting object turned into something of another colour or category."""
            index, new_names, new_colours = reference.making_true[0], list(names), list(colours)
            if reference.coloured and truth.colours[index]:
                other = rng.choice([c for c in COLOUR_WORDS if told_apart(c, truth.colours[index])])
                new_colours[index] = observer.colours(other)
            elif len(reference.named) == 1 and (near := lookalikes().get(labels[index])):
                kin = siblings(labels[index])
                unrelated = [n for n in near[4:] if n not in kin and not self._shares_a_noun(n, reference.text)]
                if not unrelated:
                    return None
                new_names[index] = observer.names(rng.choice(unrelated))
            else:
                return None
            return SceneArrays.build(layout, truth.viewpoint, new_names, new_colours)

        seen = SceneArrays.build(layout, truth.viewpoint, names, colours)
        for reference, absent in self.references(truth):
            if absent and len(reference.making_true) == 1 and rng.random() < 0.4 and (other := altered(reference)):
                named = reference.named if reference.coloured else ()
                yield Example(
                    other, reference.text, role_table(len(seen), (), named, reference.anchors), gist=reference.gist
                )
            elif example := self.example(seen, reference, absent, missed=0.12 * observer.doubt):
                yield example

    @staticmethod
    def _shares_a_noun(label: str, text: str) -> bool:
        return any(noun in text for nouns in nouns_for(label) for noun in nouns)

    def references(self, truth: Arrangement) -> Iterator[tuple[Reference, bool]]:
        """Sentences about a scene, each with whether its target is to be taken away."""
        rng, setting = self.rng, Setting(truth, self.rng, self.held_out)
        if not setting.nameable.any():
            return
        speaker = Speaker(setting)
        for _ in range(min(8, 1 + int(setting.nameable.sum()))):
            roll, setting.book.used_held_out = rng.random(), False
            reference = (
                speaker.chatter()
                if roll < 0.01
                else speaker.pointing()
                if roll < 0.016
                else speaker.refer(roll > 1 - SEVERAL)
            )
            if reference and (setting.book.used_held_out or not self.held_out):
                text = tidy(roughen(rng, reference.text, self.rare_words))
                yield replace(reference, text=text), bool(reference.making_true) and rng.random() < ABSENT

    def example(
        self, seen: SceneArrays, reference: Reference, absent: bool, missed: float, classes: Array | None = None
    ) -> Example | None:
        """`missed` is the chance that perception overlooks an object."""
        rng = self.rng
        kept = np.array([rng.random() >= missed for _ in range(len(seen))])
        if rng.random() < 0.03:  # "the left mug", when only one was seen
            kept[list(reference.named)] = False
        kept[list(reference.targets)] = True
        if absent:
            kept[list(reference.making_true if rng.random() < 0.6 else reference.named)] = False
        roles = role_table(len(seen), reference.targets, reference.named, reference.anchors)
        return (
            Example(seen, reference.text, roles, classes=classes, gist=reference.gist).keeping(kept)
            if kept.any()
            else None
        )
