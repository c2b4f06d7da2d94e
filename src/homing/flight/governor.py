"""Stands between a reference and the pilot, so that no reference can make the vehicle lunge.

A reference that can be flown passes through unchanged. One that is far away, jumps or moves too fast is replaced by
a smooth approach to it, at a limited speed and acceleration.
"""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from homing.errors import InputError
from homing.flight.trajectory import Array, as_point
from homing.flight.vehicle import PREVIEW_TICKS, TICK_S, ticks_in

Reference = Callable[[float], ArrayLike]

APPROACH_SPEED_MPS = 2.0
APPROACH_ACCELERATION_MPS2 = 3.0
APPROACH_JERK_MPS3 = 10.0  # A vehicle whose angular acceleration is limited cannot lean at once.
TOP_SPEED_MPS = 10.0
FARTHEST_M = 1e7
# A reference that accelerates by more than this has a jump or a kink.
DISCONTINUITY_MPS2 = 20.0
STAIRCASE_TICKS = 10
# Three poles at 4 rad/s. Faster ones meet the limit on jerk, and then overshoot.
POSITION_GAIN_PER_S, VELOCITY_GAIN_PER_S, ACCELERATION_GAIN_PER_S = 4 / 3, 4.0, 12.0

HORIZON_TICKS = PREVIEW_TICKS[-1] + 1
POSITION, VELOCITY, ACCELERATION, APPROACH, WANTED = range(5)


def sample(reference: Reference, time_s: float) -> Array:
    point_m = as_point(reference(time_s), f"reference at {time_s:.2f} s")
    if math.hypot(*point_m.tolist()) > FARTHEST_M:
        raise InputError(f"The reference at {time_s:.2f} s is more than {FARTHEST_M / 1000:.0f} km from the origin.")
    return point_m


def _shorten(vector: Array, longest: float) -> Array:
    size = math.hypot(*vector.tolist())
    return vector if size <= longest else vector * (longest / size)


class Governor:
    """Plans half a second ahead. A row's velocity is that of the tick that led to it."""

    def __init__(self, time_s: float, position_m: Array, velocity_mps: Array, acceleration_limit_mps2: float) -> None:
        self._start_s = time_s
        self._limit_mps2 = acceleration_limit_mps2
        self._plan = np.zeros((HORIZON_TICKS + 2, 5, 3))
        self._plan[1, POSITION], self._plan[1, VELOCITY] = position_m, velocity_mps
        self._reference: Reference | None = None
        self._wanted_mps = np.zeros(3)
        self._discontinuities: deque[bool] = deque(maxlen=STAIRCASE_TICKS)

    def advance(self, time_s: float, reference: Reference) -> tuple[Array, Array, Array]:
        """Move on one tick. Gives the position and velocity, and the accelerations (preview, 3) from then on."""
        tick = ticks_in(time_s - self._start_s)
        now_m = self._sample(reference, tick)
        # The same function may answer differently than it did, as when it follows a joystick.
        unchanged = reference is self._reference and now_m.tolist() == self._plan[1, WANTED].tolist()
        ticks = range(HORIZON_TICKS if unchanged else 1, HORIZON_TICKS + 1)
        wanted_m = [self._sample(reference, tick + ahead) for ahead in ticks]

        plan, self._reference = self._plan, reference
        plan[:-1] = plan[1:]
        plan[0, WANTED], plan[ticks.start : ticks.stop, WANTED] = now_m, wanted_m
        if not unchanged:
            self._wanted_mps = np.zeros(3)
            self._discontinuities.clear()
        for ahead in ticks:
            self._extend(ahead - 1)
        position_m, velocity_mps, acceleration_mps2 = plan[0, :APPROACH]
        preview_mps2 = plan[: HORIZON_TICKS : PREVIEW_TICKS.step, ACCELERATION]
        return position_m, velocity_mps + acceleration_mps2 * (TICK_S / 2), preview_mps2

    def _sample(self, reference: Reference, tick: int) -> Array:
        return sample(reference, self._start_s + tick * TICK_S)

    def _differentiate(self, row: int) -> Array:
        """Update the reference's velocity, and return its acceleration. A jump or a kink has neither."""
        wanted_m = self._plan[:, WANTED]
        middle = max(row, 1)  # The reference's past is never asked for.
        wanted_mps2 = (wanted_m[middle - 1] + wanted_m[middle + 1] - 2 * wanted_m[middle]) / TICK_S**2
        self._discontinuities.append(math.hypot(*wanted_mps2.tolist()) > DISCONTINUITY_MPS2)
        if sum(self._discontinuities) > 2 and row >= STAIRCASE_TICKS:  # Jump after jump is a coarsely sampled motion.
            self._wanted_mps = (wanted_m[row] - wanted_m[row - STAIRCASE_TICKS]) / (STAIRCASE_TICKS * TICK_S)
        elif not self._discontinuities[-1]:
            self._wanted_mps = (wanted_m[row + 1] - wanted_m[row]) / TICK_S - wanted_mps2 * TICK_S
            return wanted_mps2
        return np.zeros(3)

    def _extend(self, row: int) -> None:
        now, following, wanted_mps2 = self._plan[row], self._plan[row + 1], self._differentiate(row)
        closing_mps = _shorten(POSITION_GAIN_PER_S * (now[WANTED] - now[POSITION]), APPROACH_SPEED_MPS)
        shortfall_mps = _shorten(self._wanted_mps + closing_mps, TOP_SPEED_MPS) - now[VELOCITY]
        approach_mps2 = _shorten(VELOCITY_GAIN_PER_S * shortfall_mps, APPROACH_ACCELERATION_MPS2)
        jerk_mps3 = _shorten(ACCELERATION_GAIN_PER_S * (approach_mps2 - now[APPROACH]), APPROACH_JERK_MPS3)
        following[APPROACH] = now[APPROACH] + TICK_S * jerk_mps3
        acceleration_mps2 = _shorten(wanted_mps2 + following[APPROACH], self._limit_mps2)
        following[VELOCITY] = now[VELOCITY] + acceleration_mps2 * TICK_S
        if math.hypot(*following[VELOCITY].tolist()) > TOP_SPEED_MPS:
            following[VELOCITY] = _shorten(following[VELOCITY], TOP_SPEED_MPS)
            acceleration_mps2 = _shorten((following[VELOCITY] - now[VELOCITY]) / TICK_S, self._limit_mps2)
        now[ACCELERATION] = acceleration_mps2
        following[POSITION] = now[POSITION] + following[VELOCITY] * TICK_S
