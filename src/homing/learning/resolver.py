"""Weighing corrections, place names and the model into one belief."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from homing.language.encoder import load_encoder
from homing.language.wording import Wording, is_level, is_misspelling, near_synonyms, read_wording
from homing.learning.feedback import Feedback
from homing.learning.recall import Recall
from homing.learning.teachings import Teachings, rule
from homing.navigation.memory import Memory
from homing.navigation.place_names import PlaceNames
from homing.navigation.planner.belief import Belief
from homing.navigation.trips import SUCCESS_RADIUS_M, Request
from homing.world.geometry import Position

# The share of the belief that each kind of match takes. The model's own belief gets the rest.
_CORRECTED = 0.98
_NAMED = 0.95
_SAME_DESTINATION = 0.85
_PART_OF_NAME = 0.65
_LOOSELY_ALIKE = 0.4

_NEARBY_M = 50.0
_UNDESCRIBED_SHARE = 0.05
_NAMED_IN_ROUTE_ODDS = 20
_UNMET_NAME_ODDS = 0.1
_BESIDE_WRONG_ODDS = 0.4
_UNKNOWN_OWNER_TRUST = 0.5
_UNREACHABLE_TRUST = 0.02


class Resolver:
    def __init__(self, position_of: Callable[[str], Position]) -> None:
        """`position_of` is asked only about places in memory, and goals that users have pointed at."""
        self._position_of = position_of
        self._teachings, self._recall, self._names = Teachings(), Recall(), PlaceNames()

    def learn(self, feedback: Feedback, embedding: NDArray[np.floating]) -> None:
        wording = self._teachings.add(feedback)
        if feedback.goal is not None and not wording.is_relative:
            self._recall.add(feedback.trip, wording, embedding, feedback.goal)

    def forget(self, trip: int) -> None:
        self._teachings.remove(trip)
        self._recall.remove(trip)

    def revise(self, request: Request, embedding: NDArray[np.floating], memory: Memory, belief: Belief) -> Belief:
        self._names.catch_up(memory)
        wording = self._in_known_words(read_wording(request.text, request.user))
        if not wording.is_relative:
            belief = self._recall.revise(belief, wording, embedding, memory)
        goal, wrong = rule(self._teachings.of_request(request, wording))
        belief = _without(belief, wrong, memory)
        if goal is not None:
            return self._toward([goal], _PART_OF_NAME if wrong else _CORRECTED, belief)
        places, share = self._by_name(wording, wrong)
        if not places and self._may_lie_ahead(wording, belief):
            belief = _scaled(belief, dict.fromkeys(memory.visited, _UNMET_NAME_ODDS))
        if not places:
            is_stranger = wording.is_owned and not wording.is_relative
            return _doubted(belief, _UNKNOWN_OWNER_TRUST if is_stranger else 1.0)
        if wording.is_relative and not wording.is_owned:
            return _scaled(belief, dict.fromkeys(places, _NAMED_IN_ROUTE_ODDS))
        is_described = any(not is_level(word) for word in wording.narrowed_by | wording.details)
        return self._toward(places, share, belief, is_described=is_described)

    def _may_lie_ahead(self, wording: Wording, belief: Belief) -> bool:
        """Places here have names, the request is nothing but a name, and the robot has not met it yet."""
        is_bare_name = wording.words == wording.name and not (wording.is_relative or wording.is_owned)
        return is_bare_name and self._names.has_names and not belief.can_stop.all()

    def _by_name(self, wording: Wording, wrong: frozenset[str]) -> tuple[list[str], float]:
        teachings, is_whole_taught_name = self._teachings.of_similar_name(wording)
        goal = rule(teachings, wrong).goal
        if goal and is_whole_taught_name and teachings[0].wording.name != wording.name:
            return [goal], _SAME_DESTINATION  # "see Ana in her office" says more than "office" does
        named, is_whole_name = self._names.find(wording)
        named = [place for place in named if place not in wrong]
        if named and is_whole_name:
            return named, _NAMED
        if goal and is_whole_taught_name:
            return [goal], _SAME_DESTINATION
        if same := rule(self._teachings.of_destination(wording), wrong).goal:
            # Two errands to "the lobby" may be to its two ends, so a model that is sure has the last word.
            return [same], _LOOSELY_ALIKE if wording.details else _SAME_DESTINATION
        if named or not goal:
            return named, _PART_OF_NAME
        return [goal], _PART_OF_NAME if teachings[0].wording.is_owned else _LOOSELY_ALIKE

    def _toward(self, goals: Sequence[str], share: float, belief: Belief, *, is_described: bool = False) -> Belief:
        """Give these places a share of the belief: the nearer a little more, unless a description tells them apart."""
        indices = [belief.index[goal] for goal in goals if goal in belief.index]
        if indices:
            odds = 1 / (_NEARBY_M + belief.route_m[indices])
            if is_described:
                odds = odds / odds.sum() * _UNDESCRIBED_SHARE + belief.probability[indices]
        elif not belief.can_stop.all():
            indices = np.flatnonzero(~belief.can_stop).tolist()
            goal_position = self._position_of(goals[0])
            apart_m = np.array([math.dist(self._position_of(belief.places[i]), goal_position) for i in indices])
            odds, share = np.exp(apart_m.min() - apart_m), 0.999
        else:
            return _doubted(belief, _UNREACHABLE_TRUST)
        probability = belief.probability * (1 - share)
        probability[indices] += share * odds / odds.sum()
        trust = 1.0 if share >= _SAME_DESTINATION else belief.trust  # a known name is a request, however odd it sounds
        return replace(belief, probability=probability, named=frozenset(goals), trust=trust)

    def _in_known_words(self, wording: Wording) -> Wording:
        """Read a slip or a synonym in the destination as the word that is in use here. A real word is never a slip."""
        is_real_word = load_encoder().tokenizer.token_to_id
        known = {*self._teachings.words, *self._names.words}
        name = set(wording.name)
        for word in wording.name - known:
            meant = [other for other in near_synonyms(word) if other in known]
            if not meant and not is_real_word(word):
                meant = sorted(other for other in known if is_misspelling(word, other))
            if meant:
                name = name - {word} | {meant[0]}
        return replace(wording, name=frozenset(name))


def _without(belief: Belief, wrong: frozenset[str], memory: Memory) -> Belief:
    if not wrong:
        return belief
    if wrong.issuperset(belief.places):
        return _doubted(belief, _UNREACHABLE_TRUST)
    beside = {place: _BESIDE_WRONG_ODDS for stop in wrong for place in memory.around(stop, SUCCESS_RADIUS_M)}
    return _scaled(belief, beside | dict.fromkeys(wrong, 0.0))


def _doubted(belief: Belief, trust: float) -> Belief:
    return replace(belief, trust=belief.trust * trust)


def _scaled(belief: Belief, odds: dict[str, float]) -> Belief:
    probability = belief.probability * [odds.get(place, 1.0) for place in belief.places]
    return replace(belief, probability=probability / probability.sum())
