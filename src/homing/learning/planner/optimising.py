"""The gradient step that training and adaptation share."""

from collections.abc import Sequence

import torch
from torch import Tensor

from homing.errors import ModelError
from homing.hardware import mixed_precision
from homing.language.encoder import EncodedText, load_encoder
from homing.learning.muon import muon_and_adamw
from homing.learning.planner.lessons import Exercise, route_loss
from homing.learning.schedules import Schedule
from homing.navigation.planner.batch import pack
from homing.navigation.planner.chart import RouteTree
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights

_LEAST_HIDDEN_WIDTH = 32


class Optimiser:
    def __init__(
        self, network: RouteNetwork, sights: Sights, schedule: Schedule, weight_decay: float, *, muon: bool = False
    ) -> None:
        self._network, self._sights, self._schedule = network, sights, schedule
        hidden = [
            weight
            for name, weight in network.named_parameters()
            if muon and weight.ndim == 2 and min(weight.shape) >= _LEAST_HIDDEN_WIDTH and ".see" not in name
        ]
        self.parts = muon_and_adamw(network, hidden, weight_decay, momentum=0.9, betas=(0.9, 0.98))

    def step(self, number: int, texts: Sequence[EncodedText], exercises: Sequence[Sequence[Exercise]]) -> None:
        """Each text has one or more exercises."""
        self._network.train()
        logits = logits_of(self._network, self._sights, texts, [[each.tree for each in some] for some in exercises])
        loss = route_loss(logits, [each for some in exercises for each in some])
        self._network.zero_grad()
        (loss / len(texts)).backward()
        if not torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True).isfinite():
            raise ModelError(f"Training diverged at step {number}: the gradient is not finite.")
        for part in self.parts:
            part.param_groups[0]["lr"] = self._schedule.rate(number)
            part.step()
        self._network.eval()


def logits_of(
    network: RouteNetwork, sights: Sights, texts: Sequence[EncodedText], forests: Sequence[Sequence[RouteTree]]
) -> Tensor:
    device = next(network.parameters()).device
    with mixed_precision(device):
        return network(pack(load_encoder(), sights.table, texts, forests).to(device))
