"""A site's map and the robot's memory of it, kept in step with the database."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from homing.errors import SiteError
from homing.grounding.feedback import Feedback
from homing.navigation.memory import Memory, Observation, observe
from homing.site.reporting import store_report
from homing.site.roads import Avoid, Roads, kinds_to_avoid
from homing.site.storage.map import MapChanges
from homing.site.storage.map_edits import Step
from homing.site.storage.store import Store
from homing.world.building import Building

_NOTHING_READ = -1


class SiteMap:
    """Callers hold the site's lock."""

    def __init__(self, store: Store, *, with_views: bool = True) -> None:
        self._store, self._with_views = store, with_views
        self._building = Building(store.map.building_name(), [], [])
        self._roads: dict[frozenset[str], Roads] = {}
        self._avoid: tuple[str, ...] = ()
        self._revision, self._next_lapse_s = _NOTHING_READ, math.inf
        self._visits: list[str] = []
        self._last_visit_id = 0

    @property
    def is_loaded(self) -> bool:
        return bool(self._building.places)

    @property
    def building(self) -> Building:
        """Every place and link, with the operator's edits. A blocked link is closed until the block lapses."""
        now_s = time.time()
        if now_s >= self._next_lapse_s:
            self._revision = _NOTHING_READ
        if self._store.map.revision() != self._revision:
            changes = self._store.map.changes_after(self._revision, now_s, with_views=self._with_views)
            with self._store.decoding():
                if changes.is_whole:
                    self._start_over(changes)
                else:
                    self._amend(changes)
            self._revision, self._avoid, self._next_lapse_s = changes.revision, changes.avoid, changes.next_lapse_s
        return self._building

    @property
    def memory(self) -> Memory:
        """What has been discovered so far, by this process or any other, under the site's own rules."""
        return self.roads().memory

    def roads(self, avoid: Avoid = None) -> Roads:
        """What a trip plans on."""
        building = self.building
        kinds = kinds_to_avoid(self._avoid if avoid is None else avoid)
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

    def report(self, observation: Observation, avoid: Avoid = None) -> Observation:
        """Store what a real robot perceives. Gives it back as the site knows it, with only the moves allowed."""
        here = observation.place.id
        with self.changing():
            roads = self.roads(avoid)
            is_first_visit = here not in roads.memory.visited
            lost_steps = store_report(self._store, self.building, observation, roads.building.links.get(here, {}))
            if is_first_visit:
                self._store.map.add_visits([here])
            if is_first_visit or lost_steps is not None:
                self.reroute_after(lost_steps or [])
        return observe(self.roads(avoid).building, here)

    def reporter(self, avoid: Avoid) -> Callable[[Observation], Observation]:
        """`report`, for a drive that plans on the memory of `roads(avoid)` as it is now."""
        roads = self.roads(avoid)
        memory, id_shifts = roads.memory, self._store.map.id_shifts()

        def report(observation: Observation) -> Observation:
            if self.roads(roads.avoid).memory is not memory or self._store.map.id_shifts() != id_shifts:
                raise SiteError("Places have left the map, or changed their ids, during this drive. Begin another.")
            return self.report(observation, roads.avoid)

        return report

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A transaction in which the map may be changed and read again."""
        try:
            with self._store.transaction():
                yield
        except BaseException:
            self._revision = _NOTHING_READ  # what was read may have been rolled back
            raise

    @contextmanager
    def saving_visits(self) -> Iterator[None]:
        """A transaction that also stores what the memory has gained. If it fails, the next one tries again."""
        with self.changing():
            yield
            if freed := self._store.map.edits.drop_lapsed_blocks(time.time()):
                self._store.map.mark_changed(freed)
                self.reroute_after([])
            for kinds in list(self._roads):
                visited = self.roads(kinds).memory.visited
                if len(visited) > len(self._visits):
                    stored = set(self._visits)
                    self._store.map.add_visits([place for place in visited if place not in stored])
                    self.reroute_after([])

    def reroute_after(self, lost_steps: Iterable[Step]) -> None:
        """Mend the routes of feedback. Only a lost step can break one, and any change may end a wait."""
        broken = [item for step in lost_steps for item in self._store.feedback.routed_through(*step)]
        self._reroute([*self._store.feedback.without_routes(), *broken])

    def reroute_all(self) -> None:
        self._reroute(self._store.feedback.with_goals())

    def _reroute(self, feedback: Iterable[Feedback]) -> None:
        memory = self.memory
        for item in feedback:
            if not item.route or not memory.can_walk(item.route):
                route = memory.route(item.request.start, str(item.goal))
                if route != item.route:
                    self._store.feedback.set_route(item, route)

    def _start_over(self, changes: MapChanges) -> None:
        self._building = Building(self._building.name, changes.places, changes.links, pictures=changes.pictures)
        self._last_visit_id, self._visits = 0, []
        for roads in self._roads.values():
            roads.follow(self._building, None)

    def _amend(self, changes: MapChanges) -> None:
        """A new Building that shares all else with the old one, which others may still be reading."""
        earlier = self._building
        building = Building(earlier.name, changes.places, [], pictures=earlier.pictures)
        for link in changes.links:
            if link.source != link.target:
                building.links[link.source][link.target] = link
        building.places, building.links = earlier.places | building.places, earlier.links | building.links
        self._building = building
        for roads in self._roads.values():
            roads.follow(building, [place.id for place in changes.places])
