"""The benchmark's conditions. They were fixed before any pilot was trained."""

import math
from dataclasses import replace

from homing.flight.simulation.conditions import Condition

PAPER_TRAINING = Condition(mass_scale=(0.9, 1.1), drag_scale=(0.8, 1.2), wind_mps=(0, 1), delay_s=(0, 0.02))

IN_DISTRIBUTION = {
    "nominal": Condition(),
    "mass x0.9": Condition(mass_scale=0.9),
    "mass x1.1": Condition(mass_scale=1.1),
    "drag x0.8": Condition(drag_scale=0.8),
    "drag x1.2": Condition(drag_scale=1.2),
    "wind 1 m/s": Condition(wind_mps=1),
    "delay 20 ms": Condition(delay_s=0.02),
    "combined, mild": Condition(mass_scale=1.05, drag_scale=1.1, wind_mps=0.5, delay_s=0.02),
}
OUT_OF_DISTRIBUTION = {
    "mass x1.4": Condition(mass_scale=1.4),
    "drag x3": Condition(drag_scale=3),
    "wind 8 m/s": Condition(wind_mps=8),
    "delay 100 ms": Condition(delay_s=0.1),
    "combined, severe": Condition(mass_scale=1.3, drag_scale=2, wind_mps=4, delay_s=0.06),
}
PAPER_SUITE = IN_DISTRIBUTION | OUT_OF_DISTRIBUTION

CALM = Condition(noise_scale=1, delay_s=0.02)
HARD_SUITE = {
    "calm": CALM,
    "gusts": replace(CALM, wind_mps=5, gust_mps=2),
    "drop": replace(CALM, mass_scale=1.4, mass_change=1 / 1.4, mass_change_at_s=6),
    "pick-up": replace(CALM, mass_change=1.4, mass_change_at_s=6),
    "battery": replace(CALM, faded_thrust=0.75),
    "long delay": replace(CALM, delay_s=0.14),
    "slow motors": replace(CALM, thrust_lag_s=0.12, rate_lag_s=0.12),
    "bent frame": replace(CALM, thrust_tilt_deg=4, rate_bias_radps=0.4),
    "small airframe": replace(CALM, nominal_mass_kg=0.03, thrust_to_weight=1.9, thrust_lag_s=0.07, rate_lag_s=0.07),
    "large airframe": replace(CALM, nominal_mass_kg=5, thrust_to_weight=2.5, thrust_lag_s=0.09, rate_lag_s=0.09),
    "everything": replace(CALM, mass_scale=1.25, wind_mps=3, gust_mps=1.5, delay_s=0.08, faded_thrust=0.9),
}

# ArduCopter's stock ATC_ACCEL_R_MAX and ATC_ACCEL_P_MAX.
STOCK_LIMIT_RADPS2 = math.radians(1100)
LIMITED_SUITE = {
    name: replace(case, max_angular_acceleration_radps2=STOCK_LIMIT_RADPS2) for name, case in HARD_SUITE.items()
}

# Models of the simulators of ArduCopter and PX4. They were written with the training ranges, so they are no blind test.
_ARDUCOPTER = Condition(
    thrust_to_weight=2.5,
    delay_s=0.03,
    rate_lag_s=0.06,
    torque_lag_s=0.02,
    drag_scale=1.7,
    noise_scale=0.1,
    max_angular_acceleration_radps2=STOCK_LIMIT_RADPS2,
    rate_integral_per_s=4.5,
    wander_m=0.02,
)
_PX4 = Condition(
    delay_s=0.03,
    thrust_lag_s=0.05,
    rate_lag_s=0.045,
    torque_lag_s=0.05,
    drag_scale=3.3,
    noise_scale=0.1,
    vibration_radps=0.1,
    wander_m=0.2,
)


def _stressed(condition: Condition, **changes: float) -> Condition:
    return replace(condition, wind_mps=8, gust_mps=0.5, mass_scale=1.3, delay_s=0.13, **changes)


AUTOPILOT_SUITE = {
    "ArduCopter": _ARDUCOPTER,
    "ArduCopter, stressed, 720°/s²": _stressed(_ARDUCOPTER, max_angular_acceleration_radps2=math.radians(720)),
    "ArduCopter, stressed, 360°/s²": _stressed(_ARDUCOPTER, max_angular_acceleration_radps2=math.radians(360)),
    "PX4": _PX4,
    "PX4, a jump of 1 m": replace(_PX4, jump_m=1),
    "PX4, stressed, half the rate gain": _stressed(_PX4, rate_lag_s=0.09),
}
