"""A flight from take-off to landing that keeps to straight legs, over a floor that may rise and fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from homing.errors import InputError
from homing.flight.trajectory import Array, Trajectory, TrajectoryBuilder
from homing.flight.vehicle import TICK_S

HEIGHT_RANGE_M = (0.3, 10.0)
CRUISE_SPEED_MPS = 1.5
CLIMB_SPEED_MPS = 1.0
CORNER_M = 0.01
STOP_S = 1.0
LONGEST_TRACK_S = 600.0


@dataclass(frozen=True)
class Track:
    """Positions are measured from `origin_m`, the place of take-off, so that any map keeps its precision."""

    origin_m: Array
    corners_m: Array  # from the floor up, along the legs, and down to the floor
    trajectory: Trajectory
    height_m: float
    cruise_s: tuple[float, float]

    @classmethod
    def over(cls, floor_points_m: ArrayLike, height_m: float, stops: Sequence[int] = ()) -> Self:
        """Rise from the first point, pass `height_m` above each in turn, and land on the last.

        `stops` are the indices, in order, of the points over which to hover for a second on the way.
        """
        lowest_m, highest_m = HEIGHT_RANGE_M
        if not lowest_m <= height_m <= highest_m:
            raise InputError(f"The height must be from {lowest_m:g} to {highest_m:g} m, not {height_m}.")
        points_m = np.array(floor_points_m, dtype=float)
        floor_m = points_m - points_m[0]
        aloft_m = floor_m + np.array([0.0, 0.0, height_m])
        builder = TrajectoryBuilder(floor_m[0], corner_m=CORNER_M).through(aloft_m[0], CLIMB_SPEED_MPS)
        climbed_s, (*stages_m, last_stage_m) = builder.time_s, np.split(aloft_m, [stop + 1 for stop in stops])
        for stage_m in stages_m:
            builder.through(stage_m, CRUISE_SPEED_MPS).wait(STOP_S)
        cruise_s = climbed_s, builder.through(last_stage_m, CRUISE_SPEED_MPS).time_s
        if builder.land(floor_m[-1], CLIMB_SPEED_MPS).time_s > LONGEST_TRACK_S:
            raise InputError(
                f"The flight would take {builder.time_s / 60:.1f} minutes, and the limit is {LONGEST_TRACK_S / 60:g}."
            )
        return cls(points_m[0], np.vstack([floor_m[0], aloft_m, floor_m[-1]]), builder.build(), height_m, cruise_s)

    def grounds_m(self, ticks: int) -> Array:
        """The height of the floor under the trajectory, at each of so many ticks."""
        times_s, (start_s, end_s) = np.arange(ticks) * TICK_S, self.cruise_s
        cruising_m = self.trajectory.padded_m(ticks)[:, 2] - self.height_m
        return np.select([times_s <= start_s, times_s >= end_s], self.corners_m[[0, -1], 2].tolist(), cruising_m)

    def deviations_m(self, positions_m: Array) -> Array:
        """The distance from each position (..., 3) to the nearest leg."""
        nearest_m2 = np.full(positions_m.shape[:-1], np.inf)
        for start_m, end_m in pairwise(self.corners_m):
            leg_m, offsets_m = end_m - start_m, positions_m - start_m
            shares = (offsets_m @ leg_m / max(leg_m @ leg_m, 1e-12)).clip(0, 1)
            misses_m = offsets_m - shares[..., None] * leg_m
            nearest_m2 = np.minimum(nearest_m2, np.einsum("...a,...a", misses_m, misses_m))
        return np.sqrt(nearest_m2)
