"""Smooth, timed trajectories within speed and acceleration limits.

A trajectory is a sum of rest-to-rest moves. Where two legs meet, the second starts before the first has stopped,
which rounds the corner by no more than a set distance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from homing.errors import InputError
from homing.flight.vehicle import TICK_S

Array = NDArray[np.floating[Any]]

LONGEST_FLIGHT_S = 3600.0
SHORTEST_RAMP_S = 0.6
FLARE_HEIGHT_M = 0.25
TOUCHDOWN_SPEED_MPS = 0.25
PRESS_DEPTH_M = 0.4


def as_point(values: ArrayLike, name: str, size: int = 3) -> Array:
    try:
        point = np.array(values, dtype=float)
    except (TypeError, ValueError):
        point = np.empty(0)
    if point.shape != (size,) or not all(map(math.isfinite, point.tolist())):
        raise InputError(f"The {name} must be {size} finite numbers, not {' '.join(repr(values).split())[:80]}.")
    return point


@dataclass(frozen=True)
class Trajectory:
    """Positions (tick, 3) at 50 Hz. Call it with a time; it rests at its ends."""

    positions_m: Array

    @property
    def duration_s(self) -> float:
        return (len(self.positions_m) - 1) * TICK_S

    def __call__(self, time_s: float) -> Array:
        last = len(self.positions_m) - 1
        tick, share = divmod(min(max(time_s / TICK_S, 0.0), last), 1.0)
        return (1 - share) * self.positions_m[int(tick)] + share * self.positions_m[min(int(tick) + 1, last)]

    def padded_m(self, ticks: int) -> Array:
        """A copy of exactly this many positions."""
        return self.positions_m[np.arange(ticks).clip(max=len(self.positions_m) - 1)]


@dataclass(frozen=True)
class _Pace:
    """Speeds up along a smoothstep, cruises, and slows down in the same way."""

    length_m: float
    speed_mps: float
    ramp_s: float

    @classmethod
    def within(cls, length_m: float, speed_mps: float, acceleration_mps2: float, jerk_mps3: float) -> Self:
        if not 0 < speed_mps < math.inf:
            raise InputError(f"A speed must be positive and finite, not {speed_mps}.")
        speed_mps = min(speed_mps, math.sqrt(length_m * acceleration_mps2 / 1.5), length_m / SHORTEST_RAMP_S)
        speed_mps = min(speed_mps, (length_m**2 * jerk_mps3 / 6) ** (1 / 3))
        ramp_s = max(1.5 * speed_mps / acceleration_mps2, math.sqrt(6 * speed_mps / jerk_mps3), SHORTEST_RAMP_S)
        return cls(length_m, speed_mps, ramp_s)

    @property
    def duration_s(self) -> float:
        return self.length_m / self.speed_mps + self.ramp_s

    def distance_m(self, times_s: Array) -> Array:
        return self.speed_mps * (
            ramped_time(times_s, self.ramp_s) - ramped_time(times_s - self.length_m / self.speed_mps, self.ramp_s)
        )


def ramped_time(times_s: Array, ramp_s: float) -> Array:
    """A clock that stands still until zero, then eases up to full speed over `ramp_s`."""
    share = np.clip(times_s / ramp_s, 0.0, 1.0)
    return ramp_s * share**3 * (1 - share / 2) + np.maximum(times_s - ramp_s, 0.0)


class TrajectoryBuilder:
    """Chain `wait`, `through`, `orbit` and `land`, then `build`."""

    def __init__(
        self,
        start_m: ArrayLike,
        *,
        acceleration_mps2: float = 3.0,
        corner_m: float = 0.05,
        vertical_mps2: float = math.inf,
        jerk_mps3: float = math.inf,
    ) -> None:
        """`vertical_mps2` and `jerk_mps3` limit each move's vertical acceleration, and its jerk along its way."""
        if not (0 < acceleration_mps2 < math.inf and vertical_mps2 > 0 and jerk_mps3 > 0 and 0 <= corner_m < math.inf):
            raise InputError("The acceleration limit must be positive, and the corner distance not negative.")
        self.position_m = self._start_m = as_point(start_m, "start")
        self.time_s = 0.0
        # Two accelerations at right angles can act at once: on a corner, and along and across a circle.
        self._acceleration_mps2 = acceleration_mps2 / math.sqrt(2)
        self._corner_m, self._vertical_mps2, self._jerk_mps3 = corner_m, vertical_mps2, jerk_mps3
        self._moves: list[tuple[float, _Pace, Callable[[Array], Array]]] = []

    def wait(self, duration_s: float) -> Self:
        if not duration_s >= 0:
            raise InputError(f"A duration cannot be {duration_s} s.")
        self.time_s += duration_s
        if self.time_s > LONGEST_FLIGHT_S:
            raise InputError(f"The flight would last more than {LONGEST_FLIGHT_S / 60:.0f} minutes. Shorten it.")
        return self

    def through(self, waypoints_m: ArrayLike, speed_mps: float) -> Self:
        """Fly straight legs, without stopping at turns of up to 90°."""
        previous: tuple[_Pace, Array] | None = None
        for waypoint_m in np.atleast_2d(np.asarray(waypoints_m)):
            leg_m = as_point(waypoint_m, "waypoint") - self.position_m
            length_m = math.hypot(*leg_m)
            if length_m > 1e-6:
                along_mps2 = min(self._acceleration_mps2, self._vertical_mps2 * length_m / max(abs(leg_m[2]), 1e-12))
                leg = _Pace.within(length_m, speed_mps, along_mps2, self._jerk_mps3), leg_m / length_m
                self.time_s -= self._overlap_s(*previous, *leg) if previous else 0.0
                self._add_line(*leg)
                previous = leg
        return self

    def orbit(self, centre_m: ArrayLike, laps: float, speed_mps: float, *, clockwise: bool = False) -> Self:
        """Circle the vertical line through `centre_m`, from where the trajectory now is."""
        spoke_m = complex(*(self.position_m - as_point(centre_m, "centre"))[:2])
        radius_m = abs(spoke_m)
        if not (radius_m > 1e-3 and 0 < laps < math.inf):
            raise InputError("An orbit needs a positive radius and number of laps.")

        def displacement_m(distances_m: Array) -> Array:
            chords_m = spoke_m * (np.exp((-1j if clockwise else 1j) * distances_m / radius_m) - 1)
            return np.stack([chords_m.real, chords_m.imag, np.zeros_like(distances_m)], axis=1)

        speed_mps = min(speed_mps, math.sqrt(1.2 * self._acceleration_mps2 * radius_m))
        speed_mps = min(speed_mps, (self._jerk_mps3 * radius_m**2 / 2) ** (1 / 3))  # The turn takes half the jerk.
        pace = _Pace.within(math.tau * radius_m * laps, speed_mps, self._acceleration_mps2, self._jerk_mps3)
        self._add(pace, displacement_m)
        return self

    def land(self, pad_m: ArrayLike, speed_mps: float = 1.0) -> Self:
        """Fly to just above the pad, then sink slowly to below it, so that the vehicle settles on the ground."""
        up = np.array([0.0, 0.0, 1.0])
        pad_m = as_point(pad_m, "landing pad")
        self.through(pad_m + up * np.clip(self.position_m[2] - pad_m[2], 0.0, FLARE_HEIGHT_M), speed_mps)
        return self.through(pad_m - up * PRESS_DEPTH_M, TOUCHDOWN_SPEED_MPS)

    def build(self) -> Trajectory:
        times_s = np.arange(math.ceil(self.time_s / TICK_S) + 1) * TICK_S
        steps_m = np.zeros((len(times_s), 3))
        for start_s, pace, displacement_m in self._moves:
            span = slice(int(start_s / TICK_S), math.ceil((start_s + pace.duration_s) / TICK_S) + 1)
            steps_m[span][1:] += np.diff(displacement_m(pace.distance_m(times_s[span] - start_s)), axis=0)
        return Trajectory(self._start_m + steps_m.cumsum(axis=0))

    def _add_line(self, pace: _Pace, direction: Array) -> None:
        self._add(pace, lambda distances_m: distances_m[:, None] * direction)

    def _add(self, pace: _Pace, displacement_m: Callable[[Array], Array]) -> None:
        self._moves.append((self.time_s, pace, displacement_m))
        self.wait(pace.duration_s)
        self.position_m = self.position_m + displacement_m(np.array([pace.length_m]))[0]

    def _overlap_s(self, before: _Pace, incoming: Array, after: _Pace, outgoing: Array) -> float:
        cosine = float(incoming @ outgoing)
        if cosine < -1e-9:
            return 0.0
        # Within `t` of rest, a move covers at most speed·t³/ramp². Times the turn's sine, that is the corner cut.
        cut_mps3 = max(pace.speed_mps / pace.ramp_s**2 for pace in (before, after)) * math.sqrt(max(1 - cosine**2, 0))
        return min(before.ramp_s, after.ramp_s, 2 * (self._corner_m / max(cut_mps3, 1e-12)) ** (1 / 3))
