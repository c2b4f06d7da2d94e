"""What the autopilot says of its estimator, its battery and its own geofence. It is checked before and in flight."""

import math

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.flight.mavlink.autopilots import PX4
from homing.flight.mavlink.conversions import State
from homing.flight.mavlink.link import Link
from homing.flight.mavlink.port import LinkError

LEAST_BATTERY_PERCENT = 20
OLDEST_REPORT_S = 2.0
JUMP_M = 0.5
# Both autopilots' reports have the same flags.
_MOTION = mavlink.ESTIMATOR_ATTITUDE | mavlink.ESTIMATOR_VELOCITY_HORIZ | mavlink.ESTIMATOR_VELOCITY_VERT
_POSITION = mavlink.ESTIMATOR_POS_HORIZ_REL | mavlink.ESTIMATOR_POS_HORIZ_ABS
_POSITION_SOURCE = mavlink.ESTIMATOR_PRED_POS_HORIZ_REL | mavlink.ESTIMATOR_PRED_POS_HORIZ_ABS
_CEILING_FENCE, _CIRCLE_FENCE = 1, 2  # of FENCE_TYPE


class LowBatteryError(LinkError):
    """Hovering would only make it worse."""


def has_position(flags: int, is_armed: bool) -> bool:
    """Until it is armed, ArduPilot may only say that it could have one. PX4's source goes before its position does."""
    return bool(flags & _POSITION_SOURCE and (not is_armed or (flags & _POSITION and flags & _MOTION == _MOTION)))


def check_health(link: Link, least_battery_percent: float) -> None:
    """Raises `LinkError` if the vehicle is not fit to be flown."""
    name, report, status = link.autopilot.name, link.autopilot.estimator_message, link.latest["SYS_STATUS"]
    if link.now_s() - link.heard_s[report] > OLDEST_REPORT_S:
        raise LinkError(f"{name} has stopped reporting on its estimator.")
    if not has_position(link.latest[report].flags, link.is_armed):
        raise LinkError(f"{name} has no position that it trusts.")
    if 0 <= status.battery_remaining < least_battery_percent:
        raise LowBatteryError(
            f"The battery is at {status.battery_remaining}%, and --min-battery is {least_battery_percent:g}%."
        )
    battery = link.latest.get("BATTERY_STATUS")
    if (
        battery
        and mavlink.MAV_BATTERY_CHARGE_STATE_LOW <= battery.charge_state <= mavlink.MAV_BATTERY_CHARGE_STATE_UNHEALTHY
    ):
        raise LowBatteryError(f"{name} reports a low or failing battery.")
    if (
        status.onboard_control_sensors_enabled
        & ~status.onboard_control_sensors_health
        & mavlink.MAV_SYS_STATUS_GEOFENCE
    ):
        raise LinkError(f"{name} reports a breach of its own geofence.")
    if link.latest["HEARTBEAT"].system_status >= mavlink.MAV_STATE_CRITICAL:
        raise LinkError(f"{name} reports a failsafe or a fault.")


def check_continuity(before: State, now: State) -> None:
    """After a reset of the estimate, the plan's coordinates no longer mean the places that they did."""
    if (jump_m := math.hypot(*now.jump_from_m(before))) > JUMP_M:
        raise LinkError(f"The position estimate jumped by {jump_m:.1f} m.")


def own_fence_m(link: Link) -> tuple[float, float]:
    """The radius and the ceiling of the autopilot's geofence around home. Either is infinite if it is not in force."""
    value = link.parameters.get
    if link.autopilot is PX4:
        radius_m, ceiling_m = (value("GF_ACTION") and value(f"GF_MAX_{way}_DIST") for way in ("HOR", "VER"))
    else:
        kinds = int(value("FENCE_ENABLE", 0) and value("FENCE_TYPE", 0))
        radius_m = kinds & _CIRCLE_FENCE and value("FENCE_RADIUS")
        ceiling_m = kinds & _CEILING_FENCE and value("FENCE_ALT_MAX")
    return radius_m or math.inf, ceiling_m or math.inf
