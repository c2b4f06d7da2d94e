"""Whether a model's network still does what it did in other buildings, with no help from corrections or names."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray

from homing.language.encoder import load_encoder
from homing.learning.backbones import AnyModel, navigator_of
from homing.learning.corpus import Corpus
from homing.learning.planner.lessons import Lesson, lessons_of
from homing.learning.planner.optimising import logits_of
from homing.learning.replay import Replay
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights
from homing.navigation.runs import MapMode, arrived, run_episodes
from homing.navigation.trips import SUCCESS_RADIUS_M

_PLACES_PER_BATCH = 2000


class Exam:
    """Episodes to take on a known map."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = Corpus(corpus.buildings, sorted(corpus.episodes, key=lambda episode: len(episode.text)))

    def mark(self, model: AnyModel, device: torch.device) -> NDArray[np.float64]:
        """For each episode, 100 if the model arrives and 0 if not."""
        if isinstance(model, Model):
            return 100.0 * np.array(list(self._mark_in_batches(model.network.to(device))))
        episodes, buildings = self.corpus.episodes, self.corpus.buildings
        trips = run_episodes(navigator_of(model, device), episodes, buildings, MapMode.KNOWN)
        return 100.0 * np.array([arrived(buildings[e.scan], trips[e.id].route[-1], e.goal) for e in episodes])

    @torch.no_grad()
    def _mark_in_batches(self, network: RouteNetwork) -> Iterator[bool]:
        sights, lessons = self._lessons
        size = max(1, _PLACES_PER_BATCH // max(len(building.places) for building in self.corpus.buildings.values()))
        for first in range(0, len(lessons), size):
            batch = lessons[first : first + size]
            trees = [lesson.journey.tree for lesson in batch]
            logits = logits_of(network, sights, [lesson.text for lesson in batch], [[tree] for tree in trees])
            for lesson, tree, row in zip(batch, trees, logits.mean(0), strict=True):
                journey, memory = lesson.journey, lesson.journey.chart.memory
                stop = decide(Belief.from_logits(tree, row), memory, journey.start).route[-1]
                yield stop in memory.around(journey.goal, SUCCESS_RADIUS_M)

    @cached_property
    def _lessons(self) -> tuple[Sights, list[Lesson]]:
        sights = Sights(load_encoder(), torch.bfloat16, self.corpus.place_count())
        return sights, lessons_of(self.corpus, load_encoder(), sights)


@lru_cache(maxsize=1)
def exam_of_old_skills(replay: bytes | None) -> Exam:
    """Episodes from other buildings, which the model has never trained on."""
    return Exam(Replay.from_bytes(replay).check)
