"""Every feature through Python, the command line and HTTP, at the usual size and at ten times that."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from homing.progress import Progress
from homing.studies.report import Report, Table
from homing.studies.speed.history import time_long_history
from homing.studies.speed.optional import time_photos, time_pilot_export, unavailable
from homing.studies.speed.research import time_research
from homing.studies.speed.site_features import time_site_features
from homing.studies.speed.timing import Timings

_SCALES = {"usual": 1, "tenfold": 10}
_HISTORY_PER_PLACE = 50


def study_speed(places: int, model: Path | None, progress: Progress) -> Report:
    skipped = unavailable()
    results: dict[str, Any] = {"skipped": skipped}
    tables: list[Table] = []
    with tempfile.TemporaryDirectory() as scratch:
        for size, scale in _SCALES.items():
            progress("Sizes", len(tables), len(_SCALES) + 1)
            folder = Path(scratch) / size
            parts = [
                time_site_features(folder / "sites", places, scale, model),
                time_research(folder / "research", scale, model),
            ]
            if "photos" not in skipped:
                parts.append(time_photos(folder / "photos", scale, model))
            if "export pilot" not in skipped and scale == 1:  # a pilot has only one size
                parts.append(time_pilot_export(folder))
            timings = _merged(parts)
            costs = {feature: cost._asdict() for feature, cost in timings.command_line.items()}
            results[size] = vars(timings) | {"command_line": costs}
            tables.append(_feature_table(timings))
        progress("Sizes", len(_SCALES), len(_SCALES) + 1)
        results["history"] = time_long_history(Path(scratch) / "old", places * _HISTORY_PER_PLACE, model)
        progress("Sizes", len(_SCALES) + 1, len(_SCALES) + 1)
    tables.append(_history_table(results["history"]))
    if skipped:
        tables.append(Table("Skipped", ["Feature", "Why"], list(skipped.items())))
    return Report(results, tables)


def _merged(parts: Sequence[Timings]) -> Timings:
    whole = Timings("; ".join(part.inputs for part in parts), {})
    for part in parts:
        whole.command_line.update(part.command_line)
        whole.python_s.update(part.python_s)
        whole.http_s.update(part.http_s)
    return whole


def _feature_table(timings: Timings) -> Table:
    rows = []
    for feature, cost in timings.command_line.items():
        seconds = timings.python_s.get(feature), cost.seconds, timings.http_s.get(feature)
        rows.append([feature, *map(_duration, seconds), f"{cost.peak_mb:.0f} MB"])
    return Table(timings.inputs, ["Feature", "Python, warm", "Command, cold", "HTTP", "Command's memory"], rows)


def _history_table(history: dict[str, float]) -> Table:
    rows = [
        ["`site.go`, warm", *(_duration(history[f"go_{state}_ms"] / 1000) for state in ("empty", "full"))],
        ["`homing go`", *(_duration(history[f"cold_go_{state}_s"]) for state in ("empty", "full"))],
        ["`homing status`", *(_duration(history[f"status_{state}_s"]) for state in ("empty", "full"))],
    ]
    full = "{trips:,} trips and {corrections:,} corrections".format(**history)
    return Table("A site with a long history", ["Feature", "Empty", full], rows)


def _duration(seconds: float | None) -> str:
    return "" if seconds is None else f"{1000 * seconds:.3g} ms" if seconds < 0.1 else f"{seconds:.2f} s"
