"""How well a model navigates in each map mode, and how far its confidence can be trusted."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from homing.learning.corpus import Corpus
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import MapMode, arrived, run_episodes, shuffled
from homing.navigation.scoring import score
from homing.progress import Progress
from homing.studies.report import Report, Table

_BINS = 10


def study_navigation(corpus: Corpus, model: Path | None, seed: int, progress: Progress) -> Report:
    planner = Planner(Model.load(model))
    episodes = shuffled(corpus.episodes, seed)
    results: dict[str, Any] = {}
    figure = Figure(figsize=(5, 5))
    axes = figure.add_subplot(xlabel="Confidence", ylabel="Share that arrived", xlim=(0, 1), ylim=(0, 1))
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for mode in MapMode:
        started_s = perf_counter()
        trips = run_episodes(planner, episodes, corpus.buildings, mode, progress)
        trip_ms = 1000 * (perf_counter() - started_s) / len(episodes)
        stops = [trip.route[-1] for trip in trips.values()]
        successes = [arrived(corpus.buildings[e.scan], stop, e.goal) for e, stop in zip(episodes, stops, strict=True)]
        confidences = [trip.confidence for trip in trips.values()]
        results[mode] = {
            **score(episodes, {name: trip.route for name, trip in trips.items()}, corpus.buildings),
            "exact": 100 * float(np.mean([e.goal == stop for e, stop in zip(episodes, stops, strict=True)])),
            "calibration_error": calibration_error(confidences, successes),
            "trip_ms": trip_ms,
        }
        counts, believed, observed = _reliability(confidences, successes)
        axes.plot(believed[counts >= 10], observed[counts >= 10], "o-", label=f"{mode} map")
    axes.legend(frameon=False)
    rows = [
        [
            mode,
            *(_with_interval(result, metric) for metric in ("sr", "spl")),
            *(f"{result[name]:.1f}" for name in ("exact", "ndtw", "ne", "trip_ms")),
            f"{result['calibration_error']:.3f}",
        ]
        for mode, result in results.items()
    ]
    header = ["Map", "SR", "SPL", "Exact place", "nDTW", "Error m", "ms a trip", "Calibration error"]
    table = Table(f"{len(episodes)} episodes in {len(corpus.buildings)} buildings", header, rows)
    return Report({"shuffle_seed": seed, **results}, [table], {"calibration": figure})


def calibration_error(confidences: Sequence[float], successes: Sequence[bool]) -> float:
    """The expected calibration error, over ten bins of equal width."""
    counts, believed, observed = _reliability(confidences, successes)
    return float(counts @ np.abs(believed - observed) / counts.sum())


def _reliability(confidences: Sequence[float], successes: Sequence[bool]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bins = np.minimum((np.array(confidences) * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins, minlength=_BINS)
    believed, observed = (
        np.bincount(bins, values, _BINS) / np.maximum(counts, 1) for values in (confidences, successes)
    )
    return counts, believed, observed


def _with_interval(result: dict[str, Any], metric: str) -> str:
    interval = result["intervals"].get(metric)
    return f"{result[metric]:.1f}" + (f" ({interval[0]:.1f} to {interval[1]:.1f})" if interval else "")
