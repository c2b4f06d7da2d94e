"""How fast GR-DUET decides and trains, beside the figures of its published code."""

import resource
import sys
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
import torch

from homing.errors import InputError
from homing.hardware import matrix_dtype
from homing.learning.corpus import Corpus
from homing.learning.duet.lessons import source_lessons
from homing.learning.duet.presets import PUBLISHED_ADAPTATION
from homing.learning.duet.rollouts import Recollection
from homing.learning.duet.trainer import Trainer, batch_pairs
from homing.navigation.duet.config import DuetConfig
from homing.navigation.duet.model import DuetModel
from homing.navigation.duet.navigator import GrDuet
from homing.navigation.duet.network import DuetNetwork
from homing.navigation.duet.senses import Senses
from homing.navigation.episodes import Episode
from homing.navigation.memory import Memory, observe
from homing.navigation.runs import shuffled
from homing.navigation.scoring import score
from homing.navigation.trips import Walk
from homing.progress import Progress, silent
from homing.studies.report import Report, Table
from homing.studies.speed.timing import RSS_UNITS_PER_MB
from homing.world.building import PANORAMA_VIEWS, Building

FULL = DuetConfig()
SMALL = DuetConfig(
    hidden_size=128, num_attention_heads=4, intermediate_size=512, num_l_layers=2, num_pano_layers=1, num_x_layers=2
)
REFERENCE_GFLOP_PER_S = 88.0
STAGE_EPISODES = 30_000


class _Row(NamedTuple):
    title: str
    reference: float
    more_is_better: bool


_ROWS = {
    "full_decision_ms": _Row("Full size, ms a decision", 157, False),
    "small_decision_ms": _Row("Small, ms a decision", 14, False),
    "small_rollouts_per_s": _Row("Small, DAgger rollouts a second, batch 2", 1.7, True),
    "full_training_peak_gb": _Row("Full size, peak GB in training, batch 2", 7.1, False),
    "scored_episodes_per_s": _Row("Scoring, episodes a second", 7770, True),
}


def study_duet_speed(corpus: Corpus, scan: str, device: torch.device, progress: Progress = silent) -> Report:
    """Random weights and image features, in one real building that is wholly in memory. A CPU uses one thread."""
    if scan not in corpus.buildings:
        raise InputError(f"The episodes have no scan {scan!r}. Choose from {', '.join(corpus.buildings)}.")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    here = corpus.where(lambda episode: episode.scan == scan)
    building, episodes = _with_random_features(here.buildings[scan]), shuffled(here.episodes, 0)
    results: dict[str, float] = {"places": len(building.places)}
    if device.type == "cuda":
        return _stage_on_gpu(building, episodes, device, results, progress)

    results["full_rollouts_per_s"] = _rollouts_per_s(FULL, building, episodes, device, 2, progress)
    results["full_training_peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_UNITS_PER_MB / 1000
    results["full_decision_ms"] = _decision_ms(FULL, building, episodes[:12], device, progress)
    results["small_decision_ms"] = _decision_ms(SMALL, building, episodes[:60], device, progress)
    results["small_rollouts_per_s"] = _rollouts_per_s(SMALL, building, episodes, device, 40, progress)
    results["scored_episodes_per_s"] = _scored_per_s(corpus)
    matrix = torch.randn(1024, 1024)
    results["gflop_per_s"] = 2 * len(matrix) ** 3 / _fastest_s(lambda: matrix @ matrix) / 1e9

    rows = []
    for name, row in _ROWS.items():
        ratio = results[name] / row.reference if row.more_is_better else row.reference / results[name]
        corrected = "" if name.endswith("_gb") else f"{ratio * REFERENCE_GFLOP_PER_S / results['gflop_per_s']:.1f}"
        rows.append([row.title, f"{results[name]:,.1f}", f"{row.reference:,}", f"{ratio:.1f}", corrected])
    rows.append(["float32 products, GFLOP/s", f"{results['gflop_per_s']:.0f}", f"{REFERENCE_GFLOP_PER_S:.0f}", "", ""])
    title = f"One core, {len(building.places)} places in memory, training in {_precision(device)}"
    header = ["Measure", "Homing", "Reference, on another machine", "Times better", "Corrected for GFLOP/s"]
    return Report({**results, "training_precision": _precision(device)}, [Table(title, header, rows)])


def _stage_on_gpu(
    building: Building, episodes: list[Episode], device: torch.device, results: dict[str, float], progress: Progress
) -> Report:
    results["full_rollouts_per_s"] = rate = _rollouts_per_s(FULL, building, episodes, device, 60, progress)
    results["stage_minutes"] = STAGE_EPISODES / rate / 60
    results["full_training_peak_gb"] = torch.cuda.max_memory_allocated(device) / 1e9
    results["full_decision_ms"] = _decision_ms(FULL, building, episodes[:30], device, progress)
    titles = {
        "full_rollouts_per_s": "DAgger rollouts a second, batch 2",
        "stage_minutes": f"Minutes for {STAGE_EPISODES:,} rollouts at that rate",
        "full_training_peak_gb": "Peak GB of GPU memory in training",
        "full_decision_ms": "ms a decision",
    }
    gpu = torch.cuda.get_device_name(device)
    title = f"Full size on {gpu}, {len(building.places)} places in memory, training in {_precision(device)}"
    table = Table(title, ["Measure", "Homing"], [[text, f"{results[name]:.1f}"] for name, text in titles.items()])
    return Report({**results, "gpu": gpu, "training_precision": _precision(device)}, [table])


def _precision(device: torch.device) -> str:
    return str(matrix_dtype(device)).removeprefix("torch.")


def _with_random_features(building: Building) -> Building:
    rng, shape = np.random.default_rng(0), (len(PANORAMA_VIEWS), FULL.image_feat_size)
    places = (replace(place, features=rng.standard_normal(shape, np.float32)) for place in building.places.values())
    return building.with_places(places)


def _untrained(config: DuetConfig, device: torch.device) -> DuetModel:
    torch.manual_seed(0)
    return DuetModel(DuetNetwork(config).to(device).eval())


def _clock(device: torch.device) -> Callable[[], float]:
    """On a CPU, the time that this process ran, so that other programs count for little."""
    return process_time if device.type == "cpu" else perf_counter


def _decision_ms(
    config: DuetConfig, building: Building, episodes: list[Episode], device: torch.device, progress: Progress
) -> float:
    """Reading the instruction is included. The first trip, which encodes the remembered places, is not."""
    navigator, memory, now = GrDuet(_untrained(config, device), device), Memory.of(building), _clock(device)
    decisions, started_s = 0, 0.0
    for number, episode in enumerate(episodes, 1):
        walk, stopped = Walk(navigator, episode.request(), memory), False
        while not stopped:
            stopped, decisions = walk.step(observe(building, walk.route[-1])).stop, decisions + 1
        if number == 1:
            decisions, started_s = 0, now()
        progress(f"Trips, hidden size {config.hidden_size}", number, len(episodes))
    return 1000 * (now() - started_s) / max(decisions, 1)


def _rollouts_per_s(
    config: DuetConfig,
    building: Building,
    episodes: list[Episode],
    device: torch.device,
    iterations: int,
    progress: Progress,
) -> float:
    """Whole iterations, with dropout and the optimiser's step. The first tenth of them, at least one, warm up."""
    model, recipe = _untrained(config, device), replace(PUBLISHED_ADAPTATION, trips_remembered=sys.maxsize)
    senses, now, warm_up = Senses(model), _clock(device), max(1, iterations // 10)
    lessons = source_lessons(Corpus({building.name: building}, episodes), senses)
    trainer = Trainer(model.network, senses, recipe, iterations, "0")
    trainer.recollections[lessons[0].ground] = Recollection(lessons[0].ground, building.places)
    ends_s = []
    for number, batches in zip(range(iterations), batch_pairs(lessons, recipe, "0"), strict=False):
        trainer.iterate(number, *batches)
        ends_s.append(now())
        progress(f"DAgger, hidden size {config.hidden_size}", number + 1, iterations)
    return 2 * recipe.batch_size * (iterations - warm_up) / (ends_s[-1] - ends_s[warm_up - 1])


def _scored_per_s(corpus: Corpus) -> float:
    """All of `homing score` but reading files, on routes that turn back halfway before they go on."""
    routes = {}
    for episode in corpus.episodes:
        half = list(episode.path[: len(episode.path) // 2 + 1])
        routes[episode.id] = [*half, *half[-2::-1], *episode.path[1:]]
    return len(routes) / _fastest_s(lambda: score(corpus.episodes, routes, corpus.buildings))


def _fastest_s(job: Callable[[], object]) -> float:
    times_s = []
    for _ in range(10):
        started_s = process_time()
        job()
        times_s.append(process_time() - started_s)
    return min(times_s)
