"""The paper's six models, up to where the fusion begins.

Each takes pictures (batch, views, 3, height, width) from 0 to 1 and a sentence a row. It returns visual features
(batch, views, width) and verbal features (batch, views or 1, width).
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from vil3drel.core.errors import InputError, SetupError

BERT, RESNET = "google-bert/bert-base-uncased", "microsoft/resnet-50"
# The parts of each model, and their usual weights.
WEIGHTS = {
    "bert": {"text": BERT},
    "late-fusion": {"text": BERT, "image": RESNET},
    "dual-encoder": {"text": BERT, "image": "google/vit-base-patch16-224"},
    "clip": {"joint": "openai/clip-vit-base-patch32"},
    "vilt": {"joint": "dandelin/vilt-b32-mlm"},
    "visualbert": {"joint": "uclanlp/visualbert-vqa-coco-pre", "image": RESNET, "tokenizer": BERT},
}
# Mean and spread of each channel in pretraining, by model type. Transformers other than CLIP take -1 to 1.
_PIXELS = {
    "resnet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "clip": ((0.481, 0.458, 0.408), (0.269, 0.261, 0.276)),
}
RESNET_SIZE_PX = 224
MAX_TOKENS = 32


def _load(kind: Any, name: str) -> Any:
    try:
        return kind.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot load {name}: {str(error).splitlines()[0]}") from error


def _pixels(pictures: Tensor, config: Any) -> Tensor:
    """Views become rows of the batch, at the size and range that the model was trained on."""
    size = getattr(getattr(config, "vision_config", config), "image_size", RESNET_SIZE_PX)
    resized = nn.functional.interpolate(pictures.flatten(0, 1), (size, size), mode="bilinear", antialias=True)
    mean, spread = resized.new_tensor(_PIXELS.get(config.model_type, ((0.5,) * 3,) * 2))[..., None, None]
    return (resized - mean) / spread


class Encoder(nn.Module):
    """`weights` replaces the Hugging Face name or folder of any of the model's parts."""

    def __init__(self, model: str, weights: dict[str, str] | None = None):
        super().__init__()
        if model not in WEIGHTS:
            raise InputError(f"unknown baseline {model!r}; choose from {', '.join(WEIGHTS)}")
        if unknown := set(weights or ()) - set(WEIGHTS[model]):
            raise InputError(f"{model} has no part {unknown.pop()!r}; its parts are {', '.join(WEIGHTS[model])}")
        names = WEIGHTS[model] | (weights or {})
        self.model = model
        self.parts = nn.ModuleDict(
            {part: _load(AutoModel, name) for part, name in names.items() if part != "tokenizer"}
        )
        self.tokenizer = _load(AutoTokenizer, names.get("tokenizer") or names.get("text") or names["joint"])

    @property
    def separable(self) -> bool:
        """Whether pictures and words are encoded apart, so that each can be encoded once."""
        return self.model not in ("vilt", "visualbert")

    def forward(self, pictures: Tensor, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
        if self.separable:
            return self.see(pictures), self.read(sentences)
        return self._vilt(pictures, sentences) if self.model == "vilt" else self._visualbert(pictures, sentences)

    def see(self, pictures: Tensor) -> Tensor:
        if self.model == "bert":
            return pictures.new_zeros(len(pictures), 1, 1)
        if self.model == "clip":
            clip: Any = self.parts["joint"]
            features = clip.visual_projection(clip.vision_model(_pixels(pictures, clip.config)).pooler_output)
        else:
            network = self.parts["image"]
            hidden = network(_pixels(pictures, network.config)).last_hidden_state
            features = hidden.mean((2, 3)) if hidden.ndim == 4 else hidden[:, 0]
        return features.unflatten(0, pictures.shape[:2])

    def read(self, sentences: Sequence[str]) -> Tensor:
        tokens = self._tokens(sentences)
        if self.model == "clip":
            clip: Any = self.parts["joint"]
            return clip.text_projection(clip.text_model(**tokens).pooler_output)[:, None]
        return self.parts["text"](**tokens).last_hidden_state[:, :1]

    def _vilt(self, pictures: Tensor, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Each view is paired with the sentence, and goes through ViLT's own pretrained patch embedding."""
        vilt, shape = self.parts["joint"], pictures.shape[:2]
        tokens = self._tokens([sentence for sentence in sentences for _ in range(shape[1])])
        hidden = vilt(**tokens, pixel_values=_pixels(pictures, vilt.config)).last_hidden_state
        return hidden[:, tokens["input_ids"].shape[1]].unflatten(0, shape), hidden[:, 0].unflatten(0, shape)

    def _visualbert(self, pictures: Tensor, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The cells of every view's ResNet feature map join the words in one sequence."""
        resnet, (batch, views) = self.parts["image"], pictures.shape[:2]
        cells = resnet(_pixels(pictures, resnet.config)).last_hidden_state.flatten(2).mT
        cells = cells.reshape(batch, -1, cells.shape[-1])
        tokens = self._tokens(sentences)
        hidden = self.parts["joint"](**tokens, visual_embeds=cells).last_hidden_state
        return hidden[:, tokens["input_ids"].shape[1] :].unflatten(1, (views, -1)).mean(2), hidden[:, :1]

    def _tokens(self, sentences: Sequence[str]) -> dict[str, Tensor]:
        tokens = self.tokenizer(list(sentences), padding=True, truncation=True, max_length=MAX_TOKENS)
        device = next(self.parameters()).device
        return {name: torch.tensor(tokens[name], device=device) for name in ("input_ids", "attention_mask")}
