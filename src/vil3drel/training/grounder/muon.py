"""The optimiser: Muon (Jordan et al., 2024) for hidden matrices, and AdamW for the rest."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
MAX_GRADIENT_NORM = 5.0
# Newton-Schulz coefficients that bring all singular values near 1 in five rounds.
_A, _B, _C, _ROUNDS = 3.4445, -4.7750, 2.0315, 5
_ADAM_RMS = 0.2  # updates are scaled to the usual size of AdamW's, so that one rate and one decay serve both


def orthogonalised(matrices: Tensor) -> Tensor:
    """(count, rows, columns): each matrix with its singular values replaced by about 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x


class Muon(torch.optim.AdamW):
    """A group marked `muon` holds matrices of one shape, and they are stepped as one batch.

    torch.optim.Muon takes them one by one, which for a network this small costs more than the gradient does.
    """

    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype):
        super().__init__(groups, betas=(0.9, 0.98), fused=True)
        self._dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            torch.nn.utils.clip_grad_norm_([p for g in self.param_groups for p in g["params"]], MAX_GRADIENT_NORM)
            for group in self.param_groups:
                if group["muon"] and (matrices := [p for p in group["params"] if p.grad is not None]):
                    gradient = torch.stack([matrix.grad for matrix in matrices])
                    group["velocity"] = group.get("velocity", gradient).to(gradient).lerp(gradient, 1 - MOMENTUM)
                    update = orthogonalised(gradient.lerp(group["velocity"], MOMENTUM).to(self._dtype)).float()
                    rate = group["lr"] * _ADAM_RMS * max(update.shape[1:]) ** 0.5
                    torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
                    torch._foreach_add_(matrices, update.contiguous().unbind(), alpha=-rate)
                    for matrix in matrices:
                        matrix.grad = None
        super().step()
        return loss
