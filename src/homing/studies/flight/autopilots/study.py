"""Runs the matrix and the drills, keeping each result as it comes, and reports on all that it has."""

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from homing.files import write_atomically
from homing.flight.commands import parse_command
from homing.progress import Progress, silent
from homing.studies.flight.autopilots.bench import MissingParameterError, require_isolation
from homing.studies.flight.autopilots.drills import DRILLS
from homing.studies.flight.autopilots.matrix import CASES, COMMANDS, fly_and_score, hovering
from homing.studies.flight.autopilots.simulators import Case, Simulator
from homing.studies.report import Report, Table

Flights = list[dict[str, Any]]
REPEATS = 2
HEADER = (
    *("Case", "Flights", "Refused", "Handed back", "Lost", "Most tilt"),
    *("Error (cm)", "Its own (cm)", "Ratio", "Hover rates (°/s)", "Its own (°/s)", "Ratio"),
)


def study_autopilots(
    simulators: Sequence[Simulator], folder: Path, controls: Sequence[str], speed: float, progress: Progress = silent
) -> Report:
    """What the folder already has is not flown again."""
    require_isolation()
    folder.mkdir(exist_ok=True)
    parse_command(COMMANDS["legs"])  # Loading the encoder between a check and its flight would stop the bench's clock.
    jobs: dict[tuple[str, str, str], Callable[[], Any]] = {}
    for simulator in simulators:
        for name, case in CASES.items():
            for steering in ("own", *controls):
                jobs[simulator.name, steering, name] = partial(_fly_case, simulator, case, steering, speed)
        for control in controls:
            jobs |= {(simulator.name, "drills", name): partial(job, simulator) for name, job in DRILLS[control].items()}

    results: dict[str, Any] = {}
    for done, ((autopilot, part, name), job) in enumerate(jobs.items()):
        progress("flying", done, len(jobs))
        path = folder / f"{re.sub(r'[^a-z0-9]+', '-', f'{autopilot} {part} {name}'.lower())}.json"
        if not path.exists():
            write_atomically(path, json.dumps(job(), indent=1).encode())
        results.setdefault(autopilot, {}).setdefault(part, {})[name] = json.loads(path.read_bytes())
    tables = [
        _matrix_table(f"{name}, --control {control}", each[control], each["own"])
        for control in controls
        for name, each in results.items()
    ]
    drills = [(name, *row) for name, each in results.items() for row in each["drills"].items()]
    return Report(results, [*tables, Table("Drills", ("Autopilot", "Drill", "What followed"), drills)])


def _fly_case(simulator: Simulator, case: Case, steering: str, speed: float) -> Flights:
    """None are flown if this build cannot make the case, as PX4 before it had wind."""
    flights: Flights = []
    waiting = [(command, seed) for seed in range(REPEATS) for command in COMMANDS]
    try:
        while waiting:
            with hovering(simulator, case, speed) as bench:
                while waiting:
                    command, seed = waiting.pop(0)
                    flights.append(fly_and_score(bench, command, steering, seed))
                    if flights[-1].get("is_lost"):
                        break
    except MissingParameterError:
        return []
    return flights


def _matrix_table(title: str, homing: dict[str, Flights], own: dict[str, Flights]) -> Table:
    rows = [_row(name, flights, own[name]) for name, flights in homing.items()]
    flown = [name for name, flights in homing.items() if any("refused" not in flight for flight in flights)]
    everything = [flight for flights in homing.values() for flight in flights]
    return Table(title, HEADER, [*rows, _row("all", everything, [flight for name in flown for flight in own[name]])])


def _row(name: str, flights: Flights, own: Flights) -> list[object]:
    flown = [flight for flight in flights if "refused" not in flight]
    counts = [
        len(flights),
        len(flights) - len(flown),
        *(sum(bool(f[key]) for f in flown) for key in ("cause", "is_lost")),
    ]
    if not flown:
        return [name, *counts, *["-"] * 7]
    errors_cm = [100 * _mean(each, "error_m", COMMANDS) for each in (flown, own)]
    rates_degps = [_mean(each, "rates_degps", ["hover"]) for each in (flown, own)]
    comparisons = (
        text.replace("nan", "-")
        for a, b in (errors_cm, rates_degps)
        for text in (f"{a:.1f}", f"{b:.1f}", f"{a / b:.2f}")
    )
    return [name, *counts, f"{max(flight['tilt_deg'] for flight in flown):.0f}°", *comparisons]


def _mean(flights: Flights, key: str, commands: Any) -> float:
    values = [flight[key] for flight in flights if key in flight and flight["command"] in commands]
    return sum(values) / len(values) if values else math.nan
