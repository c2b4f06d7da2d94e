"""Table II and Figure 4: how much exploring and feedback it takes."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from homing.learning.corrections import correct
from homing.studies.paper.lab import Lab
from homing.studies.paper.protocol import Stage, Trial
from homing.studies.paper.trips import Estimate
from homing.studies.report import Report, Table

_AMOUNTS = [(500, 500), (500, 300), (500, 100), (300, 300), (300, 100), (100, 100)]
_TRIP_COUNTS = (10, 25, 50, 100, 200, 300, 400, 500)
_CURVES = {"visited": "Places visited", "kept": "Corrections kept", "matched": "Routes that match the true ones"}


def study_amounts(lab: Lab) -> Report:
    stages = [Stage(explored=explored, feedback=feedback) for explored, feedback in _AMOUNTS]
    unadapted, *tested = lab.run([Trial(start="cold"), *(Trial((stage,), "cold") for stage in stages)]).values()
    results, rows = [], []
    for stage, trips in zip(stages, tested, strict=True):
        tallies = [correct(bench.goals(stage, banks))[1] for bench, banks in zip(lab.benches, lab.banks, strict=True)]
        tally = dict(zip(tallies[0]._fields, np.mean(tallies, axis=0).tolist(), strict=True))
        gain, against_most = trips.gain_over(unadapted), trips.gain_over(tested[0])
        results.append(
            {"explored": stage.explored, "feedback": stage.feedback, **tally, **trips.summary()}
            | {"gain": gain._asdict(), "against_most": against_most._asdict()}
        )
        rows.append(
            [
                *(stage.explored, stage.feedback, *(f"{count:.0f}" for count in tally.values())),
                *(trips.mean(), trips.mean("spl"), gain.as_gain()),
                "" if trips is tested[0] else against_most.as_gain(),
            ]
        )
    header = ["Trips", "Feedback", "Kept", "Too short", "Too long", "No route", "SR", "SPL", "Over no feedback"]
    curves = {count: _coverage(lab, count) for count in _TRIP_COUNTS}
    tables = [
        Table("Table II: caps for each building, and corrections in all", [*header, "Against the first row"], rows),
        Table(
            "Figure 4, in percent",
            ["Trips", *_CURVES.values()],
            [[count, *shares.values()] for count, shares in curves.items()],
        ),
    ]
    coverage = {count: {name: share[:2] for name, share in shares.items()} for count, shares in curves.items()}
    return Report({"amounts": results, "coverage": coverage}, tables, {"paper-coverage": _plot(curves)})


def _coverage(lab: Lab, trips: int) -> dict[str, Estimate]:
    """Means over buildings. A goal that cannot be reached on the discovered map counts as no match."""
    shares: list[Any] = []
    for bench, banks in zip(lab.benches, lab.banks, strict=True):
        for scan, split in bench.splits.items():
            memory, episodes = banks[scan].memory(bench.buildings[scan], trips), split.deployed[:trips]
            kept = correct((episode.request(), episode.goal, memory) for episode in episodes)[1].kept
            matched = sum(memory.route(each.start, each.goal) == list(each.path) for each in episodes)
            visited = len(memory.visited) / len(bench.buildings[scan].places)
            shares.append([100 * visited, 100 * kept / len(episodes), 100 * matched / len(episodes)])
    scans = [scan for bench in lab.benches for scan in bench.splits]
    return {name: Estimate.of(column, scans) for name, column in zip(_CURVES, zip(*shares, strict=True), strict=True)}


def _plot(curves: dict[int, dict[str, Estimate]]) -> Figure:
    figure = Figure(figsize=(6.5, 4))
    axes = figure.add_subplot(xlabel="Trips in a building, at most", ylabel="Percent", ylim=(0, 101))
    for name, label in _CURVES.items():
        means, margins = np.array([(each[name].mean, each[name].margin or 0) for each in curves.values()]).T
        axes.plot(list(curves), means, "o-", label=label)
        axes.fill_between(list(curves), means - margins, means + margins, alpha=0.15)
    axes.legend(frameon=False, loc="lower right")
    return figure
