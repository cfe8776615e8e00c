"""Trains a baseline and tests it, with its encoder frozen or trained too."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader

from vil3drel.training.caesar.encoders import Encoder
from vil3drel.training.caesar.fusion import FusionHead

LEARNING_RATE = 3e-4  # the paper's
BATCH = 32
# Views are brought to one size so that they stack; each encoder then scales them to its own.
PICTURE_SIZE_PX = (384, 384)


@dataclass(frozen=True)
class Example:
    """`pictures` has one file for each view. `same` says whether the words and the gesture mean one object."""

    pictures: tuple[Path, ...]
    sentence: str
    same: bool


def _load(rows: Sequence[tuple[Path, ...]]) -> Tensor:
    pixels = [[np.asarray(Image.open(path).convert("RGB").resize(PICTURE_SIZE_PX)) for path in row] for row in rows]
    return torch.from_numpy(np.array(pixels)).movedim(-1, 2).contiguous() / 255


class FrozenFeatures:
    """An encoder's outputs. Each picture and sentence is encoded once, however many examples and runs use it."""

    def __init__(self, encoder: Encoder, device: str = "cpu"):
        self._encoder, self._device = encoder.eval().to(device), device
        self._known: dict[Any, Any] = {}

    @torch.no_grad()
    def __call__(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        if not self._encoder.separable:
            pairs = self._each([(example.pictures, example.sentence) for example in examples], self._encode_pairs)
            return torch.stack([visual for visual, _ in pairs]), torch.stack([verbal for _, verbal in pairs])
        verbal = torch.stack(self._each([example.sentence for example in examples], self._encoder.read))
        if self._encoder.model == "bert":
            return verbal.new_zeros(len(examples), 1, 1), verbal
        visual = self._each([(path,) for example in examples for path in example.pictures], self._encode_pictures)
        return torch.cat(visual).unflatten(0, (len(examples), -1)), verbal

    def _encode_pictures(self, rows: list[Any]) -> Tensor:
        return self._encoder.see(_load(rows).to(self._device))

    def _encode_pairs(self, pairs: list[Any]) -> Any:
        rows, sentences = zip(*pairs, strict=True)
        return zip(*self._encoder(_load(rows).to(self._device), sentences), strict=True)

    def _each(self, keys: list[Any], encode: Callable[[list[Any]], Any]) -> list[Any]:
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        for start in range(0, len(new), BATCH):
            self._known.update(zip(new[start : start + BATCH], encode(new[start : start + BATCH]), strict=True))
        return [self._known[key] for key in keys]


class _Baseline(lightning.LightningModule):
    def __init__(self, source: Encoder | FrozenFeatures, fusion: str, examples: Sequence[Example]):
        super().__init__()
        self.source = source
        with torch.no_grad():
            self.head = FusionHead(fusion, *self._features(examples))

    def _features(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        if isinstance(self.source, FrozenFeatures):
            return self.source(examples)
        pictures = _load([example.pictures for example in examples]).to(self.device)
        return self.source(pictures, [example.sentence for example in examples])

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it holds paths and text

    def forward(self, examples: Sequence[Example]) -> Tensor:
        return self.head(*(features.to(self.device) for features in self._features(examples)))

    def training_step(self, examples: Sequence[Example], index: int) -> Tensor:
        labels = torch.tensor([int(example.same) for example in examples], device=self.device)
        return nn.functional.cross_entropy(self(examples), labels)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), LEARNING_RATE, fused=True)


def train_and_test(
    source: Encoder | FrozenFeatures,
    fusion: str,
    train: Sequence[Example],
    test: Sequence[Example],
    epochs: int = 4,
    device: str = "cpu",
    seed: int = 0,
) -> float:
    """The accuracy on `test`. An `Encoder` is trained along with the head, in place."""
    torch.manual_seed(seed)
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(
        logging.WARNING
    )  # a banner for each of many runs
    baseline = _Baseline(source, fusion, train[:: max(1, len(train) // BATCH)]).train()
    trainer = lightning.Trainer(
        accelerator=device.partition(":")[0],
        devices=[int(device.partition(":")[2])] if ":" in device else 1,
        max_epochs=epochs,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    batches: Any = partial(DataLoader, batch_size=BATCH, collate_fn=list)
    trainer.fit(baseline, batches(train, shuffle=True))
    logits: Any = trainer.predict(baseline, batches(test))
    return float(np.mean(torch.cat(logits).argmax(1).numpy() == [example.same for example in test]))
