"""The figure of eight in eleven hard cases, and the recovery from picking up a load."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from homing.flight.controller import Controller
from homing.flight.picture import WANTED_STYLE
from homing.flight.pilots.adaptive import AdaptiveController
from homing.flight.pilots.models import KINDS, load_model
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import Episodes
from homing.flight.simulation.scoring import fly_episodes
from homing.flight.simulation.suites import AUTOPILOT_SUITE, HARD_SUITE, LIMITED_SUITE
from homing.flight.simulation.tasks import FIGURE_OF_EIGHT_S, draw_episodes, figure_of_eight, hold
from homing.flight.vehicle import TICK_S, ticks_in
from homing.progress import Progress
from homing.studies.flight.charts import COLOURS, draw_bars, format_interval, mean_and_interval, new_figure
from homing.studies.flight.conditions import TEST_SEED
from homing.studies.report import Report, Table

NO_NETWORK = "no network"
CLASSICAL = ("observer", "predictor", "pd", NO_NETWORK)
CASES = [*HARD_SUITE, "mean"]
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
        "error_cm": dict(zip(CASES, map(mean_and_interval, [*errors_cm, errors_cm.mean(0)]), strict=True)),
        "crashes": int(flights.crashed.sum()),
        "recovery_s": {"median": float(recoveries_s.median()), "worst": float(recoveries_s.max())},
        "pick_up_peak_cm": 100 * float(pick_up_m[ticks_in(PICK_UP_S) :].amax(0).median()),
    }


def _draw_flights(controllers: dict[str, Controller]) -> Figure:
    episodes = figures_of_eight([LIMITED_SUITE[case] for case in DRAWN_CASES], 1)
    figure, axes = new_figure(len(DRAWN_CASES), len(controllers), (13, 5), sharex=True, sharey=True)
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
    episodes = figures_of_eight([LIMITED_SUITE["pick-up"]], 1)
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


def without_network() -> Controller:
    """The default pilot's identifier, filter and steering, at the gains that its network scales."""
    controller = AdaptiveController().requires_grad_(False)
    controller.get_parameter(f"policy.{len(controller.policy) - 1}.weight").zero_()
    return controller


def _compare(results: dict[str, dict[str, Any]], title: str) -> list[Table]:
    """Adds to each result its ratios to the classical pilot with the lowest mean error."""
    best = min(CLASSICAL, key=lambda name: results[name]["error_cm"]["mean"]["mean"])
    for result in results.values():
        result["baseline"] = best
        result["ratio_to_baseline"] = {
            case: result["error_cm"][case]["mean"] / results[best]["error_cm"][case]["mean"] for case in CASES
        }
    errors = [[case, *(format_interval(result["error_cm"][case], 2) for result in results.values())] for case in CASES]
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
    header = ["pilot", f"mean ÷ {best}'s", f"worst case ÷ {best}'s", "crashes", "pick-up peak (cm)"]
    return [
        Table(f"{title}: RMS error in cm, with 95% intervals", ["case", *results], errors),
        Table(f"{title}: summary", [*header, "back within 5 cm, median / worst (s; 6 is never)"], outcomes),
    ]


def hover_on_autopilots(controller: Controller, episodes: int) -> dict[str, dict[str, float]]:
    """The `hold` task in each case. The rates and the error are RMS over its second half, in the median flight."""
    drawn = draw_episodes([hold], list(AUTOPILOT_SUITE.values()), episodes, TEST_SEED)
    flights, shape = fly_episodes(controller, drawn, seed=TEST_SEED), (len(AUTOPILOT_SUITE), episodes)
    rates_radps, errors_m = (
        series[drawn.ticks // 2 :].square().mean(0).sqrt().view(shape).median(1).values
        for series in (flights.tilt_rates_radps, flights.errors_m)
    )
    return {
        case: {
            "crashes": int(crashed.sum()),
            "rates_degps": float(rate_radps.rad2deg()),
            "error_cm": 100 * float(error_m),
        }
        for case, crashed, rate_radps, error_m in zip(
            AUTOPILOT_SUITE, flights.crashed.view(shape), rates_radps, errors_m, strict=True
        )
    }


def study_hard_suite(*, episodes: int, others: Sequence[Path], progress: Progress) -> Report:
    """Every pilot with and without a limit on angular acceleration, and hovering on models of two autopilots."""
    shipped = {kind: load_model(kind).controller for kind in KINDS}
    controllers = shipped | {NO_NETWORK: without_network()}
    controllers |= {str(path): load_model(path).controller for path in others}
    drawn = [figures_of_eight(list(suite.values()), episodes) for suite in (HARD_SUITE, LIMITED_SUITE)]
    unlimited, limited, hovers = {}, {}, {}
    for name, controller in controllers.items():
        unlimited[name], limited[name] = (_score(controller, flights) for flights in drawn)
        hovers[name] = hover_on_autopilots(controller, episodes)
        progress("flying", len(hovers), len(controllers))

    cell = "{crashes} / {rates_degps:.1f} / {error_cm:.1f}"
    hovering = [[case, *(cell.format(**result[case]) for result in hovers.values())] for case in AUTOPILOT_SUITE]
    tables = [
        *_compare(limited, "With ArduCopter's limit on angular acceleration"),
        *_compare(unlimited, "With no limit"),
        Table("Hovering: crashes / roll and pitch rates (°/s) / error (cm)", ["case", *hovers], hovering),
    ]
    bars = draw_bars(
        CASES, {name: list(result["error_cm"].values()) for name, result in limited.items()}, "RMS error (cm)"
    )
    bars.axes[0].set(ylim=(0.2, 250), yscale="log")
    figures = {"hard-suite": bars, "flights": _draw_flights(shipped), "pick-up": _draw_pick_up(shipped)}
    return Report({"episodes": episodes, "pilots": unlimited, "limited": limited, "hovering": hovers}, tables, figures)
