"""Weighing corrections, place names and the model into one belief."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homing.language.encoder import load_encoder
from homing.language.wording import ANY_PLACE, OWN_PLACE, Wording, is_level, near_synonyms, read_wording
from homing.learning.feedback import Feedback
from homing.learning.resolving.recall import Recall
from homing.learning.resolving.teachings import Teachings, rule
from homing.navigation.memory import Memory
from homing.navigation.place_names import PlaceNames
from homing.navigation.place_things import PlaceThings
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
_MOST_PLACES_WITH_A_THING = 6
_UNDESCRIBED_SHARE = 0.05
_NAMED_IN_ROUTE_ODDS = 20
_UNMET_NAME_ODDS = 0.1
_BESIDE_WRONG_ODDS = 0.4
_UNKNOWN_OWNER_TRUST = 0.5
_UNREACHABLE_TRUST = 0.02
_GUESS_TRUST = 0.65  # less than a trip needs to be sure
_LANDMARK_ODDS = 1e-9
_BY_LANDMARK_M = 12.0

_NEAREST = frozenset({"nearest", "closest"})
_ANY_DOOR = frozenset({"door", "doorway"})


class _Match(NamedTuple):
    places: list[str]
    share: float
    is_elsewhere: bool = False


class Resolver:
    def __init__(self, position_of: Callable[[str], Position]) -> None:
        """`position_of` is asked only about places in memory, and goals that users have pointed at."""
        self._position_of, self._things = position_of, PlaceThings()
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
            belief = self._recalled(belief, wording, embedding, memory)
        goal, wrong = rule(self._teachings.of_request(request, wording))
        belief = _without(belief, wrong, memory)
        if goal is not None:
            revised = self._toward([goal], _PART_OF_NAME if wrong else _CORRECTED, belief)
            was_taught = self._teachings.has_heard(wording)
            return revised if was_taught else self._mindful_of_others(revised, wording)
        if nearest := self._nearest(wording, wrong, belief):
            return self._toward([nearest], _NAMED, belief)
        if wording.relation and self._reads_closely(wording) and not self._names.find(wording).has_relation:
            if landmarks := self._places_called(wording.landmark):
                return self._by_landmark(landmarks, wording, wrong, belief, memory)
            if wording.is_landmark_only:
                return _guessed(belief) if wording.relation == "not" else belief
        return self._mindful_of_others(self._with_names(wording, wrong, belief, memory), wording)

    def _recalled(self, belief: Belief, wording: Wording, embedding: NDArray[np.floating], memory: Memory) -> Belief:
        """Likeness alone makes no name sure: "the small meeting room" is very like "the big meeting room"."""
        recalled = self._recall.revise(belief, wording, embedding, memory)
        best = int(recalled.probability.argmax())
        is_lifted = belief.probability[best] < _GUESS_TRUST < recalled.probability[best]
        if wording.details or not is_lifted or not self._reads_closely(wording):
            return recalled
        harmless = ANY_PLACE | OWN_PLACE if wording.is_owned else ANY_PLACE
        new_words = self._teachings.never_said_of(belief.places[best], wording) - harmless
        return _guessed(recalled) if new_words else recalled

    def _reads_closely(self, wording: Wording) -> bool:
        """In an errand through a building with no names, the other nouns are things, and the model's to weigh."""
        return self._names.has_names or wording.is_brief

    def _places_called(self, name: frozenset[str]) -> list[str]:
        """Where a further name in the request would lead for certain, if it were asked for alone."""
        alone = self._in_known_words(Wording((), name, frozenset(), frozenset(), is_relative=False, is_owned=False))
        places, share, _ = self._by_name(alone, frozenset())
        return places if share >= _SAME_DESTINATION else []

    def _mindful_of_others(self, belief: Belief, wording: Wording) -> Belief:
        """A trip has one goal, so a request for two places is never sure."""
        also_to = wording.also_to if self._reads_closely(wording) else ()
        others = {place for name in also_to for place in self._places_called(name)} - belief.named
        return _guessed(belief) if others else belief

    def _nearest(self, wording: Wording, wrong: frozenset[str], belief: Belief) -> str | None:
        if not wording.is_relative or not wording.name & _NEAREST or wording.narrowed_by:
            return None
        places = (self._names.all_of_kind(wording.name - _NEAREST) - wrong) & belief.index.keys()
        return min(sorted(places), key=lambda place: belief.route_m[belief.index[place]], default=None)

    def _by_landmark(
        self, landmarks: list[str], wording: Wording, wrong: frozenset[str], belief: Belief, memory: Memory
    ) -> Belief:
        """The goal is not the landmark, but a link or two from it. Which one is the model's guess."""
        around = {other for place in landmarks for other in memory.lengths_m.get(place, ())}
        if wording.relation != "outside":
            around |= {other for place in around for other in memory.lengths_m.get(place, ())}
        near = sorted((around - {*landmarks, *wrong}) & belief.index.keys())
        belief = _scaled(belief, dict.fromkeys(memory.visited.keys() & landmarks, _LANDMARK_ODDS))
        if wording.relation == "not" or not near:
            return _guessed(belief)
        own, wrong = replace(wording, narrowed_by=wording.narrowed_by - wording.landmark), wrong.union(landmarks)
        if not wording.is_landmark_only and (match := self._by_name(own, wrong)).places:
            fitting = (self._names.all_of_kind(own.name) | {*match.places}) - wrong
            if len(fitting) > 1:
                fitting = _closest_to(landmarks, fitting, memory)
            if fitting:
                belief = self._toward(sorted(fitting), match.share, belief)
                return belief if match.share >= _SAME_DESTINATION else _guessed(belief)
        if len(near) == 1 and wording.relation == "outside" and not wording.is_relative:
            return self._toward(near, _SAME_DESTINATION, belief)
        return _guessed(self._toward(near, _SAME_DESTINATION, belief, is_described=True))

    def _with_names(self, wording: Wording, wrong: frozenset[str], belief: Belief, memory: Memory) -> Belief:
        places, share, is_elsewhere = self._by_name(wording, wrong)
        if is_elsewhere:
            return _guessed(self._toward(places, share, belief))
        if not wording.is_relative and (seeing := self._by_things(wording, places, memory) - wrong):
            # What a place sees cannot tell which floor was meant, nor whose thing it is.
            is_all_said = not any(map(is_level, wording.destination)) and not wording.is_owned
            share = max(share, _SAME_DESTINATION) if is_all_said else _PART_OF_NAME
            return self._toward(sorted(seeing), share, belief, is_described=True)
        if not places and self._may_lie_ahead(wording, belief):
            belief = _scaled(belief, dict.fromkeys(memory.visited, _UNMET_NAME_ODDS))
        if not places:
            is_stranger = wording.is_owned and not wording.is_relative
            return _doubted(belief, _UNKNOWN_OWNER_TRUST if is_stranger else 1.0)
        if wording.is_relative and not wording.is_owned:
            return belief if wording.name <= _ANY_DOOR else _scaled(belief, dict.fromkeys(places, _NAMED_IN_ROUTE_ODDS))
        if wording.has_feature and share == _NAMED and not any(w.startswith("level") for w in wording.destination):
            places = sorted({*places} | self._names.all_of_kind(wording.name, loosely=True) - wrong)
        is_described = any(not is_level(word) for word in wording.narrowed_by | wording.details)
        return self._toward(places, share, belief, is_described=is_described)

    def _by_things(self, wording: Wording, named: list[str], memory: Memory) -> set[str]:
        """The few places that see all that the destination's words say, beyond what their names answer."""
        said = wording.narrowed_by if named else wording.destination
        seeing = self._things.find(frozenset(filterfalse(is_level, said - ANY_PLACE)), memory)
        if named:
            seeing &= self._names.all_of_kind(wording.name, loosely=True) | {*named}
        return seeing if len(seeing) <= _MOST_PLACES_WITH_A_THING else set()

    def _may_lie_ahead(self, wording: Wording, belief: Belief) -> bool:
        """Places here have names, the request is nothing but a name, and the robot has not met it yet."""
        is_bare_name = wording.words == wording.name and not (wording.is_relative or wording.is_owned)
        return is_bare_name and self._names.has_names and not belief.can_stop.all()

    def _by_name(self, wording: Wording, wrong: frozenset[str]) -> _Match:
        teachings, is_whole_taught_name = self._teachings.of_similar_name(wording)
        is_a_kind = self._names_a_kind(wording)
        goal = None if is_a_kind else rule(teachings, wrong).goal
        if goal and is_whole_taught_name and teachings[0].wording.name != wording.name:
            return _Match([goal], _SAME_DESTINATION)  # "see Ana in her office" says more than "office" does
        found = self._names.find(wording)
        named = [place for place in found.places if place not in wrong]
        if named and found.is_whole:
            return _Match(named, _NAMED)
        if goal and is_whole_taught_name:
            return _Match([goal], _SAME_DESTINATION)
        if same := rule(self._teachings.of_destination(wording), wrong).goal:
            # Two errands to "the lobby" may be to its two ends, so a model that is sure has the last word.
            return _Match([same], _LOOSELY_ALIKE if wording.details or is_a_kind else _SAME_DESTINATION)
        if named or not goal:
            return _Match(named, _PART_OF_NAME, bool(named) and found.is_elsewhere)
        return _Match([goal], _PART_OF_NAME if teachings[0].wording.is_owned else _LOOSELY_ALIKE)

    def _names_a_kind(self, wording: Wording) -> bool:
        """A sailor's "berth" is any bedroom, so one correction does not say which is meant the next time."""
        positions = [self._position_of(goal) for goal in sorted(self._teachings.places_sharing(wording))]
        return any(math.dist(position, positions[0]) > SUCCESS_RADIUS_M for position in positions)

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
        name = set(wording.name)
        for word in filterfalse(self._knows, wording.name):
            meant = next(filter(self._knows, near_synonyms(word)), None)
            if not meant and not is_real_word(word):
                alike = self._teachings.speller.meant_by(word) + self._names.speller.meant_by(word)
                meant = min(filter(self._knows, alike), default=None)
            if meant:
                name = name - {word} | {meant}
        return replace(wording, name=frozenset(name))

    def _knows(self, word: str) -> bool:
        return self._names.knows(word) or self._teachings.knows(word)


def _closest_to(landmarks: list[str], places: set[str], memory: Memory) -> set[str]:
    """All that are about as close as the closest, or none if that is far off."""
    away = [
        (metres, place)
        for landmark in landmarks
        for place, metres in memory.around(landmark, _BY_LANDMARK_M).items()
        if place in places
    ]
    least_m = min((metres for metres, _ in away), default=0.0)
    return {place for metres, place in away if metres < least_m + SUCCESS_RADIUS_M}


def _without(belief: Belief, wrong: frozenset[str], memory: Memory) -> Belief:
    if not wrong:
        return belief
    if wrong.issuperset(belief.places):
        return _doubted(belief, _UNREACHABLE_TRUST)
    beside = {place: _BESIDE_WRONG_ODDS for stop in wrong for place in memory.around(stop, SUCCESS_RADIUS_M)}
    return _scaled(belief, beside | dict.fromkeys(wrong, 0.0))


def _doubted(belief: Belief, trust: float) -> Belief:
    return replace(belief, trust=belief.trust * trust)


def _guessed(belief: Belief) -> Belief:
    return replace(belief, trust=min(belief.trust, _GUESS_TRUST))


def _scaled(belief: Belief, odds: dict[str, float]) -> Belief:
    probability = belief.probability * [odds.get(place, 1.0) for place in belief.places]
    return replace(belief, probability=probability / probability.sum())
