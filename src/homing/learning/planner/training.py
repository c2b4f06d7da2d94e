"""Training a planner from nothing."""

import io
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any

import torch

from homing.files import write_atomically
from homing.language.encoder import load_encoder
from homing.learning.checkpoints import CHECKPOINT_FILE, check_same_run, read_checkpoint
from homing.learning.corpus import HELD_OUT_SHARE, Corpus
from homing.learning.planner.calibrating import calibrate
from homing.learning.planner.lessons import Exercise, Journey, Lesson, lessons_of
from homing.learning.planner.optimising import Optimiser
from homing.learning.recall.fitting import refit_recall
from homing.learning.replay import Replay
from homing.learning.schedules import Schedule
from homing.navigation.planner.calibration import Calibration
from homing.navigation.planner.model import CONFIG_FILE, Model
from homing.navigation.planner.network import NetworkConfig, RouteNetwork
from homing.navigation.planner.sights import Sights
from homing.progress import Progress, silent

_CHECKPOINT_INTERVAL_S = 10
_BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    seed: int = 0
    epochs: int = 6
    generated_buildings: int = 0
    batch_size: int = 64
    learning_rate: float = 2.5e-3
    weight_decay: float = 0.05
    held_out_share: float = HELD_OUT_SHARE
    most_places: int = 48
    patchy_map_share: float = 0.2
    no_heading_share: float = 0.04
    network: NetworkConfig = NetworkConfig()  # noqa: RUF009, it is frozen


def train_planner(
    recorded: Corpus | None, config: TrainingConfig, folder: Path, device: torch.device, progress: Progress = silent
) -> Model:
    """Train into a folder. The same call resumes after an interruption, and ends with the same weights."""
    if not recorded:  # generated episodes are plentiful, so learning them quickly matters more than overfitting
        config = replace(config, network=replace(config.network, dropout=config.network.dropout / 2))
    record = {**asdict(config), "recorded_episodes": recorded and recorded.fingerprint()}
    if (folder / CONFIG_FILE).exists():
        model = Model.load(folder)
        check_same_run(model.training, record, f"{folder} already holds a model")
        return model
    checkpoint = read_checkpoint(folder / CHECKPOINT_FILE, record)
    folder.mkdir(parents=True, exist_ok=True)

    encoder, generated = load_encoder(), Corpus.generated(range(config.generated_buildings))
    if recorded:
        learned, held_out = recorded.split(config.held_out_share)
        # Recorded episodes are few, so every other time each is seen in a mirror.
        corpora = [learned, learned.mirrored(), generated]
    else:
        learned, held_out = generated.split(config.held_out_share)
        corpora = [learned]
    sights = Sights(
        encoder, torch.bfloat16, sum(corpus.place_count() for corpus in corpora), config.network.feature_width
    )
    lessons = lessons_of(sum(corpora[1:], corpora[0]), load_encoder(device), sights, progress)
    pairs = len(learned.episodes) if recorded else 0
    variants = [*zip(lessons[:pairs], lessons[pairs : 2 * pairs], strict=True), *zip(lessons[2 * pairs :])]

    with torch.random.fork_rng():
        torch.manual_seed(config.seed)
        network = RouteNetwork(config.network).to(device)
        _fit(network, sights, variants, config, checkpoint, folder / CHECKPOINT_FILE, progress)
    model = Model(network.eval(), Calibration(), encoder.fingerprint, record)
    model.calibration, record["held_out_sr"] = calibrate(model, held_out, progress)
    if not config.network.feature_width:  # sites hold words, so only models that read words are adapted
        model.replay = Replay(learned.sample(6, 400), held_out.sample(4, 200)).to_bytes()
        model.recall = refit_recall(model, held_out.sample(12, 1200), progress)
    model.save(folder)
    (folder / CHECKPOINT_FILE).unlink()
    return model


def _fit(
    network: RouteNetwork,
    sights: Sights,
    variants: Sequence[Sequence[Lesson]],
    config: TrainingConfig,
    checkpoint: dict[str, Any],
    checkpoint_path: Path,
    progress: Progress,
) -> None:
    steps = config.epochs * -(-len(variants) // config.batch_size)
    optimiser = Optimiser(network, sights, Schedule(steps, config.learning_rate), config.weight_decay, muon=True)
    if checkpoint["step"]:
        network.load_state_dict(checkpoint["network"])
        for part, state in zip(optimiser.parts, checkpoint["optimisers"], strict=True):
            part.load_state_dict(state)
    saved_s = monotonic()
    for step, batch in islice(enumerate(_batches(variants, config)), checkpoint["step"], None):
        # Each step has its own seed, so a resumed run draws what an unbroken one would.
        rng = random.Random(f"{config.seed} step {step}")
        torch.manual_seed(rng.getrandbits(63))
        optimiser.step(
            step, [lesson.text for lesson in batch], [_exercises(each.journey, config, rng) for each in batch]
        )
        if monotonic() - saved_s > _CHECKPOINT_INTERVAL_S or step in (0, steps - 1):
            states = [part.state_dict() for part in optimiser.parts]
            state = {"step": step + 1, "network": network.state_dict(), "optimisers": states}
            torch.save(checkpoint | state, content := io.BytesIO())
            write_atomically(checkpoint_path, content.getvalue())
            saved_s = monotonic()
        progress("Training", step + 1, steps)


def _batches(variants: Sequence[Sequence[Lesson]], config: TrainingConfig) -> Iterator[list[Lesson]]:
    """Texts of like length go together, so that little of a batch is padding."""
    rng, size = random.Random(config.seed), config.batch_size
    for epoch in range(config.epochs):
        lessons = [some[(number + epoch) % len(some)] for number, some in enumerate(variants)]
        rng.shuffle(lessons)
        batches = []
        for first in range(0, len(lessons), size * _BATCHES_SORTED_TOGETHER):
            group = lessons[first : first + size * _BATCHES_SORTED_TOGETHER]
            group.sort(key=lambda lesson: len(lesson.text.token_ids))
            batches += [group[offset : offset + size] for offset in range(0, len(group), size)]
        rng.shuffle(batches)
        yield from batches


def _exercises(journey: Journey, config: TrainingConfig, rng: random.Random) -> list[Exercise]:
    if rng.random() < config.no_heading_share:
        journey = Journey(journey.chart, journey.start, None, journey.goal)
    on_large_map = journey.on_patchy_map if rng.random() < config.patchy_map_share else journey.on_whole_map
    return [on_large_map(rng, config.most_places), journey.on_first_visit(rng)]
