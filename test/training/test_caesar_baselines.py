import pytest

pytest.importorskip("lightning")

import torch
import transformers as hf
from PIL import Image

from vil3drel.core.errors import InputError, SetupError
from vil3drel.training.caesar.encoders import WEIGHTS, Encoder
from vil3drel.training.caesar.fitting import Example, FrozenFeatures, train_and_test
from vil3drel.training.caesar.fusion import FUSIONS

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "red", "blue", "mug"]
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
TEXT = {**SMALL, "vocab_size": len(WORDS), "initializer_range": 0.3}
IMAGE = {**SMALL, "image_size": 32, "patch_size": 16}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Tiny random models of the real classes, in folders."""
    torch.manual_seed(0)
    models = {
        "bert": hf.BertModel(hf.BertConfig(**TEXT)),
        "resnet": hf.ResNetModel(hf.ResNetConfig(embedding_size=4, hidden_sizes=[8] * 6, depths=[1] * 6)),
        "vit": hf.ViTModel(hf.ViTConfig(**IMAGE)),
        "clip": hf.CLIPModel(hf.CLIPConfig(text_config={**TEXT, "eos_token_id": 3}, vision_config=IMAGE)),
        "vilt": hf.ViltModel(hf.ViltConfig(**TEXT | IMAGE)),
        "visualbert": hf.VisualBertModel(hf.VisualBertConfig(**TEXT, visual_embedding_dim=8)),
    }
    root = tmp_path_factory.mktemp("weights")
    for name, model in models.items():
        model.save_pretrained(root / name)
        hf.BertTokenizer(vocab={word: i for i, word in enumerate(WORDS)}).save_pretrained(root / name)
    usual = {"text": "bert", "tokenizer": "bert", "image": "resnet"}
    return {
        model: {part: str(root / usual.get(part, model)) for part in parts}
        | ({"image": str(root / "vit")} if model == "dual-encoder" else {})
        for model, parts in WEIGHTS.items()
    }


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The words agree with the picture when they name its colour, which neither tells alone."""
    folder = tmp_path_factory.mktemp("pictures")
    for colour in ("red", "blue"):
        Image.new("RGB", (48, 32), colour).save(folder / f"{colour}.png")
    return [
        Example((folder / f"{shown}.png",) * 2, f"the {said} mug", shown == said)
        for shown in ("red", "blue")
        for said in ("red", "blue")
    ]


@pytest.mark.parametrize(
    ("model", "fusion", "accuracy"),
    [("bert", "concat", 0.5)]
    + [(model, "concat", 1.0) for model in ("late-fusion", "clip", "vilt", "visualbert")]
    + [("dual-encoder", fusion, 1.0) for fusion in FUSIONS[:3]]
    # With one kind of picture to attend to, cross-attention passes on the picture alone.
    + [("dual-encoder", "cross-attention", 0.5)],
)
def test_a_baseline_learns_what_its_inputs_allow(weights, examples, model, fusion, accuracy):
    features = FrozenFeatures(Encoder(model, weights[model]))
    assert train_and_test(features, fusion, examples, examples, epochs=40) == accuracy


def test_an_unfrozen_encoder_is_trained(weights, examples):
    encoder = Encoder("visualbert", weights["visualbert"])
    before = {name: value.clone() for name, value in encoder.named_parameters()}
    train_and_test(encoder, "sum", examples, examples, epochs=1)
    changed = {name.split(".")[1] for name, value in encoder.named_parameters() if not value.equal(before[name])}
    assert changed == {"joint", "image"}


def test_mistakes_name_the_choices(tmp_path):
    with pytest.raises(InputError, match="choose from bert, late-fusion"):
        Encoder("gpt")
    with pytest.raises(InputError, match="its parts are text"):
        Encoder("bert", {"image": "x"})
    with pytest.raises(SetupError, match="cannot load"):
        Encoder("bert", {"text": str(tmp_path)})
