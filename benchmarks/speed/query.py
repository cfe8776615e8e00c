"""One query, against the same network at the paper's sizes in eager PyTorch, and the whole `ground` process."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.speed.harness import Row, median_ms
from vil3drel import Grounder
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.grounding.scene_arrays import CLOUD_POINTS, SceneArrays, stack_scenes, stack_sentences
from vil3drel.inputs.object_table import write_table
from vil3drel.language.grammar.setting import Setting
from vil3drel.language.grammar.speaker import Speaker
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.vocabulary import sentence_vocabulary
from vil3drel.networks.runtime import choose_device
from vil3drel.training.grounder.recipe import read_recipe
from vil3drel.world.paint import draw_rgb
from vil3drel.world.rooms import generate_room

SENTENCES = 220


def building(count: int) -> tuple[Scene, list[str]]:
    """Generated rooms side by side, up to `count` objects, and different sentences about them."""
    rng, objects, speakers = Random(count), [], []
    while len(objects) < count:
        room = generate_room(rng)
        room = room.keeping(np.arange(min(len(room.labels), count - len(objects))))
        shifted = replace(room.layout, centers=room.layout.centers + np.array([8 * len(speakers), 0, 0]))
        for i, (label, colour) in enumerate(zip(room.labels, room.colours, strict=True)):
            points = shifted.centers[i] + shifted.sizes[i] * np.random.default_rng(i).uniform(
                -0.5, 0.5, (CLOUD_POINTS, 3)
            )
            names, colours = ((label, 1.0),), ((draw_rgb(rng, colour), 1.0),)
            objects.append(SceneObject(len(objects), shifted.box(i), names, colours, points=points))
        speakers.append(Speaker(Setting(room, rng)))
    sentences: dict[str, None] = {}
    while len(sentences) < SENTENCES:
        if reference := rng.choice(speakers).refer():
            sentences[reference.text] = None
    return Scene(objects), list(sentences)


def paper_ms(config: NetworkConfig, scene: Scene, sentences: list[str], device: str) -> float:
    """Untrained fusion layers, which take the same time. The scene's arrays are made beforehand, and not timed."""
    import torch

    from vil3drel.networks.grounder.model import ViL3DRel

    model, words = ViL3DRel(config).eval().to(device), sentence_vocabulary(config)
    arrays = stack_scenes([SceneArrays.of_scene(scene, None, config.objects_from == "points")], words)
    batch = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}

    @torch.inference_mode()
    def ask(i: int) -> int:
        sentence = {name: torch.from_numpy(a).to(device) for name, a in stack_sentences([sentences[i]], words).items()}
        return int(model(batch | sentence).meant.argmax())

    return median_ms(ask, 30 if len(scene.objects) < 100 or device != "cpu" else 5)


def query_rows(device: str, changes: list[str] | None = None) -> list[Row]:
    grounder, rows = Grounder(device=device), []
    student, teacher = (read_recipe(name, changes).network for name in ("paper-student", "paper"))
    for count, baselines in ((32, (student, teacher)), (300, (student,)), (3000, ())):
        scene, sentences = building(count)
        grounder.prepare(scene)
        ours = median_ms(lambda i, s=scene, texts=sentences: grounder.ground(s, texts[i]), SENTENCES - 20, 20)
        path = f"Query, {count} objects, {device}"
        for config in baselines:
            name = "`paper` student" if config is student else "`paper` teacher"
            rows.append(
                Row(path, ours, baseline=paper_ms(config, scene, sentences, device), baseline_name=f"{name}, eager")
            )
        rows += [] if baselines else [Row(path, ours)]
    return rows


def process_row() -> Row:
    scene, sentences = building(32)
    with tempfile.TemporaryDirectory() as folder:
        write_table(table := Path(folder) / "room.json", scene)
        ours, baseline = (
            median_ms(
                lambda _, a=arguments: subprocess.run([sys.executable, *a], check=True, capture_output=True), 5, 1
            )
            for arguments in (
                ["-m", "vil3drel", "ground", str(table), sentences[0], "--device", "cpu"],
                ["-c", "import torch, transformers"],
            )
        )
    return Row(
        "`vil3drel ground` on an object table, whole process", ours, "ms", baseline, "`import torch, transformers`"
    )


def rows() -> list[Row]:
    return [*query_rows("cpu"), process_row(), *(query_rows("cuda") if choose_device("auto") == "cuda" else [])]
