"""What every reader gives."""

import zlib
from dataclasses import dataclass, field

from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene

HELD_OUT_ONE_IN = 12
# A classifier's top five come with no probabilities. These are about how often each rank is the right one.
RANK_PROBABILITIES = (0.7, 0.11, 0.05, 0.03, 0.02)


@dataclass(frozen=True)
class Utterance:
    """`targets` and `anchors` are object ids. With `complete`, no object outside `targets` fits the sentence.

    `easy` is the benchmark's own verdict, where its file gives one: "easy" in Nr3D and Sr3D, "unique" in ScanRefer.
    """

    source: str
    scene_id: str
    split: str
    text: str
    targets: tuple[int, ...]
    anchors: tuple[int, ...] = ()
    viewpoint: Viewpoint | None = None
    complete: bool = False
    easy: bool | None = None


@dataclass
class Corpus:
    """`scenes` have true labels. `predicted` have a classifier's names, and `detected` a detector's boxes."""

    scenes: dict[str, Scene] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    utterances: list[Utterance] = field(default_factory=list)
    predicted: dict[str, Scene] = field(default_factory=dict)
    detected: dict[str, Scene] = field(default_factory=dict)

    def part_of(self, scene_id: str) -> str:
        """`train`, `held-out` (from train, to choose settings on) or `test`. Scans of one room stay together."""
        if self.splits[scene_id] != "train":
            return "test"
        room = scene_id.split("_")[0] if scene_id.startswith("scene0") else scene_id
        return "held-out" if zlib.crc32(room.encode()) % HELD_OUT_ONE_IN == 0 else "train"

    def select(self, part: str, source: str | None = None) -> list[Utterance]:
        return [
            utterance
            for utterance in self.utterances
            if source in (None, utterance.source)
            and (self.part_of(utterance.scene_id) if utterance.split == "train" else "test") == part
        ]
