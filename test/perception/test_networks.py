"""The real networks on simulated and real frames, and the other kinds of model as tiny random ones."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from vil3drel.core.errors import InputError, SetupError
from vil3drel.evaluation.segmentation import score_masks
from vil3drel.inputs.frame_folder import read_frame, write_frame
from vil3drel.perception.appearance import Appearance, crop
from vil3drel.perception.config import PerceptionConfig
from vil3drel.perception.detector import MIN_SCORE, Detector
from vil3drel.perception.overlap import box_iou
from vil3drel.perception.perceiver import Perceiver
from vil3drel.perception.vocabulary import LOOKS
from vil3drel.sim.cameras import Shot
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.tabletop import tabletop
from vil3drel.world.catalogue import CATALOGUE

KINDS = ("banana", "drill", "wine bottle", "remote control")


@pytest.fixture(scope="module")
def perceiver(tmp_path_factory):
    return Perceiver(PerceptionConfig(taught=str(tmp_path_factory.mktemp("taught") / "taught.json")))


@pytest.fixture(scope="module")
def table():
    return tabletop(5, objects=KINDS)


@pytest.fixture(scope="module")
def film(table):
    renderer = Renderer()
    return lambda shot: renderer.render(table.stage, shot, size=(640, 480), noise=np.random.default_rng(0)).frame


def at(scene, box):
    return max(scene.objects, key=lambda item: box_iou(item.box, box))


def test_a_simulated_table_is_found_and_named(perceiver, table, film):
    scene = perceiver.perceive(film(table.near)).scene
    for item in table.stage.objects:
        assert at(scene, item.box).label == item.category
        assert (
            np.linalg.norm(np.subtract(at(scene, item.box).box.center, item.box.center)) < 0.05
        )  # a drill's bit is too thin to show
    assert at(scene, table.table.box).label == "table"


def test_a_flat_thing_shows_only_in_the_image(perceiver, cast):
    sheet = ("box", (0.1, 0, 0.7505), (0.21, 0.3, 0.001), (40, 70, 190))
    coarse = perceiver.segment(cast([sheet])[0])
    assert len(coarse.scene.objects) == len(coarse.surfaces)
    refined = perceiver.name(perceiver.refine(coarse))
    found = [item.box.center for item in refined.scene.objects if item.id not in refined.surfaces]
    assert found == [pytest.approx(sheet[1], abs=0.01)]


def test_what_the_command_line_teaches_is_known_from_another_side(perceiver, table, film, tmp_path):
    drill = table.stage.objects[1].box
    write_frame(tmp_path / "view", film(Shot.looking(np.add(drill.center, (0.15, -0.6, 0.5)), drill.center)))
    # The same process shows that warm caches need no PyTorch.
    script = (
        "import sys, atexit; from vil3drel.cli.main import main; atexit.register(lambda: print(*sys.modules)); main()"
    )
    options = ["--taught", perceiver.config.taught, "--device", "cpu"]
    command = [sys.executable, "-c", script, "teach", "My Blue Buddy", str(tmp_path / "view"), *options]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Learned blue buddy" in output
    assert not {"torch", "transformers"} & set(output.split())

    scene = perceiver.perceive(film(table.near)).scene
    perceiver.taught.forget("blue buddy")
    assert [item for item in scene.objects if "blue buddy" in dict(item.names)] == [at(scene, drill)]
    assert [name for name, _ in at(scene, drill).names[:2]] == ["blue buddy", "drill"]


def test_teaching_refuses_what_it_cannot_learn(perceiver, cast):
    empty = perceiver.segment(cast([])[0])
    for views, ids, cause in (
        ([], None, "1 to 5"),
        ([empty], None, "no object was seen"),
        ([empty], [9], "It has: 1, 2"),
    ):
        with pytest.raises(InputError, match=cause):
            perceiver.teach("mug", views, ids)
    assert perceiver.taught.names == {}


@pytest.mark.parametrize("turns", [1, 2])
def test_a_real_frame_from_a_camera_on_its_side_or_upside_down(perceiver, data_dir, turns):
    frame = read_frame(data_dir / "frames" / "uoc" / "000001")
    for _ in range(turns):
        c = frame.camera
        camera = replace(c, fx=c.fy, fy=c.fx, cx=c.cy, cy=c.width - 1 - c.cx, width=c.height, height=c.width)
        frame = replace(frame, depth_m=np.rot90(frame.depth_m), color=np.rot90(frame.color), camera=camera)
    labels = [item.label for item in perceiver.perceive(frame).scene.objects]
    assert [labels.count(name) for name in ("drill", "cracker box", "bowl")] == [1, 1, 2]


def test_the_masks_of_a_real_table(perceiver, data_dir):
    assert score_masks(data_dir / "frames" / "osd" / "learn42", perceiver) > 0.9


def test_a_folder_that_holds_no_model(tmp_path):
    with pytest.raises(SetupError, match=r"has no config\.json"):
        Perceiver(PerceptionConfig(namer="none", segmenter=str(tmp_path))).warm_up()


def save_tiny(folder, model_class, config_class):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = ["<pad>", "<unknown>", *sorted({word for name in CATALOGUE for word in name.split()})]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unknown>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = tower | {"vocab_size": len(words), "max_position_embeddings": 16, "eos_token_id": 2, "bos_token_id": 1}
    vision = tower | {"image_size": 64, "patch_size": 16}
    model_class(config_class(text_config=text, vision_config=vision, projection_dim=16)).save_pretrained(folder)
    settings = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3, "size": {"height": 64, "width": 64}}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))


def test_clip_can_be_the_namer(tmp_path, monkeypatch):
    from transformers import CLIPConfig, CLIPModel

    monkeypatch.setenv("VIL3DREL_CACHE", str(tmp_path / "cache"))
    save_tiny(tmp_path, CLIPModel, CLIPConfig)
    appearance = Appearance(str(tmp_path), "cpu", 1)
    images = np.random.default_rng(0).integers(0, 255, (2, 40, 40, 3), np.uint8)
    embeddings = appearance.embed([crop(image, np.ones((40, 40), bool)) for image in images])
    assert np.linalg.norm(embeddings, axis=1) == pytest.approx([1, 1], abs=1e-4)
    assert (embeddings @ appearance.looks.T).shape == (2, len(LOOKS))


def test_owl_can_be_the_detector(tmp_path, monkeypatch):
    from transformers import Owlv2Config, Owlv2ForObjectDetection

    monkeypatch.setenv("VIL3DREL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(MIN_SCORE, "owlv2", 0.0)
    save_tiny(tmp_path, Owlv2ForObjectDetection, Owlv2Config)
    found = Detector(str(tmp_path), "cpu", 1).detect(np.zeros((48, 64, 3), np.uint8))
    assert found
    assert all(one.label in CATALOGUE and 0 <= one.corners.min() <= one.corners.max() <= 1 for one in found)
