"""Flies a plan, or any trajectory, in simulation, through the same `Pilot` that a real vehicle would use."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, assert_never

import numpy as np
import torch

from homing.errors import InputError
from homing.flight import plan as steps
from homing.flight.pilot import Heading, Pilot
from homing.flight.simulation.conditions import Condition, draw_physics
from homing.flight.simulation.one_vehicle import OneVehicle
from homing.flight.simulation.scoring import SOFT_LANDING_MPS
from homing.flight.simulation.simulator import hovering, seeded
from homing.flight.trajectory import Array, Trajectory, TrajectoryBuilder
from homing.flight.vehicle import GRAVITY_MPS2, MASS_KG, MAX_THRUST_N, TICK_S, ticks_in
from homing.progress import Progress, silent

SETTLING_S = 1.0
STRONGEST_WIND_MPS = 30.0
GUST_SHARE = 0.15
NEAR_GROUND_M = 0.15


@dataclass(frozen=True)
class Flight:
    """One simulated flight. Series have a row for each tick, and `crash` and `handover` say what went wrong."""

    reference_m: Array
    positions_m: Array
    thrusts_n: Array
    landed: bool
    touchdown_mps: float | None
    crash: str | None
    handover: str | None

    @property
    def times_s(self) -> Array:
        return np.arange(len(self.positions_m)) * TICK_S

    @property
    def errors_m(self) -> Array:
        return np.linalg.norm(self.positions_m - self.reference_m, axis=1)

    def summary(self) -> dict[str, Any]:
        return {
            "success": self.crash is None,
            "duration_s": round(float(self.times_s[-1]), 2),
            "rms_error_m": round(math.sqrt(np.mean(self.errors_m**2)), 4),
            "max_error_m": round(float(self.errors_m.max()), 4),
            "end": self.positions_m[-1].round(3).tolist(),
            "landed": self.landed,
            "touchdown_mps": self.touchdown_mps,
            "crash": self.crash,
            "handover": self.handover,
        }


def outdoor_condition(wind_mps: float = 0.0, payload_kg: float = 0.0) -> Condition:
    """The nominal vehicle with noisy sensors, 20 ms of delay, a gusty wind, and a payload that it is not told of."""
    heaviest_kg = 0.9 * MAX_THRUST_N / GRAVITY_MPS2 - MASS_KG
    if not 0 <= wind_mps <= STRONGEST_WIND_MPS:
        raise InputError(f"The wind must be from 0 to {STRONGEST_WIND_MPS:g} m/s, not {wind_mps}.")
    if not 0 <= payload_kg <= heaviest_kg:
        raise InputError(f"The {MASS_KG:g} kg vehicle can carry from 0 to {heaviest_kg:.2f} kg, not {payload_kg}.")
    mass_scale = 1 + payload_kg / MASS_KG
    return Condition(
        wind_mps=wind_mps, gust_mps=GUST_SHARE * wind_mps, mass_scale=mass_scale, noise_scale=1, delay_s=TICK_S
    )


def lay_out(plan: steps.Plan) -> tuple[Trajectory, Callable[[float], float]]:
    """The plan's position and heading as functions of time."""
    builder = TrajectoryBuilder(plan.start)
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


def fly_in_simulation(
    trajectory: Trajectory,
    condition: Condition,
    *,
    heading_deg: Heading = steps.START_HEADING_DEG,
    model: str = "default",
    seed: int = 0,
    grounds: Callable[[int], Array] = np.zeros,
    until_touchdown: bool = False,
    progress: Progress = silent,
) -> Flight:
    """Touching the ground is a crash unless the trajectory is there too, and the touch is soft.

    `grounds(ticks)` gives the height of the ground under the trajectory at each tick, which is zero at the start.
    With `until_touchdown`, the flight ends as soon as it is down for good.
    """
    physics = draw_physics([condition], 1, seeded(seed))
    yaw_rad = math.radians(90 - (heading_deg(0.0) if callable(heading_deg) else heading_deg))
    start = hovering(torch.tensor(trajectory(0.0)).float()[:, None], torch.tensor([yaw_rad]))
    vehicle = OneVehicle(physics, start, seed)
    pilot = Pilot.load(float(physics.nominal_mass_kg), float(physics.max_thrust_n), model)
    pilot.follow(trajectory, heading_deg)

    ticks = ticks_in(trajectory.duration_s + SETTLING_S)
    grounds_m = grounds(ticks + 1)
    reference_m = trajectory.padded_m(ticks + 1)
    reference_m[:, 2] = np.maximum(reference_m[:, 2], grounds_m)
    positions_m, thrusts_n = [trajectory(0.0).tolist()], [vehicle.first_thrust_n]
    aloft = reference_m[:, 2] >= grounds_m + NEAR_GROUND_M
    last_aloft = np.flatnonzero(aloft).max(initial=0)
    crash = touchdown_mps = None
    for tick in range(ticks):
        thrust_n, rates_radps = pilot.step(tick * TICK_S, *vehicle.sense())
        now = vehicle.step(thrust_n, rates_radps, float(grounds_m[tick + 1]), may_land=not aloft[tick + 1])
        positions_m.append(now.position_m)
        thrusts_n.append(thrust_n)
        progress("flying", tick + 1, ticks)
        if now.impact_mps > 0:
            touchdown_mps = round(max(now.impact_mps, touchdown_mps or 0.0), 3)
        if now.crashed:
            hard = " hard" if now.impact_mps >= SOFT_LANDING_MPS else ""
            crash = f"{f'hit the ground{hard}' if now.grounded else 'turned over'} at {(tick + 1) * TICK_S:.1f} s"
            break
        if until_touchdown and now.grounded and tick >= last_aloft:
            break
    flown_m, landed = np.array(positions_m), now.grounded and crash is None
    return Flight(
        reference_m[: len(flown_m)], flown_m, np.array(thrusts_n), landed, touchdown_mps, crash, pilot.handover
    )
