"""Sentences a second of training: forward, backward and the optimiser's step, on the same examples."""

from itertools import islice
from random import Random

import torch

from benchmarks.speed.harness import Row, median_ms
from vil3drel.training.grounder.example import Example, stack_examples
from vil3drel.training.grounder.generated import Generator, rare_words
from vil3drel.training.grounder.module import GrounderModule, has_bf16
from vil3drel.training.grounder.recipe import Recipe, read_recipe

BATCH, STEPS = 48, 5


def sentences_a_second(recipe: Recipe, batches: list[list[Example]], mixed: bool) -> float:
    module = GrounderModule(recipe)
    (optimizer,), _ = module.configure_optimizers()
    tensors = [{k: torch.from_numpy(v) for k, v in stack_examples(batch, recipe.network).items()} for batch in batches]

    def step(i: int) -> None:
        with torch.autocast("cpu", enabled=mixed):
            loss = module.loss(tensors[i])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return 1000 * BATCH / median_ms(step, STEPS, 1)


def rows() -> list[Row]:
    default, paper = read_recipe("default"), read_recipe("paper")
    generator = Generator(Random(0), rare_words(default.network))
    examples = sorted(
        islice((e for _ in range(1000) for e in generator.rooms()), BATCH * (STEPS + 1)), key=lambda e: len(e.scene)
    )
    batches = [examples[i : i + BATCH] for i in range(0, len(examples), BATCH)]
    mixed = has_bf16(torch.device("cpu"))
    ours = sentences_a_second(default, batches, mixed)
    return [
        Row(
            "Training, default precision",
            ours,
            "sentences/s",
            sentences_a_second(paper, batches, precision),
            name,
            True,
        )
        for precision, name in dict.fromkeys(
            [(False, "`paper` teacher, float32 as published"), (mixed, "`paper` teacher, the same precision")]
        )
    ]
