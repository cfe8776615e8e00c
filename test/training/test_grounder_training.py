import json
import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from vil3drel import InputError, Scene
from vil3drel.evaluation.generated import as_scene
from vil3drel.grounding.scorer import WordScorer
from vil3drel.inputs.object_table import write_table
from vil3drel.training.grounder.example import FITS, stack_examples
from vil3drel.training.grounder.generated import Generator
from vil3drel.training.grounder.module import GrounderModule
from vil3drel.training.grounder.recipe import read_recipe
from vil3drel.training.grounder.run import train

TINY = ["network.width=16", "network.heads=2", "network.layers=1", "network.text_layers=1", "batch_size=4", "steps=4"]


def tabletops(count):
    generator = Generator(Random(0), ["zinc", "opera"])
    return [next(generator.tabletops()) for _ in range(count)]


@pytest.fixture(scope="module")
def own_data(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("own"), []
    for index, example in enumerate(e for e in tabletops(12) if len(e.scene) < 7):
        noise = np.random.default_rng(index).uniform(-0.5, 0.5, (40, 3))
        objects = [replace(o, points=noise * o.box.size + o.box.center) for o in as_scene(example.scene)[0].objects]
        write_table(folder / f"{index}.json", Scene(objects), with_points=True)
        targets = np.flatnonzero(example.roles[:, FITS]).tolist()
        lines.append(json.dumps({"scene": f"{index}.json", "sentence": example.text, "targets": targets}))
    (folder / "sentences.jsonl").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize(
    "changes",
    [
        "fusion=none colour=false",
        "pair_features=distance",
        "pair_features=orientation",
        "pair_features=bottom",
        "pair_features=mlp",
        "spatial_heads=false",
        "fusion=bias",
        "fusion=context",
        "glove=GLOVE",
        "text_encoder=gru text_model=GLOVE",
        "enriched=true",
    ],
)
def test_each_ablation_learns_and_ignores_padding(changes, tmp_path):
    words = ["the", "mug", "box", "left", "table"]
    (glove := tmp_path / "glove.txt").write_text("".join(f"{w} {i} 1 {-i} 0.5\n" for i, w in enumerate(words)))
    settings = [f"network.{change}" for change in changes.replace("GLOVE", str(glove)).split()]
    torch.manual_seed(0)
    module = GrounderModule(read_recipe("paper-small", [*TINY, "network.dropout=0", *settings]))
    examples = tabletops(3)

    def batch(chosen):
        return {name: torch.from_numpy(a) for name, a in stack_examples(chosen, module.recipe.network).items()}

    together = module.model(batch(examples)).meant
    for row, example in zip(together, examples, strict=True):
        assert torch.allclose(
            row[: len(example.scene)], module.model(batch([example])).meant[0, : len(example.scene)], atol=1e-4
        )
    optimizer, losses = torch.optim.Adam([p for p in module.parameters() if p.requires_grad], 3e-3), []
    for _ in range(4):
        losses.append(module.loss(batch(examples)))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]


def test_a_stopped_run_goes_on_and_a_folder_keeps_to_one_recipe(tmp_path, monkeypatch):
    from datetime import timedelta

    recipe, steps, step = read_recipe("default", TINY), [], GrounderModule.training_step

    def failing_once(module, batch, index):
        steps.append(module.global_step)
        if len(steps) == 4:
            raise OSError("power cut")
        return step(module, batch, index)

    monkeypatch.setattr("vil3drel.training.grounder.run.CHECKPOINT_EVERY", timedelta(microseconds=1))
    monkeypatch.setattr(GrounderModule, "training_step", failing_once)
    with pytest.raises(OSError, match="power cut"):
        train(recipe, tmp_path, device="cpu", progress=False)
    assert train(recipe, tmp_path, device="cpu", progress=False).exists()
    assert steps == [0, 1, 2, 3, 3]
    assert (tmp_path / "curves.png").exists()
    with pytest.raises(InputError, match="another recipe"):
        train(replace(recipe, seed=1), tmp_path)


def test_two_processes_train_one_model(tmp_path):
    arguments = [part for change in TINY for part in ("--set", change)]
    command = [
        sys.executable,
        "-m",
        "vil3drel",
        "train",
        "default",
        "--out",
        tmp_path,
        "--devices",
        "2",
        "--device",
        "cpu",
    ]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert torch.load(tmp_path / "last.ckpt")["global_step"] == 4
    assert (tmp_path / "model.safetensors").exists()


def test_a_distilled_student_answers_from_points_alone(own_data, tmp_path, monkeypatch):
    from vil3drel.inputs.object_table import read_table

    monkeypatch.setattr("vil3drel.training.grounder.pointnet_training.BATCH", 4)
    settings = [*TINY, "mix={own: 1}", "final_mix={}"]
    teacher = train(read_recipe("paper-small", settings), tmp_path / "teacher", own_data, "cpu", progress=False)
    settings += ["network.objects_from=points", f"teacher={teacher}", "copy_teacher=true", "pointnet_steps=2"]
    student = train(read_recipe("paper-small", settings), tmp_path / "student", own_data, "cpu", progress=False)
    scorer, scene = WordScorer(student, "cpu"), read_table(own_data / "0.json")
    renamed = Scene([replace(item, names=(("piano", 1.0),)) for item in scene.objects])
    reshaped = Scene([replace(item, points=item.points * (1, 1, 0)) for item in scene.objects])
    scores = [scorer.score(each, "the mug").meant for each in (scene, renamed, reshaped)]
    assert np.array_equal(scores[0], scores[1])
    assert not np.array_equal(scores[0], scores[2])
    with pytest.raises(InputError, match="has no points"):
        scorer.score(Scene([replace(item, points=None) for item in scene.objects]), "the mug")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stepz: 3", "no setting 'stepz'"),
        ("steps: many", "steps must be of type int"),
        ("network: {fusion: sum}", "fusion must be one of"),
        ("mix: [rooms]", "a mix must give each source a share"),
        ("steps: [", "not valid YAML"),
    ],
)
def test_a_bad_recipe_names_its_cause(tmp_path, text, cause):
    (path := tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_recipe(str(path))


def test_a_recipe_as_people_save_it(tmp_path):
    (path := tmp_path / "r.yaml").write_bytes(
        "extends: paper\r\nlearning_rate: 1e-4\r\nnetwork: {layers: 2}\r\n".encode("utf-8-sig")
    )
    recipe = read_recipe(str(path))
    assert (recipe.learning_rate, recipe.network.layers, recipe.network.width) == (1e-4, 2, 768)
