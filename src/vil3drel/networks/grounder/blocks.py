"""Transformer parts. A `bias` is added to attention scores, and is very negative at padding."""

import torch
from torch import Tensor, nn

MASKED = -1e4  # fits half precision


def padding_bias(mask: Tensor) -> Tensor:
    """(batch, keys), 1 where real, as (batch, 1, 1, keys)."""
    return ((1 - mask) * MASKED)[:, None, None]


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(batch, n, width) as (batch, heads, n, width / heads)."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def mlp(inputs: int, hidden: int, outputs: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs))


class GatedFeedForward(nn.Module):
    """GEGLU. Its products let a word's feature choose among an object's."""

    def __init__(self, width: int, hidden: int, dropout: float):
        super().__init__()
        self.gate, self.value = nn.Linear(width, hidden), nn.Linear(width, hidden)
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.dropout(nn.functional.gelu(self.gate(x)) * self.value(x)))


class Attention(nn.Module):
    def __init__(self, width: int, heads: int):
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.query, self.key, self.value, self.output = (nn.Linear(width, width) for _ in range(4))

    def scores(self, x: Tensor, context: Tensor) -> Tensor:
        """The argument of equation 1's softmax."""
        keys = split_heads(self.key(context), self.heads)
        return split_heads(self.query(x), self.heads) @ keys.transpose(2, 3) * self.scale

    def gather(self, weights: Tensor, context: Tensor) -> Tensor:
        return self.output(join_heads(weights @ split_heads(self.value(context), self.heads)))

    def forward(self, x: Tensor, context: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        weights = torch.softmax(self.scores(x, context) + bias, dim=-1)
        return self.gather(weights, context), weights


class EncoderLayer(nn.Module):
    """With `post_norm` it is a layer of BERT."""

    def __init__(self, width: int, heads: int, hidden: int, dropout: float, post_norm: bool = False):
        super().__init__()
        self.post_norm = post_norm
        self.attention, self.feed_forward = Attention(width, heads), mlp(width, hidden, width)
        self.first_norm, self.second_norm = (nn.LayerNorm(width, 1e-12 if post_norm else 1e-5) for _ in range(2))
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        if self.post_norm:
            x = self.first_norm(x + self.dropout(self.attention(x, x, bias)[0]))
            return self.second_norm(x + self.dropout(self.feed_forward(x)))
        normed = self.first_norm(x)
        x = x + self.dropout(self.attention(normed, normed, bias)[0])
        return x + self.dropout(self.feed_forward(self.second_norm(x)))
