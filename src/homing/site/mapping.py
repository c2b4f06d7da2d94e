"""A site's map and the robot's memory of it, kept in step with the database."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from homing.errors import InputError
from homing.learning.feedback import Feedback
from homing.navigation.memory import Memory, Observation, observe
from homing.navigation.trips import check_text
from homing.site.storage.map import MapChanges
from homing.site.storage.store import Store
from homing.world.building import MAX_LABEL_CHARACTERS, MAX_PLACES, Building, Link, Place


class SiteMap:
    def __init__(self, store: Store, *, with_views: bool = True) -> None:
        self._store, self._with_views = store, with_views
        self._building, self._memory = Building(store.map.building_name(), [], []), Memory()
        self._revision, self._last_visit_id = -1, 0
        self._stored_visits: set[str] = set()

    @property
    def is_loaded(self) -> bool:
        return bool(self._building.places)

    @property
    def building(self) -> Building:
        if self._store.map.revision() != self._revision:
            changes = self._store.map.changes_after(self._revision, with_views=self._with_views)
            with self._store.decoding():
                if changes.is_whole:
                    self._start_over(changes)
                else:
                    self._amend(changes)
            self._revision = changes.revision
        return self._building

    @property
    def memory(self) -> Memory:
        """What has been discovered so far, by this process or any other."""
        building = self.building
        for visit_id, place in self._store.map.visits_after(self._last_visit_id):
            if place not in building.places:
                break  # another process has only just reported it
            self._memory.record(observe(building, place))
            self._stored_visits.add(place)
            self._last_visit_id = visit_id
        return self._memory

    @contextmanager
    def saving_visits(self) -> Iterator[None]:
        """A transaction that also stores what the memory has gained. If it fails, the next one tries again."""
        try:
            with self._store.transaction():
                yield
                if len(self._memory.visited) > len(self._stored_visits):
                    gained = [place for place in self._memory.visited if place not in self._stored_visits]
                    self._store.map.add_visits(gained)
                    self._reroute(self._store.feedback.without_routes())
        except BaseException:
            self._last_visit_id, self._stored_visits = 0, set()
            raise

    def report(self, observation: Observation) -> Observation:
        """Store what a real robot perceives. Gives it back with what users have said: its name, and closed links."""
        place = observation.place
        known = self.building.places.get(place.id)
        place = replace(place, name=place.name or (known and known.name) or None, photos=())
        is_unchanged = known == place and observe(self.building, place.id).moves == observation.moves
        if not (is_unchanged and place.id in self.memory.visited):
            with self._changing():
                self._put(place, observation)
        return observe(self.building, place.id)

    def name(self, place: str, name: str | None) -> None:
        if name is not None:
            check_text("name", name, MAX_LABEL_CHARACTERS)
        with self._changing():
            self._store.map.give_name(place, name)
            self._store.map.mark_changed([place])

    def set_closed(self, one: str, other: str, *, closed: bool) -> None:
        if other not in self.building.links[one] and one not in self.building.links[other]:
            raise InputError(
                f"No link joins {one} and {other}. {one} links to {', '.join(self.building.links[one]) or 'nothing'}."
            )
        with self._changing():
            self._store.map.set_closed(one, other, closed)
            self._store.map.mark_changed([one, other])
            self._reroute_after(lost_steps=[(one, other), (other, one)] if closed else [])

    def revise(self, building: Building) -> None:
        with self._changing():
            self._store.map.put_building(building)
            self._reroute(self._store.feedback.with_goals())

    def _put(self, place: Place, observation: Observation) -> None:
        building, moves = self.building, {move.target: move for move in observation.moves}
        added = [Place(target, move.position) for target, move in moves.items() if target not in building.places]
        if len(building.places) + len(added) + (place.id not in building.places) > MAX_PLACES:
            raise InputError(f"A building may have {MAX_PLACES:,} places, and this report would add more.")
        known = building.places.get(place.id)
        has_moved = known is not None and known.position != place.position
        self._store.map.put_places([place, *(each for each in added if each.id != place.id)])
        earlier = building.links.get(place.id, {})
        shut = [link for link in earlier.values() if link.closed and link.target not in moves]  # so they can reopen
        self._store.map.put_links(
            place.id, [*(Link(place.id, target, move.kind) for target, move in moves.items()), *shut]
        )
        self._store.map.add_visits([place.id])
        neighbours = self._store.map.places_linked_to(place.id) if has_moved else []
        self._store.map.mark_changed([place.id, *(each.id for each in added), *neighbours])
        self._reroute_after([(place.id, target) for target in earlier if target not in moves])

    def _start_over(self, changes: MapChanges) -> None:
        self._building = Building(self._building.name, changes.places, changes.links)
        self._last_visit_id, self._stored_visits = 0, set()
        if not self._memory.positions.keys() <= self._building.places.keys():
            self._memory = Memory()

    def _amend(self, changes: MapChanges) -> None:
        """A new Building that shares all else with the old one, which others may still be reading."""
        earlier, building = self._building, Building(self._building.name, changes.places, [])
        for link in changes.links:
            if link.source != link.target:
                building.links[link.source][link.target] = link
        building.places, building.links = earlier.places | building.places, earlier.links | building.links
        self._building = building
        for place in changes.places:
            if place.id in self._memory.visited:
                self._memory.record(observe(building, place.id))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with self._store.transaction():
                yield
        except BaseException:
            self._revision, self._memory = -1, Memory()  # they may hold what was rolled back
            raise

    def _reroute_after(self, lost_steps: Iterable[tuple[str, str]]) -> None:
        """Only a lost step can break a route, and any change may end a wait."""
        broken = [item for step in lost_steps for item in self._store.feedback.routed_through(*step)]
        self._reroute([*self._store.feedback.without_routes(), *broken])

    def _reroute(self, feedback: Iterable[Feedback]) -> None:
        memory = self.memory
        for item in feedback:
            if not item.route or not memory.can_walk(item.route):
                route = memory.route(item.request.start, str(item.goal))
                if route != item.route:
                    self._store.feedback.set_route(item.trip, route)
