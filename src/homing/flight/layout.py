"""From a plan's steps to a timed trajectory."""

from collections.abc import Callable
from typing import assert_never

import numpy as np

from homing.flight import plan as steps
from homing.flight.trajectory import Trajectory, TrajectoryBuilder


def lay_out(plan: steps.Plan, **limits: float) -> tuple[Trajectory, Callable[[float], float]]:
    """The plan's position and heading as functions of time. `limits` are those of `TrajectoryBuilder`."""
    builder = TrajectoryBuilder(plan.start, **limits)
    times_s, headings_deg = [0.0], [steps.START_HEADING_DEG]
    for step in plan.steps:
        if builder.position_m[2] < 0 and not isinstance(step, steps.Hold | steps.Land):
            builder.through(builder.position_m * [1, 1, 0], 1.0)  # A landing leaves the reference underground.
        match step:
            case steps.Hold():
                if builder.position_m[2] == 0:
                    builder.land(builder.position_m)  # Wait with the thrust cut, not floating on the ground.
                times_s += [builder.time_s, builder.wait(step.duration_s).time_s]
                headings_deg += [headings_deg[-1], headings_deg[-1] + step.turn_deg]
            case steps.GoTo():
                builder.through(step.target, step.speed_mps)
            case steps.Path():
                builder.through(step.waypoints, step.speed_mps)
            case steps.Orbit():
                builder.through(step.entry, step.speed_mps)
                builder.orbit(step.centre, step.laps, step.speed_mps, clockwise=step.clockwise)
                builder.through(step.target, step.speed_mps)
            case steps.Land():
                builder.through([*step.target[:2], builder.position_m[2]], 1.0).land(step.target, step.speed_mps)
            case _:
                assert_never(step)
    return builder.build(), lambda time_s: float(np.interp(time_s, times_s, headings_deg))
