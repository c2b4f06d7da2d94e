"""The default pilot's model of its own vehicle, corrected at every tick by what the model failed to predict."""

from typing import NamedTuple

import torch
from torch import Tensor

from homing.flight import rotation
from homing.flight.pilots import steering
from homing.flight.vehicle import GRAVITY_MPS2, TICK_S, Motion, Target

EFFICIENCY_RANGE = (0.3, 2.2)
LARGEST_WIND_MPS2 = 9.0
LARGEST_BIAS_RADPS = 0.9
ATTITUDE_STEP = 0.13
SURPRISING_TURN_RAD = 0.08
GYRO_BIAS_STEP_PER_S = 0.2


class Attitude(NamedTuple):
    quaternion: Tensor
    gyro_radps: Tensor
    gyro_bias_radps: Tensor


class Estimate(NamedTuple):
    error_m: Tensor  # the target less the position
    velocity_mps: Tensor
    wind_mps2: Tensor  # the horizontal acceleration that the nominal model does not explain
    efficiency: Tensor  # acceleration per unit of commanded thrust, where nominal is 1
    rate_bias_radps: Tensor  # how much faster the vehicle turns than it is told to


class Residual(NamedTuple):
    """What was sensed, less what was predicted."""

    error_m: Tensor
    velocity_mps: Tensor
    rates_radps: Tensor


def first_estimate(sensed: Motion, target: Target) -> Estimate:
    """A vehicle that leans while at rest is taken to be leaning into a wind, so that taking over does not level it."""
    zero, axis_w = torch.zeros_like(sensed.velocity_mps), rotation.to_matrix(sensed.quaternion)[:, 2]
    at_rest = 1 / (1 + sensed.velocity_mps.square().sum(0))
    wind_mps2 = torch.cat([-GRAVITY_MPS2 * at_rest * axis_w[:2] / axis_w[2].clamp(min=0.5), zero[:1]])
    wind_mps2 = rotation.shorten(wind_mps2, LARGEST_WIND_MPS2)
    return Estimate(target.position_m - sensed.position_m, sensed.velocity_mps, wind_mps2, zero[0] + 1, zero)


def predict(last: Estimate, thrust_mps2: Tensor, sensed: Motion, target: Target) -> tuple[Estimate, Tensor]:
    """The estimate one tick later, and the acceleration that took it there."""
    acceleration_mps2 = last.efficiency * thrust_mps2 + last.wind_mps2 - steering.resistance_mps2(last.velocity_mps)
    velocity_mps = last.velocity_mps + TICK_S * acceleration_mps2
    closing_mps = (last.velocity_mps + sensed.velocity_mps + TICK_S * target.acceleration_mps2[0]) / 2
    error_m = last.error_m + TICK_S * (target.velocity_mps - closing_mps)
    return Estimate(error_m, velocity_mps, *last[2:]), acceleration_mps2


def correct(predicted: Estimate, residual: Residual, gains: Tensor) -> Estimate:
    """`gains` (7, vehicle) are for position, velocity (horizontal, vertical), wind, efficiency, rate bias and drift."""
    steps = TICK_S * gains
    shares = 1 - (-steps[:3]).exp()
    wind_mps2 = predicted.wind_mps2 + steps[3] * residual.velocity_mps * (1 - steering.UP.to(gains))
    efficiency = predicted.efficiency * (steps[4] * residual.velocity_mps[2] / GRAVITY_MPS2).clamp(-0.3, 0.3).exp()
    drift_mps = steps[6] * rotation.shorten(residual.error_m, 0.1)
    return Estimate(
        predicted.error_m + shares[0] * residual.error_m,
        predicted.velocity_mps + steering.per_axis(shares[1:]) * residual.velocity_mps - drift_mps,
        rotation.shorten(wind_mps2, LARGEST_WIND_MPS2),
        efficiency.clamp(*EFFICIENCY_RANGE),
        (predicted.rate_bias_radps + steps[5] * residual.rates_radps).clamp(-LARGEST_BIAS_RADPS, LARGEST_BIAS_RADPS),
    )


def track_attitude(last: Attitude, sensed: Motion) -> Attitude:
    """A complementary filter. It trusts the gyros less the more they disagree with the sensed attitude."""
    turn_rad = ((last.gyro_radps + sensed.rates_radps) / 2 - last.gyro_bias_radps) * TICK_S
    predicted = rotation.multiply(last.quaternion, rotation.small_turn(rotation.shorten(turn_rad, 0.5)))
    miss = rotation.multiply(rotation.inverse(predicted), sensed.quaternion)
    sign = torch.where(miss[0] < 0, -1.0, 1.0)
    miss_rad = (2 * sign * miss[1:]).detach()
    doubt = 1 - (1 - ATTITUDE_STEP) / (1 + miss_rad.square().sum(0) / SURPRISING_TURN_RAD**2)
    quaternion = predicted.lerp(sign * sensed.quaternion, doubt)
    gyro_bias_radps = last.gyro_bias_radps - GYRO_BIAS_STEP_PER_S * rotation.shorten(miss_rad, SURPRISING_TURN_RAD)
    return Attitude(quaternion / rotation.length(quaternion), sensed.rates_radps, gyro_bias_radps)
