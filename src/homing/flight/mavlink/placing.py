"""Puts a route through a map into the autopilot's frame, given where the map lies."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homing.flight.mavlink.course import Course, start_of
from homing.flight.mavlink.port import LinkError
from homing.flight.mavlink.preflight import Vehicle
from homing.flight.plan import Geofence, GoTo, Hold, Land, Path, Plan, Point, Step, format_point
from homing.flight.track import CLIMB_SPEED_MPS, CRUISE_SPEED_MPS, STOP_S
from homing.flight.trajectory import TOUCHDOWN_SPEED_MPS, Array

AT_START_M = 1.0


class MapOrigin(NamedTuple):
    """Metres from the autopilot's local origin, which unlike home stays put, and the bearing of the map's +y."""

    east_m: float
    north_m: float
    up_m: float
    bearing_deg: float

    def place(self, points_m: Array) -> Array:
        """From the map's frame to the autopilot's."""
        sine, cosine = math.sin(math.radians(self.bearing_deg)), math.cos(math.radians(self.bearing_deg))
        return points_m @ np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]) + self[:3]


def course_over(
    floor_points_m: Array, height_m: float, stops: Sequence[int], vehicle: Vehicle, fence: Geofence
) -> tuple[Vehicle, Course]:
    """Pass above points in the autopilot's frame, pause above those with the indices `stops`, and land on the last.

    The vehicle comes back with its heights measured from the lowest of the points, which may be below home.
    """
    here_m = vehicle.start.position_m + vehicle.home_m
    *level_m, above_m = here_m - floor_points_m[0]
    highest_m = AT_START_M + (0.0 if vehicle.is_on_ground else height_m)
    if math.hypot(*level_m) > AT_START_M or not -AT_START_M <= above_m <= highest_m:
        raise LinkError(
            f"From the autopilot's origin, the vehicle is at {format_point(tuple(here_m))}, but --origin puts the "
            f"start at {format_point(tuple(floor_points_m[0]))}. They must be within {AT_START_M:g} m."
        )
    floor_m = floor_points_m - vehicle.home_m
    if vehicle.is_on_ground:  # That tells the floor's height better than --origin does, as barometers drift.
        floor_m[:, 2] -= floor_m[0, 2]
    lowest_m = np.array([0.0, 0.0, min(floor_m[:, 2].min(), 0.0)])
    start_m, floor_m = start_of(vehicle) - lowest_m, floor_m - lowest_m
    moved = vehicle.start._replace(position_m=vehicle.start.position_m - lowest_m)
    vehicle = replace(vehicle, home_m=vehicle.home_m + lowest_m, start=moved)

    aloft = [_point(point_m) for point_m in floor_m + np.array([0.0, 0.0, height_m])]
    steps: list[Step] = [GoTo(target=(*_point(start_m)[:2], aloft[0][2]), speed_mps=CLIMB_SPEED_MPS)]
    first = 0
    for last in (*stops, len(aloft) - 1):
        steps.append(Path(target=aloft[last], waypoints=tuple(aloft[first : last + 1]), speed_mps=CRUISE_SPEED_MPS))
        steps.append(Hold(target=aloft[last], duration_s=STOP_S))
        first = last
    steps[-1] = Land(target=_point(floor_m[-1]), speed_mps=TOUCHDOWN_SPEED_MPS)
    fence = replace(fence, ceiling_m=fence.ceiling_m - lowest_m[2])
    return vehicle, Course.of(Plan(start=_point(start_m), steps=tuple(steps)), vehicle, fence)


def _point(point_m: Array) -> Point:
    east_m, north_m, up_m = point_m.tolist()
    return east_m, north_m, up_m
