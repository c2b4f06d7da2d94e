"""DAgger for the planner: on corrected routes, mixed with the source data."""

import copy
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import torch

from homing.errors import InputError
from homing.language.encoder import EncodedText, load_encoder
from homing.learning.corpus import Corpus
from homing.learning.corrections import Correction, corrections_in
from homing.learning.experts import ExpertKind
from homing.learning.planner.lessons import Journey
from homing.learning.planner.optimising import Optimiser
from homing.learning.planner.rollouts import Expert, Rollout, sample_moves
from homing.learning.schedules import Schedule, shuffled_forever
from homing.navigation.memory import Memory
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.model import Model
from homing.navigation.planner.sights import Sights
from homing.progress import Progress, silent

_FORCED, _SAMPLED = (12, 3), (4, 1)
"""The trips of an iteration: on corrections, and on source episodes."""
CORRECTIONS_PER_ITERATION = _FORCED[0] + _SAMPLED[0]
_LEARNING_RATE, _WEIGHT_DECAY = 2e-3, 0.01
_MOST_PLACES, _MOST_DECISIONS = 48, 6


def dagger(
    model: Model,
    corrections: Sequence[Correction],
    source: Corpus | None,
    *,
    expert: ExpertKind = "spl",
    iterations: int,
    seed: int = 0,
    device: torch.device | None = None,
    progress: Progress = silent,
) -> Model:
    """A new model. As in the default adaptation, only the first member of an ensemble is trained.

    A teacher-forced trip has the whole discovered map, on which the expert's route is one decision. A sampled trip has
    a random share of it, from nothing to everything, and follows the planner's own moves.
    """
    if not corrections:
        raise InputError("DAgger needs at least one correction.")
    network, rng = copy.deepcopy(model.network).to(device).eval(), random.Random(seed)
    student, examples = network.first_member(), [corrections, corrections_in(source) if source else []]
    charts = charts_of(model, (memory for some in examples for *_, memory in some))
    experts = {chart: Expert(expert, chart) for chart in charts.values()}
    streams = [shuffled_forever(some, rng) for some in examples]
    sights = charts[corrections[0][2]].sights
    optimiser = Optimiser(student, sights, Schedule(iterations, _LEARNING_RATE), _WEIGHT_DECAY)

    def draw(counts: tuple[int, int]) -> tuple[list[EncodedText], list[Journey]]:
        drawn = [each for stream, count in zip(streams, counts, strict=True) for each in islice(stream, count)]
        return [encode_once(request.text) for request, *_ in drawn], [
            Journey(charts[memory], request.start, request.heading_deg, route[-1]) for request, route, memory in drawn
        ]

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        for iteration in range(iterations):
            texts, journeys = draw(_FORCED)
            exercises = [[journey.on_whole_map(rng, _MOST_PLACES)] for journey in journeys]
            sampled_texts, journeys = draw(_SAMPLED)
            rollouts = [Rollout(each, experts[each.chart], _some_of(each.chart.memory, rng)) for each in journeys]
            sample_moves(student, sampled_texts, rollouts, _MOST_DECISIONS, rng)
            exercises += [rollout.exercises(rng, _MOST_PLACES) for rollout in rollouts]
            optimiser.step(iteration, texts + sampled_texts, exercises)
            progress("Adapting", iteration + 1, iterations)
    return replace(model, network=network, training={"adapted_on": len(corrections), "expert": expert})


def charts_of(model: Model, memories: Iterable[Memory]) -> dict[Memory, Chart]:
    """Charts that share one table of sights, so that a batch may mix buildings."""
    distinct = dict.fromkeys(memories)
    places = sum(len(memory.visited) for memory in distinct)
    sights = Sights(load_encoder(), torch.bfloat16, places, model.network.config.feature_width)
    return {memory: Chart(memory, sights) for memory in distinct}


@lru_cache(maxsize=2**15)
def encode_once(text: str) -> EncodedText:
    """Alone, because a text's states differ in their last bits with the batch that it is in."""
    return load_encoder().encode([text], torch.bfloat16)[0]


def _some_of(memory: Memory, rng: random.Random) -> set[str]:
    share = rng.random()
    return {place for place in memory.visited if rng.random() < share}
