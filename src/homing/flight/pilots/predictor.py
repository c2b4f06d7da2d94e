"""A classical pilot that is told its delay: the geometric controller and its observer, behind a state predictor."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from homing.flight import rotation
from homing.flight.pilots import steering
from homing.flight.pilots.geometric import GeometricController, ObserverMemory
from homing.flight.vehicle import GRAVITY_MPS2, RATE_LAG_S, TICK_S, Motion, Target

LONGEST_DELAY_TICKS = 15
AGES = torch.arange(float(LONGEST_DELAY_TICKS + 1))[:, None, None]


class PredictorMemory(NamedTuple):
    observer: ObserverMemory
    commands: Tensor  # (age, channel, vehicle), newest first
    undelayed: Tensor  # the thrust and rates that those commands would be producing with no delay
    delay_s: Tensor


class PredictorController(GeometricController):
    """Flies the nominal model through the commands still on their way, and steers from where that ends."""

    def __init__(self) -> None:
        super().__init__(observer=True)

    def start(self, sensed: Motion, target: Target) -> Any:
        zero = torch.zeros_like(sensed.velocity_mps)
        hover = torch.cat([zero[:1] + GRAVITY_MPS2, zero])
        return PredictorMemory(super().start(sensed, target), hover.repeat(len(AGES), 1, 1), hover, zero[0] + TICK_S)

    def tell_delay(self, memory: PredictorMemory, delay_s: Tensor) -> PredictorMemory:
        return memory._replace(delay_s=delay_s.clamp(max=LONGEST_DELAY_TICKS * TICK_S))

    def forward(self, memory: Any, sensed: Motion, target: Target, max_thrust_mps2: Tensor) -> tuple[Tensor, Any]:
        matrix, delay_s = rotation.to_matrix(sensed.quaternion), memory.delay_s
        disturbance_mps2 = self._observe(memory.observer, sensed, matrix)
        ticks_to_wait = delay_s / TICK_S - AGES.to(delay_s)
        coming = TICK_S * (ticks_to_wait.clamp(0, 1) * memory.commands).sum(0)

        rates_radps = sensed.rates_radps.lerp(memory.undelayed[1:], 1 - (-delay_s / RATE_LAG_S).exp())
        turn_rad = coming[1:] + RATE_LAG_S * (sensed.rates_radps - rates_radps)
        quaternion = rotation.multiply(sensed.quaternion, rotation.small_turn(rotation.shorten(turn_rad, 1.0)))
        later_matrix = rotation.to_matrix(quaternion)
        gained_mps = coming[0] * (matrix[:, 2] + later_matrix[:, 2]) / 2
        gained_mps = gained_mps + delay_s * (disturbance_mps2 - steering.resistance_mps2(sensed.velocity_mps))
        later = Motion(*_coast(sensed, gained_mps, delay_s), quaternion, rates_radps)
        planned_mps = delay_s * steering.planned_acceleration_mps2(target, delay_s / 2)
        later_target = Target(*_coast(target, planned_mps, delay_s), target.acceleration_mps2, target.yaw_rad)
        command = self._steer(later, later_matrix, later_target, disturbance_mps2, max_thrust_mps2, delay_s)

        commands = torch.cat([command[None], memory.commands[:-1]])
        arriving_mps2 = ((1 - ticks_to_wait.abs()).relu() * commands[:, :1]).sum(0)[0]
        thrust_mps2 = memory.observer.thrust_mps2.lerp(arriving_mps2, TICK_S / self.gains[-1])
        observer = ObserverMemory(sensed.velocity_mps, command[0], thrust_mps2, disturbance_mps2)
        undelayed = memory.undelayed.lerp(command, 1 - math.exp(-TICK_S / RATE_LAG_S))
        return command, PredictorMemory(observer, commands, undelayed, delay_s)


def _coast(now: Motion | Target, gained_mps: Tensor, duration_s: Tensor) -> tuple[Tensor, Tensor]:
    """The position and velocity after gaining this much speed evenly."""
    return now.position_m + duration_s * (now.velocity_mps + gained_mps / 2), now.velocity_mps + gained_mps
