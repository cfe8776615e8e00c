"""Sentences a second of training: forward, backward and the optimiser's step, on the `default` recipe's batches."""

import time
from itertools import islice

import torch

from benchmarks.speed.harness import Row
from vil3drel.training.grounder.example import Example, stack_examples
from vil3drel.training.grounder.module import GrounderModule, has_bf16
from vil3drel.training.grounder.recipe import Recipe, read_recipe
from vil3drel.training.grounder.stream import Batches

BATCHES = 5


def sentences_a_second(recipe: Recipe, batches: list[list[Example]], mixed: bool) -> float:
    """Of the second pass. A run meets each shape many times, and only the first makes its kernels."""
    module = GrounderModule(recipe)
    (optimizer,), _ = module.configure_optimizers()
    tensors = [{k: torch.from_numpy(v) for k, v in stack_examples(batch, recipe.network).items()} for batch in batches]
    for _ in range(2):
        start = time.perf_counter()
        for batch in tensors:
            with torch.autocast("cpu", enabled=mixed):
                loss = module.loss(batch)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
    return sum(map(len, batches)) / (time.perf_counter() - start)


def rows() -> list[Row]:
    default, paper = read_recipe("default"), read_recipe("paper")
    batches = list(islice(Batches(default, None).examples(), BATCHES))
    mixed = has_bf16(torch.device("cpu"))
    ours = sentences_a_second(default, batches, mixed)
    baselines = {mixed: "`paper` teacher, the same precision", False: "`paper` teacher, float32 as published"}
    return [
        Row("Training, default precision", ours, "sentences/s", sentences_a_second(paper, batches, bf16), name, True)
        for bf16, name in baselines.items()
    ]
