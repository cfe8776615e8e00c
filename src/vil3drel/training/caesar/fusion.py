"""The paper's four ways to fuse visual and verbal features, and the classifier on top."""

import torch
from torch import Tensor, nn

from vil3drel.core.errors import InputError

FUSIONS = ("sum", "concat", "self-attention", "cross-attention")
WIDTH = 768
HEADS = 4
DROPOUT = 0.1


class _Projection(nn.Module):
    """Standardises first: pretrained features are mostly a shared mean, which would drown what differs."""

    def __init__(self, examples: Tensor):
        super().__init__()
        rows = examples.detach().flatten(0, 1)
        self.mean = nn.Buffer(rows.mean(0))
        self.spread = nn.Buffer(rows.var(0, correction=0).mean().sqrt() + 1e-6)
        self.linear = nn.Linear(rows.shape[1], WIDTH)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear((features - self.mean) / self.spread)


class FusionHead(nn.Module):
    """From visual and verbal features (batch, count, width), like the examples, to two logits: differ and same."""

    def __init__(self, fusion: str, visual: Tensor, verbal: Tensor):
        super().__init__()
        if fusion not in FUSIONS:
            raise InputError(f"unknown fusion {fusion!r}; choose from {', '.join(FUSIONS)}")
        self.fusion = fusion
        self.visual, self.verbal = _Projection(visual), _Projection(verbal)
        if fusion.endswith("attention"):
            self.attention = nn.MultiheadAttention(WIDTH, HEADS, DROPOUT, batch_first=True)
        fused = WIDTH * (visual.shape[1] + verbal.shape[1] if fusion == "concat" else 1)
        self.classifier = nn.Sequential(nn.Linear(fused, 256), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(256, 2))

    def forward(self, visual: Tensor, verbal: Tensor) -> Tensor:
        visual, verbal = self.visual(visual), self.verbal(verbal)
        tokens = torch.cat([visual, verbal], dim=1)
        if self.fusion == "self-attention":
            tokens = self.attention(tokens, tokens, tokens, need_weights=False)[0]
        elif self.fusion == "cross-attention":
            tokens = self.attention(verbal, visual, visual, need_weights=False)[0]
        return self.classifier(tokens.flatten(1) if self.fusion == "concat" else tokens.sum(1))
