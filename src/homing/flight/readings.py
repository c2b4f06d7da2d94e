"""Checks a vehicle's state as it arrives, and resamples it onto the pilot's 50 Hz clock."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from homing.errors import InputError
from homing.flight.trajectory import Array, as_point
from homing.flight.vehicle import TICK_S

LONGEST_GAP_S = 0.3
FROZEN_SPEED_MPS = 0.2
FROZEN_S = 0.5
SLIP_BANDWIDTH_RADPS = 2.0
JUMP_M = 0.25
POSITION, VELOCITY, QUATERNION, RATES = slice(0, 3), slice(3, 6), slice(6, 10), slice(10, 13)
LIMITS = {"position": 1e7, "velocity": 300.0, "body rates": 100.0}


class StateError(InputError):
    """The vehicle's state is not finite, not plausible, or stale."""


class Reading(NamedTuple):
    time_s: float
    state: Array  # position, velocity, quaternion, body rates


def read_state(
    time_s: float, position: ArrayLike, velocity: ArrayLike, quaternion: ArrayLike, body_rates: ArrayLike
) -> Reading:
    try:
        (time_s,) = as_point([time_s], "time", 1).tolist()
        parts = [as_point(part, name) for name, part in zip(LIMITS, (position, velocity, body_rates), strict=True)]
        attitude = as_point(quaternion, "quaternion", 4)
    except InputError as error:
        raise StateError(str(error)) from None
    for (name, limit), part in zip(LIMITS.items(), parts, strict=True):
        if math.hypot(*part.tolist()) > limit:
            raise StateError(f"The {name} {part.tolist()} cannot be right: the limit is {limit:g} in SI units.")
    size = math.hypot(*attitude.tolist())
    if abs(size - 1) > 0.1:
        raise StateError(f"The quaternion {attitude.tolist()} has length {size:.3g}, not 1.")
    return Reading(time_s, np.concatenate([parts[0], parts[1], attitude / size, parts[2]]))


class Clock:
    """Ticks every 20 ms from the first reading, however unevenly the readings come."""

    def __init__(self, first: Reading) -> None:
        self._start_s = self._changed_s = first.time_s
        self._last, self._ticks = first, 0

    def resample(self, reading: Reading) -> list[Reading]:
        """The state at each tick that has fallen due: usually one, but none or several when readings are uneven."""
        last = self._last
        gap_s = reading.time_s - last.time_s
        self._refuse_stale(reading, gap_s)
        state = reading.state.copy()
        if state[QUATERNION] @ last.state[QUATERNION] < 0:
            state[QUATERNION] *= -1
        due = []
        while (tick_s := self._start_s + (self._ticks + 1) * TICK_S) < reading.time_s + 0.49 * min(gap_s, TICK_S):
            between = state + (tick_s - reading.time_s) / gap_s * (state - last.state)
            between[QUATERNION] /= math.hypot(*between[QUATERNION].tolist())
            due.append(Reading(tick_s, between))
            self._ticks += 1
        self._last = Reading(reading.time_s, state)
        return due

    def _refuse_stale(self, reading: Reading, gap_s: float) -> None:
        now, then = f"{reading.time_s:.3f} s", f"{self._last.time_s:.3f} s"
        if gap_s <= 0:
            raise StateError(f"Stale state: its time, {now}, is not after {then}. For a new flight, call reset().")
        if gap_s > LONGEST_GAP_S:
            raise StateError(f"Stale state: none came from {then} to {now}, over {LONGEST_GAP_S} s. Call reset().")
        moving = math.hypot(*reading.state[VELOCITY].tolist()) > FROZEN_SPEED_MPS
        if not (moving and reading.state[POSITION].tolist() == self._last.state[POSITION].tolist()):
            self._changed_s = reading.time_s
        elif reading.time_s - self._changed_s > FROZEN_S:
            raise StateError(f"Stale state: it reports motion, but the same position since {self._changed_s:.3f} s.")


class SlipFilter:
    """Takes out of the velocity whatever the positions do not bear out. PX4's can be 0.4 m/s off for seconds."""

    def __init__(self) -> None:
        self._last: tuple[Array, Array] | None = None
        self._slip_mps: Array = np.zeros(3)

    def correct(self, tick: Reading) -> Reading:
        """Call it at every tick. It is a critically damped observer, which starts afresh when the position jumps."""
        state = tick.state.copy()
        state[VELOCITY] -= self._slip_mps
        position_m = state[POSITION]
        if self._last is not None:
            last_m, last_mps = self._last
            expected_m = last_m + TICK_S * (last_mps + state[VELOCITY]) / 2
            if math.hypot(*(miss_m := position_m - expected_m).tolist()) < JUMP_M:
                position_m = expected_m + 2 * SLIP_BANDWIDTH_RADPS * TICK_S * miss_m
                self._slip_mps -= SLIP_BANDWIDTH_RADPS**2 * TICK_S * miss_m
        self._last = position_m, state[VELOCITY]
        return Reading(tick.time_s, state)
