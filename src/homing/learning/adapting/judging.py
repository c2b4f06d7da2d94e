"""What `Site.go` would answer with a model, on corrected requests that the model never trained on."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from homing.grounding.recall.recall import Recall
from homing.language.encoder import load_encoder
from homing.learning.backbones import AnyModel, navigator_of
from homing.learning.planner.fine_tuning import Taught
from homing.learning.recall.records import beliefs_of
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.model import Model
from homing.navigation.planner.sights import Sights
from homing.navigation.trips import SUCCESS_RADIUS_M, Walk, simulate
from homing.world.building import Building, Link

_GOAL_FOLDS = 4


class Answers(NamedTuple):
    """Each is [way, request]. A request is asked as things are, and then as if its goal were never corrected."""

    arrived: NDArray[np.bool_]
    confidence: NDArray[np.float64]
    chance: NDArray[np.float64]
    """The belief within the success radius of the goal, which is steadier than the arrival."""


class HeldOutRequests:
    """Names are not among them: the linker answers those, whichever model is in use."""

    def __init__(self, taught: Taught, held_out: Taught) -> None:
        self._held_out, self._memory = held_out, held_out.memory
        goals = dict.fromkeys(item.goal for item in held_out.feedback)
        self._fold_of = {goal: number % _GOAL_FOLDS for number, goal in enumerate(goals)}
        self._recall, self._recall_without = Recall(), [Recall() for _ in range(_GOAL_FOLDS)]
        for item, text in zip(taught.feedback, taught.texts, strict=True):
            for fold, recall in enumerate([*self._recall_without, self._recall]):
                if self._fold_of.get(item.goal) != fold:
                    recall.learn(item, text.embedding.numpy())

    def answers(self, model: AnyModel, device: torch.device) -> Answers:
        """The model's belief is revised by the other corrections, as on a trip."""
        for recall in (self._recall, *self._recall_without):
            recall.use(model)
        memory, feedback, texts = self._held_out
        marks = []
        for item, text, belief in zip(feedback, texts, self._beliefs(model, device), strict=True):
            near = memory.around(str(item.goal), SUCCESS_RADIUS_M)
            for recall in (self._recall, self._recall_without[self._fold_of[item.goal]]):
                revised = recall.revise(belief, item.request, text.embedding.numpy(), memory)
                stop = decide(revised, memory, item.request.start, must_stop=True)
                chance = sum(revised.probability[revised.index[place]] for place in near if place in revised.index)
                marks.append((stop.route[-1] in near, stop.confidence, chance))
        arrived, confidence, chance = np.array(marks).reshape(len(feedback), 2, -1).T
        return Answers(arrived > 0, confidence, chance)

    def _beliefs(self, model: AnyModel, device: torch.device) -> Sequence[Belief]:
        memory, feedback, texts = self._held_out
        requests = [item.request for item in feedback]
        if isinstance(model, Model):
            return list(beliefs_of(model.network.to(device), self._chart, requests, texts))
        navigator, building = navigator_of(model, device), _visited_part(memory)
        known = Memory.of(building)
        stops = [simulate(Walk(navigator, request, known), building) for request in requests]
        return [Belief.at_stop(stop, request.start, memory) for stop, request in zip(stops, requests, strict=True)]

    @cached_property
    def _chart(self) -> Chart:
        return Chart(self._memory, Sights(load_encoder(), torch.bfloat16, len(self._memory.visited)))


def _visited_part(memory: Memory) -> Building:
    links = [
        Link(place, move.target, move.kind)
        for place, observation in memory.visited.items()
        for move in observation.moves
        if move.target in memory.visited
    ]
    return Building("here", (each.place for each in memory.visited.values()), links)
