"""The planner's own trips on partly hidden maps, with an expert's answer at every state that they reach."""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from homing.language.encoder import EncodedText, load_encoder
from homing.learning.experts import ExpertKind, distances_between_m, expert_costs
from homing.learning.planner.lessons import Exercise, Journey, thin_out
from homing.navigation.planner.batch import pack
from homing.navigation.planner.chart import Chart, RouteTree
from homing.navigation.planner.network import RouteNetwork
from homing.world.search import search

_TIE = 1e-6


class Rollout:
    """One trip. The expert knows the whole chart, and the planner only the places in `known`."""

    def __init__(self, journey: Journey, expert: "Expert", known: set[str]) -> None:
        self.journey, self._expert = journey, expert
        self.known, self.walked = known | {journey.start}, [journey.start]
        self.states: list[tuple[RouteTree, NDArray[np.float64]]] = []
        """What the planner saw at each decision, and the belief that the expert wanted of it."""

    def observe(self) -> RouteTree:
        tree = self.journey.chart.tree(self.journey.start, self.journey.heading_deg, self.known)
        if (target := self._expert.answer(self.journey, tree, self.walked)) is not None:
            self.states.append((tree, target))
        return tree

    def go_to(self, place: str) -> bool:
        """Whether the trip goes on: not after a stop, nor where the robot has never been or cannot get to."""
        lengths_m = self.journey.chart.memory.lengths_m
        if place in self.known or place not in lengths_m:
            return False
        reach = search({each: lengths_m[each] for each in self.known}, self.walked[-1], until=place.__eq__)
        if place not in reach.distance_m:
            return False
        self.walked += reach.route_to(place)[1:]
        self.known.add(place)
        return True

    def exercises(self, rng: random.Random, most_places: int) -> list[Exercise]:
        """A trip weighs the same however many decisions it took."""
        exercises = []
        for tree, target in self.states:
            kept, offset = thin_out(tree, int(target.argmax()), rng, most_places)
            weighed = target[kept] / target[kept].sum() / len(self.states)
            exercises.append(Exercise(tree.subtree(kept), weighed[None], offset[None]))
        return exercises


class Expert:
    """It plans on the discovered map, never on the true one."""

    def __init__(self, kind: ExpertKind, chart: Chart) -> None:
        self._kind, self._memory = kind, chart.memory
        self._number = {place: number for number, place in enumerate(chart.memory.positions)}

    def answer(self, journey: Journey, tree: RouteTree, walked: Sequence[str]) -> NDArray[np.float64] | None:
        """Stop at the goal once it is on offer; until then, the frontier of least cost. None if all are dead ends."""
        if journey.goal in tree.places and tree.visited[tree.places.index(journey.goal)]:
            return np.array([journey.nearness.get(place, 0.0) for place in tree.places]) * tree.visited
        frontier = np.flatnonzero(~tree.visited)
        so_far, choices, reference = (
            [self._number[place] for place in places]
            for places in (walked, [tree.places[index] for index in frontier], journey.route)
        )
        costs = expert_costs(self._kind, self._distances_m, so_far, np.array(choices, dtype=np.int64), reference)
        if not np.isfinite(costs).any():
            return None
        target = np.zeros(len(tree.places))
        target[frontier[costs <= costs.min() + _TIE]] = 1
        return target

    @cached_property
    def _distances_m(self) -> NDArray[np.float64]:
        return distances_between_m(self._memory, self._number)


@torch.no_grad()
def sample_moves(
    network: RouteNetwork,
    texts: Sequence[EncodedText],
    rollouts: Sequence[Rollout],
    most_decisions: int,
    rng: random.Random,
) -> None:
    """Walk all the trips side by side, drawing every move and stop from the network's belief."""
    device, table = next(network.parameters()).device, rollouts[0].journey.chart.sights.table
    going = list(zip(texts, rollouts, strict=True))
    trees = [rollout.observe() for rollout in rollouts]
    for _ in range(most_decisions - 1):
        batch = pack(load_encoder(), table, [text for text, _ in going], [[tree] for tree in trees])
        beliefs = network(batch.to(device)).mean(0).softmax(-1).tolist()
        going = [
            (text, rollout)
            for (text, rollout), tree, belief in zip(going, trees, beliefs, strict=True)
            if rollout.go_to(rng.choices(tree.places, belief[: len(tree.places)])[0])
        ]
        if not (trees := [rollout.observe() for _, rollout in going]):
            break
