"""Finding places by the things that people have written down for them."""

from homing.language.names import name_words
from homing.navigation.memory import Memory
from homing.world.building import Place

_MOST_WRITTEN_VIEWS = 11
"""A camera gives at least twelve. Its captions are too often wrong to be taken at their word."""


class PlaceThings:
    def __init__(self) -> None:
        self._places_with: dict[str, set[str]] = {}
        self._indexed: dict[str, tuple[Place, frozenset[str]]] = {}
        self._read: tuple[Memory, int] | None = None

    def find(self, words: frozenset[str], memory: Memory) -> set[str]:
        """The places whose descriptions hold all of these words."""
        self._catch_up(memory)
        holders = [self._places_with.get(word, set()) for word in words]
        return set.intersection(*holders) & memory.visited.keys() if holders else set()

    def _catch_up(self, memory: Memory) -> None:
        if self._read == (memory, memory.revision):
            return
        self._read = memory, memory.revision
        for place in (seen.place for seen in memory.visited.values()):
            earlier, earlier_words = self._indexed.get(place.id, (None, frozenset()))
            if earlier is not place:
                written = place.views if len(place.views) <= _MOST_WRITTEN_VIEWS else ()
                words = frozenset[str]().union(*(name_words(view.text) for view in written))
                for word in earlier_words - words:
                    self._places_with[word].discard(place.id)
                for word in words:
                    self._places_with.setdefault(word, set()).add(place.id)
                self._indexed[place.id] = place, words
