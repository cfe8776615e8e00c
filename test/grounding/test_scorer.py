from contextlib import nullcontext
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from vil3drel import Box, InputError, Scene, SceneObject
from vil3drel.core.geometry import rigid_transform, yaw_to_quaternion
from vil3drel.core.layout import Viewpoint
from vil3drel.evaluation.generated import as_scene
from vil3drel.grounding.scene_arrays import SceneArrays, stack_scenes, stack_sentences
from vil3drel.grounding.scorer import GRAPH_PADDING, WordScorer
from vil3drel.networks.grounder.model import ViL3DRel, query_half, scene_half
from vil3drel.networks.grounder.vocabulary import sentence_vocabulary
from vil3drel.networks.grounder.weights import find_weights
from vil3drel.training.grounder.generated import Generator

RED, BLUE, WHITE = (190, 30, 35), (40, 70, 180), (225, 225, 220)
VIEW = Viewpoint((0, -1, 1.3), (0, 1, 0))


def thing(id_, label, x, y, size, rgb, bottom=0.75):
    return SceneObject(id_, Box((x, y, bottom + size[2] / 2), size), ((label, 1.0),), ((rgb, 1.0),))


TABLE = Scene(
    [
        thing(0, "table", 0, 0, (1.4, 0.8, 0.75), (120, 80, 50), 0),
        thing(1, "mug", -0.4, 0, (0.11, 0.08, 0.1), RED),
        thing(2, "kettle", -0.15, 0.02, (0.2, 0.16, 0.23), WHITE),
        thing(3, "mug", 0.12, 0.0, (0.11, 0.08, 0.1), BLUE),
        thing(4, "mug", 0.45, -0.25, (0.11, 0.08, 0.1), WHITE),
        thing(5, "flux capacitor", 0.45, 0.25, (0.15, 0.1, 0.1), WHITE),
    ]
)


@pytest.fixture(scope="module")
def scorer():
    return WordScorer(device="cpu")


@pytest.fixture(scope="module")
def examples():
    generator = Generator(Random(5), ["zinc", "opera"])
    return [next(kind()) for kind in (generator.rooms, generator.tabletops, generator.views) * 4]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("the mug left of the kettle", 1),
        ("Um, could you hand me the BLUE cup?", 3),
        ("the second mug from the left", 3),
        ("the mug closest to me", 4),
        ("put the red mug next to the kettle", 1),
        ("the ketle", 2),
        ("the flux capacitor", 5),
    ],
)
def test_the_shipped_model_finds_the_object(scorer, sentence, expected):
    assert scorer.score(TABLE, sentence, VIEW).meant[expected] > 0.6


def test_none_and_several_show_in_the_scores(scorer):
    assert scorer.score(TABLE, "the banana", VIEW).nothing > 0.8
    assert scorer.score(TABLE, "the green mug", VIEW).nothing > 0.6
    assert np.flatnonzero(scorer.score(TABLE, "the mug", VIEW).fits > 0.5).tolist() == [1, 3, 4]


def test_left_follows_the_viewpoint(scorer):
    assert scorer.score(TABLE, "the leftmost mug", VIEW).meant.argmax() == 1
    assert scorer.score(TABLE, "the leftmost mug", Viewpoint((0, 1.2, 1.3))).meant.argmax() == 4


def test_onnx_alone_equals_pytorch_in_a_padded_batch(scorer, examples):
    model = ViL3DRel.from_file(find_weights("default")).eval()
    words, scenes = sentence_vocabulary(model.config), [as_scene(example.scene) for example in examples]
    batch = stack_scenes([SceneArrays.of_scene(*scene) for scene in scenes], words)
    batch |= stack_sentences(texts := ["the left one", "the box next to the wall, not the small one"] * 6, words)
    with torch.no_grad():
        logits = model({name: torch.from_numpy(array) for name, array in batch.items()}).meant
        expected = (logits / model.query.log_temperature.exp()).softmax(1).numpy()
    errors = []
    for (scene, viewpoint), text, row in zip(scenes, texts, expected, strict=True):
        scores = scorer.score(scene, text, viewpoint)
        errors.append(np.abs(np.append(scores.meant - row[: len(scene.objects)], scores.nothing - row[-1])).max())
    assert np.median(errors) < 0.01  # the CPU's text encoder has 8-bit weights
    assert max(errors) < 0.06


def test_half_precision_and_padding_change_little(scorer, examples, monkeypatch):
    """What a GPU is given, on a CPU."""
    padded, half = WordScorer(device="cpu"), query_half(find_weights("default")).module.half()

    def in_half_precision(**arrays):
        inputs = {name: torch.from_numpy(a.astype("f2") if a.dtype.kind == "f" else a) for name, a in arrays.items()}
        return [output.detach().numpy() for output in half(**inputs)]

    expected = [scorer.score(scene, e.text, view) for e in examples[:4] for scene, view in [as_scene(e.scene)]]
    monkeypatch.setattr(WordScorer, "_padding", GRAPH_PADDING)
    padded._query = in_half_precision
    for example, scores in zip(examples[:4], expected, strict=True):
        scene, viewpoint = as_scene(example.scene)
        assert np.allclose(padded.score(scene, example.text, viewpoint).meant, scores.meant, atol=0.06)


@pytest.mark.parametrize("half", [scene_half, query_half])
def test_each_half_stays_on_its_device(half, monkeypatch):
    """A CUDA graph cannot hold a copy from the host. Reading a value back fails by itself on the meta device."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # which does not know that device
    traceable, devices = half(find_weights("default")), set()

    class Watching(TorchFunctionMode):
        def __torch_function__(self, operation, _, arguments=(), options=None):
            devices.update(x.device.type for x in tree_leaves(arguments) if torch.is_tensor(x) and x.ndim)
            if operation is torch.Tensor.__getitem__:  # a list of indices is copied from the host
                assert list not in map(type, arguments[1] if isinstance(arguments[1], tuple) else arguments[1:])
            return operation(*arguments, **options or {})

    module, inputs = traceable.module.to("meta"), [x.to("meta") for x in traceable.inputs.values()]
    with Watching():
        module(*inputs)
    assert devices == {"meta"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_equals_the_cpu(scorer, examples):
    on_gpu = WordScorer(device="cuda")
    for example in examples:
        scene, viewpoint = as_scene(example.scene)
        a, b = (each.score(scene, example.text, viewpoint) for each in (scorer, on_gpu))
        assert np.allclose(a.meant, b.meant, atol=0.06)
    assert on_gpu.device == "cuda"


def test_order_heading_and_origin_change_nothing(scorer, examples):
    move = rigid_transform((10_000, -7_000, 31), yaw_to_quaternion(0.7))
    for example in examples:
        scene, view = as_scene(example.scene)
        moved = Scene([replace(item, box=item.box.transformed(move)) for item in reversed(scene.objects)])
        moved_view = view and Viewpoint(move[:3, 3], move[:3, :3] @ view.forward)
        before, after = scorer.score(scene, example.text, view), scorer.score(moved, example.text, moved_view)
        assert np.allclose(before.meant, after.meant[::-1], atol=5e-3)


def test_a_large_map_keeps_the_target_and_its_landmark(scorer):
    rng = Random(0)
    labels = ("chair", "box", "lamp", "bottle", "mug", "book")
    clutter = [
        thing(i, labels[i % 6], rng.uniform(3, 60), rng.uniform(3, 60), (0.2,) * 3, WHITE) for i in range(6, 3000)
    ]
    scores = scorer.score(Scene([*clutter, *TABLE.objects]), "the red mug next to the kettle", VIEW)
    assert scores.meant.argmax() == len(clutter) + 1
    assert scores.meant.sum() + scores.nothing == pytest.approx(1)


def test_files_that_are_not_weights_are_refused(tmp_path):
    (cut := tmp_path / "cut.safetensors").write_bytes(find_weights("default").read_bytes()[:100_000])
    with pytest.raises(InputError, match="not a whole safetensors file"):
        WordScorer(cut)
    with pytest.raises(InputError, match=r"no model 'defualt'; choose default"):
        WordScorer("defualt")
