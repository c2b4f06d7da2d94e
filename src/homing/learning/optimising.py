"""The gradient step that training and adaptation share."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from homing.errors import ModelError
from homing.hardware import mixed_precision
from homing.language.encoder import EncodedText, load_encoder
from homing.learning.lessons import Exercise, route_loss
from homing.navigation.planner.batch import pack
from homing.navigation.planner.chart import RouteTree
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights


@dataclass(frozen=True)
class Schedule:
    """The rate warms up, holds, and falls in a line to almost nothing over the last 70% of the steps."""

    steps: int
    peak_rate: float

    def rate(self, step: int) -> float:
        warm_up = (step + 1) / min(60, 1 + self.steps / 10)
        return self.peak_rate * min(warm_up, 1.0, max((1 - step / self.steps) / 0.7, 0.02))


class Optimiser:
    def __init__(self, network: RouteNetwork, sights: Sights, schedule: Schedule, weight_decay: float) -> None:
        self._network, self._sights, self._schedule = network, sights, schedule
        self.adam = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)

    def step(self, number: int, texts: Sequence[EncodedText], exercises: Sequence[Sequence[Exercise]]) -> None:
        """Each text has one or more exercises."""
        self._network.train()
        logits = logits_of(self._network, self._sights, texts, [[each.tree for each in some] for some in exercises])
        loss = route_loss(logits, [each for some in exercises for each in some])
        self.adam.param_groups[0]["lr"] = self._schedule.rate(number)
        self.adam.zero_grad()
        (loss / len(texts)).backward()
        if not torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True).isfinite():
            raise ModelError(f"Training diverged at step {number}: the gradient is not finite.")
        self.adam.step()
        self._network.eval()


def logits_of(
    network: RouteNetwork, sights: Sights, texts: Sequence[EncodedText], forests: Sequence[Sequence[RouteTree]]
) -> Tensor:
    device = next(network.parameters()).device
    with mixed_precision(device):
        return network(pack(load_encoder(), sights.table, texts, forests).to(device))
