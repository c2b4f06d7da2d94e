"""A belief over where the goal is, and the move or stop that follows from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from homing.navigation.memory import Memory
from homing.navigation.planner.chart import RouteTree
from homing.navigation.trips import SUCCESS_RADIUS_M, Alternative, Decision
from homing.world.search import search

MAX_ALTERNATIVES = 3
_LEAST_ALTERNATIVE = 0.005
_GOALS_WEIGHED = 24
EXACTNESS = 0.15
"""How much more the exact place is worth than one within the success radius of it."""
_THRIFT = 0.7
"""How much of an arrival's worth depends on not having walked further than was needed."""
_EXPLORING_ODDS = 2.0
"""A frontier is only one of several ways to the goal, and trying it does not rule out coming back."""
_BEYOND_FRONTIER_M = 4.0
_OWN_STOP_SHARE = 0.5, 0.95
"""The least and the most that a step-by-step navigator's stop is believed, whatever its confidence."""


@dataclass(frozen=True)
class Belief:
    places: list[str]  # all that can be reached from the start, which comes first
    probability: NDArray[np.float64]
    can_stop: NDArray[np.bool_]  # elsewhere, the probability is that the goal lies at or beyond the place
    route_m: NDArray[np.float64]
    named: frozenset[str] = frozenset()
    """Places that the request names or was corrected to. Being next door to one of these will not do."""
    is_calibrated: bool = False
    """Recall has turned the network's probabilities into chances of being right on a known map."""

    @classmethod
    def from_logits(cls, tree: RouteTree, logits: Tensor) -> "Belief":
        probability = logits[: len(tree.places)].cpu().double().softmax(0).numpy()
        return cls(tree.places, probability + 1e-30, tree.visited, tree.route_m)

    @classmethod
    def at_stop(cls, stop: Decision, start: str, memory: Memory) -> "Belief":
        """For a navigator that picks one step at a time: its stop, its alternatives, and a little for every place."""
        route_m = search(memory.lengths_m, start).distance_m
        is_visited = np.array([place in memory.visited for place in route_m])
        shares = dict(stop.alternatives) | {stop.route[-1]: float(np.clip(stop.confidence, *_OWN_STOP_SHARE))}
        probability = np.array([shares.get(place, 0.0) for place in route_m])
        probability += max(1 - probability.sum(), 0.01) * is_visited / len(route_m) + 1e-30
        return cls(list(route_m), probability / probability.sum(), is_visited, np.array([*route_m.values()]))

    @cached_property
    def index(self) -> dict[str, int]:
        return {place: index for index, place in enumerate(self.places)}


def decide(belief: Belief, memory: Memory, here: str, walked_m: float = 0.0, *, must_stop: bool = False) -> Decision:
    """Stop at the best place, unless a frontier is worth more. One-way links may have put some out of reach."""
    if here == belief.places[0]:
        trip_m = dict(zip(belief.places, (walked_m + belief.route_m).tolist(), strict=True))
    else:
        trip_m = {place: walked_m + away_m for place, away_m in search(memory.lengths_m, here).distance_m.items()}
    stops, stop_worth = _best_stops(belief, memory, trip_m)
    frontier_worth = {
        place: belief.probability[index]
        * _efficiency(belief.route_m[index] + _BEYOND_FRONTIER_M, trip_m[place] + _BEYOND_FRONTIER_M)
        for index in np.flatnonzero(~belief.can_stop)
        if (place := belief.places[index]) in trip_m
    }
    if not must_stop and _EXPLORING_ODDS * max(frontier_worth.values(), default=0) > stop_worth:
        return Decision(memory.route(here, max(frontier_worth, key=frontier_worth.__getitem__)) or [here], stop=False)
    best, *alternatives = stops or [Alternative(here, 0.0)]
    return Decision(memory.route(here, best.place) or [here], True, best.confidence, tuple(alternatives))


def _best_stops(belief: Belief, memory: Memory, trip_m: dict[str, float]) -> tuple[list[Alternative], float]:
    """Distinct places to stop at, best first, each with the belief that it serves; and the worth of the best."""
    weights = belief.probability * belief.can_stop
    likeliest = np.argsort(-weights, kind="stable")[:_GOALS_WEIGHED]
    likeliest = likeliest[weights[likeliest] > 1e-3 * weights[likeliest[0]]]
    goals = {belief.places[index]: float(weights[index]) for index in likeliest}
    worth: dict[str, dict[str, float]] = {}
    for (goal, weight), needed_m in zip(goals.items(), belief.route_m[likeliest].tolist(), strict=True):
        for stop in memory.around(goal, SUCCESS_RADIUS_M):
            if goal in belief.named and stop not in belief.named:
                continue
            if stop in trip_m and stop in belief.index and weights[belief.index[stop]] > 0:
                efficiency = 1.0 if goal in belief.named else _efficiency(needed_m, trip_m[stop])
                worth.setdefault(stop, {})[goal] = weight * efficiency * (1 + EXACTNESS * (stop == goal))
    stops: list[Alternative] = []
    best_worth = max((sum(served.values()) for served in worth.values()), default=0.0)
    while worth and len(stops) <= MAX_ALTERNATIVES:
        stop = max(worth, key=lambda place: sum(worth[place].values()))
        served = worth.pop(stop)
        mass = min(sum(goals[goal] for goal in served), 1.0)
        if stops and mass < _LEAST_ALTERNATIVE:
            break
        stops.append(Alternative(stop, mass))
        worth = {place: {goal: each[goal] for goal in each if goal not in served} for place, each in worth.items()}
    return stops, best_worth


def _efficiency(needed_m: float, walked_m: float) -> float:
    return 1 - _THRIFT + _THRIFT * min(1.0, (needed_m + 0.1) / (walked_m + 0.1))
