"""A site's map and the robot's memory of it, kept in step with the database."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from homing.errors import InputError, SiteError
from homing.learning.feedback import Feedback
from homing.navigation.memory import Memory, Observation, observe
from homing.navigation.trips import check_text
from homing.site.roads import Avoid, Roads, kinds_to_avoid
from homing.site.storage.map import MapChanges
from homing.site.storage.store import Store
from homing.world.building import MAX_LABEL_CHARACTERS, MAX_PLACES, Building, Link, Place


class SiteMap:
    def __init__(self, store: Store, *, with_views: bool = True) -> None:
        self._store, self._with_views = store, with_views
        self._building = Building(store.map.building_name(), [], [])
        self._roads: dict[frozenset[str], Roads] = {}
        self._revision, self._last_visit_id = -1, 0
        self._visits: list[str] = []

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
        """What has been discovered so far, by this process or any other, under the site's own rules."""
        return self.roads().memory

    def roads(self, avoid: Avoid = None) -> Roads:
        """What a trip plans on."""
        building, kinds = self.building, kinds_to_avoid(() if avoid is None else avoid)
        if kinds not in self._roads:
            self._roads[kinds] = Roads(kinds)
            self._roads[kinds].follow(building, None)
        for visit_id, place in self._store.map.visits_after(self._last_visit_id):
            if place not in building.places:
                break  # another process has only just reported it
            self._visits.append(place)
            self._last_visit_id = visit_id
        self._roads[kinds].recall(self._visits)
        return self._roads[kinds]

    def reporter(self, avoid: Avoid) -> Callable[[Observation], Observation]:
        """`report`, for a drive that plans on the memory of `roads(avoid)` as it is now."""
        roads = self.roads(avoid)
        memory = roads.memory

        def report(observation: Observation) -> Observation:
            if self.roads(roads.avoid).memory is not memory:
                raise SiteError("Places were taken off the map during this drive. Begin another.")
            return self.report(observation, roads.avoid)

        return report

    @contextmanager
    def saving_visits(self) -> Iterator[None]:
        """A transaction that also stores what the memory has gained. If it fails, the next one tries again."""
        try:
            with self._store.transaction():
                yield
                for roads in list(self._roads.values()):
                    if len(self.roads(roads.avoid).memory.visited) > len(self._visits):
                        stored = set(self._visits)
                        self._store.map.add_visits([place for place in roads.memory.visited if place not in stored])
                        self._reroute(self._store.feedback.without_routes())
        except BaseException:
            self._revision = -1  # what was read may have been rolled back
            raise

    def report(self, observation: Observation, avoid: Avoid = None) -> Observation:
        """Store what a real robot perceives. Gives it back with what users have said: its name, and closed links."""
        place = observation.place
        known = self.building.places.get(place.id)
        place = replace(place, name=place.name or (known and known.name) or None, photos=())
        is_unchanged = known == place and observe(self.building, place.id).moves == observation.moves
        if not (is_unchanged and place.id in self.memory.visited):
            with self._changing():
                self._put(place, observation)
        return observe(self.roads(avoid).building, place.id)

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
        self._last_visit_id, self._visits = 0, []
        for roads in self._roads.values():
            roads.follow(self._building, None)

    def _amend(self, changes: MapChanges) -> None:
        """A new Building that shares all else with the old one, which others may still be reading."""
        earlier, building = self._building, Building(self._building.name, changes.places, [])
        for link in changes.links:
            if link.source != link.target:
                building.links[link.source][link.target] = link
        building.places, building.links = earlier.places | building.places, earlier.links | building.links
        self._building = building
        for roads in self._roads.values():
            roads.follow(building, [place.id for place in changes.places])

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with self._store.transaction():
                yield
        except BaseException:
            self._revision = -1  # what was read may have been rolled back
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
                    self._store.feedback.set_route(item, route)
