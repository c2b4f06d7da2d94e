"""Between the autopilot's frames (north-east-down, forward-right-down) and Homing's."""

import math
from typing import NamedTuple, Self

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.flight.mavlink.link import Link
from homing.flight.mavlink.port import Message
from homing.flight.trajectory import Array

_IGNORE_POSITION, _IGNORE_VELOCITY, _IGNORE_ACCELERATION, _IGNORE_YAW = 0b111, 0b111 << 3, 0b111 << 6, 1 << 10


class State(NamedTuple):
    """The arguments of `Pilot.step`: east-north-up and forward-left-up, on the autopilot's clock."""

    time_s: float
    position_m: Array
    velocity_mps: Array
    quaternion: Array
    rates_radps: Array

    @classmethod
    def latest(cls, link: Link, home_m: Array) -> Self:
        attitude, motion = link.latest["ATTITUDE_QUATERNION"], link.latest["LOCAL_POSITION_NED"]
        velocity_mps = east_north_up(motion.vx, motion.vy, motion.vz)
        skew_s = (attitude.time_boot_ms - motion.time_boot_ms) / 1000
        w, x, y, z = attitude.q1, attitude.q2, attitude.q3, attitude.q4
        return cls(
            attitude.time_boot_ms / 1000,
            east_north_up(motion.x, motion.y, motion.z) + velocity_mps * skew_s - home_m,
            velocity_mps,
            np.array([w + z, x + y, x - y, w - z]) / math.sqrt(2),
            np.array([attitude.rollspeed, -attitude.pitchspeed, -attitude.yawspeed]),
        )

    @property
    def heading_deg(self) -> float:
        w, x, y, z = self.quaternion
        return math.degrees(math.atan2(1 - 2 * (y * y + z * z), 2 * (w * z + x * y))) % 360

    def jump_from_m(self, before: "State") -> Array:
        """The change of position that the velocities do not explain."""
        moved_m = (before.velocity_mps + self.velocity_mps) / 2 * (self.time_s - before.time_s)
        return self.position_m - before.position_m - moved_m

    def turned_from_deg(self, heading_deg: float) -> float:
        """From 0 to 180."""
        return abs((self.heading_deg - heading_deg + 180) % 360 - 180)

    @property
    def upright(self) -> float:
        """The cosine of the tilt."""
        return float(1 - 2 * self.quaternion[1:3] @ self.quaternion[1:3])


def east_north_up(north: float, east: float, down: float) -> Array:
    return np.array([east, north, -down])


def position_setpoint(
    link: Link, time_s: float, motion: Array, heading_deg: float, turning_degps: float = 0.0
) -> Message:
    """The rows of `motion` are a position from the autopilot's origin, and perhaps a velocity and an acceleration."""
    padded = np.zeros((3, 3))
    padded[: len(motion)] = motion
    return mavlink.MAVLink_set_position_target_local_ned_message(
        round(time_s * 1000),
        *link.target,
        mavlink.MAV_FRAME_LOCAL_NED,
        _IGNORE_VELOCITY | _IGNORE_ACCELERATION if len(motion) == 1 else 0,
        *(padded[:, [1, 0, 2]] * [1, 1, -1]).ravel().tolist(),
        math.radians((heading_deg + 180) % 360 - 180),
        math.radians(turning_degps),
    )


def stop_setpoint(link: Link) -> Message:
    """No velocity and no turning. Unlike a request for a mode, it does nothing once the operator has taken over."""
    mask = _IGNORE_POSITION | _IGNORE_ACCELERATION | _IGNORE_YAW
    return mavlink.MAVLink_set_position_target_local_ned_message(
        0, *link.target, mavlink.MAV_FRAME_LOCAL_NED, mask, *[0.0] * 11
    )


def rate_setpoint(link: Link, time_s: float, throttle: float, rates_radps: Array) -> Message:
    forward, left, up = rates_radps.tolist()
    return mavlink.MAVLink_set_attitude_target_message(
        round(time_s * 1000),
        *link.target,
        mavlink.ATTITUDE_TARGET_TYPEMASK_ATTITUDE_IGNORE,
        (1, 0, 0, 0),
        forward,
        -left,
        -up,
        throttle,
    )
