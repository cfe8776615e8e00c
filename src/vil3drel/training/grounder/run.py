"""One training run in one folder. Started again, it goes on from its last checkpoint."""

import json
import logging
import math
import os
import time
import warnings
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

from vil3drel.core.errors import InputError
from vil3drel.core.files import atomic_path
from vil3drel.networks.runtime import choose_device
from vil3drel.training.corpus.reader import read_corpus
from vil3drel.training.grounder import pointnet_training
from vil3drel.training.grounder.curves import draw_curves
from vil3drel.training.grounder.module import GrounderModule, has_bf16
from vil3drel.training.grounder.recipe import GENERATED, Recipe
from vil3drel.training.grounder.recorded import Recorded
from vil3drel.training.grounder.stream import VALIDATION_SENTENCES, Batches, validation_sets

VALIDATIONS = 6
CHECKPOINT_EVERY = timedelta(minutes=1)
MIN_CALIBRATION_SENTENCES = 100


class _Validate(lightning.Callback):
    def __init__(self, every: int):
        self._every, self._started = every, time.monotonic()

    def on_train_batch_end(self, trainer: lightning.Trainer, module: Any, *_: Any) -> None:
        if trainer.is_global_zero and trainer.logger and trainer.global_step % self._every == 0:
            accuracies = module.accuracies()
            trainer.logger.log_metrics(accuracies, trainer.global_step)
            figures = ", ".join(f"{name} {value:.1%}" for name, value in accuracies.items())
            module.print(
                f"step {trainer.global_step}, {time.monotonic() - self._started:.0f} s, held out: {figures}", flush=True
            )


def _claim(out: Path, recipe: Recipe, data: Path | None) -> None:
    """A folder belongs to one run, so that no other overwrites its weights or resumes from its checkpoint."""
    path, description = out / "recipe.json", asdict(recipe) | {"data": data and data.resolve().name}
    if path.exists():
        if json.loads(path.read_text(encoding="utf-8")) != description:
            raise InputError(f"{out} holds a run with another recipe or other data; choose another --out")
    elif (out / "model.safetensors").exists():
        raise InputError(f"{out} already holds weights; choose another --out")
    else:
        with atomic_path(path) as partial:
            partial.write_text(json.dumps(description, indent=1), encoding="utf-8")


def train(
    recipe: Recipe,
    out: Path,
    data: Path | None = None,
    device: str = "auto",
    devices: int = 1,
    nodes: int = 1,
    workers: int | None = None,
    progress: bool = True,
) -> Path:
    """Returns the trained weights' file. `workers` processes on each device make batches."""
    where = torch.device(choose_device(device))
    corpus = read_corpus(data, points=recipe.network.objects_from == "points") if data else None
    recorded = Recorded(corpus, recipe.network) if corpus else None
    Batches(recipe, recorded)  # refuses a mix that cannot be made, before anything is written
    _claim(out, recipe, data)
    if recipe.epochs and recorded:
        sentences = sum(
            len(rows) for name, rows in recorded.sources.items() if name in recipe.mix or "recorded" in recipe.mix
        )
        recipe = replace(recipe, steps=math.ceil(recipe.epochs * sentences / (recipe.batch_size * devices * nodes)))
    lightning.seed_everything(recipe.seed, verbose=False)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module=r"lightning\.pytorch\.")  # advice on choices that are deliberate here
    module = GrounderModule(recipe)
    if (pointnet := module.model.scene.pointnet) is not None:
        if not corpus or not recorded or any(recipe.mix_at(0.5).get(name) for name in GENERATED):
            raise InputError(
                "a model that reads points trains only on a data folder's scenes; generated ones have none"
            )
        if not recipe.start_from:
            pointnet_training.pretrain(pointnet, corpus, recipe.pointnet_steps, out / "pointnet.safetensors", where)
        recorded.clouds = pointnet_training.encode_objects(pointnet, corpus, where)
    module.recorded = recorded
    module.validation = validation_sets(
        recipe, recorded, min(VALIDATION_SENTENCES, recipe.steps * recipe.batch_size // 50 + 1)
    )
    spare_cores = (len(os.sched_getaffinity(0)) - devices) // devices
    module.workers = workers if workers is not None else spare_cores if where.type == "cuda" else 0

    checkpoint = out / "last.ckpt"
    trainer = lightning.Trainer(
        accelerator=where.type,
        devices=devices if where.index is None else [where.index],
        num_nodes=nodes,
        strategy="ddp_find_unused_parameters_true" if devices * nodes > 1 else "auto",
        precision="bf16-mixed" if has_bf16(where) else "32-true",
        max_steps=recipe.steps,
        logger=CSVLogger(out, name="logs"),
        log_every_n_steps=min(20, recipe.steps),
        callbacks=[
            _Validate(math.ceil(recipe.steps / VALIDATIONS)),
            ModelCheckpoint(out, "last", train_time_interval=CHECKPOINT_EVERY, enable_version_counter=False),
        ],
        enable_progress_bar=progress,
        enable_model_summary=False,
        use_distributed_sampler=False,
    )
    trainer.fit(module, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
    trainer.save_checkpoint(checkpoint)
    if trainer.is_global_zero:
        # Real sentences, where the recipe trains on some, say more about real use than generated ones.
        trained_on = {
            name: examples
            for name, examples in module.validation.items()
            if recipe.mix.get(name, recipe.mix.get("recorded"))
        }
        real = [e for name, examples in trained_on.items() if name not in (*GENERATED, "sr3d") for e in examples]
        examples = (
            real
            if len(real) >= MIN_CALIBRATION_SENTENCES
            else [e for examples in trained_on.values() for e in examples]
        )
        if len(examples) >= MIN_CALIBRATION_SENTENCES:
            module.to(where).calibrate(examples)
        module.model.save(out / "model.safetensors")
        draw_curves(out)
    return out / "model.safetensors"
