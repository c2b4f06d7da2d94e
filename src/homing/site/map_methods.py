"""The methods of a Site that read and change its map."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from homing.navigation.memory import Memory
from homing.progress import Progress, silent
from homing.site.creating import in_words
from homing.site.mapping import SiteMap
from homing.site.status import status_of
from homing.site.storage.store import Store
from homing.world.building import Building, PlaceReference


class MapMethods:
    """The part of `Site` that concerns its map."""

    def __init__(self, store: Store, device: str) -> None:
        self._store, self._device = store, device
        self._lock = threading.RLock()
        self._map, self._bare_map = SiteMap(store), SiteMap(store, with_views=False)

    @property
    def building(self) -> Building:
        """The map as it stands, with the operator's changes and the robots' reports."""
        with self._lock:
            return self._map.building

    @property
    def layout(self) -> Building:
        """The building's places, names and links. Unlike `building`, it does not wait to load what places see."""
        with self._lock:
            return self._quickest_map.building

    @property
    def memory(self) -> Memory:
        """What the robot has discovered, with only the moves that it may make."""
        with self._lock:
            return self._map.memory

    def discovered(self) -> dict[str, bool]:
        """Every place in memory, and whether it was visited or only seen."""
        with self._lock:
            memory = self.memory
            return {place: place in memory.visited for place in memory.positions}

    def name_place(self, place: PlaceReference, name: str | None) -> None:
        """Give a place a name, in place of the map's. None takes it back."""
        with self._lock:
            self._quickest_map.name(self.layout.locate(place), name)

    def close_link(self, one: PlaceReference, other: PlaceReference) -> None:
        """Close the link between two places, both ways, until `open_link`."""
        with self._lock:
            self._quickest_map.set_closed(self.layout.locate(one), self.layout.locate(other), closed=True)

    def open_link(self, one: PlaceReference, other: PlaceReference) -> None:
        """Open the link between two places."""
        with self._lock:
            self._quickest_map.set_closed(self.layout.locate(one), self.layout.locate(other), closed=False)

    def update_map(self, building: Building, progress: Progress = silent) -> dict[str, Any]:
        """Load a revised map. Places are matched by id, and keep their feedback, given names and closed links.

        Feedback whose start or goal is gone is reported and kept: it counts again if the place comes back.
        """
        building = in_words(building, self._device, progress)
        with self._lock:
            earlier = self.layout.places
            self._quickest_map.revise(building)
        return {
            "added": [place for place in building.places if place not in earlier],
            "removed": [place for place in earlier if place not in building.places],
            "feedback_on_removed_places": status_of(self._store, lambda: self.layout)["feedback_on_removed_places"],
        }

    def _overrule_taught(self, new_names: Mapping[str, Sequence[str]]) -> list[str]:
        """Inside a transaction, let these places' new names beat older teaching. Gives a sentence for each loser."""
        return []

    def _follow_places(self, new_ids: Mapping[str, str]) -> None:
        """Inside a transaction, give these places their new ids, all at once, in trips, feedback and taught names."""

    @property
    def _quickest_map(self) -> SiteMap:
        return self._map if self._map.is_loaded else self._bare_map
