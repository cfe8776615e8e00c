"""From word vectors to a sentence's features. The first feature stands for the whole sentence."""

import json

import torch
from safetensors import safe_open
from torch import Tensor, nn

from vil3drel.core.errors import InputError
from vil3drel.networks.grounder.blocks import EncoderLayer, padding_bias
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.hub import pretrained_file

_BERT_NAMES = {
    "attention.query": "attention.self.query",
    "attention.key": "attention.self.key",
    "attention.value": "attention.self.value",
    "attention.output": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "feed_forward.0": "intermediate.dense",
    "feed_forward.3": "output.dense",
    "second_norm": "output.LayerNorm",
}


class Bert(nn.Module):
    """The first layers of a pretrained BERT-shaped model, after its table of words."""

    def __init__(self, config: NetworkConfig):
        super().__init__()
        source, revision = config.text_model, config.text_revision or None
        shape = json.loads(pretrained_file(source, "config.json", revision).read_text(encoding="utf-8"))
        if shape.get("model_type") != "bert" or config.text_layers > shape["num_hidden_layers"]:
            raise InputError(f"{source} is not a BERT model with at least {config.text_layers} layers")
        sizes = shape["hidden_size"], shape["num_attention_heads"], shape["intermediate_size"]
        dropout = config.dropout if config.train_text else 0
        self.norm = nn.LayerNorm(sizes[0], 1e-12)
        self.layers = nn.ModuleList(EncoderLayer(*sizes, dropout, post_norm=True) for _ in range(config.text_layers))
        modules = {"norm": "embeddings.LayerNorm"} | {
            f"layers.{i}.{ours}": f"encoder.layer.{i}.{theirs}"
            for i in range(config.text_layers)
            for ours, theirs in _BERT_NAMES.items()
        }
        with safe_open(pretrained_file(source, "model.safetensors", revision), "pt") as file:
            keys = {k.removeprefix("bert.").replace("gamma", "weight").replace("beta", "bias"): k for k in file.keys()}  # noqa: SIM118
            self.load_state_dict(
                {f"{a}.{p}": file.get_tensor(keys[f"{b}.{p}"]) for a, b in modules.items() for p in ("weight", "bias")}
            )
            position, kind = (
                file.get_tensor(keys[f"embeddings.{n}_embeddings.weight"]) for n in ("position", "token_type")
            )
        self.positions = nn.Parameter((position + kind[0]).float())

    def forward(self, words: Tensor, bias: Tensor) -> Tensor:
        x = self.norm(words + self.positions[torch.arange(words.shape[1], device=words.device)])
        for layer in self.layers:
            x = layer(x, bias)
        return x


class TextEncoder(nn.Module):
    def __init__(self, config: NetworkConfig, word_width: int):
        super().__init__()
        width = config.width
        self.bert = Bert(config).requires_grad_(config.train_text) if config.text_encoder == "bert" else None
        self.gru = None if self.bert else nn.GRU(word_width, word_width, config.text_layers, batch_first=True)
        self.project = nn.Linear(word_width, width) if word_width != width else nn.Identity()
        # Word order decides which noun is the target, and a frozen encoder keeps little of it.
        self.neighbours = nn.Conv1d(width, width, 5, padding=2, groups=width) if config.sentence_layers else None
        self.layers = nn.ModuleList(
            EncoderLayer(width, config.heads, config.feed_forward, config.dropout)
            for _ in range(config.sentence_layers)
        )
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(config.dropout)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        bias = padding_bias(mask)
        if self.bert is not None:
            x = self.bert(words, bias)
        elif self.gru is not None:
            # Reading backwards leaves the whole sentence in the first position. Padding is rolled to the end.
            order = (
                mask.sum(1, keepdim=True).long() - 1 - torch.arange(mask.shape[1], device=mask.device)
            ) % mask.shape[1]
            order = order[..., None].expand_as(words)
            x = self.gru(words.gather(1, order))[0].gather(1, order)
        x = self.project(self.dropout(x))
        if self.neighbours is not None:
            x = x + self.neighbours((x * mask[..., None]).transpose(1, 2)).transpose(1, 2)
        for layer in self.layers:
            x = layer(x, bias)
        return self.norm(x)
