"""The figure of eight in eleven hard cases, and the recovery from picking up a load."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from homing.flight.controller import Controller
from homing.flight.picture import WANTED_STYLE
from homing.flight.pilots.models import KINDS, load_model
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import Episodes
from homing.flight.simulation.scoring import fly_episodes
from homing.flight.simulation.suites import HARD_SUITE
from homing.flight.simulation.tasks import FIGURE_OF_EIGHT_S, draw_episodes, figure_of_eight
from homing.flight.vehicle import TICK_S, ticks_in
from homing.progress import Progress
from homing.studies.flight.charts import COLOURS, draw_bars, format_interval, mean_and_interval, new_figure
from homing.studies.flight.conditions import TEST_SEED
from homing.studies.report import Report, Table

BASELINE = "observer"
RECOVERED_M = 0.05
PICK_UP_S = HARD_SUITE["pick-up"].bounds("mass_change_at_s")[0]
DRAWN_CASES = ("gusts", "everything")


def figures_of_eight(conditions: Sequence[Condition], each: int) -> Episodes:
    return draw_episodes([figure_of_eight], conditions, each, TEST_SEED, FIGURE_OF_EIGHT_S)


def recovery_times_s(errors_m: torch.Tensor) -> torch.Tensor:
    """From the pick-up until the error (tick, vehicle) is within 5 cm for good."""
    outside = errors_m[ticks_in(PICK_UP_S) :] > RECOVERED_M
    return (outside * torch.arange(1, len(outside) + 1)[:, None]).amax(0) * TICK_S


def _score(controller: Controller, episodes: Episodes) -> dict[str, Any]:
    flights = fly_episodes(controller, episodes, seed=TEST_SEED)
    errors_cm = 100 * flights.rms_error_m.view(len(HARD_SUITE), -1)
    pick_up_m = flights.errors_m.unflatten(1, errors_cm.shape)[:, list(HARD_SUITE).index("pick-up")]
    recoveries_s = recovery_times_s(pick_up_m)
    return {
        "error_cm": dict(
            zip([*HARD_SUITE, "mean"], map(mean_and_interval, [*errors_cm, errors_cm.mean(0)]), strict=True)
        ),
        "crashes": int(flights.crashed.sum()),
        "recovery_s": {"median": float(recoveries_s.median()), "worst": float(recoveries_s.max())},
        "pick_up_peak_cm": 100 * float(pick_up_m[ticks_in(PICK_UP_S) :].amax(0).median()),
    }


def _draw_flights(controllers: dict[str, Controller]) -> Figure:
    episodes = figures_of_eight([HARD_SUITE[case] for case in DRAWN_CASES], 1)
    figure, axes = new_figure(len(DRAWN_CASES), len(controllers), (11, 5), sharex=True, sharey=True)
    for column, (name, controller) in enumerate(controllers.items()):
        flights = fly_episodes(controller, episodes)
        for row, case in enumerate(DRAWN_CASES):
            panel = axes[row, column]
            panel.plot(*episodes.reference[row, :, 0, :2].T, **WANTED_STYLE)
            panel.plot(*flights.positions_m[:, :2, row].T, color=COLOURS[name], linewidth=2)
            outcome = "crashed" if flights.crashed[row] else f"{100 * flights.rms_error_m[row]:.1f} cm"
            panel.set(title=f"{name}: {outcome}", xlim=(-2.7, 2.7), ylim=(-2.7, 2.7), aspect="equal")
            panel.set_ylabel("" if column else f"{case} (m)")
    return figure


def _draw_pick_up(controllers: dict[str, Controller]) -> Figure:
    episodes = figures_of_eight([HARD_SUITE["pick-up"]], 1)
    times_s = np.arange(1, episodes.ticks + 1) * TICK_S
    figure, (errors, *latent_panels) = new_figure(3, 1, (9, 6.5), sharex=True)
    for name, controller in controllers.items():
        memories: list[Any] = []
        flights = fly_episodes(controller, episodes, watch=memories.append)
        errors.plot(times_s, 100 * flights.errors_m[:, 0], color=COLOURS[name], label=name)
        if name in ("default", "ppo-latent"):
            latents = torch.stack([memory.latent[:, 0] for memory in memories])
            panel = latent_panels.pop(0)
            panel.plot(times_s, latents, linewidth=0.6)
            panel.set(ylabel=f"{name}: latent", ylim=(-1.05, 1.05))
    errors.set(ylabel="error (cm)", yscale="log", ylim=(0.1, 100), title=f"40% more mass at {PICK_UP_S:g} s")
    figure.axes[-1].set_xlabel("time (s)")
    figure.legend(frameon=False, ncols=len(controllers), loc="outside lower center")
    return figure


def study_hard_suite(*, episodes: int, others: Sequence[Path], progress: Progress) -> Report:
    shipped = {kind: load_model(kind).controller for kind in KINDS}
    controllers = shipped | {str(path): load_model(path).controller for path in others}
    drawn, results = figures_of_eight(list(HARD_SUITE.values()), episodes), {}
    for name, controller in controllers.items():
        results[name] = _score(controller, drawn)
        progress("flying", len(results), len(controllers))
    cases = [*HARD_SUITE, "mean"]
    for result in results.values():
        baseline = results[BASELINE]["error_cm"]
        result["ratio_to_baseline"] = {
            case: result["error_cm"][case]["mean"] / baseline[case]["mean"] for case in cases
        }

    errors = [[case, *(format_interval(result["error_cm"][case], 2) for result in results.values())] for case in cases]
    outcomes = [
        [
            name,
            f"{result['ratio_to_baseline']['mean']:.3f}",
            f"{max(result['ratio_to_baseline'].values()):.2f}",
            result["crashes"],
            f"{result['pick_up_peak_cm']:.1f}",
            "{median:.2f} / {worst:.2f}".format(**result["recovery_s"]),
        ]
        for name, result in results.items()
    ]
    header = ["pilot", "mean ÷ observer's", "worst case ÷ observer's", "crashes", "pick-up peak (cm)"]
    tables = [
        Table("RMS error in cm, with 95% intervals", ["case", *results], errors),
        Table("Summary", [*header, "back within 5 cm, median / worst (s; 6 is never)"], outcomes),
    ]
    bars = draw_bars(cases, {kind: list(results[kind]["error_cm"].values()) for kind in KINDS}, "RMS error (cm)")
    bars.axes[0].set(ylim=(0.2, 250), yscale="log")
    figures = {"hard-suite": bars, "flights": _draw_flights(shipped), "pick-up": _draw_pick_up(shipped)}
    return Report({"episodes": episodes, "pilots": results}, tables, figures)
