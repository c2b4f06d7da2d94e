"""Flies a plan, or any trajectory, in simulation, through the same `Pilot` that a real vehicle would use."""

import math
from collections.abc import Callable

import numpy as np
import torch

from homing.errors import InputError
from homing.flight import plan as steps
from homing.flight.pilot import Heading, Pilot
from homing.flight.record import Flight
from homing.flight.simulation.conditions import Condition, draw_physics
from homing.flight.simulation.one_vehicle import OneVehicle
from homing.flight.simulation.scoring import SOFT_LANDING_MPS
from homing.flight.simulation.simulator import hovering, seeded
from homing.flight.trajectory import Array, Trajectory
from homing.flight.vehicle import GRAVITY_MPS2, MASS_KG, MAX_THRUST_N, TICK_S, ticks_in
from homing.progress import Progress, silent

SETTLING_S = 1.0
STRONGEST_WIND_MPS = 30.0
GUST_SHARE = 0.15
NEAR_GROUND_M = 0.15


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
    pilot = Pilot.load(
        float(physics.nominal_mass_kg), float(physics.max_thrust_n), model, delay_s=float(physics.delay_s)
    )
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
