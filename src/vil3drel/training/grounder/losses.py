"""The terms of the paper's equation 8, and those added to it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from vil3drel.language.grammar.speaker import GISTS
from vil3drel.networks.grounder.blocks import mlp
from vil3drel.networks.grounder.config import NetworkConfig
from vil3drel.networks.grounder.query_network import Prediction
from vil3drel.training.grounder.example import ANCHOR, FITS

ANCHOR_HEADS = 2


def meant_truth(batch: dict[str, Tensor]) -> Tensor:
    """(batch, n + 1): the fitting objects share the probability, and with none it all goes to the last place."""
    fits = batch["roles"][..., FITS]
    count = fits.sum(1, keepdim=True)
    return torch.cat([fits / count.clamp(min=1), (count == 0).float()], 1)


def role_loss(prediction: Prediction, batch: dict[str, Tensor]) -> Tensor:
    weights = batch["mask"][..., None] * batch["known"][:, None]
    losses = binary_cross_entropy_with_logits(prediction.roles.float(), batch["roles"], weights, reduction="none")
    # Most objects are plain negatives, so a mean over them would count for too little.
    return (losses.sum((1, 2)) / batch["mask"].sum(1).sqrt()).mean()


def anchor_attention_loss(prediction: Prediction, batch: dict[str, Tensor]) -> Tensor:
    """After the first layer, two heads of a target should look at the other things that the sentence mentions."""
    anchors = batch["roles"][..., ANCHOR]
    targets = meant_truth(batch)[:, :-1] * anchors.amax(1, keepdim=True)
    weights = torch.cat([layer[:, :ANCHOR_HEADS] for layer in prediction.to_objects[1:] or prediction.to_objects], 1)
    on_anchors = (weights.float() * anchors[:, None, None]).sum(-1)
    return -((on_anchors + 1e-4).log().mean(1) * targets).sum(1).mean()


class GistHead(nn.Module):
    """Which kinds of clause a generated sentence uses, from the sentence's feature.

    "Left" and "right" pull equally in opposite ways, so neither is learnt from the target until the two are told apart.
    """

    def __init__(self, config: NetworkConfig):
        super().__init__()
        self.linear = nn.Linear(config.width, len(GISTS))
        nn.init.constant_(self.linear.bias, -4)

    def forward(self, prediction: Prediction, batch: dict[str, Tensor]) -> Tensor:
        logits, known = self.linear(prediction.sentence).float(), batch["has_gist"][:, None]
        return binary_cross_entropy_with_logits(logits, batch["gist"], known, reduction="sum") / len(logits)


class ClassHeads(nn.Module):
    """The paper's auxiliary losses: the target's class from the sentence, and each object's before and after fusion."""

    def __init__(self, config: NetworkConfig):
        super().__init__()
        self.sentence, self.before, self.after = (
            mlp(config.width, config.width, config.classes, config.head_dropout) for _ in range(3)
        )

    def forward(self, prediction: Prediction, batch: dict[str, Tensor]) -> Tensor:
        classes = batch["classes"] - 1
        target = torch.where(batch["roles"][..., FITS] > 0, classes, -1).amax(1)
        outputs = (
            self.sentence(prediction.sentence),
            self.before(prediction.hidden[0]),
            self.after(prediction.hidden[-1]),
        )
        return torch.stack(
            [
                cross_entropy(logits.flatten(0, -2).float(), truth.flatten(), ignore_index=-1, reduction="sum")
                / (truth >= 0).sum().clamp(min=1)
                for logits, truth in zip(outputs, (target, classes, classes), strict=True)
            ]
        ).sum()


def _masked_error(student: Tensor, teacher: Tensor, mask: Tensor) -> Tensor:
    return ((student.float() - teacher.float()).square() * mask).sum() / mask.expand_as(student).sum()


def distillation_losses(student: Prediction, teacher: Prediction, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Equations 6 and 7, summed over layers and heads as in the authors' code, where the paper averages."""
    rows, words = batch["mask"][:, None, :, None], batch["word_mask"][:, None, None]
    pairs = [(s, t, rows * rows.transpose(2, 3)) for s, t in zip(student.to_objects, teacher.to_objects, strict=True)]
    pairs += [(s, t, rows * words) for s, t in zip(student.to_words, teacher.to_words, strict=True)]
    attention = torch.stack([_masked_error(s, t, mask) * s.shape[1] for s, t, mask in pairs])
    hidden = [_masked_error(s, t, rows[:, 0]) for s, t in zip(student.hidden, teacher.hidden, strict=True)]
    return attention.sum(), torch.stack(hidden).sum()
