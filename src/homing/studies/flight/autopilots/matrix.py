"""Flies each command in each case, with each way of steering, and scores it."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from homing.errors import HomingError
from homing.flight.mavlink.control import Outcome, fly_over_link
from homing.flight.mavlink.course import Course, fence_around_home
from homing.flight.mavlink.link import Link
from homing.flight.mavlink.port import LinkError
from homing.flight.mavlink.preflight import check_vehicle
from homing.flight.mavlink.rates import RateSteering
from homing.flight.mavlink.steering import PositionSteering, Steering
from homing.flight.pilot import Pilot
from homing.studies.flight.autopilots.bench import Bench, DelayedPort, running
from homing.studies.flight.autopilots.simulators import Case, Simulator

CASES = {
    "calm": Case(),
    "wind 4 m/s": Case(wind_mps=4),
    "wind 8 m/s": Case(wind_mps=8),
    "gusts": Case(wind_mps=4, is_gusty=True),
    "mass +30%": Case(mass_scale=1.3),
    "slow tuning": Case(slowness=1),
    "very slow tuning": Case(slowness=2),
    "delay 100 ms": Case(delay_s=0.1),
    "wind 8 m/s and delay": Case(wind_mps=8, delay_s=0.1),
    "everything": Case(wind_mps=6, is_gusty=True, mass_scale=1.3, slowness=1, delay_s=0.1),
}
COMMANDS = {
    "hover": "hover for 10 seconds",
    "circle": "circle once with a radius of 2 m at 1.5 m/s",
    "legs": "go 4 m north at 2 m/s, then go 2 m east and 1 m up, then come back at 1.5 m/s",
}
FENCE_M = 100.0, 30.0
READY_S, MOST_BOOTS = 90.0, 4
AFTERMATH_S = 3.0
LOST_TILT_DEG, LOST_DISTANCE_M = 60.0, 5.0


def fly(bench: Bench, text: str, steering: Steering, port_type: type[DelayedPort] = DelayedPort) -> Outcome:
    """What `homing fly --link` does, on the simulator's clock."""
    with closing(port_type(bench)) as port:
        vehicle = check_vehicle(Link.discover(port), steering.needs)
        return fly_over_link(vehicle, Course.read(text, vehicle, fence_around_home(*FENCE_M)), steering, may_arm=True)


@contextmanager
def hovering(simulator: Simulator, case: Case, speed: float) -> Iterator[Bench]:
    """A fresh simulator, 6 m up in the case's wind. On a busy computer PX4's sensors may stall, so it tries again."""
    for _ in range(MOST_BOOTS):
        with running(simulator, case, speed) as bench:
            if (cause := _take_off(bench)) is None:
                bench.raise_wind()
                yield bench
                return
    raise HomingError(f"{simulator.name} did not take off. {cause}")


def _take_off(bench: Bench) -> str | None:
    """Why not, if it did not. It is refused until the autopilot's estimator has settled."""
    while True:
        try:
            cause = fly(bench, "go to (0, 0, 6) at 2 m/s", PositionSteering()).cause
        except LinkError as error:
            cause = str(error)
        bench.run(AFTERMATH_S)
        if cause is None or bench.now_s() > READY_S:
            return cause


def fly_and_score(bench: Bench, command: str, steering_name: str, seed: int) -> dict[str, Any]:
    """`refused` is the cause if it never started, and `cause` is that of a hand-back."""
    simulator = bench.simulator
    bench.set_parameters(simulator.needed_for[steering_name])
    bench.start_gusts(seed)
    steering: Steering = PositionSteering(adapts=steering_name == "position")
    if steering_name == "own":
        steering.off_course_m = LOST_DISTANCE_M  # To be cut short would flatter it.
    elif steering_name == "rates":
        steering = RateSteering(Pilot.load(simulator.mass_kg, simulator.max_thrust_n))
    try:
        outcome = fly(bench, COMMANDS[command], steering)
    except LinkError as error:
        return {"command": command, "refused": str(error)}
    bench.run(AFTERMATH_S)
    if outcome.flight is None or outcome.start_s is None:
        return {"command": command, "refused": outcome.cause}

    flight, times_s = outcome.flight, outcome.start_s + outcome.flight.times_s
    during, whole = bench.truth(times_s[0], times_s[-1]), bench.truth(times_s[0])
    planned_m = np.transpose([np.interp(whole.times_s, times_s, axis) for axis in flight.reference_m.T])
    # The two frames are matched in the hover before the course starts.
    true_errors_m = whole.positions_m - planned_m
    true_errors_m -= true_errors_m[:20].mean(axis=0) - (flight.positions_m - flight.reference_m)[:20].mean(axis=0)
    misses_m = np.linalg.norm(true_errors_m, axis=1)
    errors_m = misses_m[: len(during.times_s)] if simulator.is_scored_by_truth else flight.errors_m
    tilt_deg, is_down = float(whole.tilts_deg.max()), whole.positions_m[:, 2].min() < 0.1
    return {
        "command": command,
        "cause": outcome.cause,
        "is_lost": bool(tilt_deg > LOST_TILT_DEG or misses_m.max() > LOST_DISTANCE_M or is_down),
        "error_m": _rms(errors_m),
        "rates_degps": _rms(during.rates_degps),
        "tilt_deg": tilt_deg,
    }


def _rms(values: np.ndarray) -> float:
    return math.sqrt(np.mean(values**2))
