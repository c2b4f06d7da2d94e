"""The operator's changes to places and links."""

import math
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any, Literal, NamedTuple

from homing.errors import InputError
from homing.navigation.trips import check_text
from homing.site.joining import grid_of, is_open_floor, place_to_join
from homing.site.mapping import SiteMap
from homing.site.roads import kinds_to_avoid
from homing.site.storage.map_edits import Rules
from homing.site.storage.store import Store
from homing.world.building import MAX_LABEL_CHARACTERS, MAX_PLACES, Building, Link, Place, check_count
from homing.world.geometry import Position
from homing.world.locating import MAX_SNAP_DISTANCE_M

MAX_BLOCK_LAPSE_S = 365 * 24 * 3600
_SHOWN = 5

Overrule = Callable[[Mapping[str, Sequence[str]]], list[str]]
"""Lets places' new names beat older teaching, and gives a sentence for each thing that lost."""


class Edited(NamedTuple):
    """A place that was changed."""

    place: str
    notes: list[str]
    """What else the change did, in sentences: teaching that it overrode, a name now shared, places cut off."""


class MapEditor:
    """Callers are inside `SiteMap.changing`, and give ids that are on the map."""

    def __init__(self, store: Store, site_map: SiteMap, overrule: Overrule) -> None:
        self._store, self._map, self._edits, self._overrule = store, site_map, store.map.edits, overrule

    def name(self, place: str, name: str | None) -> Edited:
        if name is not None:
            check_text("name", name, MAX_LABEL_CHARACTERS)
        before = self._map.building.places[place]
        self._edits.give_name(place, name)
        self._store.map.mark_changed([place])
        return Edited(place, self._notes_on_names(place, before))

    def change_aliases(self, place: str, added: Sequence[str], removed: Sequence[str]) -> Edited:
        for alias in (*added, *removed):
            check_text("alias", alias, MAX_LABEL_CHARACTERS)
        before, edit = self._map.building.places[place], self._edits.of_place(place)
        standing = {_folded(alias): alias for alias in before.aliases}
        for alias in removed:
            if _folded(alias) not in standing:
                raise InputError(f"{place} has no alias {alias!r}. It has: {listed(before.aliases) or 'none'}.")
        gone = {standing.pop(key) for key in set(map(_folded, removed))}
        new = list({_folded(alias): alias for alias in added if _folded(alias) not in standing}.values())
        self._edit(
            place,
            added_aliases=(*(alias for alias in edit.added_aliases if alias not in gone), *new),
            removed_aliases=tuple(sorted((set(edit.removed_aliases) | gone) - set(new))),
        )
        return Edited(place, self._notes_on_names(place, before))

    def restrict(self, place: str, *, restricted: bool) -> Edited:
        cut_off = self._cut_off()
        self._edit(place, restricted=bool(restricted))
        self._map.reroute_after((source, place) for source in self._store.map.links_into(place))
        return Edited(place, self._notes_on_reach(cut_off | {place}))

    def move(self, place: str, position: Sequence[float] | None, yaw: float | None) -> Edited:
        if position is None and yaw is None:
            raise InputError("Give the place a new position, a new yaw or both.")
        building = self._map.building
        if position is not None:
            spot = _point(position, building.places[place].position[2])
            self._edit(place, position=spot)
            linked = (building.links[place].keys() | self._store.map.links_into(place).keys()) & building.places.keys()
            self._check_clear(building, building.floors[place], spot, sorted(linked))
            self._map.reroute_all()  # a link's slope may now make it stairs
        if yaw is not None:
            self._edit(place, yaw=float(yaw))
        return Edited(place, [])

    def add(self, draft: Place, position: Sequence[float], links: Sequence[str] | None) -> Edited:
        """The draft's id may be empty, and its floor None. Its position is not read."""
        building = self._map.building
        check_text("name", draft.name or "", MAX_LABEL_CHARACTERS)
        check_count(len(building.places) + 1, MAX_PLACES, "places")
        if draft.id and self._store.map.unedited_place(draft.id):
            raise InputError(f"The id {draft.id!r} is in use, or is that of a deleted place. Choose another.")
        place = replace(draft, id=draft.id or self._free_id(str(draft.name)), position=_point(position, 0.0))
        Building(building.name, [place], []).check()
        if building.places:
            beside = _beside(building, position, draft.floor, links)
            spot, floor = _point(position, beside.position[2]), building.floors[beside.id]
            place = replace(place, position=spot, floor=beside.floor, above_floor_m=beside.above_floor_m)
            links = self._links_for(building, floor, spot) if links is None else links
            self._check_clear(building, floor, spot, links)
        self._store.map.put_places([place], "operator")
        both_ways = [Link(*ends) for other in links or () for ends in ((place.id, other), (other, place.id))]
        self._store.map.put_links(both_ways, "operator")
        self._store.map.add_visits([place.id])
        self._store.map.mark_changed([place.id, *(links or ())])
        self._map.reroute_after([])
        return Edited(place.id, self._notes_on_names(place.id, None) + self._notes_on_reach(set(building.places)))

    def delete(self, place: str) -> Edited:
        cut_off = self._cut_off()
        self._edits.put(place, replace(self._edits.of_place(place), deleted=True))
        self._store.map.mark_replaced()
        self._map.reroute_all()
        return Edited(place, self._notes_on_reach(cut_off))

    def restore(self, place: str) -> Edited:
        deleted = sorted(filter(self._store.map.unedited_place, self._edits.deleted_places()))
        if place not in deleted:
            raise InputError(f"No deleted place has the id {place!r:.80}. Deleted: {listed(deleted) or 'none'}.")
        self._edits.put(place, replace(self._edits.of_place(place), deleted=False))
        self._store.map.mark_replaced()
        self._map.reroute_after([])
        return Edited(place, [])

    def set_link(self, one: str, other: str, state: Literal["closed", "blocked", "open"]) -> list[str]:
        links = self._map.building.links
        if other not in links[one] and one not in links[other]:
            raise InputError(f"No link joins {one} and {other}. {one} links to {listed(links[one], 20) or 'nothing'}.")
        both_ways, notes = [(one, other), (other, one)], []
        if state == "closed":
            self._edits.close(one, other)
        elif state == "blocked":
            self._edits.block(both_ways, time.time() + self._edits.rules().block_lapse_s)
        elif self._edits.reopen(one, other):
            notes.append("The map itself closes this link, so it is open only until a revised map is loaded.")
        self._store.map.mark_changed([one, other])
        self._map.reroute_after([] if state == "open" else both_ways)
        return notes

    def set_rules(self, avoid: Iterable[str] | None, block_lapse_s: float | None) -> Rules:
        rules = self._edits.rules()
        if avoid is not None:
            rules = rules._replace(avoid=tuple(sorted(kinds_to_avoid(avoid))))
        if block_lapse_s is not None:
            if not 1 <= block_lapse_s <= MAX_BLOCK_LAPSE_S:
                raise InputError(f"A block must last between a second and a year, not {block_lapse_s:g} s.")
            rules = rules._replace(block_lapse_s=float(block_lapse_s))
        self._edits.set_rules(rules)
        self._store.map.mark_changed([])
        self._map.reroute_all()
        return rules

    def _edit(self, place: str, **fields: Any) -> None:
        edit = replace(self._edits.of_place(place), **fields)
        Building("", [edit.applied_to(self._map.building.places[place])], []).check()
        self._edits.put(place, edit)
        self._store.map.mark_changed([place, *self._store.map.links_into(place)])

    def _free_id(self, name: str) -> str:
        stem = re.sub(r"\W+", "_", name.casefold()).strip("_")[:100] or "place"
        ids = chain([stem], (f"{stem}_{number}" for number in count(2)))
        return next(each for each in ids if not self._store.map.unedited_place(each))

    def _links_for(self, building: Building, floor: int | str, spot: Position) -> list[str]:
        grid = grid_of(building.pictures, floor)
        if nearest := place_to_join(building, grid, floor, spot):
            return [nearest]
        if grid:
            raise InputError(f"The robot does not fit at {spot[:2]}, or cannot drive straight from there to any place.")
        raise InputError(f"No place lies within {MAX_SNAP_DISTANCE_M:g} m of {spot}. Say which places to link it to.")

    def _check_clear(self, building: Building, floor: int | str, spot: Position, linked: Iterable[str]) -> None:
        grid = grid_of(building.pictures, floor)
        for other in linked:
            if building.floors[other] == floor and not is_open_floor(grid, spot, building.places[other].position):
                raise InputError(f"The link from {spot[:2]} to {building.label(other)} would touch an obstacle.")

    def _notes_on_names(self, place: str, before: Place | None) -> list[str]:
        building = self._map.building
        gained = names_gained(before, building.places[place])
        if not gained:
            return []
        notes, spellings = self._overrule({place: gained}), set(map(_folded, gained))
        others = [
            each.id for each in building.places.values() if each.id != place and spellings & _names_of(each).keys()
        ]
        if others:
            notes.append(f"That is also the name of {listed(others)}, so it no longer tells the places apart.")
        return notes

    def _cut_off(self) -> set[str]:
        from homing.world.inspection import cut_off_places  # here, as SciPy takes long to load

        building = self._map.roads().building
        return set(cut_off_places(building)) if building.places else set()

    def _notes_on_reach(self, known: set[str]) -> list[str]:
        building = self._map.building
        cut_off = self._cut_off() - known
        places = [place for place in building.places.values() if place.id in cut_off and not place.restricted]
        labels = [building.label(place.id) for place in sorted(places, key=lambda place: not place.name)]
        return [f"Now cut off from the rest of the map: {listed(labels)}."] if labels else []


def names_gained(before: Place | None, after: Place) -> list[str]:
    earlier = _names_of(before) if before else {}
    return [name for spelling, name in _names_of(after).items() if spelling not in earlier]


def listed(labels: Iterable[str], most: int = _SHOWN) -> str:
    labels = list(labels)
    return ", ".join(labels[:most]) + (f" and {len(labels) - most} more" if len(labels) > most else "")


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _names_of(place: Place) -> dict[str, str]:
    """By their spelling. An id that somebody chose counts as a name."""
    own = place.name or (None if place.has_generated_id else place.id)
    return {_folded(name): name for name in (own, *place.aliases) if name}


def _point(position: Sequence[float], z_m: float) -> Position:
    try:
        values = [] if isinstance(position, str) else [float(value) for value in position]
    except (TypeError, ValueError):
        values = []
    if len(values) not in (2, 3) or not all(map(math.isfinite, values)):
        raise InputError(f"A position is 2 or 3 finite numbers of metres, not {position!r:.80}.")
    return values[0], values[1], values[2] if len(values) == 3 else z_m


def _beside(
    building: Building, position: Sequence[float], floor: int | str | None, links: Sequence[str] | None
) -> Place:
    """The nearest place on the floor that a new one is meant for."""
    floors = building.floors
    if floor is not None:
        candidates = [place for place in floors if str(floors[place]) == str(floor)]
    else:
        candidates = list(links or floors)
    known_floors = listed(map(str, dict.fromkeys(floors.values())), 20)
    if not candidates:
        raise InputError(f"{building.name} has no floor {floor!r:.80}. It has: {known_floors}.")
    point = _point(position, 0.0)[: len(position)]
    height_of_floor = {floors[place]: building.places[place].position[2] for place in candidates}
    if len(height_of_floor) > (1 if len(point) == 2 else len(set(height_of_floor.values()))):
        raise InputError(f"Say which floor the place is on: {known_floors}.")
    places = (building.places[place] for place in candidates)
    return min(places, key=lambda place: math.dist(place.position[: len(point)], point))
