"""PointNet++ at the paper's sizes, in plain PyTorch."""

from itertools import pairwise

import torch
from torch import Tensor, nn

FEATURE_WIDTH = 768
NEIGHBOURS = 32


def farthest_points(xyz: Tensor, count: int) -> Tensor:
    """(batch, count, 3): from the first point on, each is the farthest from those before it."""
    chosen = [xyz[:, :1]]
    nearest = torch.full_like(xyz[..., 0], torch.inf)
    for _ in range(count - 1):
        nearest = torch.minimum(nearest, (xyz - chosen[-1]).square().sum(-1))
        chosen.append(xyz.gather(1, nearest.argmax(1)[:, None, None].expand(-1, 1, 3)))
    return torch.cat(chosen, 1)


def ball_query(xyz: Tensor, centres: Tensor, radius: float) -> Tensor:
    """(batch, centres, NEIGHBOURS): the first points within the radius, with the very first repeated to fill up."""
    count = xyz.shape[1]
    outside = (centres[:, :, None] - xyz[:, None]).square().sum(-1) > radius**2
    first = (torch.arange(count, device=xyz.device) + outside * count).topk(NEIGHBOURS, largest=False).values
    return torch.where(first < count, first, first[..., :1])


class SetAbstraction(nn.Module):
    """With no `centres`, one group holds all the points."""

    def __init__(self, widths: tuple[int, ...], centres: int = 0, radius: float = 0.0):
        super().__init__()
        self.centres, self.radius = centres, radius
        self.shared = nn.Sequential()
        for inputs, outputs in pairwise(widths):
            self.shared.extend([nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()])

    def forward(self, points: Tensor) -> Tensor:
        """(batch, n, 3 + features) to (batch, centres, 3 + new features)."""
        xyz = points[..., :3].float()
        if self.centres:
            centres = farthest_points(xyz, self.centres)
            index = ball_query(xyz, centres, self.radius)
            groups = points.gather(1, index.flatten(1)[..., None].expand(-1, -1, points.shape[2])).unflatten(
                1, index.shape[1:]
            )
            groups = torch.cat([groups[..., :3] - centres[:, :, None], groups[..., 3:]], -1)
        else:
            centres, groups = torch.zeros_like(xyz[:, :1]), points[:, None]
        features = self.shared(groups.flatten(0, 2)).unflatten(0, groups.shape[:3])
        return torch.cat([centres, features.amax(2)], -1)


class PointNet(nn.Module):
    """Clouds (batch, n, 6), in the unit ball with colour from -1 to 1, to features (batch, 768)."""

    def __init__(self) -> None:
        super().__init__()
        self.levels = nn.Sequential(
            SetAbstraction((6, 64, 64, 128), 32, 0.2),
            SetAbstraction((131, 128, 128, 256), 16, 0.4),
            SetAbstraction((259, 256, 512, FEATURE_WIDTH)),
        )

    def forward(self, clouds: Tensor) -> Tensor:
        return self.levels(clouds)[:, 0, 3:]
