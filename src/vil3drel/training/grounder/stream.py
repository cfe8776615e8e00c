"""An endless stream of batches, mixed as the recipe says."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.core.layout import Layout
from vil3drel.training.grounder.example import Example, stack_examples
from vil3drel.training.grounder.generated import Generator, rare_words
from vil3drel.training.grounder.recipe import DESCRIBED, GENERATED, RECORDED, Recipe
from vil3drel.training.grounder.recorded import Recorded

# Batches are cut from a pool sorted by objects and then by words, which spares padding. A larger pool makes each
# batch less varied.
POOL_SENTENCES, MAX_BANDS = 3500, 6
VALIDATION_SENTENCES = 2000


def _sources(generator: Generator, recorded: Recorded | None) -> dict[str, Callable[[], Iterator[Example]]]:
    sources = {name: getattr(generator, name) for name in GENERATED}
    if recorded and recorded.sources:
        names, counts = list(recorded.sources), [len(rows) for rows in recorded.sources.values()]
        sources |= {name: partial(recorded.varied, generator, name) for name in names}
        sources[RECORDED] = lambda: recorded.varied(generator, generator.rng.choices(names, counts)[0])
        sources[DESCRIBED] = partial(recorded.described, generator)
    return sources


def _endless(source: Callable[[], Iterator[Example]]) -> Iterator[Example]:
    while True:
        yield from source()


def _turned(rng: Random, example: Example) -> Example:
    """The paper's augmentation: some quarter turns."""
    scene, angle = example.scene, rng.randrange(4) * math.pi / 2
    layout = Layout(scene.boxes[:, :3], scene.boxes[:, 3:6], scene.boxes[:, 6]).turned(angle)
    facing = complex(*scene.facing) * complex(math.cos(angle), math.sin(angle))
    boxes = np.column_stack([layout.centers, layout.sizes, layout.yaws]).astype(np.float32)
    return replace(example, scene=replace(scene, boxes=boxes, facing=np.array([facing.real, facing.imag], np.float32)))


class Batches(IterableDataset[dict[str, Array]]):
    """From step `start` on. Each process, and each resumed run, draws sentences of its own."""

    def __init__(self, recipe: Recipe, recorded: Recorded | None, start: int = 0, rank: int = 0):
        self.recipe, self.recorded, self.start, self.rank = recipe, recorded, start, rank
        available = _sources(Generator(Random(), []), recorded)
        if missing := [name for name, share in recipe.mix_at(0.5).items() if share and name not in available]:
            hint = f"there are: {', '.join(available)}" if recorded else "give a data folder with --data"
            raise InputError(f"the recipe trains on {missing[0]} sentences, and there are none; {hint}")

    def __iter__(self) -> Iterator[dict[str, Array]]:
        return (stack_examples(batch, self.recipe.network) for batch in self.examples())

    def examples(self) -> Iterator[list[Example]]:
        recipe, worker = self.recipe, get_worker_info()
        rng = Random(f"{recipe.seed} {self.start} {self.rank} {worker.id if worker else 0}")
        streams = {
            name: _endless(s) for name, s in _sources(Generator(rng, rare_words(recipe.network)), self.recorded).items()
        }
        step, size = self.start, recipe.batch_size
        bands = min(MAX_BANDS, math.isqrt(POOL_SENTENCES // size) or 1)
        count = bands**2
        while True:
            mix = recipe.mix_at(min(1, step / recipe.steps))
            pool = [next(streams[name]) for name in rng.choices(list(mix), list(mix.values()), k=count * size)]
            pool = sorted((_turned(rng, e) if recipe.rotate else e for e in pool), key=lambda e: len(e.scene))
            for start in range(0, len(pool), bands * size):
                band = slice(start, start + bands * size)
                pool[band] = sorted(pool[band], key=lambda e: len(e.text))
            for index in rng.sample(range(count), count):
                yield pool[index * size : (index + 1) * size]
            step += count * (worker.num_workers if worker else 1)


def validation_sets(
    recipe: Recipe, recorded: Recorded | None, most: int = VALIDATION_SENTENCES
) -> dict[str, list[Example]]:
    """Held-out scans' sentences by source, and generated ones in wording that training never sees."""
    sets: dict[str, list[Example]] = {}
    if recorded:
        for utterance in sorted(recorded.corpus.select("held-out"), key=lambda u: zlib.crc32(u.text.encode())):
            if len(examples := sets.setdefault(utterance.source, [])) < most:
                examples.append(recorded.plain(utterance)[0])
    generator = Generator(Random("validation"), rare_words(recipe.network), held_out=True)
    for name in GENERATED:
        if recipe.mix.get(name):
            stream = _endless(getattr(generator, name))
            sets[name] = [next(stream) for _ in range(most)]
    return {name: sorted(examples, key=lambda e: len(e.scene)) for name, examples in sets.items()}
