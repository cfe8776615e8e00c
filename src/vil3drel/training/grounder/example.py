"""One training sentence with its scene and its truth, and batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.grounding.scene_arrays import SceneArrays, pad, stack_scenes, stack_sentences
from vil3drel.language.grammar.speaker import GISTS
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.vocabulary import label_vocabulary, sentence_vocabulary

FITS, NAMED, ANCHOR = range(3)
PADDING = 4  # with fewer distinct shapes, the kernels compiled for them are used again
MAX_WORDS = 56  # longer sentences are rare, and would pad every other one in their batch


@dataclass(frozen=True, eq=False)
class Example:
    """`roles` (n, 3) says which objects fit the sentence, fit its noun, and are mentioned as landmarks.

    `known` says which of the three are fully known. A real sentence names one target, but others may fit it too.
    `classes` (n,) are for the paper's auxiliary losses. `gist` is known only for generated sentences.
    """

    scene: SceneArrays
    text: str
    roles: Array
    known: tuple[bool, bool, bool] = (True, True, True)
    classes: Array | None = None
    gist: tuple[str, ...] | None = None

    def keeping(self, kept: Array) -> "Example":
        classes = None if self.classes is None else self.classes[kept]
        return replace(self, scene=self.scene[kept], roles=self.roles[kept], classes=classes)


def role_table(count: int, *members: Sequence[int]) -> Array:
    roles = np.zeros((count, 3), np.float32)
    for column, indices in enumerate(members):
        roles[list(indices), column] = 1
    return roles


def stack_examples(examples: Sequence[Example], config: NetworkConfig) -> dict[str, Array]:
    batch = stack_scenes([example.scene for example in examples], label_vocabulary(config), PADDING)
    texts = [" ".join(example.text.split()[:MAX_WORDS]) for example in examples]
    batch |= stack_sentences(texts, sentence_vocabulary(config), PADDING)
    batch["roles"] = pad([example.roles for example in examples], PADDING)
    batch["known"] = np.array([example.known for example in examples], np.float32)
    batch["gist"] = np.zeros((len(examples), len(GISTS)), np.float32)
    for row, example in zip(batch["gist"], examples, strict=True):
        row[[GISTS.index(word) for word in example.gist or ()]] = 1
    batch["has_gist"] = np.array([example.gist is not None for example in examples], np.float32)
    if config.classes:
        # Stored plus one, so that padding and objects of no class are both -1 again in the loss.
        batch["classes"] = pad(
            [np.zeros(len(e.scene), int) if e.classes is None else e.classes + 1 for e in examples], PADDING
        )
    return batch
