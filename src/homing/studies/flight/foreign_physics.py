"""The default pilot in RotorPy, which models each rotor and which it never trained in, beside RAPTOR."""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from rotorpy.vehicles import crazyflie_params, hummingbird_params
from rotorpy.vehicles.multirotor import Multirotor

from homing.flight.pilot import Pilot
from homing.flight.simulation.scoring import CRASH_ERROR_M, SETTLING_S
from homing.flight.trajectory import Array, Trajectory, TrajectoryBuilder
from homing.flight.vehicle import GRAVITY_MPS2, TICK_S
from homing.progress import Progress
from homing.studies.flight.charts import draw_bars, mean_and_interval
from homing.studies.report import Report, Table

FLIGHT_S = 10.0
PHYSICS_STEP_S = 0.002
RAPTOR_STEP_S = 0.01
# RotorPy's default rate gain for the Hummingbird is 1 per second, which cannot fly.
AIRFRAMES = {"crazyflie": crazyflie_params.quad_params, "hummingbird": hummingbird_params.quad_params | {"k_w": 30.0}}
CONDITIONS = {"nominal": (1.0, 0.0), "mass x1.4": (1.4, 0.0), "wind 3 m/s": (1.0, 3.0)}
START_M = (0.0, 0.0, 2.0)
COURSES = {
    "hover": TrajectoryBuilder(START_M).build(),
    "circle": TrajectoryBuilder(START_M).orbit((-1.0, 0.0, 2.0), laps=2, speed_mps=1.0).build(),
}

Control = Callable[[float, dict[str, Array]], dict[str, Any]]


def _homing(airframe: dict[str, Any], course: Trajectory) -> tuple[str, float, Control]:
    pilot = Pilot.load(airframe["mass"], 4 * airframe["k_eta"] * airframe["rotor_speed_max"] ** 2)
    pilot.follow(course)

    def control(time_s: float, state: dict[str, Array]) -> dict[str, Any]:
        thrust_n, rates_radps = pilot.step(time_s, state["x"], state["v"], np.roll(state["q"], 1), state["w"])
        return {"cmd_thrust": thrust_n, "cmd_w": rates_radps}

    return "cmd_ctbr", TICK_S, control


def _raptor(airframe: dict[str, Any], course: Trajectory) -> tuple[str, float, Control]:
    from rotorpy.controllers.raptor import RaptorFoundationPolicy

    policy = RaptorFoundationPolicy(airframe)

    def control(time_s: float, state: dict[str, Array]) -> dict[str, Any]:
        velocity_mps = (course(time_s + TICK_S) - course(time_s - TICK_S)) / (2 * TICK_S)
        return policy.update(time_s, state, {"x": course(time_s), "x_dot": velocity_mps})

    return "cmd_motor_speeds", RAPTOR_STEP_S, control


PILOTS = {"default": _homing, "RAPTOR": _raptor}


def fly_in_rotorpy(pilot: str, airframe_name: str, course: Trajectory, mass_scale: float, wind_mps: float) -> float:
    """The RMS error after the first 2 s. Neither pilot is told of the extra mass or the wind."""
    airframe = AIRFRAMES[airframe_name]
    mode, period_s, control = PILOTS[pilot](airframe, course)
    mass_kg = mass_scale * airframe["mass"]
    state = {
        "x": course(0.0),
        "v": np.zeros(3),
        "q": np.array([0.0, 0.0, 0.0, 1.0]),
        "w": np.zeros(3),
        "wind": np.array([wind_mps, 0.0, 0.0]),
        "rotor_speeds": np.full(4, math.sqrt(mass_kg * GRAVITY_MPS2 / (4 * airframe["k_eta"]))),
    }
    vehicle = Multirotor(airframe | {"mass": mass_kg}, state, mode)
    errors_m = []
    for time_s in np.arange(0, FLIGHT_S, period_s):
        errors_m.append(math.dist(state["x"], course(time_s)))
        if not errors_m[-1] < CRASH_ERROR_M:
            return CRASH_ERROR_M
        command = control(time_s, state)
        for _ in range(round(period_s / PHYSICS_STEP_S)):
            state = vehicle.step(state, command, PHYSICS_STEP_S)
    return math.sqrt(np.mean(np.square(errors_m[round(SETTLING_S / period_s) :])))


def study_rotorpy(*, progress: Progress) -> Report:
    cases, results = list(product(AIRFRAMES, COURSES, CONDITIONS)), {}
    for case in cases:
        airframe, course, condition = case
        errors_cm = {
            name: 100 * fly_in_rotorpy(name, airframe, COURSES[course], *CONDITIONS[condition]) for name in PILOTS
        }
        results[", ".join(case)] = errors_cm | {"ratio": errors_cm["default"] / errors_cm["RAPTOR"]}
        progress("flying", len(results), len(cases))
    rows = [[case, *(f"{value:.3f}" for value in result.values())] for case, result in results.items()]
    series = {name: [mean_and_interval([result[name]]) for result in results.values()] for name in PILOTS}
    table = Table("RMS error in RotorPy (cm)", ["case", *PILOTS, "ratio"], rows)
    figure = draw_bars(list(results), series, "RMS error (cm)")
    figure.axes[0].set(ylim=(0.005, 100 * CRASH_ERROR_M), yscale="log")
    return Report({"error_cm": results}, [table], {"rotorpy": figure})
