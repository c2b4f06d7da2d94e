"""Weighing corrections, place names and the model into one belief."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from homing.grounding.feedback import Feedback
from homing.language.wording import Wording, read_wording
from homing.language.words import ANY_PLACE, OWN_PLACE, is_level
from homing.learning.resolving.gazetteer import Gazetteer
from homing.learning.resolving.odds import (
    CORRECTED,
    GUESS_TRUST,
    NAMED,
    PART_OF_NAME,
    SAME_DESTINATION,
    doubted,
    guessed,
    scaled,
    toward,
    without,
)
from homing.learning.resolving.recall import Recall
from homing.learning.resolving.teachings import Teachings, rule
from homing.navigation.memory import Memory
from homing.navigation.place_names import PlaceNames
from homing.navigation.planner.belief import Belief
from homing.navigation.trips import SUCCESS_RADIUS_M, Request
from homing.world.geometry import Position

_NAMED_IN_ROUTE_ODDS = 20
_UNMET_NAME_ODDS = 0.1
_UNKNOWN_OWNER_TRUST = 0.5
_LANDMARK_ODDS = 1e-9
_BY_LANDMARK_M = 12.0

_NEAREST = frozenset({"nearest", "closest"})
_ANY_DOOR = frozenset({"door", "doorway"})


class Resolver:
    def __init__(self, position_of: Callable[[str], Position]) -> None:
        """`position_of` is asked only about places in memory, and goals that users have pointed at."""
        self._teachings, self._recall, self._names = Teachings(), Recall(), PlaceNames()
        self._gazetteer = Gazetteer(self._names, self._teachings, position_of)
        self._toward = partial(toward, position_of=position_of)

    def learn(self, feedback: Feedback, embedding: NDArray[np.floating]) -> None:
        wording = self._teachings.add(feedback)
        if feedback.goal is not None and not wording.is_relative:
            self._recall.add(feedback.trip, wording, embedding, feedback.goal)

    def forget(self, trip: int) -> None:
        self._teachings.remove(trip)
        self._recall.remove(trip)

    def revise(self, request: Request, embedding: NDArray[np.floating], memory: Memory, belief: Belief) -> Belief:
        self._names.catch_up(memory)
        wording = self._gazetteer.in_known_words(read_wording(request.text, request.user))
        if not wording.is_relative:
            belief = self._recalled(belief, wording, embedding, memory)
        goal, wrong = rule(self._teachings.of_request(request, wording))
        belief = without(belief, wrong, memory)
        if goal is not None:
            revised = self._toward(belief, [goal], PART_OF_NAME if wrong else CORRECTED)
            was_taught = self._teachings.has_heard(wording)
            return revised if was_taught else self._mindful_of_others(revised, wording)
        if nearest := self._nearest(wording, wrong, belief):
            return self._toward(belief, [nearest], NAMED)
        if wording.relation and self._reads_closely(wording) and not self._names.find(wording).has_relation:
            if landmarks := self._gazetteer.places_called(wording.landmark):
                return self._by_landmark(landmarks, wording, wrong, belief, memory)
            if wording.is_landmark_only:
                return guessed(belief) if wording.relation == "not" else belief
        return self._mindful_of_others(self._with_names(wording, wrong, belief, memory), wording)

    def _recalled(self, belief: Belief, wording: Wording, embedding: NDArray[np.floating], memory: Memory) -> Belief:
        """Likeness alone makes no name sure: "the small meeting room" is very like "the big meeting room"."""
        recalled = self._recall.revise(belief, wording, embedding, memory)
        best = int(recalled.probability.argmax())
        is_lifted = belief.probability[best] < GUESS_TRUST < recalled.probability[best]
        if wording.details or not is_lifted or not self._reads_closely(wording):
            return recalled
        harmless = ANY_PLACE | OWN_PLACE if wording.is_owned else ANY_PLACE
        new_words = set(wording.key) - self._teachings.said_of(belief.places[best]) - harmless
        return guessed(recalled) if new_words else recalled

    def _reads_closely(self, wording: Wording) -> bool:
        """In an errand through a building with no names, the other nouns are things, and the model's to weigh."""
        return self._names.has_names or wording.is_brief

    def _mindful_of_others(self, belief: Belief, wording: Wording) -> Belief:
        """A trip has one goal, so a request for two places is never sure."""
        also_to = wording.also_to if self._reads_closely(wording) else ()
        others = {place for name in also_to for place in self._gazetteer.places_called(name)} - belief.named
        return guessed(belief) if others else belief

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
        belief = scaled(belief, dict.fromkeys(memory.visited.keys() & landmarks, _LANDMARK_ODDS))
        if wording.relation == "not" or not near:
            return guessed(belief)
        own, wrong = replace(wording, narrowed_by=wording.narrowed_by - wording.landmark), wrong.union(landmarks)
        if not wording.is_landmark_only and (match := self._gazetteer.by_name(own, wrong)).places:
            fitting = (self._names.all_of_kind(own.name) | {*match.places}) - wrong
            if len(fitting) > 1:
                fitting = _closest_to(landmarks, fitting, memory)
            if fitting:
                belief = self._toward(belief, sorted(fitting), match.share)
                return belief if match.share >= SAME_DESTINATION else guessed(belief)
        if len(near) == 1 and wording.relation == "outside" and not wording.is_relative:
            return self._toward(belief, near, SAME_DESTINATION)
        return guessed(self._toward(belief, near, SAME_DESTINATION, is_described=True))

    def _with_names(self, wording: Wording, wrong: frozenset[str], belief: Belief, memory: Memory) -> Belief:
        places, share, is_elsewhere = self._gazetteer.by_name(wording, wrong)
        if is_elsewhere:
            return guessed(self._toward(belief, places, share))
        if not wording.is_relative and (seeing := self._gazetteer.by_things(wording, places, memory) - wrong):
            # What a place sees cannot tell which floor was meant, nor whose thing it is.
            is_all_said = not any(map(is_level, wording.destination)) and not wording.is_owned
            share = max(share, SAME_DESTINATION) if is_all_said else PART_OF_NAME
            belief = self._toward(belief, sorted(seeing), share, is_described=True)
            return guessed(belief) if places and not seeing & self._gazetteer.of_the_kind(wording, places) else belief
        if not places:
            return self._unnamed(wording, wrong, belief, memory)
        if wording.is_relative and not wording.is_owned:
            return belief if wording.name <= _ANY_DOOR else scaled(belief, dict.fromkeys(places, _NAMED_IN_ROUTE_ODDS))
        if wording.has_feature and share == NAMED and not any(map(is_level, wording.destination)):
            places = sorted(self._gazetteer.of_the_kind(wording, places) - wrong)
        is_described = any(not is_level(word) for word in wording.narrowed_by | wording.details)
        belief = self._toward(belief, places, share, is_described=is_described)
        if wording.has_feature and len(places) > 1 and self._reads_closely(wording):
            return self._unless_unfounded(belief, wording.narrowed_by, frozenset(), memory)
        return belief

    def _unnamed(self, wording: Wording, wrong: frozenset[str], belief: Belief, memory: Memory) -> Belief:
        """No place is called that, so the answer is mostly the network's."""
        if wording.is_relative:
            return belief
        if wording.is_owned:
            return doubted(belief, _UNKNOWN_OWNER_TRUST)
        if not self._reads_closely(wording):
            return belief
        if self._may_lie_ahead(wording, belief):
            belief = scaled(belief, dict.fromkeys(memory.visited, _UNMET_NAME_ODDS))
        elif places := [place for place in self._names.find_within(wording) if place not in wrong]:
            belief = self._toward(belief, places, PART_OF_NAME, is_described=True)
        return self._unless_unfounded(belief, wording.destination, wording.rare_words, memory)

    def _unless_unfounded(
        self, belief: Belief, words: frozenset[str], needed: frozenset[str], memory: Memory
    ) -> Belief:
        """The network picks its likeliest place even for one that the building does not have.

        So it may be sure only where that place bears out some of the words, and all that are needed.
        """
        words = frozenset(filterfalse(is_level, words - ANY_PLACE))
        likeliest = belief.places[int((belief.probability * belief.can_stop).argmax())]
        unexplained = self._gazetteer.unexplained(words, likeliest, memory)
        return guessed(belief) if unexplained & needed or (words and unexplained == words) else belief

    def _may_lie_ahead(self, wording: Wording, belief: Belief) -> bool:
        """Places here have names, the request is nothing but a name, and the robot has not met it yet."""
        return wording.words == wording.name and self._names.has_names and not belief.can_stop.all()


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
