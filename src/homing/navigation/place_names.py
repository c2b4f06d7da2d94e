"""Finding the places that a request names, among those in memory."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from homing.language.wording import Wording, is_level, name_words
from homing.navigation.memory import Memory

_ANY_PLACE = frozenset({"room", "area", "place", "space", "spot"})
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class _Label(NamedTuple):
    place: str
    words: frozenset[str]
    levels: frozenset[str]


class PlaceNames:
    def __init__(self) -> None:
        self._labels_with: dict[str, set[_Label]] = {}
        self.has_names = False
        self._read: tuple[Memory, int] | None = None

    @property
    def words(self) -> Iterable[str]:
        return self._labels_with.keys()

    def catch_up(self, memory: Memory) -> None:
        if self._read == (memory, memory.revision):
            return
        self._read, self._labels_with = (memory, memory.revision), {}
        self.has_names = any(seen.place.name for seen in memory.visited.values())
        for place_id in memory.positions:
            place = memory.visited[place_id].place if place_id in memory.visited else None
            floor = None if place is None else place.floor
            floor_words = name_words(f"level {floor}") | name_words(str(floor))
            texts = {text for text in (place and place.name, not _is_hash(place_id) and place_id) if text}
            for words in map(name_words, texts | {_CAMEL_HUMP.sub(" ", text) for text in texts}):
                levels = frozenset(filter(is_level, words | floor_words))
                label = _Label(place_id, _telling(words), levels)
                for word in label.words:
                    self._labels_with.setdefault(word, set()).add(label)

    def find(self, wording: Wording) -> tuple[list[str], bool]:
        """The places whose id or name holds all of the destination's name, and whether all of theirs was said.

        A number after a name may be left out: "the pantry" is all of `Pantry_1`, though `Pantry` is better still.
        """
        name, levels = _telling(wording.name), frozenset(filter(is_level, wording.destination))
        candidates = min((self._labels_with.get(word, set()) for word in name), key=len, default=set())
        fits: dict[tuple[bool, bool, int, bool], set[str]] = {}
        for label in candidates:
            if name <= label.words:
                unsaid = label.words - wording.words
                is_elsewhere = bool(levels and label.levels and not levels & label.levels)
                rank = (not is_elsewhere, all(map(str.isdigit, unsaid)), len(label.words) - len(unsaid), not unsaid)
                fits.setdefault(rank, set()).add(label.place)
        if not fits:
            return [], False
        best = max(fits)
        return sorted(fits[best]), all(best[:2])


def _telling(words: frozenset[str]) -> frozenset[str]:
    """Without the level, and without "room" unless only a number or a letter would be left."""
    words = frozenset(word for word in words if not is_level(word))
    rest = words - _ANY_PLACE
    return words if rest and all(word.isdigit() or len(word) == 1 for word in rest) else rest


def _is_hash(place_id: str) -> bool:
    return len(place_id) >= 16 and not place_id.strip("0123456789abcdef-")
