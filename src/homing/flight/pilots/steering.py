"""The geometry that turns a wanted acceleration into thrust and body rates."""

import math

import torch
from torch import Tensor

from homing.flight import rotation
from homing.flight.vehicle import DRAG_PER_S, GRAVITY_MPS2, PREVIEW_TICKS, TICK_S, Target

UP = torch.tensor([[0.0], [0.0], [1.0]])
PREVIEW_INDICES = torch.arange(float(len(PREVIEW_TICKS)))[:, None, None]
APPROACH_SPEED_MPS = 2.0
MAX_TILT_RAD = math.radians(50)
LEAST_LIFT_MPS2 = 2.0
YAW_GAIN_PER_S = 2.5
MAX_YAW_RATE_RADPS = 1.5


def resistance_mps2(velocity_mps: Tensor) -> Tensor:
    """What the nominal vehicle's thrust must overcome: gravity, and drag in still air."""
    return DRAG_PER_S * velocity_mps + GRAVITY_MPS2 * UP.to(velocity_mps)


def per_axis(horizontal_and_vertical: Tensor) -> Tensor:
    """(2, ...) to (3, ...)."""
    return torch.cat([horizontal_and_vertical[:1], horizontal_and_vertical])


def planned_acceleration_mps2(target: Target, lead_s: Tensor) -> Tensor:
    """The reference's acceleration `lead_s` (axis, vehicle) from now, interpolated within the preview."""
    index = (lead_s / (PREVIEW_TICKS.step * TICK_S)).clamp(max=len(PREVIEW_TICKS) - 1)
    return ((1 - (PREVIEW_INDICES.to(index) - index).abs()).relu() * target.acceleration_mps2).sum(0)


def feedback_mps2(error_m: Tensor, error_mps: Tensor, approach_per_s: Tensor, damping_per_s: Tensor) -> Tensor:
    """Proportional and derivative, except that a distant target is approached at a limited speed."""
    return damping_per_s * (rotation.shorten(approach_per_s * error_m, APPROACH_SPEED_MPS) + error_mps)


def limit_thrust_vector(wanted_mps2: Tensor, max_thrust_mps2: Tensor) -> Tensor:
    """Keep it pointing up. When thrust runs short, height comes before position."""
    lift_mps2 = wanted_mps2[2].clamp(min=LEAST_LIFT_MPS2).minimum(max_thrust_mps2)
    spare_mps2 = (max_thrust_mps2.square() - lift_mps2.square()).clamp(min=LEAST_LIFT_MPS2**2).sqrt()
    sideways_mps2 = rotation.shorten(wanted_mps2[:2], spare_mps2.minimum(lift_mps2 * math.tan(MAX_TILT_RAD)))
    return torch.cat([sideways_mps2, lift_mps2[None]])


def tilt_error_rad(wanted_b: Tensor) -> Tensor:
    """The roll and pitch that bring the body's z axis onto `wanted_b`: the chord, so that it grows up to 180°."""
    forward, left, up = wanted_b / rotation.length(wanted_b)
    return torch.stack([-left, forward]) * ((1 + up) / 2).clamp(min=1e-3).rsqrt()


def stoppable_rates_radps(tilt_rad: Tensor, gain_per_s: Tensor, braking_radps2: Tensor) -> Tensor:
    """Proportional to a small tilt error. For a large one, the rates from which the vehicle can still stop in time."""
    excess = gain_per_s.square() * rotation.length(tilt_rad) / (2 * braking_radps2)
    return gain_per_s * tilt_rad * (1 + excess.square()).rsqrt().sqrt()


def slew(last_radps: Tensor, wanted_radps: Tensor, limits_radps2: Tensor) -> Tensor:
    """Move rate commands toward those wanted. The limit is smooth, so that gradients pass through it."""
    step_radps = limits_radps2 * TICK_S
    return last_radps + step_radps * ((wanted_radps - last_radps) / step_radps).tanh()


def yaw_rate_radps(matrix: Tensor, yaw_rad: Tensor) -> Tensor:
    error_rad = (yaw_rad - rotation.yaw_of(matrix) + math.pi).remainder(math.tau) - math.pi
    return (YAW_GAIN_PER_S * error_rad).clamp(-MAX_YAW_RATE_RADPS, MAX_YAW_RATE_RADPS)[None]
