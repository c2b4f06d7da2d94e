"""Ways to shift a belief, and how far each kind of evidence shifts it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief
from homing.navigation.trips import SUCCESS_RADIUS_M
from homing.world.geometry import Position

# The share of the belief that each kind of match takes. The model's own belief gets the rest.
CORRECTED = 0.98
NAMED = 0.95
SAME_DESTINATION = 0.85
PART_OF_NAME = 0.65
LOOSELY_ALIKE = 0.4

GUESS_TRUST = 0.65  # less than a trip needs to be sure
_UNREACHABLE_TRUST = 0.02
_BESIDE_WRONG_ODDS = 0.4
_UNDESCRIBED_SHARE = 0.05
_NEARBY_M = 50.0


def toward(
    belief: Belief,
    goals: Sequence[str],
    share: float,
    position_of: Callable[[str], Position],
    *,
    is_described: bool = False,
) -> Belief:
    """Give these places a share of the belief: the nearer a little more, unless a description tells them apart.

    A goal that has not been discovered draws the robot to the frontiers that lie toward it.
    """
    indices = [belief.index[goal] for goal in goals if goal in belief.index]
    if indices:
        odds = 1 / (_NEARBY_M + belief.route_m[indices])
        if is_described:
            odds = odds / odds.sum() * _UNDESCRIBED_SHARE + belief.probability[indices]
    elif not belief.can_stop.all():
        indices = np.flatnonzero(~belief.can_stop).tolist()
        apart_m = np.array([math.dist(position_of(belief.places[i]), position_of(goals[0])) for i in indices])
        odds, share = np.exp(apart_m.min() - apart_m), 0.999
    else:
        return doubted(belief, _UNREACHABLE_TRUST)
    probability = belief.probability * (1 - share)
    probability[indices] += share * odds / odds.sum()
    trust = 1.0 if share >= SAME_DESTINATION else belief.trust  # a known name is a request, however odd it sounds
    return replace(belief, probability=probability, named=frozenset(goals), trust=trust)


def without(belief: Belief, wrong: frozenset[str], memory: Memory) -> Belief:
    if not wrong:
        return belief
    if wrong.issuperset(belief.places):
        return doubted(belief, _UNREACHABLE_TRUST)
    beside = {place: _BESIDE_WRONG_ODDS for stop in wrong for place in memory.around(stop, SUCCESS_RADIUS_M)}
    return scaled(belief, beside | dict.fromkeys(wrong, 0.0))


def scaled(belief: Belief, odds: dict[str, float]) -> Belief:
    probability = belief.probability * [odds.get(place, 1.0) for place in belief.places]
    return replace(belief, probability=probability / probability.sum())


def doubted(belief: Belief, trust: float) -> Belief:
    return replace(belief, trust=belief.trust * trust)


def guessed(belief: Belief) -> Belief:
    """The same answer, but never a sure one."""
    return replace(belief, trust=min(belief.trust, GUESS_TRUST))
