"""The methods of a Site that read and change its map."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from homing.navigation.memory import Memory
from homing.progress import Progress, silent
from homing.site.closures import Closure, closures_of
from homing.site.creating import in_words
from homing.site.editing import Edited, MapEditor, names_gained
from homing.site.mapping import SiteMap
from homing.site.roads import Avoid
from homing.site.status import status_of
from homing.site.storage.map_edits import Rules
from homing.site.storage.store import Store
from homing.world.building import Building, FloorPicture, Place, PlaceReference, View

Names = str | Sequence[str]
Item = TypeVar("Item")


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

    def roads(self, avoid: Avoid = None) -> Building:
        """The building as a trip may use it: with every place, but no link that is closed, restricted or avoided."""
        with self._lock:
            return self._map.roads(avoid).building

    def floor_picture(self, floor: int | str) -> FloorPicture | None:
        """A floor's occupancy map or drawing, if its map came with one."""
        return next((each for each in self.layout.pictures if str(each.floor) == str(floor)), None)

    def name_place(self, place: PlaceReference, name: str | None) -> Edited:
        """Give a place a name, in place of the map's. None takes it back."""
        with self._editing() as editor:
            return editor.name(self.layout.locate(place), name)

    def change_aliases(self, place: PlaceReference, add: Names = (), remove: Names = ()) -> Edited:
        """Give a place further names that requests can use, or take some away."""
        with self._editing() as editor:
            return editor.change_aliases(self.layout.locate(place), _each(add), _each(remove))

    def add_place(
        self,
        name: str,
        position: Sequence[float],
        *,
        id: str | None = None,
        floor: int | str | None = None,
        yaw: float | None = None,
        sees: Names = (),
        links: Sequence[PlaceReference] | None = None,
    ) -> Edited:
        """Add a place at `(x, y)` or `(x, y, z)`. Its id is made from its name, unless one is given.

        It is linked both ways to `links`, or else to the nearest place. On an occupancy map, links must be clear.
        """
        draft = Place(id or "", (0, 0, 0), name, floor, tuple(map(View, _each(sees))), yaw=yaw)
        with self._editing() as editor:
            return editor.add(draft, position, [self.layout.locate(each) for each in _each(links)] if links else None)

    def move_place(
        self, place: PlaceReference, position: Sequence[float] | None = None, *, yaw: float | None = None
    ) -> Edited:
        """Give a place a new position on its floor, or a new yaw to stop at. It keeps its links."""
        with self._editing() as editor:
            return editor.move(self.layout.locate(place), position, yaw)

    def delete_place(self, place: PlaceReference) -> Edited:
        """Take a place and its links off the map. Its feedback is kept, for `restore_place`."""
        with self._editing() as editor:
            return editor.delete(self.layout.locate(place))

    def restore_place(self, place_id: str) -> Edited:
        """Bring back a deleted place, with its links, names and feedback."""
        with self._editing() as editor:
            return editor.restore(place_id)

    def restrict_place(self, place: PlaceReference, restricted: bool = True) -> Edited:
        """Keep every route out of a place, or allow it again."""
        with self._editing() as editor:
            return editor.restrict(self.layout.locate(place), restricted=restricted)

    def close_link(self, one: PlaceReference, other: PlaceReference) -> None:
        """Close the link between two places, both ways, until `open_link`."""
        with self._editing() as editor:
            editor.set_link(self.layout.locate(one), self.layout.locate(other), "closed")

    def block_link(self, one: PlaceReference, other: PlaceReference) -> None:
        """Say that a robot could not get through a link. It is shut both ways until the block lapses."""
        with self._editing() as editor:
            editor.set_link(self.layout.locate(one), self.layout.locate(other), "blocked")

    def open_link(self, one: PlaceReference, other: PlaceReference) -> list[str]:
        """Clear a link's closure and its blocks. A one-way link stays one-way. Gives notes for the operator."""
        with self._editing() as editor:
            return editor.set_link(self.layout.locate(one), self.layout.locate(other), "open")

    def closures(self) -> list[Closure]:
        """Each direction of each link that is shut, and whether by the map, the operator or a robot's report."""
        with self._lock, self._store.snapshot():
            return closures_of(self._store, self.layout)

    def rules(self) -> Rules:
        """What trips avoid unless they say otherwise, and how long a block lasts."""
        return self._store.map.edits.rules()

    def set_rules(self, *, avoid: Avoid = None, block_lapse_s: float | None = None) -> Rules:
        """Change the rules that are given. An empty `avoid` allows both stairs and lifts."""
        with self._editing() as editor:
            return editor.set_rules(avoid, block_lapse_s)

    def lasting_building(self) -> Building:
        """The building without the robots' blocks, which lapse. This is the one to `save`."""
        with self._lock, self._store.snapshot():
            building = self.building
            blocked = {closure[:2] for closure in closures_of(self._store, building) if closure.by == "robot"}
        links = (link._replace(closed=False) if link[:2] in blocked else link for link in building.all_links())
        return Building(building.name, building.places.values(), links, pictures=building.pictures)

    def update_map(self, building: Building, progress: Progress = silent) -> dict[str, Any]:
        """Load a revised map. Feedback and the operator's edits stay with a place's id or, if generated, its spot.

        Gives the ids `added` and `removed`, and the `feedback_on_removed_places`, which is kept. Where there are
        any, it also gives `new_ids` for the places whose ids shifted, and `notes` on what the map overrode.
        """
        from homing.site.remapping import Remap  # here, as SciPy takes long to load

        building = in_words(building, self._device, progress)
        with self._lock, (site_map := self._quickest_map).changing():
            earlier, remap = site_map.building.places, Remap(self._store, building)
            remap.apply(self._follow_places)
            site_map.reroute_all()
            places = site_map.building.places
            before = {remap.new_ids.get(place.id, place.id): place for place in earlier.values()}
            gained = {each.id: names for each in places.values() if (names := names_gained(before.get(each.id), each))}
            notes = remap.notes + self._overrule_taught(gained)
        new_ids = {old: new for old, new in remap.new_ids.items() if old in earlier and new in places}
        return {
            "added": [place for place in places if place not in before],
            "removed": [place for place in earlier if remap.new_ids.get(place, place) not in places],
            "feedback_on_removed_places": status_of(self._store, lambda: self.layout)["feedback_on_removed_places"],
        } | {key: value for key, value in {"new_ids": new_ids, "notes": notes}.items() if value}

    @contextmanager
    def _editing(self) -> Iterator[MapEditor]:
        with self._lock, (site_map := self._quickest_map).changing():
            yield MapEditor(self._store, site_map, self._overrule_taught)

    def _overrule_taught(self, new_names: Mapping[str, Sequence[str]]) -> list[str]:
        """Inside a transaction, let these places' new names beat older teaching. Gives a sentence for each loser."""
        return []

    def _follow_places(self, new_ids: Mapping[str, str]) -> None:
        """Inside a transaction, give these places their new ids, all at once, in trips, feedback and taught names."""

    @property
    def _quickest_map(self) -> SiteMap:
        return self._map if self._map.is_loaded else self._bare_map


def _each(given: str | Sequence[Item]) -> list[str | Item]:
    return [given] if isinstance(given, str) else list(given)
