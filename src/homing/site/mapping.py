"""A site's map and the robot's memory of it, kept in step with the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from homing.errors import InputError
from homing.navigation.memory import Memory, Observation, observe
from homing.site.store import Store
from homing.world.building import Building, Link, Place


class SiteMap:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._building, self._memory = Building("", [], []), Memory()
        self._revision, self._last_visit_id = -1, 0
        self._stored_visits: set[str] = set()

    @property
    def building(self) -> Building:
        if (revision := self._store.map_revision()) != self._revision:
            self._building, self._revision = self._store.building(), revision
            self._last_visit_id, self._stored_visits = 0, set()
            if not self._memory.positions.keys() <= self._building.places.keys():
                self._memory = Memory()
        return self._building

    @property
    def memory(self) -> Memory:
        """What has been discovered so far, by this process or any other."""
        building = self.building
        for visit_id, place in self._store.visits_after(self._last_visit_id):
            if place in building.places:
                self._memory.record(observe(building, place))
                self._stored_visits.add(place)
                self._last_visit_id = visit_id
        return self._memory

    def save_visits(self) -> None:
        """Call within a transaction."""
        if len(self._memory.visited) > len(self._stored_visits):
            self._store.add_visits(place for place in self._memory.visited if place not in self._stored_visits)
            self._route_feedback(only_waiting=True)

    def report(self, observation: Observation) -> Observation:
        """Store what a real robot perceives. Gives it back with what users have said: its name, and closed links."""
        place = observation.place
        known = self.building.places.get(place.id)
        place = replace(place, name=place.name or (known and known.name) or None, photos=())
        is_unchanged = known == place and observe(self.building, place.id).moves == observation.moves
        if not (is_unchanged and place.id in self.memory.visited):
            with self._changing():
                self._store.put_places([place])
                seen = (Place(move.target, move.position) for move in observation.moves)
                self._store.put_places(each for each in seen if each.id not in self.building.places)
                self._store.put_links(place.id, [Link(place.id, move.target, move.kind) for move in observation.moves])
                self._store.add_visits([place.id])
        return observe(self.building, place.id)

    def name(self, place: str, name: str | None) -> None:
        with self._changing():
            self._store.give_name(place, name)

    def set_closed(self, one: str, other: str, *, closed: bool) -> None:
        if other not in self.building.links[one] and one not in self.building.links[other]:
            raise InputError(
                f"No link joins {one} and {other}. {one} links to {', '.join(self.building.links[one]) or 'nothing'}."
            )
        with self._changing():
            self._store.set_closed(one, other, closed)

    def revise(self, building: Building) -> None:
        with self._changing():
            self._store.put_building(building)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with self._store.transaction():
                yield
                self._store.mark_map_changed()
                self._route_feedback(only_waiting=False)
        except BaseException:
            self._revision, self._memory = -1, Memory()  # they may hold what was rolled back
            raise

    def _route_feedback(self, *, only_waiting: bool) -> None:
        memory = self.memory
        for feedback in self._store.feedback_with_goals(only_waiting=only_waiting):
            if not feedback.route or not memory.can_walk(feedback.route):
                self._store.set_feedback_route(feedback.trip, memory.route(feedback.request.start, str(feedback.goal)))
