"""ViL3DRel's language-conditioned spatial self-attention, and the fusion layer around it."""

import torch
from torch import Tensor, nn

from vil3drel.networks.grounder.blocks import Attention, GatedFeedForward, mlp, split_heads
from vil3drel.networks.grounder.config import NetworkConfig


class SpatialAttention(nn.Module):
    """g_i = W (s + o_i), and w_ij is proportional to sigmoid(g_i . f_ij) exp(q_i . k_j / sqrt d): equations 3 to 5."""

    def __init__(self, config: NetworkConfig, pair_width: int):
        super().__init__()
        width, heads = config.width, config.heads
        self.fusion, self.gate_heads = config.fusion, heads if config.spatial_heads else 1
        self.attention = Attention(width, heads)
        if self.fusion == "sigsoftmax":
            self.gate = nn.Linear(width, self.gate_heads * (pair_width + 1))
        elif self.fusion != "none":
            self.gate = nn.Linear(pair_width, heads if self.fusion == "bias" else width)
        # Each head also reports where the objects that it chose are, how well they passed its gate, and how many did.
        self.report = nn.Linear(heads * (pair_width + 2), width) if config.enriched else None

    def forward(self, x: Tensor, sentence: Tensor, pairs: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """x (batch, n, width); sentence (batch, 1, width); pairs (batch, n, n, features)."""
        attention = self.attention
        content = attention.scores(x, x) + bias
        if self.fusion == "sigsoftmax":
            gate = self.gate(sentence + x).unflatten(-1, (self.gate_heads, -1))
            passed = torch.sigmoid(gate[..., 1:] @ pairs.transpose(2, 3) + gate[..., :1]).transpose(1, 2)
            scores = content + (passed + 1e-6).log()
        elif self.fusion == "bias":
            scores = content + self.gate(pairs).permute(0, 3, 1, 2)
        elif self.fusion == "context":
            keys = self.gate(pairs).unflatten(-1, (attention.heads, -1))
            queries = split_heads(attention.query(x), attention.heads)
            scores = content + torch.einsum("bhid,bijhd->bhij", queries, keys) * attention.scale
        else:
            scores = content
        weights = torch.softmax(scores, dim=-1)
        gathered = attention.gather(weights, x)
        if self.report is not None:
            count = (passed * torch.sigmoid(content)).sum(-1, keepdim=True).transpose(1, 2)
            where = weights.transpose(1, 2) @ pairs
            how_well = (where * gate[..., 1:]).sum(-1, keepdim=True)
            gathered = gathered + self.report(torch.cat([where, how_well, (count + 1).log()], -1).flatten(2))
        return gathered, weights


class FusionLayer(nn.Module):
    def __init__(self, config: NetworkConfig, pair_width: int):
        super().__init__()
        self.words_first = config.enriched
        self.spatial, self.cross = SpatialAttention(config, pair_width), Attention(config.width, config.heads)
        self.feed_forward = (
            GatedFeedForward(config.width, 2 * config.feed_forward // 3, config.dropout)  # as many weights
            if config.enriched
            else mlp(config.width, config.feed_forward, config.width, config.dropout)
        )
        self.spatial_norm, self.cross_norm, self.last_norm = (nn.LayerNorm(config.width) for _ in range(3))
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self, x: Tensor, pairs: Tensor, object_bias: Tensor, text: Tensor, text_bias: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The objects' new features, their attention to each other, and their attention to the words."""
        for step in ("words", "objects") if self.words_first else ("objects", "words"):
            if step == "words":
                update, to_words = self.cross(self.cross_norm(x), text, text_bias)
            else:
                update, to_objects = self.spatial(self.spatial_norm(x), text[:, :1], pairs, object_bias)
            x = x + self.dropout(update)
        return x + self.dropout(self.feed_forward(self.last_norm(x))), to_objects, to_words
