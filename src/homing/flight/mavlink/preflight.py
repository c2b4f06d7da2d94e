"""What is checked before anything flies. It asks for parameters and streams, and changes nothing else."""

import math
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.flight.mavlink.autopilots import PX4
from homing.flight.mavlink.conversions import State, east_north_up
from homing.flight.mavlink.health import LEAST_BATTERY_PERCENT, check_health
from homing.flight.mavlink.link import STATE_MESSAGES, Link
from homing.flight.mavlink.port import LinkError
from homing.flight.mavlink.tuning import Tuning, read_tuning
from homing.flight.plan import format_point
from homing.flight.readings import read_state
from homing.flight.trajectory import Array

STREAMS_HZ = dict.fromkeys(STATE_MESSAGES, 50) | {"EXTENDED_SYS_STATE": 5, "VFR_HUD": 10, "SYS_STATUS": 2}
OPTIONAL_STREAMS_HZ = {"HOME_POSITION": 2, "BATTERY_STATUS": 1}
ESTIMATOR_HZ = 5
ANSWER_S = 3.0
PARAMETERS_AT_ONCE = 10
WATCHING_S = 2.0
STEADY_MPS = 0.8
LOWEST_HOVER_M = 0.2
STAYING_ACTIONS, MOTORS_OFF_ACTIONS = (4, 5), (6, 7)  # of COM_OBL_RC_ACT: Land and Hold; Terminate and Disarm


class LinkNeeds(NamedTuple):
    """What a way of steering asks of the link. In flight, half the rate will do, and a state as old as `stale_s`."""

    least_rate_hz: float
    longest_delay_s: float
    stale_s: float


@dataclass(frozen=True)
class Vehicle:
    """A vehicle that passed the checks, as it was then. Positions are measured from `home_m`."""

    link: Link
    tuning: Tuning | None
    home_m: Array
    start: State
    is_on_ground: bool
    mode: int
    rate_hz: float
    delay_s: float
    least_battery_percent: float

    def cautions(self) -> list[str]:
        """What the operator may not expect of this autopilot's settings."""
        link, found = self.link, []
        if link.autopilot is PX4 and link.parameters["COM_OBL_RC_ACT"] not in STAYING_ACTIONS:
            found.append(
                "If the link breaks while no transmitter is on, PX4 will climb and return home. "
                "To have it hold, set COM_OBL_RC_ACT to 5."
            )
        if self.tuning is None:
            found.append(f"{link.autopilot.name} did not tell its tuning, so Homing cannot correct its position loop.")
        return found

    def describe(self) -> str:
        """For the operator to compare with what they see."""
        percent = self.link.latest["SYS_STATUS"].battery_remaining
        return (
            f"{self.link.autopilot.name}, system {self.link.target[0]}, is "
            f"{'on the ground' if self.is_on_ground else 'hovering'} at {format_point(tuple(self.start.position_m))} "
            f"from home, facing {round(self.start.heading_deg) % 360}°, "
            f"with {f'{percent}% of its battery' if percent >= 0 else 'no reading of its battery'}. "
            f"Its state arrives at {self.rate_hz:.0f} Hz, with {1000 * self.delay_s:.0f} ms of delay."
        )


def check_vehicle(link: Link, needs: LinkNeeds, least_battery_percent: float = LEAST_BATTERY_PERCENT) -> Vehicle:
    """Raises `LinkError` with what to put right."""
    _check_parameters(link)
    _start_streams(link)
    delay_s, speed_mps = _watch(link)
    rate_hz = link.state_rate_hz(WATCHING_S)
    if rate_hz < needs.least_rate_hz:
        raise LinkError(
            f"The state arrives at {rate_hz:.0f} Hz, and {needs.least_rate_hz:g} are needed. Use a faster link."
        )
    if delay_s > needs.longest_delay_s:
        delay = f"is {1000 * delay_s:.0f} ms" if math.isfinite(delay_s) else "cannot be measured with TIMESYNC"
        raise LinkError(
            f"The link's delay, both ways, {delay}. It may be {1000 * needs.longest_delay_s:.0f} ms at most."
        )
    check_health(link, least_battery_percent)
    is_on_ground = _check_situation(link)
    home_m = _find_home_m(link, is_on_ground)
    start = State.latest(link, home_m)
    read_state(*start)
    if speed_mps > STEADY_MPS:
        raise LinkError(f"The vehicle is moving at {speed_mps:.1f} m/s. Bring it to rest first.")
    if not is_on_ground and start.position_m[2] < LOWEST_HOVER_M:
        raise LinkError(f"The vehicle hovers {start.position_m[2]:.1f} m above home. Climb, or land, first.")
    tuning = read_tuning(link.autopilot, link.parameters)
    return Vehicle(link, tuning, home_m, start, is_on_ground, link.mode, rate_hz, delay_s, least_battery_percent)


def _check_parameters(link: Link) -> None:
    autopilot, values = link.autopilot, link.parameters
    times_asked = dict.fromkeys(autopilot.parameters, 0)

    def missing() -> list[str]:
        return [name for name in autopilot.parameters if name not in values]

    def ask() -> None:
        for name in sorted(missing(), key=times_asked.__getitem__)[:PARAMETERS_AT_ONCE]:  # Its queue is short.
            times_asked[name] += 1
            link.port.send(mavlink.MAVLink_param_request_read_message(*link.target, name.encode(), -1))

    link.keep_up(ANSWER_S, lambda: not missing(), asking=ask)
    if not values:
        raise LinkError(f"{autopilot.name} tells no parameters. Is the link two-way?")
    if autopilot is PX4 and link.require("COM_OBL_RC_ACT")[0] in MOTORS_OFF_ACTIONS:
        raise LinkError("COM_OBL_RC_ACT would stop the motors on a lost link. Set it to 5 (Hold) or 4 (Land).")
    if values.get("MAV_FWDEXTSP") == 0:
        raise LinkError("MAV_FWDEXTSP is 0, so PX4 would drop every setpoint. Set it to 1.")


def _start_streams(link: Link) -> None:
    needed_hz = STREAMS_HZ | {link.autopilot.estimator_message: ESTIMATOR_HZ}

    def missing() -> list[str]:
        return [name for name in needed_hz if name not in link.latest]

    def ask() -> None:
        for name, rate_hz in (needed_hz | OPTIONAL_STREAMS_HZ).items():
            number = getattr(mavlink, f"MAVLINK_MSG_ID_{name}")
            link.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate_hz)

    link.keep_up(0.5, asking=ask)
    if not link.keep_up(ANSWER_S, lambda: not missing(), asking=ask):
        raise LinkError(f"{link.autopilot.name} sends no {' or '.join(missing())}. Has it a position estimate?")


def _watch(link: Link) -> tuple[float, float]:
    """The usual delay, and the mean speed. That is found from positions, as a hovering PX4 may report 0.4 m/s."""
    delays_s: dict[int, float] = {}
    first = State.latest(link, np.zeros(3))

    def watch() -> None:
        link.update()
        delays_s.setdefault(min(link.latest[name].time_boot_ms for name in STATE_MESSAGES), link.state_age_s())

    link.keep_up(WATCHING_S, doing=watch)
    last = State.latest(link, np.zeros(3))
    return median(delays_s.values()), math.dist(first.position_m, last.position_m) / max(last.time_s - first.time_s, 1)


def _check_situation(link: Link) -> bool:
    """Whether the vehicle is on the ground, if it is free to be flown at all."""
    if link.autopilot is PX4 and link.is_armed and link.mode == PX4.control.number:
        raise LinkError("The vehicle is in Offboard already, so another program is flying it.")
    if link.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND:
        return True
    if not (link.landed_state == mavlink.MAV_LANDED_STATE_IN_AIR and link.is_armed):
        raise LinkError("The vehicle is neither on the ground nor hovering. Let it finish taking off or landing.")
    return False


def _find_home_m(link: Link, is_on_ground: bool) -> Array:
    """The autopilot's home, or its origin if it has none. The ground is at that height, unless the vehicle is on it."""
    home = link.latest.get("HOME_POSITION")
    is_known = home is not None and math.isfinite(home.x + home.y + home.z)
    home_m = east_north_up(home.x, home.y, home.z) if home and is_known else np.zeros(3)
    if is_on_ground:
        home_m[2] += State.latest(link, home_m).position_m[2]
    return home_m
