"""Does adaptation stay put over a long flight, and how far can each pilot be pushed?"""

from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from homing.flight.controller import Controller
from homing.flight.pilots.models import KINDS, load_model
from homing.flight.simulation.scoring import TOLERANCE_M, fly_episodes
from homing.flight.simulation.suites import CALM
from homing.flight.simulation.tasks import draw_episodes, figure_of_eight
from homing.progress import Progress
from homing.studies.flight.charts import COLOURS, new_figure
from homing.studies.flight.conditions import TEST_SEED
from homing.studies.flight.hard_suite import figures_of_eight
from homing.studies.report import Report, Table

LONG_FLIGHT = replace(CALM, mass_scale=1.1, wind_mps=2, gust_mps=0.5)
LONG_FLIGHTS = 8
SPANS = 20
# Each runs from easy to hard.
SWEEPS: dict[str, tuple[str, list[float]]] = {
    "noise (times the usual)": ("noise_scale", [0, 1, 2, 3, 4, 6, 8, 12, 16]),
    "mass, heavier (times nominal)": ("mass_scale", [tenths / 10 for tenths in range(10, 22)]),
    "mass, lighter (times nominal)": ("mass_scale", [tenths / 10 for tenths in range(10, 1, -1)]),
    "wind (m/s)": ("wind_mps", [0, 2, 4, 6, 8, 12, 16, 20, 25, 30, 35, 40]),
    "delay (s)": ("delay_s", [ticks / 50 for ticks in range(16)]),
}


def _fly_long(controller: Controller, minutes: float) -> dict[str, Any]:
    course = partial(figure_of_eight, duration_s=60 * minutes)
    episodes = draw_episodes([course], [LONG_FLIGHT], LONG_FLIGHTS, TEST_SEED, 60 * minutes)
    history: list[torch.Tensor] = []
    flights = fly_episodes(controller, episodes, seed=TEST_SEED, watch=lambda memory: history.append(memory.latent))
    latents = torch.stack(history)
    return {
        "crashes": int(flights.crashed.sum()),
        "largest_latent": float(latents.abs().max()),
        "error_cm": [100 * float(span.square().mean().sqrt()) for span in flights.errors_m.tensor_split(SPANS)],
        "latent_rms": [float(span.square().mean().sqrt()) for span in latents.tensor_split(SPANS)],
    }


def _sweep(controller: Controller, setting: str, values: list[float], episodes: int) -> dict[str, Any]:
    """The limit is the last value before the first with a crash or a mean error over 15 cm."""
    conditions = [replace(CALM, **{setting: value}) for value in values]
    flights = fly_episodes(controller, figures_of_eight(conditions, episodes), seed=TEST_SEED)
    errors_m = flights.rms_error_m.view(len(values), -1).mean(1)
    copes = (errors_m <= TOLERANCE_M) & ~flights.crashed.view(len(values), -1).any(1)
    passed = len(list(takewhile(bool, copes)))
    return {"values": values, "error_cm": (100 * errors_m).tolist(), "limit": values[passed - 1] if passed else None}


def _draw_long(results: dict[str, Any], minutes: float) -> Figure:
    figure, axes = new_figure(2, 1, (8, 4.5), sharex=True)
    for panel, key, label in zip(
        axes, ("error_cm", "latent_rms"), ("RMS error (cm)", "RMS of the latent"), strict=True
    ):
        for name, result in results.items():
            panel.plot((np.arange(SPANS) + 0.5) * minutes / SPANS, result[key], ".-", color=COLOURS[name], label=name)
        panel.set(ylabel=label, ylim=(0, 1.2 * panel.get_ylim()[1]))
    axes[0].legend(frameon=False)
    axes[1].set_xlabel("time (minutes)")
    return figure


def _draw_sweeps(results: dict[str, Any]) -> Figure:
    figure, axes = new_figure(1, len(SWEEPS), (13, 3.4), sharey=True)
    for panel, label in zip(axes, SWEEPS, strict=True):
        for name, sweeps in results.items():
            panel.plot(sweeps[label]["values"], sweeps[label]["error_cm"], ".-", color=COLOURS[name], label=name)
        panel.axhline(100 * TOLERANCE_M, color="0.3", linestyle=":")
        panel.set(xlabel=label, yscale="log")
    axes[0].set_ylabel("RMS error (cm)")
    figure.legend(*axes[0].get_legend_handles_labels(), frameon=False, ncols=len(results), loc="outside upper center")
    return figure


def study_stability(*, minutes: float, episodes: int, progress: Progress) -> Report:
    sweeps, long_flights = {}, {}
    for kind in KINDS:
        controller = load_model(kind).controller
        sweeps[kind] = {label: _sweep(controller, *sweep, episodes) for label, sweep in SWEEPS.items()}
        if kind in ("default", "ppo-latent"):
            long_flights[kind] = _fly_long(controller, minutes)
        progress("flying", len(sweeps), len(KINDS))
    limits = [[label, *(result[label]["limit"] for result in sweeps.values())] for label in SWEEPS]
    drift = [
        [
            kind,
            result["crashes"],
            f"{result['largest_latent']:.3f}",
            *(f"{result[key][1]:.2f} / {result[key][-1]:.2f}" for key in ("latent_rms", "error_cm")),
        ]
        for kind, result in long_flights.items()
    ]
    header = ["pilot", "crashes", "largest latent value", "latent RMS, early / late", "error (cm), early / late"]
    tables = [
        Table("The hardest value flown with no crash and a mean error within 15 cm", ["setting", *sweeps], limits),
        Table(f"{LONG_FLIGHTS} flights of {minutes:g} minutes", header, drift),
    ]
    figures = {"long-flight": _draw_long(long_flights, minutes), "limits": _draw_sweeps(sweeps)}
    return Report({"episodes": episodes, "minutes": minutes, "sweeps": sweeps, "long": long_flights}, tables, figures)
