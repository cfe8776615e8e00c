"""SAM 2 as two networks: one that reads the image, and one that turns prompts into masks."""

import torch
from torch import Tensor, nn
from transformers import Sam2Model

from vil3drel.networks.spec import Traceable


class ImageEncoder(nn.Module):
    """RGB from 0 to 1, (1, 3, height, width), to features at 1/16, 1/8 and 1/4 of that size, channels last."""

    def __init__(self, sam: Sam2Model) -> None:
        super().__init__()
        self.sam = sam
        self.mean = nn.Buffer(torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.deviation = nn.Buffer(torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        fine, middle, coarse = self.sam.vision_encoder((image - self.mean) / self.deviation).fpn_hidden_states
        offset = self.sam.no_memory_embedding.flatten() + self.sam.prompt_encoder.no_mask_embed.weight.flatten()
        decoder = self.sam.mask_decoder
        levels = (coarse + offset[:, None, None], decoder.conv_s1(middle), decoder.conv_s0(fine))
        return tuple(level.permute(0, 2, 3, 1).contiguous() for level in levels)


class MaskDecoder(nn.Module):
    """Four masks (as logits) and their predicted IoU for each prompt.

    A prompt is three `points` (x, y from 0 to 1) with `kinds`: 1 inside, 2 and 3 a box's corners, -1 unused.
    """

    def __init__(self, sam: Sam2Model, rows: int, columns: int) -> None:
        super().__init__()
        self.decoder, self.prompts = sam.mask_decoder, sam.prompt_encoder
        x, y = torch.meshgrid((torch.arange(columns) + 0.5) / columns, (torch.arange(rows) + 0.5) / rows, indexing="xy")
        self.places = nn.Buffer(sam.shared_image_embedding(torch.stack([x, y], -1)).permute(2, 0, 1)[None].detach())

    def forward(
        self, coarse: Tensor, middle: Tensor, fine: Tensor, points: Tensor, kinds: Tensor
    ) -> tuple[Tensor, ...]:
        decoder, count = self.decoder, points.shape[0]
        placed = self.prompts.shared_embedding(points) + self.prompts.point_embed(kinds.clamp(min=0))
        prompts = torch.where(kinds[..., None] < 0, self.prompts.not_a_point_embed.weight, placed)
        outputs = torch.cat([decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight])
        tokens, features = decoder.transformer(
            point_embeddings=torch.cat([outputs.expand(count, -1, -1), prompts], 1)[:, None],
            image_embeddings=coarse.permute(0, 3, 1, 2).expand(count, -1, -1, -1),
            image_positional_embeddings=self.places,
            attention_similarity=None,
        )
        features = _double(decoder.upscale_conv1, features.reshape(count, *coarse.shape[1:])) + middle
        features = nn.functional.gelu(nn.LayerNorm.forward(decoder.upscale_layer_norm, features))
        features = nn.functional.gelu(_double(decoder.upscale_conv2, features) + fine)
        filters = torch.stack([mlp(tokens[:, 0, 2 + i]) for i, mlp in enumerate(decoder.output_hypernetworks_mlps)], 1)
        masks = filters @ features.flatten(1, 2).transpose(1, 2)
        return masks.unflatten(2, fine.shape[1:3]), decoder.iou_prediction_head(tokens[:, 0, 1])


def _double(layer: nn.ConvTranspose2d, features: Tensor) -> Tensor:
    """A 2x2 transposed convolution as a matrix product, which a CPU runs in 8 bits."""
    assert layer.bias is not None
    count, rows, columns, _ = features.shape
    blocks = (features @ layer.weight.permute(0, 2, 3, 1).flatten(1)).view(count, rows, columns, 2, -1)
    return blocks.transpose(2, 3).reshape(count, 2 * rows, 2 * columns, -1) + layer.bias


def _load(model: str) -> Sam2Model:
    return Sam2Model.from_pretrained(model, attn_implementation="eager", use_safetensors=True).eval()


def encoder(model: str, height: int, width: int) -> Traceable:
    return Traceable(ImageEncoder(_load(model)), {"image": torch.rand(1, 3, height, width)}, {})


def decoder(model: str, height: int, width: int) -> Traceable:
    sam = _load(model)
    rows, columns, channels = height // 16, width // 16, sam.mask_decoder.hidden_size
    inputs = {
        "coarse": torch.randn(1, rows, columns, channels),
        "middle": torch.randn(1, 2 * rows, 2 * columns, channels // 4),
        "fine": torch.randn(1, 4 * rows, 4 * columns, channels // 8),
        "points": torch.rand(5, 3, 2),
        "kinds": torch.tensor([[2, 3, -1]] * 5),
    }
    return Traceable(MaskDecoder(sam, rows, columns), inputs, {"points": {0: "prompts"}, "kinds": {0: "prompts"}})
