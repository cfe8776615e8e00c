"""The half of the network that does not depend on the sentence."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from vil3drel.networks.grounder import features
from vil3drel.networks.grounder.blocks import mlp
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.pointnet import FEATURE_WIDTH, PointNet

_PAPER_PAIR_WIDTHS = {"both": 5, "bottom": 5, "mlp": 5, "distance": 1, "orientation": 4}


def weighted_names(per_name: Tensor, index: Tensor, weight: Tensor) -> Tensor:
    """Each object's mean of `per_name` ([batch,] names, width) by its names' probabilities."""
    return weight.new_zeros(*index.shape[:2], per_name.shape[-2]).scatter_add(2, index, weight) @ per_name


class SceneEncoder(nn.Module):
    def __init__(self, config: NetworkConfig, label_width: int):
        super().__init__()
        self.config, width = config, config.width
        self.pair_width = config.pair_width if config.enriched else _PAPER_PAIR_WIDTHS[config.pair_features]
        self.pointnet = PointNet().requires_grad_(False) if config.objects_from == "points" else None
        self.dropout = nn.Dropout(config.dropout)
        if config.enriched:
            self.name: nn.Module = mlp(2 * label_width, 2 * width, width)
            self.colour: nn.Module = mlp(7, 64, width)
            self.place: nn.Module = mlp(features.ENRICHED_OBJECT_FEATURES + 3, width, width)
            self.pair: nn.Module = mlp(features.ENRICHED_PAIR_FEATURES, 2 * self.pair_width, self.pair_width)
            self.blend = nn.Sequential(nn.LayerNorm(width), mlp(width, width, width))
        else:
            self.name = nn.Sequential(
                nn.Linear(FEATURE_WIDTH if self.pointnet else label_width, width), nn.LayerNorm(width)
            )
            self.colour = nn.Sequential(nn.Linear(3, width), nn.LayerNorm(width))
            self.place = nn.Sequential(nn.Linear(6, width), nn.LayerNorm(width))
            self.pair = mlp(12, 32, self.pair_width) if config.pair_features == "mlp" else nn.Identity()

    def forward(
        self,
        boxes: Tensor,
        facing: Tensor,
        mask: Tensor,
        colours: Tensor,
        names: Tensor,
        name_index: Tensor,
        name_weight: Tensor,
        clouds: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each object's features and location, and each pair's features.

        `colours` (batch, n, 3, 4) holds RGB from 0 to 1 and a share. `names` (names, 2, width) are label vectors, and
        `name_index` and `name_weight` (batch, n, k) give each object's distribution over them. The student reads
        `clouds`: (batch, n, points, 6), or PointNet++'s features of them, (batch, n, 768).
        """
        rgb, shares = colours[..., :3], colours[..., 3:] * self.config.colour
        if not self.config.enriched:
            if self.pointnet is not None and clouds is not None:
                objects = self.name(
                    clouds if clouds.ndim == 3 else self.pointnet(clouds.flatten(0, 1)).unflatten(0, clouds.shape[:2])
                )
            else:
                objects = self.name(weighted_names(names[:, 0], name_index, name_weight))
                objects = objects + (self.colour(2 * rgb - 1) * shares).sum(2)
            pairs = features.paper_pair_features(boxes, mask, self.config.pair_features)
            return self.dropout(objects), self.place(features.aligned_boxes(boxes)), self.pair(pairs)

        with torch.autocast(boxes.device.type, enabled=False):  # centimetres in a room need all the digits
            vectors = weighted_names(names.flatten(1), name_index, name_weight).unflatten(-1, (2, -1))
            vectors = normalize(vectors, dim=-1).transpose(1, 2)
            likeness = (vectors @ vectors.transpose(2, 3)).permute(0, 2, 3, 1)
            brightness = (rgb.mean(-1, keepdim=True) * shares).sum(2)
            own, pairs = features.enriched_features(boxes, facing, mask, brightness, likeness)
            lighting = (brightness * mask[..., None]).sum(1, keepdim=True) / mask.sum(1)[:, None, None]
            certainty = [name_weight[..., :1], name_weight.sum(-1, keepdim=True), lighting.expand_as(brightness)]
            chroma = 6 * (rgb - rgb.mean(-1, keepdim=True)) / (rgb.sum(-1, keepdim=True) + 0.15)
        place = self.place(torch.cat([own, *certainty], -1))
        colour = (self.colour(torch.cat([4 * rgb - 2, chroma, shares], -1)) * shares).sum(2)
        # Unit vectors have small entries; this brings them to the scale that the layer's initial weights expect.
        name = weighted_names(self.name(names.flatten(1) * names.shape[2] ** 0.5), name_index, name_weight)
        objects = self.dropout(name) + self.dropout(colour) + place
        return objects + self.blend(objects), place, self.pair(pairs)
