"""Letting corrections and place names count at once, whichever navigator a site has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from homing.language.encoder import EncodedText
from homing.language.wording import personalise
from homing.learning.resolving.resolver import Resolver
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import MAX_INSTRUCTION_CHARACTERS, Decision, Navigator, Policy, Request
from homing.world.search import search

_SHARE_TO_TAKE_OVER = 0.6
_OWN_STOP_SHARE = 0.5, 0.95
"""The least and the most that a navigator's own stop is believed, whatever its confidence."""


@dataclass(frozen=True)
class Guided:
    navigator: Navigator
    resolver: Resolver
    encode: Callable[[str], EncodedText]

    def begin(self, request: Request, memory: Memory) -> Policy:
        text = self.encode(personalise(request.text, request.user))
        revise = partial(self.resolver.revise, request, text.embedding.numpy(), memory)
        if isinstance(self.navigator, Planner):
            return self.navigator.guide(request, text, memory, revise)
        return _overruled(self.navigator.begin(as_heard(request), memory), revise, request.start, memory)


def as_heard(request: Request) -> Request:
    """With "my desk" made the user's."""
    return replace(request, text=personalise(request.text, request.user)[:MAX_INSTRUCTION_CHARACTERS])


def _overruled(own_policy: Policy, revise: Callable[[Belief], Belief], start: str, memory: Memory) -> Policy:
    """For a navigator that picks one step at a time, and so has no belief over places for the resolver to revise.

    A goal that was taught or named is walked to without asking it. Otherwise it walks, and its stop is second-guessed.
    """
    has_taken_over = False

    def policy(here: str, must_stop: bool) -> Decision:
        nonlocal has_taken_over
        even = _even_belief(start, memory)
        belief = revise(even)
        favoured = belief.probability[belief.probability > even.probability].sum()
        has_taken_over |= bool(belief.named) and favoured >= _SHARE_TO_TAKE_OVER
        if has_taken_over:
            decision = decide(belief, memory, here, must_stop=must_stop)
        elif (decision := own_policy(here, must_stop)).stop:
            belief = revise(_belief_in(decision, even))
            if belief.places[belief.probability.argmax()] != decision.route[-1]:
                decision = decide(belief, memory, here, must_stop=True)
        return replace(decision, confidence=decision.confidence * belief.trust)

    return policy


def _even_belief(start: str, memory: Memory) -> Belief:
    route_m = search(memory.lengths_m, start).distance_m
    is_visited = np.array([place in memory.visited for place in route_m])
    return Belief(list(route_m), np.full(len(route_m), 1 / len(route_m)), is_visited, np.array([*route_m.values()]))


def _belief_in(stop: Decision, even: Belief) -> Belief:
    shares = dict(stop.alternatives) | {stop.route[-1]: float(np.clip(stop.confidence, *_OWN_STOP_SHARE))}
    probability = np.array([shares.get(place, 0.0) for place in even.places])
    probability += max(1 - probability.sum(), 0.01) * even.probability * even.can_stop
    return replace(even, probability=probability / probability.sum())
