"""Whisper as two networks, on the weights that transformers loads: an encoder for short speech, and a decoder step.

Whisper pads every recording to 30 s, so for a request nine tenths of its work is on silence. Cutting the padding off
makes it repeat itself. Here a sample of the padding stands for all of it: each position kept counts as the `w`
positions that it replaces, by adding log(w) to its attention logits. With every position kept, this is exact.
"""

from typing import Any

import torch
from torch import Tensor, nn

from vil3drel.networks.spec import Traceable


def _heads(attention: Any, values: Tensor) -> Tensor:
    """(length, width) as (heads, length, width of a head)."""
    return values.unflatten(1, (attention.num_heads, -1)).transpose(0, 1)


def _keys_and_values(attention: Any, hidden: Tensor) -> tuple[Tensor, Tensor]:
    """Keys come transposed, (heads, width of a head, length), so that a decoder step need not copy them."""
    return _heads(attention, attention.k_proj(hidden)).transpose(1, 2), _heads(attention, attention.v_proj(hidden))


def _attend(attention: Any, hidden: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    queries = _heads(attention, attention.q_proj(hidden) * attention.head_dim**-0.5)
    mixed = (queries @ keys + bias).softmax(-1) @ values
    return attention.out_proj(mixed.transpose(0, 1).flatten(1))


def _stacked(layers: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    return torch.stack([keys for keys, _ in layers]), torch.stack([values for _, values in layers])


def _feed_forward(layer: Any, hidden: Tensor) -> Tensor:
    return layer.fc2(nn.functional.gelu(layer.fc1(layer.final_layer_norm(hidden))))


class Encoder(nn.Module):
    """From a log-mel spectrogram that ends in silence to each decoder layer's cross-attention keys and values."""

    def __init__(self, whisper: Any):
        super().__init__()
        self.encoder = whisper.model.encoder
        self.readers = nn.ModuleList(layer.encoder_attn for layer in whisper.model.decoder.layers)

    def forward(self, mel: Tensor, sources: Tensor, positions: Tensor, log_weights: Tensor) -> tuple[Tensor, ...]:
        """Position `positions[i]` of the 30 s window holds the sound of step `sources[i]`."""
        gelu = nn.functional.gelu
        sound = gelu(self.encoder.conv2(gelu(self.encoder.conv1(mel))))[0].T
        hidden = nn.functional.embedding(sources, sound) + self.encoder.embed_positions(positions)
        for layer in self.encoder.layers:
            normal = layer.self_attn_layer_norm(hidden)
            hidden = hidden + _attend(layer.self_attn, normal, *_keys_and_values(layer.self_attn, normal), log_weights)
            hidden = hidden + _feed_forward(layer, hidden)
        hidden = self.encoder.layer_norm(hidden)
        return _stacked([_keys_and_values(reader, hidden) for reader in self.readers])


class DecoderStep(nn.Module):
    """From new tokens to the logits of the next one, and the self-attention cache with the new tokens added."""

    def __init__(self, whisper: Any):
        super().__init__()
        self.decoder = whisper.model.decoder
        # Its own copy of the tied weights, so that the largest product of a step is quantised too.
        self.vocabulary = nn.Parameter(whisper.proj_out.weight.detach().T.contiguous())

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        mask: Tensor,
        log_weights: Tensor,
        heard_keys: Tensor,
        heard_values: Tensor,
        past_keys: Tensor,
        past_values: Tensor,
    ) -> tuple[Tensor, ...]:
        hidden = self.decoder.embed_tokens(tokens) + nn.functional.embedding(
            positions, self.decoder.embed_positions.weight
        )
        cache = []
        for index, layer in enumerate(self.decoder.layers):
            normal = layer.self_attn_layer_norm(hidden)
            keys, values = _keys_and_values(layer.self_attn, normal)
            keys, values = torch.cat([past_keys[index], keys], 2), torch.cat([past_values[index], values], 1)
            cache.append((keys, values))
            hidden = hidden + _attend(layer.self_attn, normal, keys, values, mask)
            normal = layer.encoder_attn_layer_norm(hidden)
            hidden = hidden + _attend(layer.encoder_attn, normal, heard_keys[index], heard_values[index], log_weights)
            hidden = hidden + _feed_forward(layer, hidden)
        return (self.decoder.layer_norm(hidden[-1:]) @ self.vocabulary, *_stacked(cache))


def _load(model: str, revision: str | None) -> Any:
    from transformers import WhisperForConditionalGeneration

    return WhisperForConditionalGeneration.from_pretrained(
        model, revision=revision or "main", use_safetensors=True, dtype=torch.float32
    )


def encoder(model: str, revision: str | None) -> Traceable:
    whisper = _load(model, revision)
    inputs = {
        "mel": torch.zeros(1, whisper.config.num_mel_bins, 40),
        "sources": torch.arange(12),
        "positions": torch.arange(12),
        "log_weights": torch.zeros(12),
    }
    axes = {name: {0: "kept"} for name in inputs} | {"mel": {2: "frames"}}
    return Traceable(Encoder(whisper), inputs, axes)


def decoder(model: str, revision: str | None) -> Traceable:
    whisper = _load(model, revision)
    layers, heads = whisper.config.decoder_layers, whisper.config.decoder_attention_heads
    width = whisper.config.d_model // heads
    inputs = {
        "tokens": torch.arange(3),
        "positions": torch.arange(3),
        "mask": torch.zeros(3, 8),
        "log_weights": torch.zeros(12),
    }
    axes = {"tokens": {0: "new"}, "positions": {0: "new"}, "mask": {0: "new", 1: "all"}, "log_weights": {0: "heard"}}
    for kind, length in (("heard", 12), ("past", 5)):
        keys, values = f"{kind}_keys", f"{kind}_values"
        inputs[keys] = torch.zeros(layers, heads, width, length)
        inputs[values] = torch.zeros(layers, heads, length, width)
        axes[keys], axes[values] = {3: kind}, {2: kind}
    return Traceable(DecoderStep(whisper), inputs, axes)
