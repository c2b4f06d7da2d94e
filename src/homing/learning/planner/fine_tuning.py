"""Teaching a network corrections in one or more buildings, without teaching it to expect them."""

import copy
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from homing.grounding.feedback import Feedback
from homing.language.encoder import EncodedText, load_encoder
from homing.learning.planner.lessons import Exercise, Journey, Lesson, encode_in_bulk, lessons_of, thin_out
from homing.learning.planner.optimising import Optimiser, logits_of
from homing.learning.replay import Replay
from homing.learning.schedules import Schedule, shuffled_forever
from homing.navigation.memory import Memory
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights
from homing.progress import Progress, silent


@dataclass(frozen=True, kw_only=True)
class FineTuningConfig:
    passes: float = 2
    least_steps: int = 20
    most_steps: int = 400
    feedback_per_batch: int = 16
    replayed_per_batch: int = 4
    anchors_per_batch: int = 4
    learning_rate: float = 2e-3
    most_places: int = 32


class Objection(NamedTuple):
    """A bare "wrong": the journey's goal is where the request must not lead."""

    text: EncodedText
    journey: Journey


class Taught(NamedTuple):
    """One building's feedback."""

    memory: Memory
    feedback: Sequence[Feedback]
    texts: Sequence[EncodedText]
    """The feedback's requests, encoded."""

    @classmethod
    def of(cls, memory: Memory, feedback: Sequence[Feedback]) -> "Taught":
        """Encode the requests."""
        return cls(memory, feedback, encode_in_bulk(load_encoder(), [item.request.text for item in feedback]))


def fine_tune(
    first: Model,
    buildings: Sequence[Taught],
    device: torch.device,
    progress: Progress = silent,
) -> Model:
    """The same feedback gives the same weights."""
    first.check_encoder(load_encoder())
    replay_sights, rehearsal = _read_rehearsal(first.replay)
    sights = replay_sights.copy(sum(len(building.memory.visited) for building in buildings))
    lessons: list[Lesson | Objection] = []
    for memory, feedback, texts in buildings:
        chart = Chart(memory, sights)
        for item, text in zip(feedback, texts, strict=True):
            journey = Journey(chart, item.request.start, item.request.heading_deg, item.goal or item.stop)
            lessons.append(Lesson(text, journey) if item.goal else Objection(text, journey))
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = _teach(first.network.to(device), sights, lessons, rehearsal, FineTuningConfig(), progress)
    return replace(first, network=network, training={"adapted_on": len(lessons)})


@lru_cache(maxsize=1)
def _read_rehearsal(replay: bytes | None) -> tuple[Sights, list[Lesson]]:
    corpus = Replay.from_bytes(replay).rehearsal
    sights = Sights(load_encoder(), torch.bfloat16, corpus.place_count())
    return sights, lessons_of(corpus, load_encoder(), sights)


def _teach(
    first: RouteNetwork,
    sights: Sights,
    feedback: Sequence[Lesson | Objection],
    rehearsal: Sequence[Lesson],
    config: FineTuningConfig,
    progress: Progress,
) -> RouteNetwork:
    """Plain fine-tuning learns the popular destinations, and gets worse everywhere else. Three things prevent that.

    Each place's popularity is added to its logit while training, so the weights need not learn it. Replayed episodes
    keep the old skills. Anchors are replayed instructions at random starts in these buildings, on which the network
    must go on believing what it first did.

    Only the first member of an ensemble is trained, which halves the time and leaves the rest as a steady hand.
    """
    network, rng = copy.deepcopy(first), random.Random(0)
    steps = math.ceil(config.passes * len(feedback) / config.feedback_per_batch)
    steps = min(max(steps, config.least_steps), config.most_steps)
    optimiser = Optimiser(
        network.first_member(), sights, Schedule(steps, config.learning_rate), weight_decay=0.0, muon=True
    )
    journeys = [item.journey for item in feedback if isinstance(item, Lesson)]
    charts = dict.fromkeys(item.journey.chart for item in feedback)
    popularity = {chart: _log_popularity(chart, [each for each in journeys if each.chart is chart]) for chart in charts}
    starts = [(chart, start) for chart in charts for start in chart.memory.visited]
    stream = shuffled_forever(feedback, rng)

    def corrected(journey: Journey) -> Exercise:
        exercise = journey.on_whole_map(rng, config.most_places)
        odds = np.array([popularity[journey.chart][place] for place in exercise.tree.places])
        return replace(exercise, offset=exercise.offset + odds)

    for step in range(steps):
        batch = list(islice(stream, config.feedback_per_batch))
        lessons = [item for item in batch if isinstance(item, Lesson)]
        replayed = rng.choices(rehearsal, k=config.replayed_per_batch)
        anchors = [
            Objection(lesson.text, Journey(*rng.choice(starts), rng.uniform(0, 360), goal=""))
            for lesson in rng.choices(rehearsal, k=config.anchors_per_batch)
        ]
        anchors += [item for item in batch if isinstance(item, Objection)]
        exercises = [
            *(corrected(lesson.journey) for lesson in lessons),
            *(lesson.journey.on_whole_map(rng, config.most_places) for lesson in replayed),
            *_first_beliefs(first.first_member(), sights, anchors, rng, config.most_places),
        ]
        texts = [lesson.text for lesson in lessons + replayed] + [anchor.text for anchor in anchors]
        optimiser.step(step, texts, [[each] for each in exercises])
        progress("Adapting", step + 1, steps)
    return network.eval()


def _log_popularity(chart: Chart, journeys: Sequence[Journey]) -> dict[str, float]:
    crowd = dict.fromkeys(chart.memory.positions, 0.0)
    for journey in journeys:
        for place, nearness in journey.nearness.items():
            crowd[place] += nearness
    even_share = max(len(journeys), 1) / len(chart.memory.positions)
    return {place: math.log(crowd[place] / even_share + 0.05) for place in chart.memory.positions}


@torch.no_grad()
def _first_beliefs(
    first: RouteNetwork, sights: Sights, objections: Sequence[Objection], rng: random.Random, most_places: int
) -> Iterator[Exercise]:
    """What the first model believes, less the place objected to."""
    trees = []
    for _, journey in objections:
        tree = journey.tree
        objected = tree.places.index(journey.goal) if journey.goal in tree.places else 0
        trees.append(tree.subtree(thin_out(tree, objected, rng, most_places)[0]))
    logits = logits_of(first, sights, [text for text, _ in objections], [[tree] for tree in trees])
    for tree, belief, (_, journey) in zip(trees, logits.mean(0).softmax(-1).cpu().numpy(), objections, strict=True):
        target = belief[: len(tree.places)] * [place != journey.goal for place in tree.places]
        yield Exercise(tree, target[None] / max(target.sum(), 1e-9), np.zeros((1, len(target))))
