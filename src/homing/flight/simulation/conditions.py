"""How a vehicle and its surroundings differ from the nominal ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, NamedTuple, get_args

import torch
from torch import Tensor

from homing.errors import InputError
from homing.flight import vehicle

Range = float | tuple[float, float]

# Roll, pitch and yaw, in the proportions of ArduCopter's stock ATC_ACCEL_R_MAX, _P_MAX and _Y_MAX.
ANGULAR_ACCELERATION_SHARES = torch.tensor([[1.0], [1.0], [270 / 1100]])


@dataclass(frozen=True, kw_only=True)
class Condition:
    """Each setting is a number, or a (low, high) pair that every vehicle draws from. Directions are always drawn.

    The annotations are the limits. `torque_lag_s` acts inside the rate loop, which rings once it is more than a
    quarter of `rate_lag_s`. The biases act on every axis, with random signs.

    The last six describe an autopilot. It limits how fast the rate commands change, and makes up at
    `rate_integral_per_s` for any turning that the vehicle has fallen behind on. Its gyros feel vibration. Its estimate
    of the position wanders, and jumps once. Vibration and wander are one standard deviation on each axis.
    """

    nominal_mass_kg: Annotated[Range, 0.001, 1000] = vehicle.MASS_KG
    thrust_to_weight: Annotated[Range, 1, 20] = vehicle.MAX_THRUST_N / vehicle.MASS_KG / vehicle.GRAVITY_MPS2
    mass_scale: Annotated[Range, 0.1, 10] = 1
    mass_change: Annotated[Range, 0.1, 10] = 1
    mass_change_at_s: Annotated[Range, 0, 1e6] = 0
    drag_scale: Annotated[Range, 0, 20] = 1
    wind_mps: Annotated[Range, 0, 100] = 0
    gust_mps: Annotated[Range, 0, 50] = 0
    delay_s: Annotated[Range, 0, 1] = 0
    thrust_lag_s: Annotated[Range, 0.001, 1] = vehicle.THRUST_LAG_S
    rate_lag_s: Annotated[Range, 0.001, 1] = vehicle.RATE_LAG_S
    torque_lag_s: Annotated[Range, 0, 1] = 0
    faded_thrust: Annotated[Range, 0, 2] = 1
    fade_s: Annotated[Range, 0.001, 1e6] = 12
    thrust_tilt_deg: Annotated[Range, 0, 45] = 0
    rate_bias_radps: Annotated[Range, 0, 3] = 0
    gyro_bias_radps: Annotated[Range, 0, 3] = 0
    noise_scale: Annotated[Range, 0, 30] = 0
    max_angular_acceleration_radps2: Annotated[Range, 0.1, vehicle.NO_LIMIT_RADPS2] = vehicle.NO_LIMIT_RADPS2
    rate_integral_per_s: Annotated[Range, 0, 20] = 0
    vibration_radps: Annotated[Range, 0, 3] = 0
    wander_m: Annotated[Range, 0, 10] = 0
    jump_m: Annotated[Range, 0, 100] = 0
    jump_at_s: Annotated[Range, vehicle.TICK_S, 1e6] = 6

    def __post_init__(self) -> None:
        for setting in fields(self):
            low, high = self.bounds(setting.name)
            lowest, highest = get_args(setting.type)[1:]
            if not lowest <= low <= high <= highest:
                given = getattr(self, setting.name)
                raise InputError(f"{setting.name} must be from {lowest:g} to {highest:g}, not {given}.")

    def bounds(self, name: str) -> tuple[float, float]:
        value = getattr(self, name)
        return value if isinstance(value, tuple) else (value, value)


class Physics(NamedTuple):
    """Conditions as drawn, with the vehicle on each tensor's last dimension."""

    nominal_mass_kg: Tensor
    max_thrust_n: Tensor
    mass_kg: Tensor
    later_mass_kg: Tensor
    mass_change_at_s: Tensor
    drag_kg_per_s: Tensor
    wind_mps: Tensor
    gust_mps: Tensor
    delay_s: Tensor
    lags_s: Tensor
    torque_lag_s: Tensor
    faded_thrust: Tensor
    fade_s: Tensor
    thrust_axis_b: Tensor
    rate_bias_radps: Tensor
    gyro_bias_radps: Tensor
    noise_scale: Tensor
    max_angular_acceleration_radps2: Tensor
    rate_integral_per_s: Tensor
    vibration_radps: Tensor
    wander_m: Tensor
    jump_m: Tensor
    jump_tick: Tensor

    @property
    def max_thrust_mps2(self) -> Tensor:
        """All that a pilot is told: the maximum thrust over the nominal mass."""
        return self.max_thrust_n / self.nominal_mass_kg


def uniform(low: float, high: float, generator: torch.Generator, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(shape, generator=generator)


def draw_physics(conditions: Sequence[Condition], each: int, generator: torch.Generator) -> Physics:
    """`each` vehicles in the first condition, then `each` in the second, and so on."""
    count = len(conditions) * each

    def draw(name: str) -> Tensor:
        return torch.cat([uniform(*condition.bounds(name), generator, each) for condition in conditions])

    # The autopilot is drawn last, so that the benchmark's seeds give the vehicles that its figures were measured on.
    names = [setting.name for setting in fields(Condition)]
    drawn = {name: draw(name) for name in names[: names.index("max_angular_acceleration_radps2")]}

    def horizontal() -> Tensor:
        bearing_rad = uniform(0, math.tau, generator, count)
        return torch.stack([bearing_rad.cos(), bearing_rad.sin(), torch.zeros(count)])

    def signs() -> Tensor:
        return torch.where(uniform(0, 1, generator, 3, count) < 0.5, -1.0, 1.0)

    nominal_kg, tilt_rad = drawn["nominal_mass_kg"], drawn["thrust_tilt_deg"].deg2rad()
    return Physics(
        nominal_mass_kg=nominal_kg,
        max_thrust_n=nominal_kg * vehicle.GRAVITY_MPS2 * drawn["thrust_to_weight"],
        mass_kg=nominal_kg * drawn["mass_scale"],
        later_mass_kg=nominal_kg * drawn["mass_scale"] * drawn["mass_change"],
        mass_change_at_s=drawn["mass_change_at_s"],
        drag_kg_per_s=nominal_kg * vehicle.DRAG_PER_S * drawn["drag_scale"],
        wind_mps=horizontal() * drawn["wind_mps"],
        gust_mps=drawn["gust_mps"],
        delay_s=drawn["delay_s"],
        lags_s=torch.stack([drawn["thrust_lag_s"], *[drawn["rate_lag_s"]] * 3]),
        torque_lag_s=drawn["torque_lag_s"],
        faded_thrust=drawn["faded_thrust"],
        fade_s=drawn["fade_s"],
        thrust_axis_b=torch.cat([horizontal()[:2] * tilt_rad.sin(), tilt_rad.cos()[None]]),
        rate_bias_radps=signs() * drawn["rate_bias_radps"],
        gyro_bias_radps=signs() * drawn["gyro_bias_radps"],
        noise_scale=drawn["noise_scale"],
        max_angular_acceleration_radps2=ANGULAR_ACCELERATION_SHARES * draw("max_angular_acceleration_radps2"),
        rate_integral_per_s=draw("rate_integral_per_s"),
        vibration_radps=draw("vibration_radps"),
        wander_m=draw("wander_m"),
        jump_m=horizontal() * draw("jump_m"),
        jump_tick=(draw("jump_at_s") / vehicle.TICK_S).round(),
    )
