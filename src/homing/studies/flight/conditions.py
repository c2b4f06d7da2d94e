"""The paper's comparison: five tasks under 13 conditions, and the ablations of its latent."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy import stats

from homing.flight.controller import Controller
from homing.flight.pilots.models import PilotModel, load_model, save_model
from homing.flight.pilots.paper import STEP_SIZE, PaperController
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import Episodes
from homing.flight.simulation.scoring import fly_episodes
from homing.flight.simulation.suites import IN_DISTRIBUTION, OUT_OF_DISTRIBUTION, PAPER_SUITE
from homing.flight.simulation.tasks import TASKS, draw_episodes, hold
from homing.flight.training.trainers import train_pilot
from homing.flight.trajectory import Array
from homing.flight.vehicle import ticks_in
from homing.progress import Progress
from homing.studies.flight.charts import COLOURS, draw_bars, format_interval, mean_and_interval, new_figure
from homing.studies.report import Report, Table

TEST_SEED = 20_000
GROUPS = {
    **{name: slice(index, index + 1) for index, name in enumerate(PAPER_SUITE)},
    "in distribution": slice(len(IN_DISTRIBUTION)),
    "out of distribution": slice(len(IN_DISTRIBUTION), None),
}


def trained_seeds(kind: str, folder: Path, seeds: int, budget: float, progress: Progress) -> list[PilotModel]:
    """Train those that `folder` lacks, so that an interrupted study resumes and two studies share their pilots."""
    paths = [folder / f"{kind}-budget{budget:g}-seed{seed}.safetensors" for seed in range(seeds)]
    for seed, path in enumerate(paths):
        progress(f"training {kind}", seed, seeds)
        if not path.exists():
            save_model(train_pilot(kind, seed=seed, budget=budget), path)
    progress(f"training {kind}", seeds, seeds)
    return [load_model(path) for path in paths]


def count_successes(controller: Controller, episodes: Episodes) -> Array:
    """(condition, task)."""
    flights = fly_episodes(controller, episodes, seed=TEST_SEED)
    by_task = [flights.succeeded(task).view(len(PAPER_SUITE), len(TASKS), -1)[:, i] for i, task in enumerate(TASKS)]
    return torch.stack(by_task, dim=1).sum(2).double().numpy()


def _success_percent(counts: Array, each: int) -> dict[str, Any]:
    """Over the seeds of (seed, ...) counts. A single seed gets the wider side of Wilson's interval over episodes."""
    estimate = mean_and_interval(100 * counts.reshape(len(counts), -1).mean(1) / each)
    if len(counts) == 1:
        low, high = stats.binomtest(int(counts.sum()), counts.size * each).proportion_ci(method="wilson")
        share = counts.mean() / each
        estimate["half_width"] = 100 * float(max(share - low, high - share))
    return estimate


def _compare(pilots: dict[str, Sequence[Controller]], each: int, progress: Progress) -> dict[str, Any]:
    episodes = draw_episodes(list(TASKS.values()), list(PAPER_SUITE.values()), each, TEST_SEED)
    results = {}
    for done, (name, controllers) in enumerate(pilots.items()):
        counts = np.stack([count_successes(controller, episodes) for controller in controllers])
        results[name] = {
            "success": {group: _success_percent(counts[:, rows], each) for group, rows in GROUPS.items()},
            "success_by_task": {
                group: {task: _success_percent(counts[:, rows, i], each) for i, task in enumerate(TASKS)}
                for group, rows in GROUPS.items()
            },
            "success_by_seed": {
                group: (100 * counts[:, rows].mean((1, 2)) / each).tolist() for group, rows in GROUPS.items()
            },
        }
        progress("flying", done + 1, len(pilots))
    return results


def _summarise(results: dict[str, Any], groups: Sequence[str]) -> tuple[Table, Figure]:
    rows = [[group, *(format_interval(result["success"][group]) for result in results.values())] for group in groups]
    series = {name: [result["success"][group] for group in groups] for name, result in results.items()}
    figure = draw_bars(groups, series, "success (%)")
    figure.axes[0].set_ylim(0, 105)
    return Table("Success in %, with 95% intervals", ["condition", *results], rows), figure


def _draw_training(models: dict[str, list[PilotModel]]) -> Figure:
    figure, axes = new_figure(1, 3, (11, 3.5))
    panels = {"ppo-latent": (0, 1), "ppo-mlp": (0, 1), "default": (2,)}
    for kind, indices in panels.items():
        for index in indices:
            key, scale = ("reward", 1) if index == 0 else ("error_m", 100)
            for seed, model in enumerate(models[kind]):
                steps, values = np.array([(point["steps"], point[key]) for point in model.config.curve]).T
                axes[index].plot(steps / 1e6, scale * values, color=COLOURS[kind], lw=1, label=None if seed else kind)
            axes[index].set(xlabel="million steps", ylabel="reward per step" if index == 0 else "median error (cm)")
            axes[index].set_yscale("log" if index else "linear")
            axes[index].legend(frameon=False)
    return figure


def study_conditions(folder: Path, *, seeds: int, episodes: int, budget: float, progress: Progress) -> Report:
    models = {kind: trained_seeds(kind, folder, seeds, budget, progress) for kind in ("ppo-latent", "ppo-mlp")}
    models = {kind: [load_model(kind)] for kind in ("default", "observer", "pd")} | models
    results = _compare(
        {kind: [model.controller for model in kept] for kind, kept in models.items()}, episodes, progress
    )
    gaps = {
        group: mean_and_interval(
            np.subtract(*(results[kind]["success_by_seed"][group] for kind in ("ppo-latent", "ppo-mlp")))
        )
        for group in list(GROUPS)[-2:]
    }
    table, figure = _summarise(results, list(GROUPS))
    by_task = [
        [name, group, *(format_interval(result["success_by_task"][group][task]) for task in TASKS)]
        for name, result in results.items()
        for group in gaps
    ]
    tables = [
        table,
        Table("By task", ["pilot", "conditions", *TASKS], by_task),
        Table(
            "ppo-latent less ppo-mlp",
            ["conditions", "points"],
            [[key, format_interval(gap)] for key, gap in gaps.items()],
        ),
    ]
    document = {"seeds": seeds, "episodes": episodes, "budget": budget, "pilots": results, "latent_less_mlp": gaps}
    return Report(document, tables, {"conditions": figure, "training-curves": _draw_training(models)})


def with_step_size(controller: Controller, step_size: float, first_latent: torch.Tensor | None = None) -> Controller:
    assert isinstance(controller, PaperController)
    variant = deepcopy(controller)
    variant.step_size = step_size
    variant.first_latent = controller.first_latent if first_latent is None else first_latent
    return variant


def nominal_latent(controller: Controller) -> torch.Tensor:
    """Where the latent settles in a nominal hover."""
    latents: list[torch.Tensor] = []
    episodes = draw_episodes([hold], [Condition()], 20, TEST_SEED + 1)
    fly_episodes(controller, episodes, watch=lambda memory: latents.append(memory.latent))
    return torch.stack(latents[-ticks_in(1.0) :]).mean((0, 2))[:, None]


def study_ablations(folder: Path, *, seeds: int, episodes: int, budget: float, progress: Progress) -> Report:
    trained = [model.controller for model in trained_seeds("ppo-latent", folder, seeds, budget, progress)]
    pilots: dict[str, Sequence[Controller]] = {
        f"alpha {size:g}": [with_step_size(controller, size) for controller in trained] for size in (0, 0.02, STEP_SIZE)
    }
    pilots["frozen at nominal"] = [with_step_size(controller, 0, nominal_latent(controller)) for controller in trained]
    results = _compare(pilots, episodes, progress)
    table, figure = _summarise(results, [*OUT_OF_DISTRIBUTION, *list(GROUPS)[-2:]])
    document = {"seeds": seeds, "episodes": episodes, "budget": budget, "variants": results}
    return Report(document, [table], {"ablations": figure})
