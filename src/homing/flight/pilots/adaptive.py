"""The default pilot: a predictive geometric controller, retuned at every tick by a network with a bounded latent.

Its weights never change in flight. It adapts through its memory: the delay and lag that it has identified, its
estimates of thrust efficiency, wind and biases, and 32 latent values that move toward a tanh of each transition.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from homing.flight import rotation
from homing.flight.controller import Controller, limit_command
from homing.flight.pilots import estimation, identification, steering
from homing.flight.pilots.estimation import Attitude, Estimate, Residual
from homing.flight.pilots.identification import HISTORY_TICKS, Bank, ResponseIdentifier, Ringing, Wander
from homing.flight.vehicle import GRAVITY_MPS2, PREVIEW_TICKS, TICK_S, Motion, Target

LATENT_SIZE = 32
FEATURE_COUNT = 82
# Roll, pitch and yaw. Commands that change no faster pass unaltered through ArduCopter, even when it is tuned slow.
ANGULAR_ACCELERATIONS_RADPS2 = (math.radians(720), math.radians(720), math.radians(270))
BRAKING_SHARE = 0.45  # of those, so that a vehicle with half as much still stops in time
FIRST_GATE_LOGIT = -2.2  # a step size of 0.1
GAIN_LOG_RANGE = 1.5
# The network scales each of these. Pairs are horizontal, then vertical.
BASE_GAINS = {
    "approach": (2.4, 3.5),
    "damping": (5.5, 9.0),
    "foresight": (0.7, 0.7),
    "attitude": (10.0,),
    "lead": (1.0,),
    "estimator": (4.0, 11.0, 12.0, 50.0, 70.0, 1.2, 8.0),
}


class AdaptiveMemory(NamedTuple):
    latent: Tensor
    estimate: Estimate
    bank: Bank
    commands: Tensor  # (age, channel, vehicle), newest first
    actuation: Tensor  # the thrust and rates that those commands should be producing
    matrix: Tensor
    attitude: Attitude
    ringing: Ringing
    wander: Wander


class Situation(NamedTuple):
    """All that is worked out from a new measurement before the network is asked."""

    predicted: Estimate
    residual: Residual
    acceleration_mps2: Tensor
    rates_radps: Tensor
    delay_s: Tensor
    lag_s: Tensor
    coming_tilt_rad: Tensor  # what the commands already sent have still to do
    coming_climb_mps: Tensor


class AdaptiveController(Controller):
    base_gains: Tensor
    vector_scales: Tensor
    angular_accelerations_radps2: Tensor

    def __init__(self) -> None:
        super().__init__()
        base_gains = [gain for group in BASE_GAINS.values() for gain in group]
        inputs, head = FEATURE_COUNT + LATENT_SIZE, nn.Linear(96, 6 + len(base_gains))
        self.identifier = ResponseIdentifier()
        self.update = nn.Sequential(nn.Linear(inputs, 64), nn.SiLU(), nn.Linear(64, 2 * LATENT_SIZE))
        self.policy = nn.Sequential(nn.Linear(inputs, 96), nn.SiLU(), nn.Linear(96, 96), nn.SiLU(), head)
        with torch.no_grad():  # Start from the controller alone, which already flies.
            head.weight *= 0.05
            head.bias.zero_()
        self.register_buffer("base_gains", torch.tensor(base_gains)[:, None])
        scales = [30.0, 20.0, 8.0, 10.0, 0.5, 0.6, 3.0, 1.0, 0.4, *[1.5] * (len(PREVIEW_TICKS) - 1)]
        self.register_buffer("vector_scales", torch.tensor(scales)[:, None, None])
        self.register_buffer("angular_accelerations_radps2", torch.tensor(ANGULAR_ACCELERATIONS_RADPS2)[:, None])

    def start(self, sensed: Motion, target: Target) -> AdaptiveMemory:
        zero = torch.zeros_like(sensed.velocity_mps)
        estimate = estimation.first_estimate(sensed, target)
        hover = torch.cat([rotation.length(steering.resistance_mps2(zero) - estimate.wind_mps2)[None], zero])
        return AdaptiveMemory(
            latent=zero.new_zeros(LATENT_SIZE, zero.shape[1]),
            estimate=estimate,
            bank=self.identifier.start(sensed.rates_radps),
            commands=hover.repeat(HISTORY_TICKS, 1, 1),
            actuation=torch.cat([hover[:1], sensed.rates_radps]),
            matrix=rotation.to_matrix(sensed.quaternion),
            attitude=Attitude(sensed.quaternion, sensed.rates_radps, zero),
            ringing=Ringing(zero[:2], zero[:2], zero[0], zero[0]),
            wander=Wander(zero, zero[0], zero[0]),
        )

    def forward(
        self, memory: AdaptiveMemory, sensed: Motion, target: Target, max_thrust_mps2: Tensor
    ) -> tuple[Tensor, AdaptiveMemory]:
        memory, situation = self._take_in(memory, sensed, target)
        features = self._describe(memory, situation, target, max_thrust_mps2)
        candidate, gate = self.update(torch.cat([features, memory.latent]).T).T.chunk(2)
        latent = memory.latent.lerp(candidate.tanh(), (gate + FIRST_GATE_LOGIT).sigmoid())
        outputs = self.policy(torch.cat([features, latent]).T).T
        gains = self.base_gains * (GAIN_LOG_RANGE * outputs[6:].tanh()).exp()
        estimate = estimation.correct(situation.predicted, situation.residual, gains[8:])
        limits_radps2 = self.angular_accelerations_radps2
        thrust_mps2, rates_radps = _steer(
            estimate, situation, memory.matrix, target, gains[:8], outputs[:6], max_thrust_mps2, limits_radps2[0]
        )
        rates_radps = steering.slew(memory.commands[0, 1:], rates_radps, limits_radps2)
        command = limit_command(thrust_mps2, rates_radps, max_thrust_mps2)
        commands = torch.cat([command[None], memory.commands[:-1]])
        return command, AdaptiveMemory(latent, estimate, memory.bank, commands, *memory[4:])

    def _take_in(self, memory: AdaptiveMemory, sensed: Motion, target: Target) -> tuple[AdaptiveMemory, Situation]:
        last, attitude = memory.estimate, estimation.track_attitude(memory.attitude, sensed)
        matrix, rates_radps = rotation.to_matrix(attitude.quaternion), sensed.rates_radps - attitude.gyro_bias_radps

        bank, delay_belief, lag_s = self.identifier(memory.bank, memory.commands, sensed.rates_radps)
        actuation = memory.actuation.lerp((delay_belief[:, None] * memory.commands).sum(0), 1 - (-TICK_S / lag_s).exp())
        waiting_s = (1 - delay_belief.cumsum(0)) * TICK_S
        delay_s, queued = waiting_s.sum(0), (waiting_s[:, None] * memory.commands).sum(0)
        coming_tilt_rad = queued[1:3] + delay_s * last.rate_bias_radps[:2] + lag_s * rates_radps[:2]
        coming_climb_mps = last.efficiency * (queued[0] + lag_s * actuation[0]) - (delay_s + lag_s) * GRAVITY_MPS2

        thrust_mps2 = (memory.actuation[0] * memory.matrix[:, 2] + actuation[0] * matrix[:, 2]) / 2
        predicted, acceleration_mps2 = estimation.predict(last, thrust_mps2, sensed, target)
        residual = Residual(
            target.position_m - sensed.position_m - predicted.error_m,
            sensed.velocity_mps - predicted.velocity_mps,
            rates_radps - actuation[1:] - last.rate_bias_radps,
        )
        turn_change_radps = (sensed.rates_radps - memory.attitude.gyro_radps)[:2]
        ringing = identification.listen_for_ringing(memory.ringing, residual.rates_radps[:2], turn_change_radps)
        wander = identification.listen_for_wander(memory.wander, rotation.shorten(residual.error_m, 0.15))
        return (
            AdaptiveMemory(memory.latent, last, bank, memory.commands, actuation, matrix, attitude, ringing, wander),
            Situation(
                predicted, residual, acceleration_mps2, rates_radps, delay_s, lag_s, coming_tilt_rad, coming_climb_mps
            ),
        )

    def _describe(self, memory: AdaptiveMemory, now: Situation, target: Target, max_thrust_mps2: Tensor) -> Tensor:
        """The network's inputs, each scaled to about ±1. Vectors are in body axes, so the heading does not matter."""
        predicted, planned_mps2 = now.predicted, target.acceleration_mps2
        vectors_w = [
            rotation.shorten(predicted.error_m, 1.0),
            rotation.shorten(now.residual.error_m, 0.3),
            target.velocity_mps - predicted.velocity_mps,
            now.residual.velocity_mps,
            predicted.velocity_mps,
            predicted.wind_mps2,
            steering.UP.to(planned_mps2).expand_as(predicted.error_m),
            planned_mps2[0] - now.acceleration_mps2,
            planned_mps2[0],
        ]
        vectors_b = rotation.to_body(memory.matrix, torch.cat([torch.stack(vectors_w), planned_mps2.diff(dim=0)]))
        headroom = (0.15 * predicted.efficiency * max_thrust_mps2 - 2.5).clamp(max=1.5)
        scalars = [15 * now.delay_s - 1, 25 * now.lag_s - 1.5, 4 * predicted.efficiency - 3.6, 4 * now.coming_climb_mps]
        features = [
            (vectors_b * self.vector_scales).flatten(0, 1),
            torch.stack([*scalars, headroom]),
            0.5 * (predicted.efficiency * torch.cat([memory.commands[:5, 0], memory.actuation[:1]]) - GRAVITY_MPS2),
            1.5 * (memory.commands[:5, 1:3] + predicted.rate_bias_radps[:2]).flatten(0, 1),
            4 * memory.ringing.change_radps,
            torch.stack(
                [0.7 * (memory.ringing.power / 0.005).log1p() - 1, memory.ringing.echo / (memory.ringing.power + 0.001)]
            ),
            10 * now.coming_tilt_rad,
            1.5 * now.rates_radps,
            5 * now.residual.rates_radps[:2],
            2 * predicted.rate_bias_radps,
            0.6 * (torch.stack([memory.wander.power, memory.wander.echo.relu()]) / 1e-4).log1p() - 1,
        ]
        # Linear near zero and like a square root far from it, so that rare large inputs do not swamp small ones.
        joined = torch.cat(features)
        return joined * (1 + joined.square()).rsqrt().sqrt()


def _steer(
    estimate: Estimate,
    now: Situation,
    matrix: Tensor,
    target: Target,
    gains: Tensor,
    corrections: Tensor,
    max_thrust_mps2: Tensor,
    limit_radps2: Tensor,
) -> tuple[Tensor, Tensor]:
    """The thrust and rates that are wanted at the moment when this command will take effect."""
    approach, damping, foresight = map(steering.per_axis, gains[:6].split(2))
    attitude_per_s, response_s = gains[6], now.delay_s + now.lag_s
    tilt_lead_s = (response_s + 1 / attitude_per_s) * gains[7].sqrt()
    planned_mps2 = steering.planned_acceleration_mps2(target, torch.stack([tilt_lead_s, tilt_lead_s, response_s]))
    shortfall_mps = foresight * response_s * (target.acceleration_mps2[0] - now.acceleration_mps2)
    error_mps = target.velocity_mps - estimate.velocity_mps + shortfall_mps
    vigour = 1.5 / (1 + 8 * response_s)  # 1 for the nominal vehicle, and less for slower ones
    wanted_mps2 = steering.feedback_mps2(estimate.error_m, error_mps, vigour * approach, vigour * damping)
    wanted_mps2 = wanted_mps2 + steering.resistance_mps2(estimate.velocity_mps) - estimate.wind_mps2
    wanted_mps2 = wanted_mps2 + planned_mps2 + 2 * rotation.to_world(matrix, corrections[:3])
    wanted_mps2 = steering.limit_thrust_vector(wanted_mps2, estimate.efficiency * max_thrust_mps2)

    tilt_rad = steering.tilt_error_rad(rotation.to_body(matrix, wanted_mps2)) - now.coming_tilt_rad
    tilt_radps = (
        steering.stoppable_rates_radps(tilt_rad, attitude_per_s, BRAKING_SHARE * limit_radps2) + corrections[3:5]
    )
    rates_radps = torch.cat([tilt_radps, steering.yaw_rate_radps(matrix, target.yaw_rad)])
    thrust_mps2 = wanted_mps2[2] / matrix[2, 2].clamp(min=0.5) + 2 * corrections[5]
    return thrust_mps2 / estimate.efficiency, rates_radps - estimate.rate_bias_radps
