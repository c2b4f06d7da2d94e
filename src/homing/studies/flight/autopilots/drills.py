"""Things that go wrong. Each has a fresh simulator, and most are done to `homing fly --link` as a process."""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from pymavlink import mavutil

from homing.errors import HomingError
from homing.flight.mavlink.autopilots import AUTOPILOTS
from homing.flight.mavlink.health import has_position
from homing.flight.mavlink.steering import PositionSteering
from homing.studies.flight.autopilots.bench import Bench, DelayedPort
from homing.studies.flight.autopilots.matrix import FENCE_M, fly, hovering
from homing.studies.flight.autopilots.simulators import HOMING_PORT, Case, Simulator

CIRCLES = "circle 5 times with a radius of 3 m at 2 m/s"
CRUISING_MPS, CRUISING_S = 1.5, 4.0
LONGEST_S = 240.0
WATCHING_S = 10.0
SLOW_CLOCK = 0.8


@contextmanager
def _flying(bench: Bench, text: str, control: str) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
    """The process, and its log."""
    simulator = bench.simulator
    with tempfile.TemporaryDirectory() as folder:
        options = {"link": f"udp:127.0.0.1:{HOMING_PORT}", "control": control, "log": f"{folder}/flight.tlog"}
        options |= {"mass": f"{simulator.mass_kg}", "max-thrust": f"{simulator.max_thrust_n}"}
        options |= {"fence-radius": f"{FENCE_M[0]}", "fence-ceiling": f"{FENCE_M[1]}"}
        command = [sys.executable, "-m", "homing", "fly", text, "--take-control", "--arm", "--yes", "--json"]
        command += [f"--{name}={value}" for name, value in options.items()]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                yield process, Path(options["log"])
            finally:
                process.kill()


@contextmanager
def _circling(simulator: Simulator, control: str) -> Iterator[tuple[Bench, subprocess.Popen[bytes], Path]]:
    with hovering(simulator, Case(), 1.0) as bench:
        bench.set_parameters(simulator.needed_for[control])
        with _flying(bench, CIRCLES, control) as (process, log):
            bench.run(LONGEST_S, lambda: bench.speed_mps > CRUISING_MPS or process.poll() is not None)
            bench.run(CRUISING_S)
            if process.poll() is not None:
                raise HomingError(f"The circle was not flown. {process.communicate()[1].decode().splitlines()[-1]}")
            yield bench, process, log


def _kill(simulator: Simulator, control: str) -> str:
    with _circling(simulator, control) as (bench, process, _):
        process.kill()
        return _describe_stop(bench, bench.now_s())


def _break_link(simulator: Simulator) -> str:
    broken_s = math.inf

    class BreakingPort(DelayedPort):
        def write(self, packet: bytes) -> None:
            nonlocal broken_s
            if bench.speed_mps > CRUISING_MPS:
                broken_s = min(broken_s, bench.now_s() + CRUISING_S)
            if bench.now_s() < broken_s:
                super().write(packet)

    with hovering(simulator, Case(), 1.0) as bench:
        bench.set_parameters(simulator.holding)
        fly(bench, CIRCLES, PositionSteering(), BreakingPort)
        return _describe_stop(bench, broken_s)


def _describe_stop(bench: Bench, start_s: float) -> str:
    bench.run(WATCHING_S)
    truth = bench.truth(start_s, start_s + WATCHING_S)
    distances_m = np.linalg.norm(truth.positions_m - truth.positions_m[0], axis=1)
    return (
        f"From {truth.speeds_mps[0]:.1f} m/s: {distances_m[-1]:.1f} m away "
        f"and at {truth.speeds_mps[-1]:.1f} m/s after {WATCHING_S:g} s; "
        f"{distances_m.max():.1f} m and {truth.tilts_deg.max():.0f}° at most"
    )


def _lose_position(simulator: Simulator, control: str) -> str:
    with _circling(simulator, control) as (bench, process, log):
        autopilot = AUTOPILOTS[bench.latest["HEARTBEAT"].autopilot]
        bench.set_parameters(simulator.without_gps)
        bench.run(LONGEST_S, lambda: process.poll() is not None)
        result = json.loads(process.communicate()[0])
        said_s = left_s = math.inf
        was_in_control = False
        with closing(mavutil.mavlink_connection(str(log), dialect="ardupilotmega")) as messages:
            while message := messages.recv_match(type=["HEARTBEAT", autopilot.estimator_message]):
                if message.get_type() != "HEARTBEAT":
                    said_s = said_s if has_position(message.flags, True) else min(said_s, message._timestamp)
                elif message.autopilot in AUTOPILOTS:
                    is_in_control = message.custom_mode == autopilot.control.number
                    left_s = min(left_s, message._timestamp) if was_in_control and not is_in_control else left_s
                    was_in_control = is_in_control
    when = f"{left_s - said_s:.1f} s after" if left_s >= said_s else "before"
    return f"In {result['mode']} {when} its estimator said so. {result['cause']}"


def _land_on_a_slow_clock(simulator: Simulator) -> str:
    text = "go 10 m north at 2 m/s and land"
    with hovering(simulator, Case(), SLOW_CLOCK) as bench, _flying(bench, text, "position") as (process, _):
        bench.run(LONGEST_S, lambda: process.poll() is not None)
        result = json.loads(process.communicate()[0])
    miss_m = math.dist(result["end"][:2], result["steps"][-1]["target"][:2])
    return f"Began to land {miss_m:.2f} m from the place. {result['cause'] or 'Landed.'} Then in {result['mode']}."


DRILLS: dict[str, dict[str, Callable[[Simulator], str]]] = {
    "position": {
        "Killed": partial(_kill, control="position"),
        "Link broken": _break_link,
        "GPS lost": partial(_lose_position, control="position"),
        f"Clock at {SLOW_CLOCK:g} times real time": _land_on_a_slow_clock,
    },
    "rates": {
        "Killed, with --control rates": partial(_kill, control="rates"),
        "GPS lost, with --control rates": partial(_lose_position, control="rates"),
    },
}
