"""The default way to steer: setpoints for the autopilot's own position loop, which keeps all of its failsafes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from homing.flight.mavlink.adaptation import Adaptation
from homing.flight.mavlink.autopilots import ARDUPILOT
from homing.flight.mavlink.conversions import State, position_setpoint
from homing.flight.mavlink.port import LinkError, Message
from homing.flight.mavlink.preflight import LinkNeeds, Vehicle
from homing.flight.mavlink.reference import Reference
from homing.flight.vehicle import TICK_S

Steer = Callable[[State], Message]

LONGEST_TIMEOUT_S = 1.0
OTHER_POSITION_CONTROL = 0b111 << 4  # of GUID_OPTIONS: no position loop, no velocity loop, or the waypoint navigator


class Steering(ABC):
    """A way to fly a reference."""

    needs: ClassVar[LinkNeeds]
    off_course_m = 1.5

    @abstractmethod
    def check(self, vehicle: Vehicle) -> None:
        """Raises `LinkError` with what to put right."""

    @abstractmethod
    def follow(self, vehicle: Vehicle, reference: Reference, start: State) -> Steer:
        """Starts in a hover. The function answers each state with a setpoint, or raises `LinkError` to give up."""


def require_short_timeout(vehicle: Vehicle) -> None:
    """For setpoints that do not bring the vehicle to rest by themselves."""
    name = vehicle.link.autopilot.timeout_parameter
    (timeout_s,) = vehicle.link.require(name)
    if timeout_s > LONGEST_TIMEOUT_S:
        raise LinkError(
            f"{name} is {timeout_s:g} s, so a lost link would leave the last setpoint acting that long. "
            f"Set it to {LONGEST_TIMEOUT_S:g} or less."
        )


class PositionSteering(Steering):
    """Without `adapts`, or where the autopilot's tuning cannot be read, the reference is sent as it is."""

    needs = LinkNeeds(least_rate_hz=20, longest_delay_s=0.3, stale_s=0.6)

    def __init__(self, *, adapts: bool = True) -> None:
        self._adapts = adapts

    def check(self, vehicle: Vehicle) -> None:
        if vehicle.link.autopilot is not ARDUPILOT:
            return
        if (options := int(*vehicle.link.require("GUID_OPTIONS"))) & OTHER_POSITION_CONTROL:
            raise LinkError(
                f"GUID_OPTIONS is {options}, which changes how positions are flown. "
                f"Clear bits 4 to 6, which makes it {options & ~OTHER_POSITION_CONTROL}."
            )
        if not (self._adapts and vehicle.tuning):
            require_short_timeout(vehicle)

    def follow(self, vehicle: Vehicle, reference: Reference, start: State) -> Steer:
        tuning = vehicle.tuning if self._adapts else None
        lead_s = vehicle.delay_s + 0.5 / vehicle.rate_hz
        adaptation = Adaptation(tuning, reference, start, lead_s) if tuning else None

        def steer(state: State) -> Message:
            time_s = state.time_s + lead_s
            motion = adaptation.advance(state) if adaptation else reference.motion(time_s)[:3]
            if tuning and tuning.shapers:
                # ArduPilot keeps to the last velocity and acceleration until its time-out, but stops at a position.
                motion = motion[:1] + np.concatenate([each.lead_m(*motion[1:]) for each in tuning.shapers])
            motion[0] += vehicle.home_m
            heading_deg = reference.heading_deg(time_s)
            turning_degps = (reference.heading_deg(time_s + TICK_S) - heading_deg) / TICK_S
            return position_setpoint(vehicle.link, state.time_s, motion, heading_deg, turning_degps)

        return steer
