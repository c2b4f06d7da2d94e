"""Real routes through buildings, flown by `Pilot` from take-off to touchdown in the hard suite's cases."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from homing.flight.pilots.models import load_model
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.suites import LIMITED_SUITE
from homing.navigation.episodes import Episode
from homing.progress import Progress
from homing.site.flying import FlightRoute, fly_planned, plan_flight
from homing.studies.flight.charts import COLOURS, new_figure
from homing.studies.report import Report, Table
from homing.world.building import Building

TOLERANCES_M = (0.25, 0.1)


class Outcome(NamedTuple):
    """A flight, up to its touchdown or its crash."""

    arrived: bool
    handed_over: bool
    deviation_m: float
    time_s: float


def fly_once(route: FlightRoute, condition: Condition, pilot: str, seed: int) -> Outcome:
    """As `homing go --fly` flies it, smoothing and hand-over included."""
    flown = fly_planned(route, condition, pilot, seed)
    deviation_m = float(flown.deviations_m.max())
    return Outcome(flown.arrived, flown.flight.handover is not None, deviation_m, float(flown.flight.times_s[-1]))


def _summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    arrived, handed_over, deviation_m, time_s = map(np.array, zip(*outcomes, strict=True))
    return {
        "flights": len(outcomes),
        "arrived": int(arrived.sum()),
        "arrived_within": {
            f"{limit_m:g} m": int((arrived & (deviation_m <= limit_m)).sum()) for limit_m in TOLERANCES_M
        },
        "handovers": int(handed_over.sum()),
        "deviation_cm": {"median": 100 * float(np.median(deviation_m)), "worst": 100 * float(deviation_m.max())},
        "time_s": float(time_s[arrived].mean()) if arrived.any() else None,
    }


def _row(result: Mapping[str, Any]) -> list[Any]:
    return [
        result["flights"],
        result["arrived"],
        *result["arrived_within"].values(),
        result["handovers"],
        "{median:.1f} / {worst:.1f}".format(**result["deviation_cm"]),
        "-" if result["time_s"] is None else f"{result['time_s']:.1f}",
    ]


def _draw(flown: Mapping[str, Sequence[Outcome]]) -> Figure:
    figure, panel = new_figure(1, 1, (7, 4))
    limits_m = np.geomspace(0.01, 2, 200)
    for pilot, outcomes in flown.items():
        deviations_m = np.array([[outcome.deviation_m if outcome.arrived else np.inf] for outcome in outcomes])
        panel.plot(100 * limits_m, 100 * (deviations_m <= limits_m).mean(0), color=COLOURS.get(pilot), label=pilot)
    panel.set(xlabel="distance from the links (cm)", ylabel="flights that arrived within it (%)", xscale="log")
    panel.legend(frameon=False, loc="lower right")
    return figure


def study_route_flights(
    *,
    episodes: Sequence[Episode],
    buildings: Mapping[str, Building],
    routes: int | None,
    pilots: Sequence[str],
    seed: int,
    progress: Progress,
) -> Report:
    """Each pilot flies each route once. The routes are shuffled, and take the cases in turn."""
    for pilot in pilots:
        load_model(pilot)  # A wrong name is refused before anything has flown.
    paths = list(dict.fromkeys((episode.scan, episode.path) for episode in episodes))
    chosen = np.random.default_rng(seed).permutation(len(paths))[:routes]
    planned = [plan_flight(buildings[scan], path) for scan, path in (paths[index] for index in chosen)]
    flown: dict[str, list[Outcome]] = {pilot: [] for pilot in pilots}
    for number, (route, condition) in enumerate(zip(planned, cycle(LIMITED_SUITE.values()))):
        for pilot, outcomes in flown.items():
            outcomes.append(fly_once(route, condition, pilot, seed * len(planned) + number))
        progress("flying", number + 1, len(planned))

    cases = {
        case: slice(turn, None, len(LIMITED_SUITE)) for turn, case in enumerate(list(LIMITED_SUITE)[: len(planned)])
    }
    results = {
        pilot: {name: _summarise(outcomes[turns]) for name, turns in ({"all": slice(None)} | cases).items()}
        for pilot, outcomes in flown.items()
    }
    header = ["flights", "arrived", *(f"and within {limit_m:g} m" for limit_m in TOLERANCES_M), "hand-overs"]
    header += ["largest deviation, median / worst (cm)", "time (s)"]
    by_case = [[pilot, case, *_row(results[pilot][case])] for pilot in flown for case in cases]
    tables = [
        Table("All cases", ["pilot", *header], [[pilot, *_row(results[pilot]["all"])] for pilot in flown]),
        Table("Each case", ["pilot", "case", *header], by_case),
    ]
    return Report({"routes": len(planned), "seed": seed, "pilots": results}, tables, {"route-flights": _draw(flown)})
