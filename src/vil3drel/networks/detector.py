"""An object detector from Hugging Face: DETR and its successors, or OWL with the catalogue's names as queries."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    AutoConfig,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoTokenizer,
)

from vil3drel.networks.spec import Traceable


class FixedClasses(nn.Module):
    """Probabilities (queries, classes), and boxes (queries, 4) as centre and size from 0 to 1."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        found = self.model(pixel_values=image)
        logits = found.logits[0]
        has_no_object_class = logits.shape[1] > self.model.config.num_labels
        return logits.softmax(1)[:, :-1] if has_no_object_class else logits.sigmoid(), found.pred_boxes[0]


class OpenVocabulary(nn.Module):
    """The same outputs, with one class for each of the embedded `queries`."""

    def __init__(self, model: Any, queries: Tensor) -> None:
        super().__init__()
        self.model, self.queries = model, nn.Buffer(queries[None])

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        grid = self.model.image_embedder(pixel_values=image)[0]
        features = grid.flatten(1, 2)
        logits = self.model.class_predictor(features, self.queries)[0]
        return logits[0].sigmoid(), self.model.box_predictor(features, grid)[0]


def detector(model: str, height: int, width: int, queries: list[str]) -> Traceable:
    module: nn.Module
    if queries:
        owl = AutoModelForZeroShotObjectDetection.from_pretrained(
            model, attn_implementation="eager", use_safetensors=True
        ).eval()
        towers = getattr(owl, AutoConfig.from_pretrained(model).model_type)
        tokens = AutoTokenizer.from_pretrained(model)(queries, padding=True, return_tensors="pt")
        with torch.no_grad():
            text = towers.text_model(input_ids=tokens.input_ids, attention_mask=tokens.attention_mask)
            module = OpenVocabulary(owl, towers.text_projection(text.pooler_output))
    else:
        module = FixedClasses(
            AutoModelForObjectDetection.from_pretrained(model, attn_implementation="eager", use_safetensors=True)
        )
    # In half precision, DETR's probabilities are off by a tenth.
    return Traceable(module, {"image": torch.randn(1, 3, height, width)}, {}, half=False)
