"""A command, read from where the vehicle is, and cut to what may be flown over a link."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from homing.errors import InputError
from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.layout import lay_out
from homing.flight.mavlink.preflight import Vehicle
from homing.flight.plan import Geofence, GoTo, Hold, Land, Plan
from homing.flight.trajectory import Trajectory

HOME = (0.0, 0.0, 0.0)
FENCE_MARGIN_M = 0.5


def fence_around_home(radius_m: float, ceiling_m: float) -> Geofence:
    """Not around the start, or one command after another could walk the vehicle out of it."""
    fence = Geofence(centre=HOME, radius_m=radius_m, ceiling_m=ceiling_m)
    if min(radius_m, ceiling_m) <= FENCE_MARGIN_M:
        raise InputError(f"The geofence's radius and ceiling must be more than its margin of {FENCE_MARGIN_M:g} m.")
    return fence


@dataclass(frozen=True)
class Course:
    """With `ends_in_landing`, the trajectory stops above the place, and the autopilot's Land mode does the rest."""

    plan: Plan
    fence: Geofence
    trajectory: Trajectory
    heading_deg: Callable[[float], float]
    ends_in_landing: bool

    @classmethod
    def read(cls, text: str, vehicle: Vehicle, fence: Geofence) -> Self:
        inner = replace(fence, radius_m=fence.radius_m - FENCE_MARGIN_M, ceiling_m=fence.ceiling_m - FENCE_MARGIN_M)
        east_m, north_m, up_m = vehicle.start.position_m.tolist()
        start, facing_deg = (east_m, north_m, 0.0 if vehicle.is_on_ground else up_m), vehicle.start.heading_deg
        plan = parse_command(text, start, inner, heading_deg=facing_deg, home=HOME)
        *steps, last = plan.steps
        if vehicle.is_on_ground and isinstance(plan.steps[0], Hold | Land):
            raise CommandRefusedError(text, "the vehicle is on the ground, so the first step must be to take off")
        if any(isinstance(step, Land) for step in steps):
            raise CommandRefusedError(text, "the autopilot disarms when it has landed, so nothing may follow that")
        if ends_in_landing := isinstance(last, Land):
            last = GoTo(target=(*last.target[:2], (steps[-1].target if steps else start)[2]), speed_mps=1.0)
        trajectory, turned_deg = lay_out(replace(plan, steps=(*steps, last)))
        return cls(plan, fence, trajectory, lambda time_s: facing_deg + turned_deg(time_s), ends_in_landing)
