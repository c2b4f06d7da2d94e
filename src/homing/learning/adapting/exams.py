"""How well a model's network does alone, with no help from corrections or names."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from homing.language.encoder import load_encoder
from homing.learning.backbones import AnyModel, navigator_of
from homing.learning.corpus import Corpus
from homing.learning.corrections import Correction
from homing.learning.planner.lessons import Lesson, lessons_of
from homing.learning.planner.optimising import logits_of
from homing.learning.replay import Replay
from homing.navigation.episodes import Episode
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights
from homing.navigation.runs import MapMode, arrived, run_episodes
from homing.navigation.trips import SUCCESS_RADIUS_M
from homing.world.building import Building, Link

_PLACES_PER_BATCH = 2000


class Marks(NamedTuple):
    """In percent, for each episode."""

    arrived: NDArray[np.float64]
    believed: NDArray[np.float64]
    """The belief within the success radius of the goal, which is steadier. For DUET, which has none, the arrival."""


class Exam:
    """Episodes to take on a known map."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = Corpus(corpus.buildings, sorted(corpus.episodes, key=lambda episode: len(episode.text)))

    @classmethod
    def on(cls, corrections: Sequence[Correction], memory: Memory) -> "Exam":
        """The building is the places that have been visited, so every route must end at one."""
        links = [
            Link(place, move.target, move.kind)
            for place, observation in memory.visited.items()
            for move in observation.moves
            if move.target in memory.visited
        ]
        episodes = [
            Episode(str(number), "here", request.text, tuple(route), request.heading_deg)
            for number, (request, route, _) in enumerate(corrections)
        ]
        return cls(
            Corpus({"here": Building("here", (each.place for each in memory.visited.values()), links)}, episodes)
        )

    def mark(self, model: AnyModel, device: torch.device) -> Marks:
        if isinstance(model, Model):
            return Marks(*100 * np.array(list(self._mark_in_batches(model.network.to(device)))).T)
        episodes, buildings = self.corpus.episodes, self.corpus.buildings
        trips = run_episodes(navigator_of(model, device), episodes, buildings, MapMode.KNOWN)
        arrivals = 100.0 * np.array([arrived(buildings[e.scan], trips[e.id].route[-1], e.goal) for e in episodes])
        return Marks(arrivals, arrivals)

    @torch.no_grad()
    def _mark_in_batches(self, network: RouteNetwork) -> Iterator[tuple[bool, float]]:
        sights, lessons = self._lessons
        size = max(1, _PLACES_PER_BATCH // max(len(building.places) for building in self.corpus.buildings.values()))
        for first in range(0, len(lessons), size):
            batch = lessons[first : first + size]
            trees = [lesson.journey.tree for lesson in batch]
            logits = logits_of(network, sights, [lesson.text for lesson in batch], [[tree] for tree in trees])
            for lesson, tree, row in zip(batch, trees, logits.mean(0), strict=True):
                journey, memory = lesson.journey, lesson.journey.chart.memory
                belief, near = Belief.from_logits(tree, row), memory.around(journey.goal, SUCCESS_RADIUS_M)
                stop = decide(belief, memory, journey.start).route[-1]
                yield stop in near, belief.probability[[place in near for place in belief.places]].sum()

    @cached_property
    def _lessons(self) -> tuple[Sights, list[Lesson]]:
        sights = Sights(load_encoder(), torch.bfloat16, self.corpus.place_count())
        return sights, lessons_of(self.corpus, load_encoder(), sights)


@lru_cache(maxsize=1)
def exam_of_old_skills(replay: bytes | None) -> Exam:
    """Episodes from other buildings, which the model has never trained on."""
    return Exam(Replay.from_bytes(replay).check)
