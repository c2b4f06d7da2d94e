"""Intervals and charts that the flight studies share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy import stats

from homing.flight.pilots.models import KINDS

COLOURS = {kind: f"C{index}" for index, kind in enumerate(KINDS)}


def mean_and_interval(samples: ArrayLike) -> dict[str, float | None]:
    """The mean, and the half-width of Student's 95% interval if there are two samples or more."""
    values = np.asarray(samples, dtype=float)
    count = len(values)
    half_width = stats.t.ppf(0.975, count - 1) * values.std(ddof=1) / math.sqrt(count) if count > 1 else None
    return {"mean": float(values.mean()), "half_width": None if half_width is None else float(half_width)}


def format_interval(estimate: dict[str, Any], digits: int = 1) -> str:
    spread = "" if estimate["half_width"] is None else f" ± {estimate['half_width']:.{digits}f}"
    return f"{estimate['mean']:.{digits}f}{spread}"


def new_figure(rows: int, columns: int, size: tuple[float, float], **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for panel in axes.flat:
        panel.grid(alpha=0.25)
        panel.set_axisbelow(True)
    return figure, axes.squeeze()[()]


def draw_bars(groups: Sequence[str], series: dict[str, list[dict[str, Any]]], label: str) -> Figure:
    """A bar with its interval for each group in each series."""
    figure, panel = new_figure(1, 1, (10, 4))
    width = 0.8 / len(series)
    for index, (name, estimates) in enumerate(series.items()):
        means, spreads = ([estimate[key] or 0.0 for estimate in estimates] for key in ("mean", "half_width"))
        places = np.arange(len(groups)) + (index + 0.5) * width - 0.4
        colour = COLOURS.get(name, f"C{index}")
        panel.bar(places, means, width, yerr=spreads, label=name, color=colour, error_kw={"linewidth": 0.7})
    panel.set_xticks(range(len(groups)), groups, rotation=30, ha="right")
    panel.set(ylabel=label, ylim=(0, None))
    figure.legend(frameon=False, ncols=len(series), loc="outside upper center")
    return figure
