"""Letting what else is known weigh on a navigator's belief, whichever navigator a site has."""

from collections.abc import Callable
from dataclasses import replace

from homing.grounding.linking import Link
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.trips import SUCCESS_RADIUS_M, Decision, Policy

Revise = Callable[[Belief], Belief]
_LEAST_NAMED = 0.2
_BESIDE_WRONG_ODDS = 0.4


def mixed(belief: Belief, link: Link, *, may_lie_ahead: bool) -> Belief:
    """The linker's places, and the navigator's for the chance that the stop is only described.

    A name that the robot has not met may lie beyond a frontier.
    """
    probability = belief.probability * max(link.described, 1e-4)
    if may_lie_ahead and (ahead := belief.probability * ~belief.can_stop).any():
        probability += link.none * ahead / ahead.sum()
    linked = {place: chance for place, chance in link.chances.items() if place in belief.index}
    for place, chance in linked.items():
        probability[belief.index[place]] += chance
    named = frozenset(place for place, chance in linked.items() if chance >= _LEAST_NAMED)
    return replace(belief, probability=probability / probability.sum(), named=named)


def without(belief: Belief, wrong: frozenset[str], memory: Memory) -> Belief:
    if not wrong or wrong.issuperset(belief.places):
        return belief
    odds = {place: _BESIDE_WRONG_ODDS for stop in wrong for place in memory.around(stop, SUCCESS_RADIUS_M)}
    odds |= dict.fromkeys(wrong, 0.0)
    probability = belief.probability * [odds.get(place, 1.0) for place in belief.places]
    return replace(belief, probability=probability / probability.sum())


def second_guessed(own_policy: Policy, revise: Revise, start: str, memory: Memory) -> Policy:
    """For a navigator that picks one step at a time, and so has no belief over places until it stops."""

    def policy(here: str, must_stop: bool) -> Decision:
        decision = own_policy(here, must_stop)
        if decision.stop:
            belief = revise(Belief.at_stop(decision, start, memory))
            if belief.is_calibrated or belief.places[belief.probability.argmax()] != decision.route[-1]:
                return decide(belief, memory, here, must_stop=True)
        return decision

    return policy
