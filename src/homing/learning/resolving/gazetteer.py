"""Which places a destination's words stand for: by their names, by what they see, and by what users have taught."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

from homing.language.encoder import load_encoder
from homing.language.names import name_words
from homing.language.wording import Wording
from homing.language.words import ANY_PLACE, is_level, near_synonyms
from homing.learning.resolving.odds import LOOSELY_ALIKE, NAMED, PART_OF_NAME, SAME_DESTINATION
from homing.learning.resolving.teachings import Teachings, rule
from homing.navigation.memory import Memory
from homing.navigation.place_names import PlaceNames
from homing.navigation.place_things import PlaceThings
from homing.navigation.trips import SUCCESS_RADIUS_M
from homing.world.geometry import Position

_MOST_PLACES_WITH_A_THING = 6


class Match(NamedTuple):
    places: list[str]
    share: float
    is_elsewhere: bool = False
    """They are not on the floor that was said."""


class Gazetteer:
    def __init__(self, names: PlaceNames, teachings: Teachings, position_of: Callable[[str], Position]) -> None:
        self._names, self._teachings, self._position_of = names, teachings, position_of
        self._things = PlaceThings()

    def in_known_words(self, wording: Wording) -> Wording:
        """Read a slip or a synonym in the destination as the word that is in use here. A real word is never a slip."""
        is_real_word = load_encoder().tokenizer.has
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

    def by_name(self, wording: Wording, wrong: frozenset[str]) -> Match:
        teachings, is_whole_taught_name = self._teachings.of_similar_name(wording)
        is_a_kind = self._names_a_kind(wording)
        goal = None if is_a_kind else rule(teachings, wrong).goal
        if goal and is_whole_taught_name and teachings[0].wording.name != wording.name:
            return Match([goal], SAME_DESTINATION)  # "see Ana in her office" says more than "office" does
        found = self._names.find(wording)
        named = [place for place in found.places if place not in wrong]
        if named and found.is_whole:
            return Match(named, NAMED)
        if goal and is_whole_taught_name:
            return Match([goal], SAME_DESTINATION)
        if same := rule(self._teachings.of_destination(wording), wrong).goal:
            # Two errands to "the lobby" may be to its two ends, so a model that is sure has the last word.
            return Match([same], LOOSELY_ALIKE if wording.details or is_a_kind else SAME_DESTINATION)
        if named or not goal:
            return Match(named, PART_OF_NAME, bool(named) and found.is_elsewhere)
        return Match([goal], PART_OF_NAME if teachings[0].wording.is_owned else LOOSELY_ALIKE)

    def _names_a_kind(self, wording: Wording) -> bool:
        """A sailor's "berth" is any bedroom, so one correction does not say which is meant the next time."""
        positions = [self._position_of(goal) for goal in sorted(self._teachings.places_sharing(wording))]
        return any(math.dist(position, positions[0]) > SUCCESS_RADIUS_M for position in positions)

    def by_things(self, wording: Wording, named: list[str], memory: Memory) -> set[str]:
        """The few places that see all that the destination's words say, beyond what their names answer.

        "The office with the printer" may be a place that has no name, if no office has one.
        """
        said = wording.narrowed_by if named else wording.destination
        seeing = self._things.find(frozenset(filterfalse(is_level, said - ANY_PLACE)), memory)
        if named:
            unnamed = {place for place in seeing if wording.has_feature and not memory.visited[place].place.name}
            seeing = seeing & self.of_the_kind(wording, named) or unnamed
        return seeing if len(seeing) <= _MOST_PLACES_WITH_A_THING else set()

    def of_the_kind(self, wording: Wording, named: list[str]) -> set[str]:
        return self._names.all_of_kind(wording.name, loosely=True) | {*named}

    def unexplained(self, words: frozenset[str], place: str, memory: Memory) -> set[str]:
        """The words that nothing at or by a place bears out: no name, nothing seen, and nothing that a user said."""
        near = [memory.visited[each].place for each in memory.around(place, SUCCESS_RADIUS_M) if each in memory.visited]
        texts = {text for each in near for text in (each.id, each.name or "", *(view.text for view in each.views))}
        there = set[str]().union(*map(name_words, texts), *(self._teachings.said_of(each.id) for each in near))
        return {word for word in words if there.isdisjoint([word, *near_synonyms(word)])}

    def places_called(self, name: frozenset[str]) -> list[str]:
        """Where a further name in the request would lead for certain, if it were asked for alone."""
        alone = self.in_known_words(Wording((), name, frozenset(), frozenset(), is_relative=False, is_owned=False))
        places, share, _ = self.by_name(alone, frozenset())
        return places if share >= SAME_DESTINATION else []
