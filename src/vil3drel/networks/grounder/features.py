"""Geometry as numbers for the network. Entry [i, j] of a pair feature describes j as seen from i.

`boxes` are (batch, n, 7): centre, size and yaw, with z up and the viewer at the origin.
"""

import torch
from torch import Tensor
from torch.nn.functional import softsign

from vil3drel.core.layout import footprints

ENRICHED_OBJECT_FEATURES = 58
ENRICHED_PAIR_FEATURES = 52


def _differences(values: Tensor) -> Tensor:
    """(batch, n, c) as (batch, n, n, c): j's minus i's."""
    return values[:, None] - values[:, :, None]


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1, keepdim=True).clamp(min=1e-12).sqrt()  # the ONNX export drops a tiny addend


def aligned_boxes(boxes: Tensor) -> Tensor:
    """Centre and size along the scene's axes: the paper's location input."""
    cos, sin = boxes[..., 6:].cos().abs(), boxes[..., 6:].sin().abs()
    x, y, z = boxes[..., 3:6].split(1, -1)
    return torch.cat([boxes[..., :3], x * cos + y * sin, x * sin + y * cos, z], -1)


def paper_pair_features(boxes: Tensor, mask: Tensor, kind: str) -> Tensor:
    """Equation 2: [d, sin h, cos h, sin v, cos v], with d as a share of the largest among real objects."""
    if kind == "mlp":
        located = aligned_boxes(boxes)[:, :, None].expand(-1, -1, boxes.shape[1], -1)
        return torch.cat([located, located.transpose(1, 2)], -1)
    height = boxes[..., 2:3] - boxes[..., 5:6] / 2 if kind == "bottom" else boxes[..., 2:3]
    offset = _differences(torch.cat([boxes[..., :2], height], -1))
    distance, level = _length(offset), _length(offset[..., :2])
    largest = (distance * (mask[:, None] * mask[:, :, None])[..., None]).amax((1, 2), keepdim=True)
    angles = [offset[..., 1:2] / level, offset[..., :1] / level, offset[..., 2:] / distance, level / distance]
    return torch.cat([distance / largest] * (kind != "orientation") + angles * (kind != "distance"), -1)


def _frames(boxes: Tensor, facing: Tensor) -> Tensor:
    """(batch, n, 6, 2): ahead and left along the line of sight, square on to the box, and as the viewer faces."""
    sight = boxes[..., :2] / (_length(boxes[..., :2]) + 0.05)
    own_x = torch.cat([boxes[..., 6:].cos(), boxes[..., 6:].sin()], -1)
    own_y = torch.cat([-own_x[..., 1:], own_x[..., :1]], -1)
    # A box is faced on its wide side, unless the viewer is well round the corner.
    width = boxes[..., 3:5] / (_length(boxes[..., 3:5]) + 1e-4)
    square = sum(
        axis * ((axis * sight).sum(-1, keepdim=True) * side) ** 3
        for axis, side in ((own_x, width[..., 1:]), (own_y, width[..., :1]))
    )
    assert isinstance(square, Tensor)
    ahead = torch.stack([sight, square / (_length(square) + 1e-3), facing[:, None].expand_as(sight)], 2)
    return torch.cat([ahead, torch.stack([-ahead[..., 1], ahead[..., 0]], -1)], 2)


def _among_class(values: Tensor, alike: Tensor) -> Tensor:
    """For values (batch, i, j, c): i's standard score within its class, and how nearly it is least and greatest."""
    flat, count = values.flatten(2), alike.sum(-1, keepdim=True)
    mean = alike @ flat / count
    score = ((flat - mean) / ((alike @ (flat - mean).square() / count).sqrt() + 0.03)).clamp(-3, 3)
    extremes = [peak / (alike @ peak) for peak in ((4 * score).exp(), (-4 * score).exp())]
    return torch.cat([part.view_as(values) for part in (score / 2, *extremes)], -1)


def enriched_features(
    boxes: Tensor, facing: Tensor, mask: Tensor, brightness: Tensor, likeness: Tensor
) -> tuple[Tensor, Tensor]:
    """Object and pair features that do not change when the room is turned.

    `likeness` (batch, n, n, 2) is the cosine between two objects' labels, and between their nouns.
    """
    centers, sizes = boxes[..., :3], boxes[..., 3:6]
    itself = torch.eye(boxes.shape[1], device=boxes.device)[None]
    others = mask[:, None] * (1 - itself)
    rivals = ((likeness[..., 0] - 0.6) / 0.4).clamp(0, 1) * others

    offset = _differences(centers)
    distance, level = _length(offset), _length(offset[..., :2])
    frames = _frames(boxes, facing)
    seen = offset[..., :2] @ frames.transpose(2, 3)
    seen_from_j = seen.transpose(1, 2)
    bottom, top = centers[..., 2:] - sizes[..., 2:] / 2, centers[..., 2:] + sizes[..., 2:] / 2
    floor = (bottom + (1 - mask[..., None]) * 1e4).amin(1, keepdim=True)
    level_gap, share = (x[..., None] for x in footprints(centers, sizes, boxes[..., 6].cos(), boxes[..., 6].sin()))
    level_gap = torch.maximum(level_gap, level_gap.transpose(1, 2))
    rise = bottom[:, None] - top[:, :, None]
    gap = _length(torch.cat([level_gap, torch.maximum(rise, rise.transpose(1, 2)).clamp(min=0)], -1))

    long, short = sizes[..., :2].amax(-1, keepdim=True), sizes[..., :2].amin(-1, keepdim=True)
    shape = (torch.cat([long, short, sizes[..., 2:]], -1) + 0.01).log()
    volume, reach = shape.sum(-1, keepdim=True), _length(centers[..., :2])
    nearest_rival = (distance[..., 0] + (1 - rivals) * 5).amin(-1, keepdim=True)
    # Each quantity is in units of a just noticeable difference.
    noticeable = (0.25 * torch.minimum(long[:, None], long[:, :, None])).clamp(0.02, 0.15)
    traits = torch.cat(
        [volume / 0.2, shape[..., ::2] / 0.12, brightness / 0.06, (nearest_rival + 0.05).log() / 0.3], -1
    )
    places = torch.cat([seen[..., 2:], _differences(torch.cat([reach, bottom, top], -1))], -1) / noticeable
    contrast = torch.cat([_differences(traits), places], -1)

    signed = torch.sigmoid(4 * torch.cat([contrast, -contrast], -1) - 2)
    ranks = (rivals[:, :, None] @ signed)[:, :, 0]  # how many rivals are greater, and lesser, in each quantity
    in_view = (centers[:, :, None, :2] * frames).sum(-1)
    known = _length(facing)[:, None].expand_as(reach)
    objects = [
        shape / 2,
        volume / 6,
        shape[..., :1] - shape[..., 1:2],
        softsign((torch.cat([bottom, top], -1) - floor) / 0.5) * 2,
        softsign((bottom - floor) / 0.1),
        centers[..., 2:] * known / 2,
        (reach + 0.1).log(),
        in_view / (reach + 0.05),
        softsign(in_view[..., 2::3]),
        known,
        rivals.sum(-1, keepdim=True).log1p(),
        (nearest_rival + 0.05).log() / 2,
        ranks.log1p(),
        (-2 * ranks[..., :5]).exp() - (-2 * ranks[..., 12:17]).exp(),
        (-2 * ranks[..., 5:12]).exp() - (-2 * ranks[..., 17:]).exp(),
        brightness,
    ]
    pairs = [
        (torch.cat([distance, gap, level_gap], -1) + 0.02).log() / 2,
        softsign(gap / (4 * noticeable)),
        torch.cat([seen, seen_from_j[..., :2], seen_from_j[..., 3:5]], -1) / (level + 0.01),
        offset[..., 2:] / (distance + 0.01),
        share,
        share.transpose(1, 2),
        softsign(torch.cat([rise, rise.transpose(1, 2)], -1) / 0.06),
        softsign(contrast / 3),
        softsign(seen[..., 3:5] / 1.5) * 2,
        likeness,
        rivals[..., None],
        itself[..., None].expand_as(gap),
        _among_class(torch.cat([distance, gap, seen_from_j[..., 3:5]], -1), rivals + itself),
        (frames[:, :, 1] @ frames[:, :, 1].transpose(1, 2))[..., None],
        (frames[:, :, 0] @ frames[:, :, 0].transpose(1, 2))[..., None],
        (frames[:, :, 3] @ frames[:, :, 0].transpose(1, 2))[..., None],
    ]
    return torch.cat(objects, -1), torch.cat(pairs, -1)
