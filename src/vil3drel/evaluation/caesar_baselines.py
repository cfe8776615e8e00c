"""CAESAR's benchmark for the paper's own models, on the very cases that the product is scored on."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import product

from vil3drel.core.errors import InputError
from vil3drel.evaluation.caesar import cases
from vil3drel.sim.dataset.reader import Recording
from vil3drel.sim.settings import VIEWS
from vil3drel.training.caesar.encoders import Encoder
from vil3drel.training.caesar.fitting import Example, FrozenFeatures, train_and_test


@dataclass(frozen=True)
class Grid:
    """Every combination is one run. A view is ego, exo, top or all."""

    views: Sequence[str]
    cues: Sequence[str]
    fusions: Sequence[str]
    finetune: bool = False
    epochs: int = 4
    device: str = "cpu"


def evaluate_baseline(
    encoder: Encoder, grid: Grid, train: Sequence[Recording], test: Sequence[Recording]
) -> Iterator[tuple[str, str, str, float]]:
    """(view, cue, fusion, accuracy) for each run."""
    frozen = FrozenFeatures(encoder, grid.device)
    for view, cue in product(grid.views, grid.cues):
        views = () if encoder.model == "bert" else VIEWS if view == "all" else (view,)
        sets = [_examples(recordings, views, cue) for recordings in (train, test)]
        if not all(sets):
            raise InputError(f"the baselines need training and test scenes with the settings for the cue {cue!r}")
        for fusion in grid.fusions:
            source = deepcopy(encoder) if grid.finetune else frozen
            yield view, cue, fusion, train_and_test(source, fusion, sets[0], sets[1], grid.epochs, grid.device)


def _examples(recordings: Sequence[Recording], views: Sequence[str], cue: str) -> list[Example]:
    examples = []
    for recording in recordings:
        found = cases(recording, cue)
        pictures = {
            setting: tuple(filter(None, (recording.image(setting, view) for view in views)))
            for setting in {case[0] for case in found}
        }
        if any(len(paths) < len(views) for paths in pictures.values()):
            raise InputError(f"{recording.folder} lacks one of the views {', '.join(views)}")
        examples += [Example(pictures[setting], sentence, same) for setting, sentence, same in found]
    return examples
