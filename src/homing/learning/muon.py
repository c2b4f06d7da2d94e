"""Muon, an optimiser that orthogonalises each matrix's update, and so learns from nothing in fewer steps than AdamW."""

import math
from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn

from homing.hardware import matrix_dtype

_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_ADAMW_UPDATE_RMS = 0.2


class Muon(torch.optim.Optimizer):
    """PyTorch's own always multiplies in bfloat16, which is 30 to 90 times slower on a CPU that must emulate it."""

    def __init__(self, matrices: Collection[Tensor], weight_decay: float, momentum: float) -> None:
        super().__init__(matrices, {"lr": 1e-3, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            if not self.state[weight]:
                self.state[weight]["average"] = torch.zeros_like(weight)
            average = self.state[weight]["average"].lerp_(weight.grad, 1 - group["momentum"])
            update = _orthogonalised(weight.grad.lerp(average, group["momentum"]))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update, alpha=group["lr"] * _ADAMW_UPDATE_RMS * math.sqrt(max(weight.shape)))


def muon_and_adamw(
    network: nn.Module, matrices: Collection[Tensor], weight_decay: float, momentum: float, betas: tuple[float, float]
) -> list[torch.optim.Optimizer]:
    """Muon for the given matrices, if any, and AdamW for the rest of the network. One learning rate suits both."""
    by_muon = set(matrices)
    others = [weight for weight in network.parameters() if weight not in by_muon]
    adamw = torch.optim.AdamW(others, betas=betas, weight_decay=weight_decay, fused=True)
    return [adamw, Muon(matrices, weight_decay, momentum)] if matrices else [adamw]


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations bring every singular value near 1."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if is_tall else matrix).to(matrix_dtype(matrix.device))
    wide = wide / wide.norm().clamp(min=1e-7)
    linear, cubic, quintic = _QUINTIC
    for _ in range(_ITERATIONS):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    return wide.T if is_tall else wide
