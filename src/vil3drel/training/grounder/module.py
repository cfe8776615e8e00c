"""The Lightning module."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

import lightning
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

from vil3drel.core.errors import InputError
from vil3drel.networks.grounder.model import ViL3DRel
from vil3drel.networks.grounder.weights import find_weights
from vil3drel.training.grounder import losses
from vil3drel.training.grounder.example import Example, stack_examples
from vil3drel.training.grounder.muon import Muon
from vil3drel.training.grounder.recipe import Recipe
from vil3drel.training.grounder.recorded import Recorded
from vil3drel.training.grounder.stream import Batches

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
TEXT_RATE = 0.1  # a pretrained text encoder learns at this share of the rate
MIN_MUON_SIDE = 96  # narrower matrices read raw features or give logits, and AdamW suits those


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def keep_freed_memory() -> None:
    """By default glibc hands each large tensor back to the kernel, and an eighth of a step goes on page faults."""
    for parameter in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
        ctypes.CDLL(None).mallopt(parameter, 2**31 - 1)


class GrounderModule(lightning.LightningModule):
    def __init__(self, recipe: Recipe):
        super().__init__()
        keep_freed_memory()
        self.recipe, self.model = recipe, ViL3DRel(recipe.network)
        self.recorded: Recorded | None = None
        self.validation: dict[str, list[Example]] = {}
        self.workers = 0
        self.class_heads = losses.ClassHeads(recipe.network) if recipe.network.classes else None
        self.gist_head = losses.GistHead(recipe.network) if recipe.hint_loss else None
        self.teacher = (
            ViL3DRel.from_file(find_weights(recipe.teacher)).eval().requires_grad_(False) if recipe.teacher else None
        )
        if recipe.start_from:
            self.model.load(find_weights(recipe.start_from))
        if self.teacher:
            shapes = [
                (c.width, c.heads, c.layers, c.text_model, c.enriched) for c in (self.teacher.config, recipe.network)
            ]
            if shapes[0] != shapes[1]:
                raise InputError(
                    f"teacher and student differ in (width, heads, layers, text_model, enriched): {shapes}"
                )
            if recipe.copy_teacher:
                self.model.query.load_state_dict(self.teacher.query.state_dict())
                self.model.scene.place.load_state_dict(self.teacher.scene.place.state_dict())
        self.model.query.log_temperature.requires_grad_(False)

    def train_dataloader(self) -> DataLoader[Any]:
        batches = Batches(self.recipe, self.recorded, self.global_step, self.global_rank)
        return DataLoader(
            batches,
            batch_size=None,
            num_workers=self.workers,
            pin_memory=self.device.type == "cuda",
            prefetch_factor=8 if self.workers else None,
        )

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        recipe, prediction = self.recipe, self.model(batch)
        loss = cross_entropy(prediction.meant.float(), losses.meant_truth(batch))
        loss = loss + recipe.role_loss * losses.role_loss(prediction, batch)
        if self.gist_head:
            hints = self.gist_head(prediction, batch) + losses.anchor_attention_loss(prediction, batch)
            loss = loss + recipe.hint_loss * (1 - self.global_step / recipe.steps) * hints
        if self.class_heads:
            loss = loss + self.class_heads(prediction, batch)
        if self.teacher:
            with torch.no_grad():
                taught = self.teacher(batch)
            attention, hidden = losses.distillation_losses(prediction, taught, batch)
            loss = loss + recipe.attention_loss * attention + recipe.hidden_loss * hidden
        return loss

    def training_step(self, batch: dict[str, Tensor], index: int) -> Tensor:
        loss = self.loss(batch)
        if index % self.trainer.log_every_n_steps == self.trainer.log_every_n_steps - 1:  # type: ignore[attr-defined]
            self.log("loss", loss, prog_bar=True, batch_size=len(batch["mask"]))
        return loss

    def configure_optimizers(self) -> Any:
        recipe = self.recipe
        groups: dict[object, dict[str, Any]] = {}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                pretrained = ".bert." in name
                muon = recipe.muon and not pretrained and parameter.ndim == 2 and min(parameter.shape) >= MIN_MUON_SIDE
                rate = recipe.learning_rate * (TEXT_RATE if pretrained else 1)
                decay = recipe.weight_decay if parameter.ndim > 1 else 0
                group = {"params": [], "lr": rate, "weight_decay": decay, "muon": muon}
                groups.setdefault((rate, decay, muon and parameter.shape), group)["params"].append(parameter)
        optimizer = Muon(list(groups.values()), torch.bfloat16 if has_bf16(self.device) else torch.float32)

        def share(step: int) -> float:
            return min((step + 1) / (recipe.warm_up + 1), 1) * (1 + math.cos(math.pi * min(step / recipe.steps, 1))) / 2

        return [optimizer], [{"scheduler": torch.optim.lr_scheduler.LambdaLR(optimizer, share), "interval": "step"}]

    def predictions(self, examples: list[Example]) -> Iterator[tuple[Tensor, Tensor]]:
        """The logits and the truth, a batch at a time."""
        self.model.eval()
        for start in range(0, len(examples), 128):
            arrays = stack_examples(examples[start : start + 128], self.recipe.network)
            batch = {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}
            with torch.no_grad():
                logits = self.model(batch).meant.float()
            yield logits, losses.meant_truth(batch)
        self.model.train()

    def accuracies(self) -> dict[str, float]:
        """How often the best guess fits. As in the benchmarks, "nothing" is no guess for a real sentence."""
        results = {}
        for name, examples in self.validation.items():
            guesses = slice(None) if examples[0].known[0] else slice(-1)
            hits = [t.gather(1, x[:, guesses].argmax(1, keepdim=True)) > 0 for x, t in self.predictions(examples)]
            results[name] = torch.cat(hits).float().mean().item()
        return results

    def calibrate(self, examples: list[Example]) -> None:
        """Sets the temperature at which the examples are most likely."""
        results = list(self.predictions(examples))
        candidates = torch.linspace(-0.7, 1.5, 45)
        errors = [
            sum(cross_entropy(x / t.exp().item(), truth, reduction="sum").item() for x, truth in results)
            for t in candidates
        ]
        self.model.query.log_temperature.data.fill_(candidates[errors.index(min(errors))].item())
