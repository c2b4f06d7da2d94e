"""How an autopilot flies to a setpoint, and within which limits, as its parameters say."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homing.flight.mavlink.autopilots import PX4, Autopilot
from homing.flight.trajectory import Array
from homing.flight.vehicle import GRAVITY_MPS2

THRUST_LAG_S = 0.05
PX4_JERK_MPS3 = 5.0  # It does not limit the jerk of setpoints, but its attitude lags as ArduPilot's does.


class Limits(NamedTuple):
    """The defaults are the lower of the two autopilots' own."""

    speed_mps: float = 10.0
    climb_mps: float = 2.5
    descent_mps: float = 1.5
    acceleration_mps2: float = 2.5
    vertical_mps2: float = 1.0
    jerk_mps3: float = 5.0


class PositionLoop(NamedTuple):
    """Position error gives a velocity, and a PID on velocity gives an acceleration. Each field is by axis."""

    position_gain: Array
    proportional: Array
    integral: Array
    derivative: Array
    feedforward: Array  # of the setpoint's acceleration
    lag_s: Array  # from the wanted acceleration to the true one


class Shaper(NamedTuple):
    """ArduPilot's smooth approach to a position, for the horizontal plane or for the vertical."""

    axes: slice
    acceleration_mps2: float
    jerk_mps3: float

    def reachable_mps2(self, wanted_mps2: Array, before_mps2: Array, step_s: float) -> Array:
        """The acceleration nearest to the wanted one that its limits allow."""
        change_mps2 = _shorten(wanted_mps2[self.axes], self.acceleration_mps2) - before_mps2[self.axes]
        return before_mps2[self.axes] + _shorten(change_mps2, self.jerk_mps3 * step_s)

    def lead_m(self, velocity_mps: Array, acceleration_mps2: Array) -> Array:
        """How far ahead the position must be for the approach to have this velocity and acceleration."""
        gain_per_s, braking_mps2 = self.jerk_mps3 / self.acceleration_mps2 / 2, self.acceleration_mps2 / 2
        wanted_mps = velocity_mps[self.axes] + acceleration_mps2[self.axes] / (2 * gain_per_s)
        speed_mps = math.hypot(*wanted_mps.tolist())
        if speed_mps <= braking_mps2 / gain_per_s:
            return wanted_mps / gain_per_s
        return wanted_mps / speed_mps * (braking_mps2 / gain_per_s**2 + speed_mps**2 / braking_mps2) / 2


@dataclass(frozen=True)
class Tuning:
    """`shapers` are the horizontal one and the vertical one, where the autopilot has them."""

    loop: PositionLoop
    limits: Limits
    shapers: tuple[Shaper, ...] = ()


def read_tuning(autopilot: Autopilot, values: Mapping[str, float]) -> Tuning | None:
    """None if a parameter is missing or unusable, as in a release that names them otherwise."""
    try:
        tuning = _read_px4(values) if autopilot is PX4 else _read_ardupilot(values)
    except (KeyError, ValueError, ZeroDivisionError):
        return None
    return tuning if min(*tuning.limits, *tuning.loop.position_gain, *tuning.loop.proportional) > 0 else None


def _shorten(vector: Array, longest: float) -> Array:
    return vector * (longest / max(math.hypot(*vector.tolist()), longest))


def _by_axis(horizontal: float, vertical: float) -> Array:
    return np.array([horizontal, horizontal, vertical])


def _read_px4(values: Mapping[str, float]) -> Tuning:
    names = ("P", "VEL_P_ACC", "VEL_I_ACC", "VEL_D_ACC")
    position, proportional, integral, derivative = (
        _by_axis(values[f"MPC_XY_{n}"], values[f"MPC_Z_{n}"]) for n in names
    )
    lag_s = _by_axis(2 / (values["MC_ROLL_P"] + values["MC_PITCH_P"]), THRUST_LAG_S)
    speeds_mps = values["MPC_XY_VEL_MAX"], values["MPC_Z_VEL_MAX_UP"], values["MPC_Z_VEL_MAX_DN"]
    return Tuning(
        PositionLoop(position, proportional, integral, derivative, np.ones(3), lag_s),
        Limits(*speeds_mps, values["MPC_ACC_HOR"], values["MPC_ACC_HOR"], PX4_JERK_MPS3),
    )


def _read_ardupilot(values: Mapping[str, float]) -> Tuning:
    names = ("PSC_POS{}_P", "PSC_VEL{}_P", "PSC_VEL{}_I", "PSC_VEL{}_D")
    position, proportional, integral, derivative = (
        _by_axis(values[name.format("XY")], values[name.format("Z")]) for name in names
    )
    speed_mps, climb_mps, descent_mps, acceleration_mps2, vertical_mps2 = (
        abs(values[f"WPNAV_{name}"]) / 100 for name in ("SPEED", "SPEED_UP", "SPEED_DN", "ACCEL", "ACCEL_Z")
    )
    # It lowers the jerk to what the attitude can follow. A limit of zero is no limit.
    tilting_radps = math.radians(min(values["ATC_RATE_R_MAX"], values["ATC_RATE_P_MAX"])) or math.inf
    jerk_mps3 = min(
        values["PSC_JERK_XY"],
        GRAVITY_MPS2 * tilting_radps,
        math.sqrt(acceleration_mps2 * GRAVITY_MPS2 * angular_acceleration_limit_radps2(values)) / 2,
    )
    lag_s = _by_axis(values["ATC_INPUT_TC"] + 0.02, THRUST_LAG_S)
    jerks_mps3 = jerk_mps3, values["PSC_JERK_Z"]
    return Tuning(
        PositionLoop(position, proportional, integral, derivative, 1 + derivative, lag_s),
        Limits(speed_mps, climb_mps, descent_mps, acceleration_mps2, vertical_mps2, min(jerks_mps3)),
        (Shaper(slice(2), acceleration_mps2, jerks_mps3[0]), Shaper(slice(2, 3), vertical_mps2, jerks_mps3[1])),
    )


def angular_acceleration_limit_radps2(values: Mapping[str, float]) -> float:
    """How fast ArduPilot lets a roll or pitch rate change."""
    return math.radians(min(values["ATC_ACCEL_R_MAX"], values["ATC_ACCEL_P_MAX"]) / 100) or math.inf
