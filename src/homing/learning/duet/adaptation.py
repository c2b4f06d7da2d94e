"""Adapting a DUET model to corrections: the third stage of the paper's method."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from homing.errors import InputError
from homing.learning.corpus import Corpus
from homing.learning.corrections import Correction
from homing.learning.duet.lessons import corrected_lessons, source_lessons
from homing.learning.duet.presets import PUBLISHED_ADAPTATION, SMALL_ADAPTATION
from homing.learning.duet.trainer import Recipe, Trainer, batch_pairs
from homing.learning.experts import ExpertKind
from homing.learning.replay import Replay
from homing.navigation.duet.model import DuetModel
from homing.navigation.duet.senses import Senses
from homing.progress import Progress, silent

_PASSES = 4
_LEAST_ITERATIONS = 10


def dagger(
    model: DuetModel,
    corrections: Sequence[Correction],
    source: Corpus | None = None,
    *,
    expert: ExpertKind = "spl",
    iterations: int | None = None,
    seed: int = 0,
    device: torch.device | None = None,
    progress: Progress = silent,
    recipe: Recipe | None = None,
) -> DuetModel:
    """A new model that has learned the corrected routes. The model and the memories given are left as they are.

    Each correction is a request, the route that it should have led to, and the memory that holds that route. Rollouts
    move, and the expert plans, on that memory alone. Corrections from one building should share one `Memory`.

    An iteration teacher-forces one batch and samples another. Iterations on the corrections alternate with iterations
    on `source`, which defaults to the replay data that the model carries, if any. `iterations` counts both kinds, and
    defaults to four passes over the corrections. `recipe` defaults to the small preset's for a model that reads
    captions, and otherwise to the paper's.
    """
    if not corrections:
        raise InputError("There are no corrections to learn from.")
    recipe = recipe or (SMALL_ADAPTATION if model.network.config.reads_captions else PUBLISHED_ADAPTATION)
    recipe, adapted = replace(recipe, expert=expert), model.copy()
    if source is None and model.replay:
        source = Replay.from_bytes(model.replay).rehearsal
    senses = Senses(adapted)
    streams = [batch_pairs(corrected_lessons(corrections, senses), recipe, f"{seed} corrections")]
    if iterations is None:
        iterations = max(_LEAST_ITERATIONS, _PASSES * len(corrections) // (2 * recipe.batch_size)) * (1 + bool(source))
    if source and source.episodes:
        needed = source.sample(len(source.buildings), (iterations + 1) * recipe.batch_size)
        streams.append(batch_pairs(source_lessons(needed, senses), recipe, f"{seed} source"))
    with torch.random.fork_rng():
        trainer = Trainer(adapted.network.to(device or "cpu").eval(), senses, recipe, iterations, str(seed))
        for number in range(iterations):
            trainer.iterate(number, *next(streams[number % len(streams)]))
            progress("Adapting", number + 1, iterations)
    adapted.training = model.training | {"adapted_on_corrections": len(corrections)}
    return adapted
