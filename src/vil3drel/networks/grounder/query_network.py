"""The half of the network that runs for each sentence."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from vil3drel.networks.grounder.blocks import MASKED, mlp, padding_bias
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.scene_encoder import weighted_names
from vil3drel.networks.grounder.spatial_attention import FusionLayer
from vil3drel.networks.grounder.text import TextEncoder


class Prediction(NamedTuple):
    """`meant` (batch, n + 1) are the logits of which object is meant; the last stands for none of them.

    `roles` (batch, n, 3) are each object's logits for: fits the sentence, fits its noun, is another thing mentioned.
    """

    meant: Tensor
    roles: Tensor
    sentence: Tensor
    hidden: list[Tensor]
    to_objects: list[Tensor]
    to_words: list[Tensor]


class QueryNetwork(nn.Module):
    def __init__(self, config: NetworkConfig, word_width: int, pair_width: int):
        super().__init__()
        width, self.enriched = config.width, config.enriched
        self.text = TextEncoder(config, word_width)
        self.layers = nn.ModuleList(FusionLayer(config, pair_width) for _ in range(config.layers))
        self.norm = nn.LayerNorm(width)
        self.per_object = mlp(width, width, 4, config.head_dropout)
        self.nothing = mlp(width, width // 2, 1, config.head_dropout)
        if self.enriched:
            self.read, self.stress = nn.Linear(2 * width, width), nn.Linear(width, width)
        self.log_temperature = nn.Parameter(torch.zeros(()))  # fitted after training, so it gets no gradient there

    def _read_own_words(self, words: Tensor, text: Tensor, names: Tensor, index: Tensor, weight: Tensor) -> Tensor:
        """What the sentence says where it uses each object's names. This works for names never met in training."""
        words = normalize(words, dim=-1, eps=1e-4)  # padding is zero, and so is the usual eps in half precision
        cosine = words @ names.transpose(0, 1).flatten(0, 1).T  # (batch, words, 2 * names)
        match = cosine.clamp(min=0).square().square().unflatten(2, (2, -1)).permute(0, 3, 2, 1).flatten(2)
        match = weighted_names(match, index, weight).unflatten(-1, (2, -1)).flatten(1, 2)
        return self.read((match @ text).unflatten(1, (-1, 2)).flatten(2))

    def forward(
        self,
        words: Tensor,
        word_mask: Tensor,
        objects: Tensor,
        location: Tensor,
        pairs: Tensor,
        mask: Tensor,
        names: Tensor,
        name_index: Tensor,
        name_weight: Tensor,
    ) -> Prediction:
        text = self.text(words, word_mask)
        x = objects
        if self.enriched:
            x = x + self._read_own_words(words * word_mask[..., None], text, names, name_index, name_weight)
            x = x + objects * self.stress(text[:, :1])
        object_bias, text_bias = padding_bias(mask), padding_bias(word_mask)
        hidden, to_objects, to_words = [x], [], []
        for layer in self.layers:
            x, among, across = layer(x if self.enriched else x + location, pairs, object_bias, text, text_bias)
            hidden.append(x)
            to_objects.append(among)
            to_words.append(across)
        x, padding = self.norm(x), (1 - mask[..., None]) * MASKED
        logits = self.per_object(x) + padding
        nothing = self.nothing((x + padding).amax(1) + text[:, 0])
        return Prediction(
            torch.cat([logits[..., 0], nothing], 1), logits[..., 1:], text[:, 0], hidden, to_objects, to_words
        )
