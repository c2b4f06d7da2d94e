"""A plan, read from where the vehicle is, and cut and paced to what may be flown over a link."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from homing.errors import InputError
from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.layout import lay_out
from homing.flight.mavlink.health import own_fence_m
from homing.flight.mavlink.preflight import Vehicle
from homing.flight.mavlink.tuning import Limits
from homing.flight.plan import Geofence, GoTo, Hold, Land, Orbit, Path, Plan, Point, Step
from homing.flight.trajectory import Trajectory

HOME = (0.0, 0.0, 0.0)
FENCE_MARGIN_M = 0.5
LIFT_OFF_M = 1.0
# Of the autopilot's limits. The rest is left for corrections.
SPEED_SHARE, ACCELERATION_SHARE, JERK_SHARE = 0.8, 0.75, 0.6


def fence_around_home(radius_m: float, ceiling_m: float) -> Geofence:
    """Not around the start, or one command after another could walk the vehicle out of it."""
    fence = Geofence(centre=HOME, radius_m=radius_m, ceiling_m=ceiling_m)
    if min(radius_m, ceiling_m) <= FENCE_MARGIN_M:
        raise InputError(f"The geofence's radius and ceiling must be more than its margin of {FENCE_MARGIN_M:g} m.")
    return fence


def tighten(fence: Geofence, vehicle: Vehicle) -> Geofence:
    """To the autopilot's own geofence, where that is smaller."""
    radius_m, ceiling_m = own_fence_m(vehicle.link)
    return fence_around_home(min(fence.radius_m, radius_m), min(fence.ceiling_m, ceiling_m))


def _inner(fence: Geofence) -> Geofence:
    return replace(fence, radius_m=fence.radius_m - FENCE_MARGIN_M, ceiling_m=fence.ceiling_m - FENCE_MARGIN_M)


def start_of(vehicle: Vehicle) -> Point:
    """Where a plan for this vehicle begins."""
    east_m, north_m, up_m = vehicle.start.position_m.tolist()
    return east_m, north_m, 0.0 if vehicle.is_on_ground else up_m


@dataclass(frozen=True)
class Course:
    """The trajectory is all in the air: the autopilot lifts off to its start, and lands from its end."""

    plan: Plan
    fence: Geofence
    trajectory: Trajectory
    heading_deg: Callable[[float], float]

    @property
    def ends_in_landing(self) -> bool:
        return isinstance(self.plan.steps[-1], Land)

    @classmethod
    def read(cls, text: str, vehicle: Vehicle, fence: Geofence) -> Self:
        """From a command in plain words."""
        plan = parse_command(text, start_of(vehicle), _inner(fence), heading_deg=vehicle.start.heading_deg, home=HOME)
        if vehicle.is_on_ground and isinstance(plan.steps[0], Hold | Land):
            raise CommandRefusedError(text, "the vehicle is on the ground, so the first step must be to take off")
        if any(isinstance(step, Land) for step in plan.steps[:-1]):
            raise CommandRefusedError(text, "the autopilot disarms when it has landed, so nothing may follow that")
        return cls.of(plan, vehicle, fence)

    @classmethod
    def of(cls, plan: Plan, vehicle: Vehicle, fence: Geofence) -> Self:
        """From a plan that starts where the vehicle is, and lands at its end if at all."""
        limits = vehicle.tuning.limits if vehicle.tuning else Limits()
        plan = replace(plan, steps=tuple(_slowed(plan, limits)))
        start, (*steps, last) = plan.start, plan.steps
        for point in (point for step in plan.steps for point in _points(step)):
            if breach := _inner(fence).breach(point):
                raise InputError(f"The plan is {breach}, which leaves a margin of {FENCE_MARGIN_M:g} m.")
        if vehicle.is_on_ground:
            start = (*start[:2], min(start[2] + LIFT_OFF_M, _points(plan.steps[0])[0][2]))
        if isinstance(last, Land):
            above = (*last.target[:2], (steps[-1].target if steps else start)[2])
            last = GoTo(target=above, speed_mps=min(1.0, SPEED_SHARE * limits.speed_mps))
        trajectory, turned_deg = lay_out(
            Plan(start=start, steps=(*steps, last)),
            acceleration_mps2=ACCELERATION_SHARE * limits.acceleration_mps2,
            vertical_mps2=ACCELERATION_SHARE * limits.vertical_mps2,
            jerk_mps3=JERK_SHARE * limits.jerk_mps3,
        )
        facing_deg = vehicle.start.heading_deg
        return cls(plan, fence, trajectory, lambda time_s: facing_deg + turned_deg(time_s))


def _points(step: Step) -> tuple[Point, ...]:
    """The ends of its straight legs."""
    if isinstance(step, Path):
        return step.waypoints
    return (step.entry, step.target) if isinstance(step, Orbit) else (step.target,)


def _slowed(plan: Plan, limits: Limits) -> Iterator[Step]:
    """The steps, at speeds that the autopilot will not clip."""
    start = plan.start
    for step in plan.steps:
        if not isinstance(step, Hold | Land):
            fastest_mps = limits.speed_mps
            for source, target in pairwise((start, *_points(step))):
                if rise_m := target[2] - source[2]:
                    vertical_mps = limits.climb_mps if rise_m > 0 else limits.descent_mps
                    fastest_mps = min(fastest_mps, vertical_mps * math.dist(source, target) / abs(rise_m))
            step = replace(step, speed_mps=min(step.speed_mps, SPEED_SHARE * fastest_mps))
        start = step.target
        yield step
