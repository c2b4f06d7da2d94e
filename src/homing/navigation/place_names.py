"""Finding the places that a request names, among those in memory."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from homing.language.names import join_ordinal_level, name_words, relation_in, ways_to_say
from homing.language.spelling import Speller
from homing.language.wording import Wording
from homing.language.words import ANY_PLACE, is_level, near_synonyms
from homing.navigation.memory import Memory
from homing.world.building import STOREY_HEIGHT_M, Building

_STOREY_WORDS = frozenset({"upstairs", "downstairs", "basement"})
_TOP_FLOOR = frozenset({"top", "level"})
_GROUND = frozenset({"level:ground", "level:0"})


class Found(NamedTuple):
    places: list[str]
    is_whole: bool = False
    """All of their name was said."""
    is_elsewhere: bool = False
    """They are not on the floor that was said."""
    has_relation: bool = False
    """The request's "outside" or "behind" is part of their name."""


class _Label(NamedTuple):
    place: str
    words: frozenset[str]
    levels: frozenset[str]
    relation: str


class PlaceNames:
    def __init__(self) -> None:
        self._labels_with: dict[str, set[_Label]] = {}
        self.speller = Speller(self._labels_with)
        self._indexed: dict[str, tuple[tuple[str | None, int | str | None], set[_Label]]] = {}
        self._named: set[str] = set()
        self._on_the_ground: set[str] = set()
        self._memory = Memory()
        self._revision = self._visited_count = 0
        self._lowest_m, self._highest_m = float("inf"), float("-inf")
        self._counted_floors: dict[str, int | str] | None = None

    @property
    def has_names(self) -> bool:
        return bool(self._named)

    def knows(self, word: str) -> bool:
        return bool(self._labels_with.get(word))

    def catch_up(self, memory: Memory) -> None:
        """First visits cost only themselves. After any other change, all places are compared with the index."""
        if memory is self._memory and memory.revision == self._revision:
            return
        first_visits = len(memory.visited) - self._visited_count
        changed: Iterable[str] = memory.positions
        if memory is self._memory and memory.revision - self._revision == first_visits:
            newest = islice(reversed(memory.visited.values()), first_visits)
            changed = [place for seen in newest for place in (seen.place.id, *(move.target for move in seen.moves))]
        else:
            self._lowest_m, self._highest_m = float("inf"), float("-inf")
            for place_id in self._indexed.keys() - memory.positions.keys():
                self._drop(place_id)
        self._memory, self._revision, self._visited_count = memory, memory.revision, len(memory.visited)
        self._counted_floors = None
        for place_id in changed:
            self._index(place_id)

    def find(self, wording: Wording) -> Found:
        """The places whose id or name holds all of the destination's name, and fits it best.

        A number after a name may be left out: "the pantry" is all of `Pantry_1`, though `Pantry` is better still.
        """
        name, narrowed_by = map(join_ordinal_level, (wording.name, wording.narrowed_by))
        wording = replace(wording, name=name, narrowed_by=narrowed_by)
        loosely = {"room" if word == "office" else word for word in wording.name - _STOREY_WORDS}
        is_numbered = any(map(str.isdigit, loosely))  # "office 202" is `Room 202`
        name = _telling(wording.name)
        if not self._holding(name):
            name = _telling(frozenset(loosely) if is_numbered else wording.name - _STOREY_WORDS)
        found = self._best(self._holding(name), wording, name)
        if found.is_elsewhere:  # "the kitchen upstairs" may be the kitchenette
            other = self._best(self._holding_alike(name), wording, name)
            return Found(other.places) if other.places and not other.is_elsewhere else found
        return found

    def find_within(self, wording: Wording) -> list[str]:
        """The places whose whole name is part of the destination's: "the main entrance" holds `entrance`."""
        name = _telling(wording.name)
        labels = [label for word in name for label in self._labels_with.get(word, ()) if label.words <= name]
        found = self._best(labels, wording, name)
        return [] if found.is_elsewhere else found.places

    def all_of_kind(self, name: frozenset[str], *, loosely: bool = False) -> set[str]:
        """Any toilet, be it the men's or the women's. Loosely, a kitchenette is a kitchen too."""
        labels = self._holding(_telling(name)) + (self._holding_alike(_telling(name)) if loosely else [])
        return {label.place for label in labels}

    def _holding_alike(self, name: frozenset[str]) -> list[_Label]:
        alike = (name - {word} | {other} for word in name for other in near_synonyms(word))
        return [label for words in alike for label in self._holding(words)]

    def _holding(self, name: frozenset[str]) -> list[_Label]:
        candidates = min((self._labels_with.get(word, set()) for word in name), key=len, default=set())
        return [label for label in candidates if name <= label.words]

    def _best(self, labels: list[_Label], wording: Wording, name: frozenset[str]) -> Found:
        fits: dict[tuple[bool, bool, int, bool, bool], set[str]] = {}
        said = wording.words | name
        for label in labels:
            unsaid = label.words - said
            is_on_floor = self._is_on_floor(label, wording.destination - label.words)
            is_whole, lies_so = all(map(str.isdigit, unsaid)), label.relation == wording.relation
            rank = (is_on_floor, is_whole, len(label.words) - len(unsaid), not unsaid, lies_so)
            fits.setdefault(rank, set()).add(label.place)
        if not fits:
            return Found([])
        best = max(fits)
        return Found(sorted(fits[best]), all(best[:2]), not best[0], bool(wording.relation) and best[1] and best[-1])

    def _is_on_floor(self, label: _Label, said: frozenset[str]) -> bool:
        """False only where what is known of the place contradicts the words."""
        if levels := set(filter(is_level, said)):
            if levels & _GROUND:
                levels |= _GROUND if self._on_the_ground else {"level:1"}
            own = label.levels or self._counted_level(label.place)
            return not own or bool(levels & own)
        height_m, (_, floor) = self._memory.positions[label.place][2], self._indexed[label.place][0]
        if "basement" in said:
            return height_m < -STOREY_HEIGHT_M / 2 or str(floor).lower().startswith(("-", "b"))
        if self._highest_m - self._lowest_m < STOREY_HEIGHT_M:
            return True
        is_lowest, is_highest = (abs(height_m - end_m) < STOREY_HEIGHT_M for end_m in (self._lowest_m, self._highest_m))
        if said >= _TOP_FLOOR:
            return is_highest
        return not (("upstairs" in said and is_lowest) or ("downstairs" in said and is_highest))

    def _counted_level(self, place_id: str) -> frozenset[str]:
        """Floors can be counted by height only once nothing is left to explore."""
        memory = self._memory
        if len(memory.visited) < len(memory.positions):
            return frozenset()
        if self._counted_floors is None:
            self._counted_floors = Building("", (seen.place for seen in memory.visited.values()), ()).floors
        return _levels(self._counted_floors[place_id])

    def _index(self, place_id: str) -> None:
        height_m = self._memory.positions[place_id][2]
        self._lowest_m, self._highest_m = min(self._lowest_m, height_m), max(self._highest_m, height_m)
        seen = self._memory.visited.get(place_id)
        name, floor = (seen.place.name, seen.place.floor) if seen else (None, None)
        if place_id in self._indexed:
            if self._indexed[place_id][0] == (name, floor):
                return
            self._drop(place_id)
        texts = [text for text in (name, not _is_hash(place_id) and place_id) if text]
        labels = {
            _Label(place_id, _telling(words), frozenset(filter(is_level, words)) | _levels(floor), relation_in(text))
            for text in texts
            for words in ways_to_say(text)
        }
        self._indexed[place_id] = (name, floor), labels
        if name:
            self._named.add(place_id)
        for label in labels:
            if label.levels & _GROUND:
                self._on_the_ground.add(place_id)
            for word in label.words:
                self._labels_with.setdefault(word, set()).add(label)

    def _drop(self, place_id: str) -> None:
        self._named.discard(place_id)
        self._on_the_ground.discard(place_id)
        for label in self._indexed.pop(place_id)[1]:
            for word in label.words:
                self._labels_with[word].discard(label)


def _levels(floor: int | str | None) -> frozenset[str]:
    floor = "ground" if floor in ("G", "g") else floor
    return frozenset(filter(is_level, name_words(f"level {floor}") | join_ordinal_level(name_words(str(floor)))))


def _telling(words: frozenset[str]) -> frozenset[str]:
    """Without the level, and without "room" unless only a number or a letter would be left."""
    words = frozenset(word for word in words if not is_level(word))
    rest = words - ANY_PLACE
    return words if rest and all(word.isdigit() or len(word) == 1 for word in rest) else rest


def _is_hash(place_id: str) -> bool:
    return len(place_id) >= 16 and not place_id.strip("0123456789abcdef-")
