"""Training DUET or GR-DUET on recorded episodes."""

import io
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from homing.files import write_atomically
from homing.language.encoder import load_encoder
from homing.learning.checkpoints import CHECKPOINT_FILE, check_same_run, read_checkpoint
from homing.learning.corpus import HELD_OUT_SHARE, Corpus
from homing.learning.duet.initial import initialise
from homing.learning.duet.lessons import Lesson, source_lessons
from homing.learning.duet.presets import Preset
from homing.learning.duet.processes import Team, join_team
from homing.learning.duet.rollouts import Recollection
from homing.learning.duet.trainer import Trainer, batch_pairs
from homing.learning.logistic import fit_logistic
from homing.learning.replay import Replay
from homing.navigation.duet.model import DuetModel
from homing.navigation.duet.navigator import GrDuet
from homing.navigation.duet.network import DuetNetwork
from homing.navigation.duet.senses import Senses
from homing.navigation.model_folders import CONFIG_FILE
from homing.navigation.planner.calibration import log_odds
from homing.navigation.runs import MapMode, arrived, run_episodes, shuffled
from homing.progress import Progress, silent

_HELD_OUT_TRIPS = 1000
_PANORAMAS_TO_START_FROM = 1000


def train_duet(
    corpus: Corpus,
    preset: Preset,
    folder: Path,
    *,
    start: DuetModel | None = None,
    seed: int = 0,
    device: torch.device | None = None,
    progress: Progress = silent,
) -> DuetModel | None:
    """Train into a folder, from nothing or from `start`. The same call resumes, and ends with the same weights.

    Under `torchrun` every process calls this, and all but the first are given None.
    """
    with join_team(device or torch.device("cpu")) as team, torch.random.fork_rng():
        progress = silent if team.rank else progress
        record = {
            **asdict(preset.recipe),
            "iterations": preset.iterations,
            "seed": seed,
            "processes": team.size,
            "start": start.fingerprint() if start else asdict(preset.network),
            "recorded_episodes": corpus.fingerprint(),
        }
        if (folder / CONFIG_FILE).exists():
            model = DuetModel.load(folder)
            check_same_run(model.training, record, f"{folder} already holds a model")
            return None if team.rank else model
        checkpoint = read_checkpoint(folder / CHECKPOINT_FILE, record)
        folder.mkdir(parents=True, exist_ok=True)

        torch.manual_seed(seed)
        model = start.copy() if start else DuetModel(DuetNetwork(preset.network))
        reads_captions = model.network.config.reads_captions
        if reads_captions and not start:
            model.encoder_fingerprint = load_encoder().fingerprint
        senses = Senses(model)
        learned, held_out = corpus.split(HELD_OUT_SHARE)
        lessons = source_lessons(learned + learned.mirrored() if reads_captions else learned, senses, progress)
        if not start:
            spread = lessons[:: 1 + len(lessons) // _PANORAMAS_TO_START_FROM]
            initialise(model.network, [lesson.ground.panorama(lesson.route[0]) for lesson in spread])
        network = model.network.to(team.device).eval()
        trainer = Trainer(network, senses, preset.recipe, preset.iterations, f"{seed} process {team.rank}")
        _fit(trainer, lessons, preset, team, seed, checkpoint, folder / CHECKPOINT_FILE, progress)
    if team.rank:
        return None
    mode = MapMode.RETAINED if preset.recipe.trips_remembered else MapMode.FRESH
    model.calibration, success_percent = _calibrate(model, held_out, mode, progress)
    model.training = record | {"held_out_sr": {mode.value: success_percent}}
    model.replay = Replay(learned.sample(6, 400), held_out.sample(4, 200)).to_bytes() if reads_captions else None
    model.save(folder)
    (folder / CHECKPOINT_FILE).unlink()
    return model


def _fit(
    trainer: Trainer,
    lessons: Sequence[Lesson],
    preset: Preset,
    team: Team,
    seed: int,
    checkpoint: dict[str, Any],
    checkpoint_path: Path,
    progress: Progress,
) -> None:
    network, grounds = trainer.learner.network, {lesson.ground.name: lesson.ground for lesson in lessons}
    if checkpoint["step"]:
        network.load_state_dict(checkpoint.pop("network"))
        for optimiser, state in zip(trainer.optimisers, checkpoint.pop("optimisers"), strict=True):
            optimiser.load_state_dict(state)
        for name, (places, trips) in checkpoint["recollections"][team.rank].items():
            trainer.recollections[grounds[name]] = Recollection(grounds[name], places, trips)
    trainer.loss_of = team.synchronised(trainer.learner)
    own_batches = islice(batch_pairs(lessons, preset.recipe, str(seed)), team.rank, None, team.size)
    for done, batches in islice(enumerate(own_batches, 1), checkpoint["step"], preset.iterations):
        trainer.iterate(done - 1, *batches)
        if done % preset.iterations_per_checkpoint == 0 or done == preset.iterations:
            remembered = {ground.name: (each.places, each.trips) for ground, each in trainer.recollections.items()}
            state = {
                "step": done,
                "network": network.state_dict(),
                "optimisers": [optimiser.state_dict() for optimiser in trainer.optimisers],
                "recollections": team.gather(remembered),
            }
            if not team.rank:
                torch.save(checkpoint | state, content := io.BytesIO())
                write_atomically(checkpoint_path, content.getvalue())
        progress("Training", done, preset.iterations)


def _calibrate(
    model: DuetModel, held_out: Corpus, mode: MapMode, progress: Progress
) -> tuple[tuple[float, float], float]:
    """The calibration, and the success rate on the episodes that it was fitted on."""
    episodes = shuffled(held_out.episodes, 0)[:_HELD_OUT_TRIPS]
    navigator = GrDuet(replace(model, calibration=(1.0, 0.0)), model.network.device)
    trips = run_episodes(navigator, episodes, held_out.buildings, mode, progress)
    successes = [arrived(held_out.buildings[each.scan], trips[each.id].route[-1], each.goal) for each in episodes]
    odds = [[log_odds(trip.confidence)] for trip in trips.values()]
    slope, intercept = fit_logistic(odds, successes, prior=[1.0, 0.0], prior_weight=4.0)
    return (slope, intercept), 100 * float(np.mean(successes))
