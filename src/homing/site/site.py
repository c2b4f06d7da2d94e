"""One robot in one building, for as long as it is deployed there."""

from collections.abc import Collection
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Self

from homing.navigation.trips import Request
from homing.progress import Progress, silent
from homing.site.creating import check_vacant, create_site, in_words
from homing.site.drive import Drive
from homing.site.erasing import Erasure, erase_before, erase_user
from homing.site.opening import open_store
from homing.site.status import status_of
from homing.site.storage.map import MapSource
from homing.site.storage.trips import PastTrip
from homing.site.teaching_methods import TeachingMethods
from homing.site.travel import Travel
from homing.site.trip import Trip
from homing.site.versions import Adaptation, Versions
from homing.world.building import Building, PlaceReference


class Site(TeachingMethods):
    """A folder with a building, the robot's memory of it, its trips and feedback, and its model versions.

    Several threads or processes may use one site at once.
    """

    def __init__(self, path: Path, device: str) -> None:
        super().__init__(open_store(path), device)
        self.path = path
        self._versions = Versions(path, self._store)
        self._travel = Travel(self._store, self._map, self._versions, device)

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        building: Building | None,
        model: str | PathLike[str] | None = None,
        *,
        explore: bool = False,
        multilingual: bool = False,
        device: str = "cpu",
        progress: Progress = silent,
    ) -> Self:
        """Make a site that knows the whole map or, with `explore`, none of it. The model is copied in.

        With no building, the map is what a real robot reports as it drives: see `begin`. A `multilingual` site
        reads other languages than English, with a larger sentence encoder.
        """
        path = Path(path)
        check_vacant(path)
        source: MapSource = "reported" if building is None else "explored" if explore else "known"
        building = Building(path.stem, [], []) if building is None else in_words(building, device, progress)
        create_site(path, building, source, None if model is None else Path(model), multilingual)
        return cls(path.resolve(), device)

    @classmethod
    def open(cls, path: str | PathLike[str], *, device: str = "cpu") -> Self:
        """Open a site. One of an older format is migrated first."""
        return cls(Path(path).absolute(), device)

    def close(self) -> None:
        """Let go of the database. Everything is on disk already."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def warm_up(self) -> None:
        """Load the model and the feedback now, so that the first trip is as quick as the rest."""
        with self._lock:
            self._travel.warm_up()

    def go(
        self,
        text: str,
        start: PlaceReference,
        heading_deg: float | None = None,
        user: str | None = None,
        *,
        avoid: Collection[str] | None = None,
    ) -> Trip:
        """Follow an instruction. An unsure trip still has its best route: check `sure` before moving a vehicle.

        `avoid` keeps this trip off "stairs", the "lift" or both. None takes the site's setting.
        """
        with self._lock:
            return self._travel.go(Request(text, self.building.locate(start), heading_deg, user), avoid)

    def begin(
        self,
        text: str,
        start: str,
        heading_deg: float | None = None,
        user: str | None = None,
        *,
        avoid: Collection[str] | None = None,
    ) -> Drive:
        """Begin a trip that a real robot drives. `start` is the id that it will report first."""
        with self._lock:
            return self._travel.begin(Request(text, start, heading_deg, user), self._lock, avoid)

    def survey(self, start: PlaceReference) -> list[str]:
        """Visit every place that can be reached and has not been visited. Gives the route walked."""
        with self._lock:
            return self._travel.survey(start)

    def trip(self, trip_id: int) -> Trip:
        """A past trip, as `go` gave it."""
        past = self.past_trip(trip_id)
        return Trip.through(self.building, trip_id, past.request, past.outcome)

    def past_trip(self, trip_id: int) -> PastTrip:
        """A trip with its time, its model and what was said of it."""
        return self._store.trips.get(trip_id)

    def history(
        self, count: int = 50, before: int | None = None, *, search: str = "", user: str | None = None
    ) -> list[PastTrip]:
        """The newest trips, or the newest of those before a trip. `search` finds text in a request or a user name."""
        return self._store.trips.newest(count, before, search, user)

    def adapt(self, progress: Progress = silent, *, preset: str = "default") -> Adaptation:
        """Train on all feedback, and put the new model to use if held-out checks show that it is no worse."""
        # Trips go on meanwhile, so training gets a memory of its own.
        with Site.open(self.path) as snapshot:
            return self._versions.adapt(lambda: snapshot.memory, self._device, progress, preset)

    def rollback(self, version: int | None = None) -> int:
        """Go back to the model that the current one replaced, or to any version. Gives the version now in use."""
        return self._versions.rollback(version)

    def erase_user(self, user: str) -> Erasure:
        """Remove a person's trips, feedback and words from every file, and retire any model that learned from them."""
        return erase_user(self.path, self._store, user)

    def erase_before(self, moment: date) -> Erasure:
        """Do the same for the trips before a day or a time, in UTC unless it has a zone. Taught names are kept."""
        return erase_before(self.path, self._store, moment)

    def status(self) -> dict[str, Any]:
        """Counts of places, trips and feedback, and the model versions."""
        return status_of(self._store, lambda: self.layout)
