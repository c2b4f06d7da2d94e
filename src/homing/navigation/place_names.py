"""Finding the places that a request names, among those in memory."""

from collections.abc import Iterable
from itertools import islice

from homing.language.wording import Wording, name_words
from homing.navigation.memory import Memory

_ANY_PLACE = frozenset({"room", "area", "place", "space", "spot"})


class PlaceNames:
    def __init__(self) -> None:
        self._places_with: dict[str, set[tuple[str, frozenset[str]]]] = {}
        self._ids_read = self._names_read = 0

    @property
    def words(self) -> Iterable[str]:
        return self._places_with.keys()

    def catch_up(self, memory: Memory) -> None:
        labels = [(place, place) for place in islice(memory.positions, self._ids_read, None) if not _is_hash(place)]
        labels += [
            (seen.place.id, seen.place.name or "") for seen in islice(memory.visited.values(), self._names_read, None)
        ]
        self._ids_read, self._names_read = len(memory.positions), len(memory.visited)
        for place, label in labels:
            words = name_words(label) - _ANY_PLACE
            for word in words:
                self._places_with.setdefault(word, set()).add((place, words))

    def find(self, wording: Wording) -> tuple[list[str], bool]:
        """The places whose id or name holds all of the destination's name, and whether it holds nothing else."""
        name = wording.name - _ANY_PLACE
        if not name:
            return [], False
        candidates = min((self._places_with.get(word, set()) for word in name), key=len)
        fits = [
            (len(words & wording.destination), words <= wording.destination, place)
            for place, words in candidates
            if name <= words
        ]
        best = max(fits, default=(0, False))[:2]
        return sorted({fit[2] for fit in fits if fit[:2] == best}), best[1]


def _is_hash(place_id: str) -> bool:
    return len(place_id) >= 16 and not place_id.strip("0123456789abcdef-")
