"""Where places lie: on which floor, how far from the start, and how they stand to a landmark."""

import math
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from statistics import median

from homing.grounding.reading import Phrase
from homing.language.codes import in_digits
from homing.language.text import terms
from homing.navigation.memory import Memory
from homing.world.building import STOREY_HEIGHT_M, Building
from homing.world.search import Reach, search

GEOMETRY_FEATURES = 12
FAR_M = 1e6
_AROUND_M, _PLACES_AROUND = 45.0, 20
_GROUND_NAMES = frozenset({"g", "gf", "ground", "eg", "rdc", "pb", "pt"})
_SIGNED_NUMBER = re.compile(r"(-|minus |menos |moins |meno |\b(?:b|ug|basement) ?|地下)?(\d+)", re.IGNORECASE)
_HYPHEN = re.compile(r"(?<=[a-z])-(?=[a-z])", re.IGNORECASE)
Floor = int | str


class Layout:
    """Of a memory as it is now."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.reach, self.nearness = lru_cache(8)(self._reach), lru_cache(8)(self._nearness)

    @cached_property
    def floors(self) -> dict[str, Floor]:
        return Building("", (seen.place for seen in self._memory.visited.values()), ()).floors

    def floors_meant(self, phrase: Phrase, language: str, start: str) -> set[Floor] | None:
        """None where the phrase, or the map, says nothing of floors."""
        if phrase.floor is None or start not in self.floors:
            return None
        numbers, said = self._floor_numbers, set(terms(phrase.floor_words))
        if named := {floor for floor, number in numbers.items() if number is None and said >= set(terms(str(floor)))}:
            return named
        upward = list(numbers)
        here, below_ground = upward.index(self.floors[start]), set(filter(self._is_basement, upward))
        ground = [floor for floor in upward if numbers[floor] == 0] or [*(f for f in upward if f not in below_ground)]
        number = floor_number(phrase.floor_words, language)
        if phrase.floor in ("floor", "basement") and number:
            number = -abs(number) if phrase.floor == "basement" else number
            return {floor for floor in upward if numbers[floor] == number}
        if len(upward) == 1 and phrase.floor != "basement":
            return None
        meant = {"top": upward[-1:], "here": [upward[here]], "basement": below_ground}
        meant |= {"up": upward[here + 1 :] or upward[-1:], "down": upward[:here] or upward[:1]}
        return set() if phrase.floor == "floor" and number is None else set(meant.get(phrase.floor, ground[:1]))

    def around(self, landmarks: Sequence[str]) -> list[str]:
        """The places nearest to these as the crow flies, of those that are a short walk away."""
        found: list[str] = []
        for landmark in landmarks:
            walk_m = self._memory.around(landmark, _AROUND_M)
            found += sorted(walk_m, key=lambda place: self._apart_m(place, landmark))[:_PLACES_AROUND]
        return found

    def geometry(self, place: str, landmarks: Sequence[Sequence[str]]) -> tuple[list[float], float]:
        """How a place stands to the nearest place of each landmark, and how far it is from the first."""
        nearest = [min(each, key=lambda other: self._apart_m(place, other)) for each in landmarks]
        landmark, links = nearest[0], self._memory.lengths_m
        apart_m = self._apart_m(place, landmark)
        facing, own_facing = self._into(landmark), self._into(place)
        offset = self._flat(place) - self._flat(landmark)
        along = offset * facing.conjugate()
        between = [0.0, 0.0]
        if len(nearest) > 1 and (span_m := self._apart_m(*nearest[:2])):
            detour = (apart_m + self._apart_m(place, nearest[1])) / span_m - 1
            between = [math.exp(-10 * detour), place in nearest]
        features = [
            place == landmark,
            place in links.get(landmark, ()),
            1 / max(len(links.get(landmark, ())), 1),
            self._door(place) == self._door(landmark),
            math.exp(-apart_m / 10),
            (facing * own_facing.conjugate()).real,
            along.real / max(abs(along), 0.1),
            math.exp(-abs(along.imag) / 2),
            self.floors.get(place) == self.floors.get(landmark),
            1 / max(len(links.get(place, ())), 1),
            *between,
        ]
        return features, FAR_M if place == landmark else apart_m

    def _nearness(self, start: str) -> dict[str, int]:
        """Each reachable place's rank. No two tie, so one of two toilets that are as far is still the nearest."""
        return {place: rank for rank, place in enumerate(self.reach(start).distance_m)}

    def _reach(self, start: str) -> Reach:
        return search(self._memory.lengths_m, start)

    def _apart_m(self, one: str, other: str) -> float:
        """Through a ceiling is no way to be near."""
        positions = self._memory.positions
        return math.dist(positions[one], positions[other]) + 50 * (self.floors.get(one) != self.floors.get(other))

    def _flat(self, place: str) -> complex:
        return complex(*self._memory.positions[place][:2])

    def _door(self, place: str) -> str:
        """The busiest place that it links to, which for a room is the corridor."""
        links = self._memory.lengths_m
        return max(links.get(place, ()), key=lambda other: len(links.get(other, ())), default=place)

    def _into(self, place: str) -> complex:
        step = self._flat(place) - self._flat(self._door(place))
        return step / max(abs(step), 1e-6)

    @cached_property
    def _heights_m(self) -> dict[Floor, float]:
        heights_m: dict[Floor, list[float]] = {}
        for place, floor in self.floors.items():
            heights_m.setdefault(floor, []).append(self._memory.positions[place][2])
        return {floor: median(each) for floor, each in heights_m.items()}

    @cached_property
    def _floor_numbers(self) -> dict[Floor, int | None]:
        """From the lowest floor up."""
        numbers = {floor: floor_number(str(floor)) for floor in self._heights_m}
        return dict(sorted(numbers.items(), key=lambda item: (round(self._heights_m[item[0]]), item[1] or 0)))

    def _is_basement(self, floor: Floor) -> bool:
        return (self._floor_numbers[floor] or 0) < 0 or self._heights_m[floor] < -STOREY_HEIGHT_M


def floor_number(words: str, language: str = "en") -> int | None:
    if match := _SIGNED_NUMBER.search(in_digits(_HYPHEN.sub(" ", words), language)):
        return -int(match[2][:9]) if match[1] else int(match[2][:9])
    said = set(terms(words))
    return 0 if said & _GROUND_NAMES else -1 if said & {"b", "basement", "ug"} else None
