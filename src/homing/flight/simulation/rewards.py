"""The reinforcement-learning problem that PPO and the Gymnasium environments share."""

from typing import NamedTuple

import torch
from torch import Tensor

from homing.flight.rotation import length
from homing.flight.simulation.episodes import Fleet
from homing.flight.simulation.scoring import judge_contact
from homing.flight.vehicle import Target

CRASH_COST = 30.0
ERROR_SCALE_M = 0.05


class Outcome(NamedTuple):
    target: Target
    reward: Tensor
    crashed: Tensor
    landed: Tensor
    timed_out: Tensor

    @property
    def terminated(self) -> Tensor:
        return self.crashed | self.landed


def step_with_reward(fleet: Fleet, command: Tensor) -> Outcome:
    """Rewards are costs, zero at best: for the distance on a log scale, for turning and tilting, and for a crash."""
    fleet.simulator.step(command)
    state, target = fleet.simulator.state, fleet.target()
    motion = state.motion
    crashed, landed = judge_contact(state, target.position_m, fleet.lands)
    cost = 0.1 * torch.log1p(length(motion.position_m - target.position_m) / ERROR_SCALE_M)
    cost += 0.004 * motion.rates_radps.square().sum(0) + 0.5 * (0.75 - motion.upright).relu() + CRASH_COST * crashed
    return Outcome(target, -cost, crashed, landed, (state.tick >= fleet.ticks) & ~crashed & ~landed)
