"""Making trips, in simulation or with a real robot, and saving them."""

from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from homing.errors import InputError, SiteError
from homing.navigation.surveyor import Surveyor
from homing.navigation.trips import STEP_BUDGET, Request, Walk, simulate
from homing.site.detours import Detours
from homing.site.drive import Drive
from homing.site.mapping import SiteMap
from homing.site.roads import Avoid
from homing.site.storage.store import Store
from homing.site.trip import Trip
from homing.site.versions import Versions
from homing.world.building import PlaceReference

if TYPE_CHECKING:
    from homing.grounding.errand import Errand
    from homing.site.navigator import SiteNavigator


class Travel:
    """Callers hold the site's lock. A drive, which outlives its call, takes the lock for each step."""

    def __init__(self, store: Store, site_map: SiteMap, versions: Versions, device: str) -> None:
        self._store, self._map, self._versions, self._device = store, site_map, versions, device

    def warm_up(self) -> None:
        navigator, memory = self._navigator, self._map.memory
        if start := next(iter(memory.visited), None):
            for text in ("go to the door", "turn left and stop"):
                navigator.begin(Request(text, start), memory)(start, True)

    def go(self, request: Request, avoid: Avoid) -> Trip:
        roads, step_budget = self._map.roads(avoid), STEP_BUDGET
        if self._is_explored_by_robot_only():
            step_budget = 1
            if request.start not in roads.memory.visited:
                raise InputError(f"The robot has only seen {request.start} from afar, so no route from there is known.")
        walk = Walk(self._navigator, request, roads.memory, step_budget)
        simulate(walk, roads.building)
        return self._save(request, walk)

    def begin(self, request: Request, lock: AbstractContextManager[object], avoid: Avoid) -> Drive:
        roads = self._map.roads(avoid)
        walk, detours = Walk(self._navigator, request, roads.memory), Detours(self._store, self._map, roads.avoid)
        return Drive(walk, lock, self._map.reporter(roads.avoid), partial(self._save, request, walk), detours)

    def survey(self, start: PlaceReference) -> list[str]:
        if self._is_explored_by_robot_only():
            raise SiteError("This site has no map file, so only the robot can explore it: use `begin`.")
        roads = self._map.roads()
        building = roads.building
        request = Request("survey", self._map.building.locate(start))
        route = simulate(Walk(Surveyor(), request, roads.memory, len(building.places) + 1), building).route
        with self._map.saving_visits():
            return route

    @cached_property
    def _navigator(self) -> "SiteNavigator":
        from homing.site.navigator import SiteNavigator  # here, so that `feedback` and `status` need no PyTorch

        return SiteNavigator(self._store, self._versions, self._map, self._device)

    def _is_explored_by_robot_only(self) -> bool:
        return self._store.map.source() == "reported"

    def _save(self, request: Request, walk: Walk) -> Trip:
        outcome = cast("Errand", walk.policy).answer(walk.route)
        embedding = self._navigator.embedding_of(request)
        with self._map.saving_visits():
            trip_id = self._store.trips.add(request, outcome, self._navigator.version, embedding)
        return Trip.through(self._map.building, trip_id, request, outcome)
