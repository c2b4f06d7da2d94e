"""Steering by thrust and body rates, with Homing's own pilot in place of the autopilot's position loop."""

import math
from collections import deque
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from homing.flight.mavlink.autopilots import ARDUPILOT, PX4
from homing.flight.mavlink.conversions import State, rate_setpoint
from homing.flight.mavlink.link import Link
from homing.flight.mavlink.port import LinkError, Message
from homing.flight.mavlink.preflight import LinkNeeds, Vehicle
from homing.flight.mavlink.reference import Reference
from homing.flight.mavlink.steering import Steer, Steering, require_short_timeout
from homing.flight.mavlink.tuning import angular_acceleration_limit_radps2
from homing.flight.pilot import Pilot
from homing.flight.trajectory import Array
from homing.flight.vehicle import GRAVITY_MPS2

THRUST_AS_THRUST = 1 << 3  # of GUID_OPTIONS
THRUST_POWER_RANGE = (0.7, 2.5)
IDLE_SHARE = 0.3  # of the hover throttle. Below it, the motors have too little left to steer with.
MOST_HOVER_THROTTLE = 0.85
LEAST_ANGULAR_ACCELERATION_DEGPS2 = 360
SWINGING_WINDOW_S = 1.0
MOST_SWINGING_DEG = 9.0


@dataclass(frozen=True)
class ThrustCurve:
    """Thrust is a power of the throttle: 1 where the autopilot straightens the motors' curve, and 2 where not."""

    weight_n: float
    hover_throttle: float
    power: float
    is_boosted: bool  # ArduPilot divides the throttle by the cosine of the tilt, which the pilot has done already

    def throttle(self, thrust_n: float, upright: float) -> float:
        """From 0 to 1, and never so low that the motors could not steer."""
        share = max((max(thrust_n, 0.0) / self.weight_n) ** (1 / self.power), IDLE_SHARE)
        return min(share * self.hover_throttle * (max(upright, 0.1) if self.is_boosted else 1.0), 1.0)


class RateSteering(Steering):
    """It bypasses the autopilot's limits and its check of the position, so it makes up for them itself."""

    needs = LinkNeeds(least_rate_hz=45, longest_delay_s=0.17, stale_s=0.25)

    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot

    def check(self, vehicle: Vehicle) -> None:
        link = vehicle.link
        require_short_timeout(vehicle)
        self._thrust_curve(link)
        _rate_limits_radps(link)
        if link.autopilot is not ARDUPILOT:
            return
        options, *_ = map(int, link.require("GUID_OPTIONS", "ATC_ANGLE_BOOST", "ATC_ACCEL_R_MAX", "ATC_ACCEL_P_MAX"))
        if not options & THRUST_AS_THRUST:
            raise LinkError(
                f"GUID_OPTIONS is {options}, so thrust would be read as a climb rate. "
                f"Set bit 3, which makes it {options | THRUST_AS_THRUST}."
            )
        limit_degps2 = math.degrees(angular_acceleration_limit_radps2(link.parameters))
        if round(limit_degps2) < LEAST_ANGULAR_ACCELERATION_DEGPS2:
            raise LinkError(
                f"ATC_ACCEL_R_MAX and ATC_ACCEL_P_MAX allow {limit_degps2:.0f}°/s², and the pilot needs "
                f"{LEAST_ANGULAR_ACCELERATION_DEGPS2}. Fly this vehicle without --control rates."
            )

    def follow(self, vehicle: Vehicle, reference: Reference, start: State) -> Steer:
        link, pilot = vehicle.link, self._pilot
        curve, limits_radps = self._thrust_curve(link), _rate_limits_radps(link)
        # The throttle of the hover itself, so that a payload causes no dip.
        if not 0 < (throttle := median(link.throttles)) <= MOST_HOVER_THROTTLE:
            raise LinkError(f"The vehicle hovers at a throttle of {throttle:g}, which leaves the pilot too little.")
        curve = replace(curve, hover_throttle=throttle * max(start.upright, 0.5) ** (1 / curve.power))
        pilot.follow(reference, reference.heading_deg)
        pilot.reset()
        swinging = _Swinging()

        def steer(state: State) -> Message:
            if (swing_deg := swinging.measure_deg(state, reference.motion(state.time_s)[2])) > MOST_SWINGING_DEG:
                raise LinkError(
                    f"The vehicle began to oscillate, swinging by {math.sqrt(2) * swing_deg:.0f}° each way."
                )
            thrust_n, rates_radps = pilot.step(*state)
            if pilot.handover:
                raise LinkError(f"The pilot lost track: {pilot.handover.partition(', ')[2]}.")
            if pilot.landed:
                raise LinkError("The vehicle does not sink when told to. It has met something.")
            rates_radps = rates_radps.clip(-limits_radps, limits_radps)
            return rate_setpoint(link, state.time_s, curve.throttle(thrust_n, state.upright), rates_radps)

        return steer

    def _thrust_curve(self, link: Link) -> ThrustCurve:
        """Its power is that which makes the autopilot's own hover throttle carry the weight."""
        pilot, name = self._pilot, link.autopilot.hover_parameter
        (throttle,), weight_n = link.require(name), pilot.mass_kg * GRAVITY_MPS2
        lowest, highest = THRUST_POWER_RANGE
        if not (0 < throttle < 1 and lowest <= (power := math.log(weight_n / pilot.max_thrust_n, throttle)) <= highest):
            raise LinkError(
                f"A vehicle of {pilot.mass_kg:g} kg with {pilot.max_thrust_n:g} N of thrust cannot hover at a "
                f"throttle of {throttle:.2g}, as {name} says. Check all three."
            )
        return ThrustCurve(weight_n, throttle, power, bool(link.parameters.get("ATC_ANGLE_BOOST")))


def _rate_limits_radps(link: Link) -> Array:
    """Neither autopilot applies its own limits to these setpoints."""
    if link.autopilot is PX4:
        return np.radians(link.require("MC_ROLLRATE_MAX", "MC_PITCHRATE_MAX", "MC_YAWRATE_MAX"))
    limits_degps = link.require("ATC_RATE_R_MAX", "ATC_RATE_P_MAX", "ATC_RATE_Y_MAX")
    return np.radians([limit or math.inf for limit in limits_degps])


class _Swinging:
    def __init__(self) -> None:
        self._times_s: deque[float] = deque()
        self._leans_rad: deque[Array] = deque()

    def measure_deg(self, state: State, planned_mps2: Array) -> float:
        """The recent standard deviation of the lean that the plan does not call for. A steady wind adds nothing."""
        w, x, y, z = state.quaternion.tolist()
        self._times_s.append(state.time_s)
        self._leans_rad.append(2 * np.array([x * z + w * y, y * z - w * x]) - planned_mps2[:2] / GRAVITY_MPS2)
        while state.time_s - self._times_s[0] > SWINGING_WINDOW_S:
            self._times_s.popleft()
            self._leans_rad.popleft()
        return math.degrees(math.sqrt(np.var(self._leans_rad, axis=0).sum()))
