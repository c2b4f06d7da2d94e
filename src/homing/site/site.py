"""One robot in one building, for as long as it is deployed there."""

import threading
from os import PathLike
from pathlib import Path
from typing import Any, Self

from homing.learning.feedback import Feedback
from homing.navigation.memory import Memory
from homing.navigation.trips import Request
from homing.progress import Progress, silent
from homing.site.correcting import give_feedback, withdraw_feedback
from homing.site.creating import check_vacant, create_site, in_words
from homing.site.drive import Drive
from homing.site.mapping import SiteMap
from homing.site.status import status_of
from homing.site.storage.feedback import JudgedTrip
from homing.site.storage.map import MapSource
from homing.site.storage.store import Store
from homing.site.storage.trips import PastTrip
from homing.site.travel import Travel
from homing.site.trip import Trip
from homing.site.versions import Adaptation, Versions
from homing.world.building import Building, PlaceReference


class Site:
    """A folder with a building, the robot's memory of it, its trips and feedback, and its model versions.

    Several threads or processes may use one site at once.
    """

    def __init__(self, path: Path, device: str) -> None:
        self.path, self._device = path, device
        self._store = Store.open(path)
        self._versions = Versions(path, self._store)
        self._lock = threading.RLock()
        self._map, self._bare_map = SiteMap(self._store), SiteMap(self._store, with_views=False)
        self._travel = Travel(self._store, self._map, self._versions, device)

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        building: Building | None,
        model: str | PathLike[str] | None = None,
        *,
        explore: bool = False,
        device: str = "cpu",
        progress: Progress = silent,
    ) -> Self:
        """Make a site that knows the whole map or, with `explore`, none of it. The model is copied in.

        With no building, the map is what a real robot reports as it drives: see `begin`.
        """
        path = Path(path)
        check_vacant(path)
        source: MapSource = "reported" if building is None else "explored" if explore else "known"
        building = Building(path.stem, [], []) if building is None else in_words(building, device, progress)
        create_site(path, building, source, None if model is None else Path(model))
        return cls(path.resolve(), device)

    @classmethod
    def open(cls, path: str | PathLike[str], *, device: str = "cpu") -> Self:
        return cls(Path(path).absolute(), device)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def building(self) -> Building:
        with self._lock:
            return self._map.building

    @property
    def layout(self) -> Building:
        """The building's places, names and links. Unlike `building`, it does not wait to load what places see."""
        with self._lock:
            return self._quickest_map.building

    @property
    def memory(self) -> Memory:
        with self._lock:
            return self._map.memory

    def discovered(self) -> dict[str, bool]:
        """Every place in memory, and whether it was visited or only seen."""
        with self._lock:
            memory = self.memory
            return {place: place in memory.visited for place in memory.positions}

    def warm_up(self) -> None:
        """Load the model and the feedback now, so that the first trip is as quick as the rest."""
        with self._lock:
            self._travel.warm_up()

    def go(self, text: str, start: PlaceReference, heading_deg: float | None = None, user: str | None = None) -> Trip:
        """Follow an instruction. An unsure trip still has its best route: check `sure` before moving a vehicle."""
        with self._lock:
            return self._travel.go(Request(text, self.building.locate(start), heading_deg, user))

    def begin(self, text: str, start: str, heading_deg: float | None = None, user: str | None = None) -> Drive:
        """Begin a trip that a real robot drives. `start` is the id that it will report first."""
        with self._lock:
            return self._travel.begin(Request(text, start, heading_deg, user), self._lock)

    def survey(self, start: PlaceReference) -> list[str]:
        """Visit every place that can be reached and has not been visited. Gives the route walked."""
        with self._lock:
            return self._travel.survey(start)

    def name_place(self, place: PlaceReference, name: str | None) -> None:
        """Give a place a name, in place of the map's. None takes it back."""
        with self._lock:
            self._quickest_map.name(self.layout.locate(place), name)

    def close_link(self, one: PlaceReference, other: PlaceReference) -> None:
        with self._lock:
            self._quickest_map.set_closed(self.layout.locate(one), self.layout.locate(other), closed=True)

    def open_link(self, one: PlaceReference, other: PlaceReference) -> None:
        with self._lock:
            self._quickest_map.set_closed(self.layout.locate(one), self.layout.locate(other), closed=False)

    def update_map(self, building: Building, progress: Progress = silent) -> dict[str, list[Any]]:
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
            "feedback_on_removed_places": self.status()["feedback_on_removed_places"],
        }

    def trip(self, trip_id: int) -> Trip:
        past = self.past_trip(trip_id)
        return Trip.through(self.building, trip_id, past.request, past.outcome)

    def past_trip(self, trip_id: int) -> PastTrip:
        """A trip with its time, its model and what was said of it."""
        return self._store.trips.get(trip_id)

    def history(self, count: int = 50, before: int | None = None) -> list[PastTrip]:
        """The newest trips, or the newest of those before a trip."""
        return self._store.trips.newest(count, before)

    def verdicts(self) -> list[JudgedTrip]:
        """Each trip that has feedback, oldest first."""
        return self._store.feedback.judged_trips()

    def feedback(
        self, trip_id: int, goal: PlaceReference | None = None, ok: bool | None = None, *, key: str | None = None
    ) -> Feedback:
        """Say where a trip should have ended, or only whether it was right. This replaces earlier feedback on it.

        It is on disk when this returns, and counts from the next trip on. Repeating it changes nothing. Nor does
        repeating a `key`, even after other feedback has replaced what came with it.
        """
        with self._lock:
            return give_feedback(self._store, self._quickest_map, trip_id, goal, ok, key)

    def withdraw(self, trip_id: int) -> None:
        """Take back the feedback on a trip. It stops counting at once, and leaves the weights at the next `adapt`."""
        withdraw_feedback(self._store, trip_id)

    def adapt(self, progress: Progress = silent, *, preset: str = "default") -> Adaptation:
        """Train on all feedback, and put the new model to use if held-out checks show that it is no worse."""
        # Trips go on meanwhile, so training gets a memory of its own.
        with Site.open(self.path) as snapshot:
            return self._versions.adapt(lambda: snapshot.memory, self._device, progress, preset)

    def rollback(self, version: int | None = None) -> int:
        """Go back to the model that the current one replaced, or to any version. Gives the version now in use."""
        return self._versions.rollback(version)

    def status(self) -> dict[str, Any]:
        return status_of(self._store, lambda: self.layout)

    @property
    def _quickest_map(self) -> SiteMap:
        return self._map if self._map.is_loaded else self._bare_map
