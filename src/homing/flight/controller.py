"""What every pilot's control law looks like to the simulator, to training and to `Pilot`."""

from typing import Any

import torch
from torch import Tensor, nn

from homing.flight.vehicle import MAX_RATE_RADPS, Motion, Target


class Controller(nn.Module):
    """Batched, and run at exactly 50 Hz. All that it remembers is in its memory: a named tuple of tensors."""

    def start(self, sensed: Motion, target: Target) -> Any:
        """The memory of a flight that begins now."""
        raise NotImplementedError

    def tell_delay(self, memory: Any, delay_s: Tensor) -> Any:
        """The first memory, given each vehicle's delay. Only the baseline that is told its delay listens."""
        return memory

    def forward(self, memory: Any, sensed: Motion, target: Target, max_thrust_mps2: Tensor) -> tuple[Tensor, Any]:
        """A command (4, vehicle), which is thrust over nominal mass and then body rates, and the next memory."""
        raise NotImplementedError


def limit_command(thrust_mps2: Tensor, rates_radps: Tensor, max_thrust_mps2: Tensor) -> Tensor:
    thrust_mps2 = thrust_mps2.clamp(min=0).minimum(max_thrust_mps2)
    return torch.cat([thrust_mps2[None], rates_radps.clamp(-MAX_RATE_RADPS, MAX_RATE_RADPS)])


def in_newtons(command: Tensor, nominal_mass_kg: Tensor) -> Tensor:
    return torch.cat([command[:1] * nominal_mass_kg, command[1:]])
