"""Loading a revised map, and carrying over to it all that was said of the earlier one."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from homing.site.barriers import links_across_barriers
from homing.site.editing import listed
from homing.site.joining import grid_of, is_open_floor, place_to_join
from homing.site.matching import NEAR_SPOT_M, Matcher
from homing.site.storage.map_edits import PlaceEdit, Step
from homing.site.storage.store import Store
from homing.world.building import MAX_LABEL_CHARACTERS, Building, Link, Place

_NEAR_ON_A_GRID_M = 1.0


class Remap:
    """Callers are inside a transaction."""

    def __init__(self, store: Store, revised: Building) -> None:
        self._store, self._edits, self._revised = store, store.map.edits, revised
        self._names, self._place_edits = self._edits.names(), self._edits.of_places()
        self._added = [place for place in store.map.unedited_places("operator") if place.id not in revised.places]
        mapped = store.map.unedited_places("map", "robot")
        lost = store.map.lost_places()
        self._earlier = {place.id: place for place in (*lost, *store.map.unedited_places("operator"), *mapped)}
        self._matcher = Matcher(mapped, revised)
        self._lost: list[Place] = []
        self.notes: list[str] = []
        self.new_ids: dict[str, str] = {}
        """For each place whose id changes. A spot that is gone gets an id that no map will use."""
        in_use = {*self._names, *self._place_edits, *(entry.place for entry in store.taught.entries())}
        in_use |= {str(item.goal) for item in store.feedback.with_goals()}
        for place in (*mapped, *lost):
            if (new_id := self._match(place, is_in_use=place.id in in_use)) != place.id:
                self.new_ids[place.id] = new_id

    def apply(self, follow_places: Callable[[Mapping[str, str]], None]) -> None:
        tables, closures, blocks = self._store.map, self._edits.closures(), self._edits.blocks(time.time())
        visits, added_links = [place for _, place in tables.visits_after(0)], tables.unedited_links("operator")
        crossing = self._links_across_barriers(closures)
        had_links = {
            (one, other): one in tables.links_into(other) or other in tables.links_into(one)
            for (one, other), is_closed in closures.items()
            if is_closed and one < other
        }
        self._edits.clear()
        tables.put_building(self._revised)
        tables.put_lost_places(self._lost)
        self._carry_added_places(added_links)
        self._carry_place_edits()
        self._carry_names()
        for (one, other), had_link in had_links.items():
            self._carry_closure(one, other, had_link=had_link)
        shut = {place for place, edit in self._edits.of_places().items() if edit.restricted or edit.deleted}
        for bypass in crossing:
            if shut.isdisjoint(bypass[:2]):
                self._close(bypass, "it would lead around a closure or a restriction")
        for (one, other), is_closed in closures.items():
            if not is_closed and (link := self._link(one, other)) and link.closed:
                self._note(f"The map closes {' to '.join(sorted(link[:2]))} again, which had been reopened.")
        for (one, other), until_s in blocks.items():
            self._edits.block([(self._id(one), self._id(other))], until_s)
        tables.replace_visits(map(self._id, visits))
        tables.mark_replaced()
        if self.new_ids:
            tables.count_id_shift()
            follow_places(self.new_ids)

    def _id(self, earlier_id: str) -> str:
        return self.new_ids.get(earlier_id, earlier_id)

    def _link(self, one: str, other: str) -> Link | None:
        return self._revised.links.get(self._id(one), {}).get(self._id(other))

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def _match(self, place: Place, *, is_in_use: bool) -> str:
        """An occupancy map's graph is drawn anew each time. A spot that matters is kept, as a place of its own."""
        spot = self._matcher.spot_of(place)
        grid = None if spot.floor is None else grid_of(self._revised.pictures, spot.floor)
        is_kept = False
        if grid and is_in_use and not self._place_edits.get(place.id, PlaceEdit()).deleted:
            is_kept = place_to_join(self._revised, grid, grid.floor, spot.position) is not None
        found = self._matcher.counterpart(place, _NEAR_ON_A_GRID_M if is_kept else NEAR_SPOT_M)
        if found is not None or not self._matcher.is_generated(place):
            return found or place.id
        suffix = "@{:.1f},{:.1f}".format(*spot.position)
        spot = replace(spot, id=place.id.split("@")[0][: MAX_LABEL_CHARACTERS - len(suffix)] + suffix)
        if is_kept:
            self._added.append(replace(place, id=spot.id))
        else:
            self._lost.append(spot)
        return spot.id

    def _carry_added_places(self, links: list[Link]) -> None:
        """Each keeps those of its links that can still be driven, and with none left joins the nearest place."""
        added = {place.id: self._matcher.spot_of(place) for place in self._added}
        self._store.map.put_places(added.values(), "operator")
        self._store.map.add_visits(added)
        whole = Building("", [*self._revised.places.values(), *added.values()], [])
        for place in added.values():
            floor = whole.floors[place.id]
            grid = grid_of(self._revised.pictures, floor)
            others = [self._id(link.target) for link in links if link.source == place.id]
            others = [
                other
                for other in others
                if other in whole.places
                and (whole.floors[other] != floor or is_open_floor(grid, place.position, whole.places[other].position))
            ]
            if not others and (nearest := place_to_join(self._revised, grid, floor, place.position)):
                others = [nearest]
            if not others:
                self._note(f"The added place {place.id} cannot be joined to the revised map.")
            both_ways = [Link(*ends) for other in others for ends in ((place.id, other), (other, place.id))]
            self._store.map.put_links(both_ways, "operator")

    def _carry_place_edits(self) -> None:
        """Where several places become one, a restriction or an alias of any of them holds."""
        for earlier_id, edit in self._place_edits.items():
            place_id, earlier = self._id(earlier_id), self._earlier.get(earlier_id)
            if earlier and place_id in self._revised.places:
                edit = self._still_standing(edit, earlier, self._revised.places[place_id])
            elif earlier and edit.position:
                edit = replace(edit, position=self._matcher.spot_of(edit.applied_to(earlier)).position)
            if earlier and edit.restricted and place_id != earlier_id and place_id not in self._revised.places:
                for link in self._matcher.links_through(earlier):
                    self._close(link, f"it passes the restricted spot {earlier_id}")
            merged = self._edits.of_place(place_id)
            aliases = tuple(dict.fromkeys(merged.added_aliases + edit.added_aliases))
            edit = replace(edit, restricted=merged.restricted or edit.restricted, added_aliases=aliases)
            self._edits.put(place_id, replace(edit, deleted=merged.deleted or edit.deleted))
        if deleted := sorted(self._edits.deleted_places() & self._revised.places.keys()):
            self._note(f"Still deleted, though the map has them: {listed(deleted)}.")

    def _still_standing(self, edit: PlaceEdit, earlier: Place, revised: Place) -> PlaceEdit:
        """The revised map wins where it has changed what the edit changed, and wherever it forbids more."""
        if edit.restricted is False and revised.restricted:
            self._note(f"The map restricts {revised.id} again, which had been allowed.")
        is_elsewhere = not self._matcher.is_at(earlier, revised.id)
        moved_to = edit.position and self._matcher.spot_of(edit.applied_to(earlier)).position
        if moved_to and (is_elsewhere or not self._has_clear_links(replace(revised, position=moved_to))):
            if math.dist(moved_to, revised.position) > 1e-6:
                self._note(f"{revised.id} had been moved, and is now where the map has it.")
            moved_to = None
        return replace(
            edit,
            position=moved_to,
            yaw=edit.yaw if revised.yaw == earlier.yaw else None,
            restricted=edit.restricted or None,
            deleted=edit.deleted and not (is_elsewhere and revised.id != earlier.id),
        )

    def _has_clear_links(self, place: Place) -> bool:
        building, floor = self._revised, self._revised.floors[place.id]
        grid = grid_of(building.pictures, floor)
        others = (building.places[other] for other in building.links[place.id] if building.floors[other] == floor)
        return all(is_open_floor(grid, place.position, other.position) for other in others)

    def _carry_names(self) -> None:
        """A name is an alias of a place that has one already, unless it was given to that very spot."""
        named: set[str] = set()
        for earlier_id, name in self._names.items():
            place_id, earlier = self._id(earlier_id), self._earlier.get(earlier_id)
            revised = self._revised.places.get(place_id)
            is_anothers = earlier and revised and revised.name and not self._matcher.is_at(earlier, place_id)
            if place_id in named or (is_anothers and place_id != earlier_id):
                edit = self._edits.of_place(place_id)
                self._edits.put(place_id, replace(edit, added_aliases=(*edit.added_aliases, name)))
            else:
                self._edits.give_name(place_id, name)
                named.add(place_id)

    def _carry_closure(self, one: str, other: str, *, had_link: bool) -> None:
        """It passes to the links that have replaced its own. Between chosen ids it also waits for that one's return."""
        is_replaced = had_link and not (self._link(one, other) or self._link(other, one))
        ends = [self._earlier[one], self._earlier[other]] if is_replaced else []
        replacements = self._matcher.links_along(*ends) if ends else []
        for link in replacements:
            self._close(link, f"it runs along the closed link from {one} to {other}")
        if self._id(one) != self._id(other) and not (replacements and any(map(self._matcher.is_generated, ends))):
            self._edits.close(self._id(one), self._id(other))

    def _links_across_barriers(self, closures: Mapping[Step, bool]) -> list[Link]:
        closed = {step for step, is_closed in closures.items() if is_closed}
        barred = {place for place, edit in self._place_edits.items() if edit.restricted or edit.deleted}
        if not (self._revised.pictures and (closed or barred)):
            return []
        places = map(self._matcher.spot_of, self._store.map.unedited_places("map"))
        earlier = Building("", places, self._store.map.unedited_links("map"))
        return links_across_barriers(earlier, closed, barred, self._revised)

    def _close(self, link: Link, reason: str) -> None:
        if self._edits.close(link.source, link.target):
            self._note(f"Closed {' to '.join(sorted(link[:2]))}, as {reason}.")
