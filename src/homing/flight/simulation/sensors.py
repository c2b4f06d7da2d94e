"""What a pilot is told of its vehicle's motion: an estimate that wanders and jumps, with noise on top."""

import math

import torch
from torch import Tensor

from homing.flight import rotation
from homing.flight.simulation.conditions import Physics
from homing.flight.simulation.dynamics import State
from homing.flight.vehicle import TICK_S, Motion

POSITION_NOISE_M = 0.01
VELOCITY_NOISE_MPS = 0.05
ATTITUDE_NOISE_RAD = math.radians(0.5)
RATE_NOISE_RADPS = 0.05
# As in PX4's simulator, where each GPS fix moves the estimated position and velocity, and the two do not agree.
FIX_TICKS = 6
POSITION_WANDER_S, VELOCITY_WANDER_S = 5.0, 1.0
VELOCITY_WANDER_PER_S = 1 / 3


def wander(physics: Physics, state: State, wander_draw: Tensor) -> State:
    """Move the estimate's errors on by the tick just flown. `wander_draw` is (2, 3, vehicle), standard normal."""

    def after_fix(error: Tensor, draw: Tensor, time_constant_s: float) -> Tensor:
        kept = math.exp(-FIX_TICKS * TICK_S / time_constant_s)
        moved = kept * error + math.sqrt(1 - kept**2) * physics.wander_m * draw
        return torch.where(state.tick.remainder(FIX_TICKS) < 1, moved, error)

    error_m = after_fix(state.estimate_errors[0], wander_draw[0], POSITION_WANDER_S)
    error_mps = after_fix(state.estimate_errors[1], VELOCITY_WANDER_PER_S * wander_draw[1], VELOCITY_WANDER_S)
    error_m = error_m + physics.jump_m * (state.tick == physics.jump_tick)
    return state._replace(estimate_errors=torch.stack([error_m, error_mps]))


def sense(physics: Physics, state: State, noise_draw: Tensor) -> Motion:
    """What the sensors report. `noise_draw` is (4, 3, vehicle), standard normal."""
    position, velocity, attitude = noise_draw[:3] * physics.noise_scale
    gyro_noise_radps = ((RATE_NOISE_RADPS * physics.noise_scale).square() + physics.vibration_radps.square()).sqrt()
    motion, (error_m, error_mps) = state.motion, state.estimate_errors
    return Motion(
        motion.position_m + error_m + POSITION_NOISE_M * position,
        motion.velocity_mps + error_mps + VELOCITY_NOISE_MPS * velocity,
        rotation.multiply(motion.quaternion, rotation.small_turn(ATTITUDE_NOISE_RAD * attitude)),
        motion.rates_radps + physics.gyro_bias_radps + gyro_noise_radps * noise_draw[3],
    )
