"""Turning a request with a known goal into route trees and the answers wanted on them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from homing.errors import InputError
from homing.language.encoder import EncodedText, SentenceEncoder
from homing.learning.corpus import Corpus
from homing.navigation.memory import Memory
from homing.navigation.planner.chart import Chart, RouteTree
from homing.navigation.planner.sights import Sights
from homing.progress import Progress, silent

_TARGET_SPREAD_M = 0.7
_TARGET_REACH_M = 4.0
_HIDDEN = -1e4
_FIRST_VISIT_WEIGHT = 1.5
_TEXTS_PER_REPORT = 2048


@dataclass(frozen=True)
class Exercise:
    """One tree, and one or more questions on it."""

    tree: RouteTree
    target: NDArray[np.floating]  # [question, place]: the belief wanted, times the question's weight
    offset: NDArray[np.floating]  # [question, place]: added to the logits before the softmax


class Journey:
    """A start and a goal on a chart. The instructions for one route share it."""

    def __init__(self, chart: Chart, start: str, heading_deg: float | None, goal: str) -> None:
        self.chart, self.start, self.heading_deg, self.goal = chart, start, heading_deg, goal

    @property
    def tree(self) -> RouteTree:
        return self.chart.tree(self.start, self.heading_deg)

    @cached_property
    def route(self) -> list[str]:
        return self.chart.memory.route(self.start, self.goal) or []

    @cached_property
    def nearness(self) -> dict[str, float]:
        """How good a stop each place is: 1 at the goal, and falling quickly."""
        around_m = self.chart.memory.around(self.goal, _TARGET_REACH_M)
        return {place: math.exp(-distance_m / _TARGET_SPREAD_M) for place, distance_m in around_m.items()}

    def on_whole_map(self, rng: random.Random, most_places: int) -> Exercise:
        return self._once(self.tree, rng, most_places)

    def on_patchy_map(self, rng: random.Random, most_places: int) -> Exercise:
        """As after a few earlier trips."""
        share = rng.uniform(0.5, 0.95)
        visited = {place for place in self.chart.memory.visited if rng.random() < share}
        visited.update(self.route[: rng.randint(1, len(self.route))])
        return self._once(self.chart.tree(self.start, self.heading_deg, visited), rng, most_places)

    def on_first_visit(self, rng: random.Random) -> Exercise:
        """A trip with some wrong turns in a new building, and a question after each of its steps.

        A place's score depends only on the route to it, so one tree serves every step. It holds each visited place
        twice: as seen from afar, and as visited. Each question hides what is not yet, or no longer, on offer.
        """
        step_of = {place: step for step, place in enumerate(self._wander(rng))}
        tree = self.chart.tree(self.start, self.heading_deg, step_of)
        arrivals = [0]
        for place, parent in zip(tree.places[1:], tree.parent[1:].tolist(), strict=True):
            arrivals.append(max(step_of.get(place, len(step_of)), arrivals[parent]))
        twins = np.flatnonzero(tree.visited)[1:]
        tree, arrival = tree.with_unvisited_twins(twins), np.concatenate([arrivals, np.array(arrivals)[twins]])
        steps = np.arange(len(step_of))[:, None]
        on_offer = np.where(tree.visited, arrival <= steps, (arrival[tree.parent] <= steps) & (steps < arrival))
        onward = on_offer & ~tree.visited & np.array([place in self.route for place in tree.places])
        target = np.where(onward.any(1, keepdims=True), onward, on_offer * self._nearness(tree))
        weight = _FIRST_VISIT_WEIGHT / len(steps) / np.maximum(target.sum(1, keepdims=True), 1e-9)
        return Exercise(tree, target * weight, _HIDDEN * ~on_offer)

    def _wander(self, rng: random.Random) -> list[str]:
        walked: list[str] = []
        straying = rng.choice((0.0, 0.2, 0.4))
        for place in self.route:
            walked.append(place)
            if rng.random() < (0.6 if place == self.goal else straying):
                for _ in range(rng.randint(1, 4)):
                    ways = self.chart.memory.lengths_m[walked[-1]]
                    if untried := [way for way in ways if way not in walked and way not in self.route]:
                        walked.append(rng.choice(untried))
        return walked

    def _once(self, tree: RouteTree, rng: random.Random, most_places: int) -> Exercise:
        """The answer is the goal or, where the route leaves the visited map, the place at which it does."""
        index = {place: number for number, place in enumerate(tree.places)}
        answer = next((index[place] for place in self.route if not tree.visited[index[place]]), None)
        kept, offset = thin_out(tree, index[self.goal] if answer is None else answer, rng, most_places)
        target = (self._nearness(tree) if answer is None else np.arange(len(kept)) == answer)[kept]
        return Exercise(tree.subtree(kept), target[None] / target.sum(), offset[None])

    def _nearness(self, tree: RouteTree) -> NDArray[np.float64]:
        return np.array([self.nearness.get(place, 0.0) for place in tree.places]) * tree.visited


@dataclass(frozen=True)
class Lesson:
    text: EncodedText
    journey: Journey


def lessons_of(corpus: Corpus, encoder: SentenceEncoder, sights: Sights, progress: Progress = silent) -> list[Lesson]:
    charts = {scan: Chart(Memory.of(building), sights) for scan, building in corpus.buildings.items()}
    journey_of = cache(Journey)
    journeys = [journey_of(charts[each.scan], each.start, each.heading_deg, each.goal) for each in corpus.episodes]
    for episode, journey in zip(corpus.episodes, journeys, strict=True):
        if not journey.route:
            raise InputError(f"Episode {episode.id}: no links lead from its start to its goal.")
    return list(map(Lesson, encode_in_bulk(encoder, [each.text for each in corpus.episodes], progress), journeys))


def encode_in_bulk(encoder: SentenceEncoder, texts: Sequence[str], progress: Progress = silent) -> list[EncodedText]:
    """Token states to train on, in half the memory."""
    encoded: list[EncodedText] = []
    for first in range(0, len(texts), _TEXTS_PER_REPORT):
        encoded += encoder.encode(texts[first : first + _TEXTS_PER_REPORT], torch.bfloat16)
        progress("Reading instructions", len(encoded), len(texts))
    return encoded


def thin_out(
    tree: RouteTree, needed: int, rng: random.Random, most_places: int
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Cut random branches off the needed route. Each survivor's logit is raised so that it stands for the lost too."""
    parents = tree.parent.tolist()
    if len(parents) <= most_places:
        return np.ones(len(parents), dtype=bool), np.zeros(len(parents))
    route = {0}
    while needed:
        route.add(needed)
        needed = parents[needed]
    risks, draws = [0.0], [0]
    for index, parent in enumerate(parents[1:], 1):
        risks.append(0.0 if index in route else max(risks[parent], rng.random()))
        draws.append(draws[parent] + (index not in route))
    survival = max(sorted(risks)[most_places], 0.5)
    kept = np.array(risks) < survival
    return kept, -np.log(survival) * np.array(draws)[kept]


def route_loss(logits: Tensor, exercises: Sequence[Exercise]) -> Tensor:
    """The cross-entropy of each judge alone and of both together, summed over the exercises."""
    questions = [len(exercise.target) for exercise in exercises]
    padded = np.zeros((2, sum(questions), logits.shape[-1]), dtype=np.float32)
    for exercise, last in zip(exercises, np.cumsum(questions), strict=True):
        count, places = exercise.target.shape
        padded[:, last - count : last, :places] = exercise.target, exercise.offset
    target, offset = torch.from_numpy(padded).to(logits.device)
    logits = torch.cat([logits, logits.mean(0, keepdim=True)])
    logits = logits.repeat_interleave(torch.tensor(questions, device=logits.device), dim=1) + offset
    return -(logits.log_softmax(-1) * target).sum() / len(logits)
