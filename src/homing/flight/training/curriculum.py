"""The vehicles and references that the default pilot trains on. The benchmark's figure of eight is not among them."""

import math
from dataclasses import replace

import numpy as np

from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import LOOK_AHEAD_TICKS, Episodes
from homing.flight.simulation.tasks import HOME_M, Course, draw_episodes
from homing.flight.trajectory import Array, TrajectoryBuilder, ramped_time
from homing.flight.vehicle import TICK_S, ticks_in

FLIGHT_S = 8.0
HIGH_M = HOME_M + np.array([0.0, 0.0, 7.0])

_USUAL = Condition(
    thrust_to_weight=(1.85, 2.8),
    mass_scale=(0.85, 1.3),
    drag_scale=(0.7, 1.3),
    wind_mps=(0, 3),
    delay_s=(0, 0.04),
    thrust_lag_s=(0.02, 0.08),
    rate_lag_s=(0.02, 0.08),
    faded_thrust=(0.8, 1),
    thrust_tilt_deg=(0, 2),
    rate_bias_radps=(0, 0.1),
    noise_scale=(0.7, 1.2),
    mass_change_at_s=(1, 7),
)
_ON_AUTOPILOT = replace(
    _USUAL,
    thrust_to_weight=(1.95, 2.8),
    mass_scale=(0.85, 1.35),
    faded_thrust=(0.95, 1),
    drag_scale=(0.8, 3.5),
    wind_mps=(0, 8),
    gust_mps=(0, 0.8),
    delay_s=(0.005, 0.15),
    rate_lag_s=(0.03, 0.11),
    torque_lag_s=(0.005, 0.055),
    noise_scale=(0, 0.4),
    jump_at_s=(1, 16),  # About half come after the flight has ended.
)
_ARDUPILOT = replace(
    _ON_AUTOPILOT,
    max_angular_acceleration_radps2=(6, 20),
    rate_integral_per_s=(3, 5),
    torque_lag_s=(0.005, 0.035),
    drag_scale=(0.8, 2.2),
    vibration_radps=(0, 0.03),
    wander_m=(0, 0.05),
)
_PX4 = replace(_ON_AUTOPILOT, rate_integral_per_s=(0, 2), vibration_radps=(0, 0.13), wander_m=(0.03, 0.3))
CONDITIONS = (
    _ARDUPILOT,
    replace(_ARDUPILOT, delay_s=(0.09, 0.17), jump_m=(0, 0.3)),
    _PX4,
    replace(_PX4, delay_s=(0.005, 0.05), wind_mps=(0, 4), jump_m=(0, 0.6)),
    _USUAL,
    replace(_USUAL, noise_scale=(0, 0.5), drag_scale=(0, 3.5), wind_mps=(0, 5), rate_lag_s=(0.005, 0.08)),
    replace(_USUAL, noise_scale=(0, 3), thrust_to_weight=(2, 5), mass_scale=(0.6, 1.5), gyro_bias_radps=(0, 0.2)),
    replace(_USUAL, mass_scale=(0.85, 1.1), mass_change=(1.1, 1.5), faded_thrust=1),
    replace(_USUAL, mass_scale=(1.1, 1.55), mass_change=(0.6, 0.9), faded_thrust=1),
    replace(_USUAL, wind_mps=(0, 10), gust_mps=(0.5, 2.5)),
    replace(_USUAL, wind_mps=(0, 6), gust_mps=(0, 2), delay_s=(0.03, 0.11)),
    replace(_USUAL, delay_s=(0.06, 0.17), noise_scale=(0, 1.5)),
    replace(_USUAL, thrust_lag_s=(0.06, 0.14), rate_lag_s=(0.06, 0.14)),
    replace(_USUAL, thrust_tilt_deg=(0, 6), rate_bias_radps=(0, 0.5)),
    replace(_USUAL, rate_lag_s=(0.012, 0.05), torque_lag_s=(0.005, 0.06), noise_scale=(0, 1.2)),
    replace(_USUAL, rate_lag_s=(0.002, 0.012), torque_lag_s=(0.02, 0.1), noise_scale=(0, 1), delay_s=(0, 0.015)),
    replace(_USUAL, rate_lag_s=(0.001, 0.003), torque_lag_s=(0.08, 0.35), noise_scale=(0, 1), delay_s=(0, 0.01)),
)


def wander(random: np.random.Generator) -> Course:
    """A sum of sinusoids of unrelated frequencies, easing in from a hover."""
    clock_s = ramped_time(np.arange(ticks_in(FLIGHT_S) + LOOK_AHEAD_TICKS + 1) * TICK_S, random.uniform(1, 2.5))
    frequencies_radps = random.uniform(0.4, 2.6, (3, 3))
    speeds_mps = random.uniform(0, 1.5, (3, 3)) * random.uniform(0.3, 1) * [1, 1, random.uniform(0, 0.5)]
    phases_rad = clock_s[:, None, None] * frequencies_radps + random.uniform(0, math.tau, (3, 3))
    offsets_m = (speeds_mps / np.maximum(frequencies_radps, 0.7) * np.sin(phases_rad)).sum(1)
    return Course(HIGH_M, HIGH_M + offsets_m - offsets_m[0])


def _legs(random: np.random.Generator, start_m: Array, first_leg_m: Array) -> Course:
    builder = TrajectoryBuilder(start_m, acceleration_mps2=random.uniform(2, 5), corner_m=random.uniform(0, 0.3))
    builder.wait(random.uniform(0, 1.5)).through(start_m + first_leg_m, random.uniform(0.3, 2))
    legs_m = random.normal(size=(4, 3)) * [2, 2, 0.2]
    return Course(
        start_m, builder.through(builder.position_m + legs_m.cumsum(0), random.uniform(0.5, 4)).build().positions_m
    )


def tour(random: np.random.Generator) -> Course:
    """Straight legs, from a hover or from the ground."""
    if random.random() < 0.3:
        return _legs(random, np.zeros(3), np.array([0.0, 0.0, random.uniform(1, 2)]))
    return _legs(random, HIGH_M, random.normal(size=3))


def settle(random: np.random.Generator) -> Course:
    """A fixed point, from a moving start that may be centimetres or metres away."""
    offset_m = (
        random.normal(size=3)
        * [1, 1, 0.5]
        * (random.uniform(1, 3) if random.random() < 0.4 else random.uniform(0, 0.6) ** 2)
    )
    return Course(HIGH_M + offset_m, HIGH_M[None], random.normal(size=3) * random.uniform(0, 0.6))


def hover(random: np.random.Generator) -> Course:
    return Course(HIGH_M, HIGH_M[None], random.normal(size=3) * 0.05)


def draw_lessons(each: int, seed: int) -> Episodes:
    return draw_episodes([wander, wander, wander, wander, tour, settle, hover], CONDITIONS, each, seed, FLIGHT_S)
