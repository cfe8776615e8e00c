"""The two towers of an image-text model, SigLIP or CLIP. Both give unit vectors."""

import json
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel

from vil3drel.networks.hub import pretrained_file
from vil3drel.networks.spec import Traceable


class TokenScaled(nn.Module):
    """The same linear layer, with each token scaled to unit range. A few huge tokens would use up all 8 bits."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    def forward(self, tokens: Tensor) -> Tensor:
        scale = tokens.abs().amax(-1, keepdim=True) + 1e-3
        return (tokens / scale) @ self.weight.T * scale + self.bias


class CropEncoder(nn.Module):
    """`crops` is RGB from 0 to 1, (n, 3, size, size). `focus` (n, size, size) weighs the pixels, for pooling.

    SigLIP sees the whole crop, but its last attention looks at the object alone. CLIP has no such layer.
    """

    def __init__(self, model: Any, size: int, mean: list[float], deviation: list[float]) -> None:
        super().__init__()
        self.tower, self.projection = model.vision_model, getattr(model, "visual_projection", None)
        self.mean = nn.Buffer(torch.tensor(mean).view(3, 1, 1))
        self.deviation = nn.Buffer(torch.tensor(deviation).view(3, 1, 1))
        self.patch = model.config.vision_config.patch_size
        for layer in self.tower.encoder.layers:
            layer.mlp.fc2 = TokenScaled(layer.mlp.fc2)
        if self.projection is None:
            places = self.tower.embeddings.position_embedding.weight.detach()
            grid = places.T.unflatten(1, (round(len(places) ** 0.5), -1))[None]
            grid = nn.functional.interpolate(grid, size // self.patch, mode="bicubic", antialias=True)
            self.places = nn.Buffer(grid[0].flatten(1).T.contiguous())

    def forward(self, crops: Tensor, focus: Tensor) -> Tensor:
        pixels = (crops - self.mean) / self.deviation
        if self.projection is not None:
            pooled = self.projection(self.tower(pixels, interpolate_pos_encoding=True).pooler_output)
            return nn.functional.normalize(pooled)
        tokens = self.tower.embeddings.patch_embedding(pixels).flatten(2).transpose(1, 2) + self.places
        tokens = self.tower.post_layernorm(self.tower.encoder(inputs_embeds=tokens).last_hidden_state)
        head, bias = self.tower.head, nn.functional.avg_pool2d(focus[:, None], self.patch).flatten(1).log()
        probe = head.probe.expand(tokens.shape[0], -1, -1)
        pooled = head.attention(probe, tokens, tokens, key_padding_mask=bias)[0]
        return nn.functional.normalize((pooled + head.mlp(head.layernorm(pooled)))[:, 0])


class TextEncoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.tower, self.projection = model.text_model, getattr(model, "text_projection", nn.Identity())

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.normalize(self.projection(self.tower(input_ids=tokens).pooler_output))


def _load(model: str) -> Any:
    return AutoModel.from_pretrained(model, attn_implementation="eager", use_safetensors=True).eval()


def crop_encoder(model: str, size: int) -> Traceable:
    settings = json.loads(pretrained_file(model, "preprocessor_config.json").read_bytes())
    module = CropEncoder(_load(model), size, settings["image_mean"], settings["image_std"])
    inputs = {"crops": torch.rand(2, 3, size, size), "focus": torch.ones(2, size, size)}
    return Traceable(module, inputs, {"crops": {0: "crops"}, "focus": {0: "crops"}})


def text_encoder(model: str, length: int) -> Traceable:
    inputs = {"tokens": torch.ones(2, length, dtype=torch.int64)}
    return Traceable(TextEncoder(_load(model)), inputs, {"tokens": {0: "phrases"}})
