"""Flying a controller through episodes, and judging the flights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from homing.flight.controller import Controller, in_newtons
from homing.flight.rotation import length
from homing.flight.simulation.dynamics import State
from homing.flight.simulation.episodes import Episodes, Fleet
from homing.flight.vehicle import CRASH_TILT_RAD, ticks_in

SETTLING_S = 2.0
CRASH_ERROR_M = 2.0
TOLERANCE_M = 0.15
STILL_MPS = 0.3
PAD_RADIUS_M = 0.2
SOFT_LANDING_MPS = 0.5


def judge_contact(state: State, target_m: Tensor, lands: Tensor) -> tuple[Tensor, Tensor]:
    """Which vehicles have crashed, and which have landed softly on their pads, as of this tick."""
    on_pad = length((state.motion.position_m - target_m)[:2]) <= PAD_RADIUS_M
    landed = state.grounded & lands & on_pad & (state.impact_mps < SOFT_LANDING_MPS)
    return (state.grounded & ~landed) | ~(state.motion.upright >= math.cos(CRASH_TILT_RAD)), landed


def may_touch_ground(state: State, wanted_there: Tensor | bool) -> Tensor:
    """Where the reference is on the ground too, or where the vehicle has yet to leave it."""
    return (state.grounded & (state.impact_mps == 0)) | wanted_there


@dataclass(frozen=True)
class Flights:
    """What happened. Series are (tick, ..., vehicle), sampled after each tick; the rest is (vehicle,)."""

    positions_m: Tensor
    errors_m: Tensor
    speeds_mps: Tensor
    tilt_rates_radps: Tensor  # the size of the roll and pitch rates
    crashed: Tensor
    landed: Tensor

    @property
    def rms_error_m(self) -> Tensor:
        """After the first 2 s. A crash counts as 2 m."""
        rms_m = self.errors_m[ticks_in(SETTLING_S) :].square().mean(0).sqrt()
        return torch.where(self.crashed, CRASH_ERROR_M, rms_m)

    def succeeded(self, task: str) -> Tensor:
        if task == "land":
            return self.landed
        if task in ("orbit", "path"):
            return self.rms_error_m <= TOLERANCE_M
        last_second = slice(-ticks_in(1.0), None)
        settled = (self.errors_m[last_second] <= TOLERANCE_M) & (self.speeds_mps[last_second] < STILL_MPS)
        return settled.all(0) & ~self.crashed


@torch.inference_mode()
def fly_episodes(
    controller: Controller, episodes: Episodes, *, seed: int = 0, watch: Callable[[Any], None] | None = None
) -> Flights:
    """`watch` is shown the controller's memory after every tick."""
    fleet = Fleet(episodes, seed=seed)
    simulator, target = fleet.simulator, fleet.target()
    pads_m = episodes.reference[:, -1, 0].T
    positions_m = torch.empty(episodes.ticks, 3, len(episodes))
    errors_m, speeds_mps, tilt_rates_radps = torch.empty(3, episodes.ticks, len(episodes))
    crashed, landed = torch.zeros(2, len(episodes), dtype=torch.bool)
    memory = controller.tell_delay(controller.start(simulator.sense(), target), simulator.physics.delay_s)
    for tick in range(episodes.ticks):
        command, memory = controller(memory, simulator.sense(), target, simulator.physics.max_thrust_mps2)
        simulator.step(in_newtons(command, simulator.physics.nominal_mass_kg))
        motion, target = simulator.state.motion, fleet.target()
        crashes, landings = judge_contact(simulator.state, pads_m, episodes.lands)
        crashed, landed = crashed | (crashes & ~landed), landed | (landings & ~crashed)
        positions_m[tick], speeds_mps[tick] = motion.position_m, length(motion.velocity_mps)
        errors_m[tick] = length(motion.position_m - target.position_m)
        tilt_rates_radps[tick] = length(motion.rates_radps[:2])
        if watch:
            watch(memory)
    return Flights(positions_m, errors_m, speeds_mps, tilt_rates_radps, crashed, landed)
