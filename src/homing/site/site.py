"""One robot in one building, for as long as it is deployed there."""

import shutil
import threading
import uuid
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from homing.errors import InputError, SiteError
from homing.files import sync_folder
from homing.learning.feedback import Feedback, Verdict
from homing.navigation.memory import Memory, observe
from homing.navigation.trips import Decision, Request, simulate
from homing.progress import Progress, silent
from homing.site.store import FIRST_MODEL, FORMAT_VERSION, Store
from homing.site.trip import Trip, waypoints_along
from homing.site.versions import Adaptation, Versions
from homing.world.building import Building, PlaceReference

# Whatever needs PyTorch is imported where it is used, so that `feedback` and `status` start at once.
if TYPE_CHECKING:
    from homing.site.navigator import SiteNavigator


class Site:
    """A folder with a building, the robot's memory of it, its trips and feedback, and its model versions.

    Several threads or processes may use one site at once.
    """

    def __init__(self, path: Path, device: str) -> None:
        self.path, self._device = path, device
        self._store = Store.open(path)
        self._versions = Versions(path, self._store)
        self._lock = threading.RLock()
        self._memory, self._last_visit_id = Memory(), 0
        self._stored_visits: set[str] = set()

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        building: Building,
        model: str | PathLike[str] | None = None,
        *,
        explore: bool = False,
        device: str = "cpu",
    ) -> Self:
        """Make a site that knows the whole map or, with `explore`, none of it. The model is copied in."""
        path = Path(path)
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            raise SiteError(f"{path} already exists. Open it, or choose another name for the new site.")
        if not isinstance(building, Building):
            raise InputError(f"A site needs a Building, as from Building.load(...), not a {type(building).__name__}.")
        from homing.navigation.planner.model import Model
        from homing.navigation.planner.planner import Planner

        installed = Planner(Model.load(None if model is None else Path(model))).model
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.draft")
        try:
            installed.save(Versions.folder_of(draft, FIRST_MODEL))
            Store.create(draft, building, () if explore else building.places).close()
            sync_folder(draft)
            draft.replace(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        sync_folder(target.parent)
        return cls(target, device)

    @classmethod
    def open(cls, path: str | PathLike[str], *, device: str = "cpu") -> Self:
        return cls(Path(path).absolute(), device)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @cached_property
    def building(self) -> Building:
        return self._store.building()

    @property
    def memory(self) -> Memory:
        """What has been discovered so far, by this process or any other."""
        with self._lock:
            for self._last_visit_id, place in self._store.visits_after(self._last_visit_id):  # noqa: B020
                self._memory.record(observe(self.building, place))
                self._stored_visits.add(place)
            return self._memory

    def go(self, text: str, start: PlaceReference, heading_deg: float | None = None, user: str | None = None) -> Trip:
        """Follow an instruction. An unsure trip still has its best route: check `sure` before moving a vehicle."""
        request = Request(text, self.building.locate(start), heading_deg, user)
        with self._lock:
            memory, navigator = self.memory, self._navigator
            navigator.catch_up()
            outcome = simulate(navigator, request, memory, self.building)
            with self._store.transaction():
                trip_id = self._store.add_trip(request, outcome, navigator.version, navigator.embedding_of(request))
                if len(memory.visited) > len(self._stored_visits):
                    self._store.add_visits(place for place in memory.visited if place not in self._stored_visits)
                    self._route_waiting_feedback()
        return self._as_trip(trip_id, request, outcome)

    def trip(self, trip_id: int) -> Trip:
        return self._as_trip(trip_id, *self._store.trip(trip_id))

    def feedback(self, trip_id: int, goal: PlaceReference | None = None, ok: bool | None = None) -> Feedback:
        """Say where a trip should have ended, or only whether it was right. This replaces earlier feedback on it.

        It is on disk when this returns, and counts from the next trip on.
        """
        request, outcome = self._store.trip(trip_id)
        stop = outcome.route[-1]
        goal = None if goal is None else self.building.locate(goal)
        if goal is None and ok is None:
            raise InputError("Feedback needs the right goal, or whether the trip was ok.")
        if ok not in (None, True, False) or (goal is not None and ok is not None and ok != (goal == stop)):
            raise InputError(f"Trip {trip_id} ended at {stop}, so ok={ok!r} with the goal {goal} makes no sense.")
        verdict: Verdict = "goal" if goal is not None else "ok" if ok else "wrong"
        goal = stop if verdict == "ok" else goal
        with self._lock, self._store.transaction():
            route = None if goal is None else self.memory.route(request.start, goal)
            self._store.put_feedback(trip_id, verdict, goal, route)
        return Feedback(trip_id, request, stop, verdict, goal, route)

    def withdraw(self, trip_id: int) -> None:
        """Take back the feedback on a trip. It stops counting at once, and leaves the weights at the next `adapt`."""
        self._store.trip(trip_id)
        with self._store.transaction():
            if self._store.feedback_on(trip_id) is None:
                raise InputError(f"Trip {trip_id} has no feedback to withdraw.")
            self._store.put_feedback(trip_id, None, None, None)

    def adapt(self, progress: Progress = silent) -> Adaptation:
        """Train on all feedback, and put the new model to use if held-out checks show that it is no worse."""
        # Trips go on meanwhile, so training gets a memory of its own.
        with Site.open(self.path) as snapshot:
            return self._versions.adapt(lambda: snapshot.memory, self._device, progress)

    def rollback(self, version: int | None = None) -> int:
        """Go back to the model that the current one replaced, or to any version. Gives the version now in use."""
        return self._versions.rollback(version)

    def status(self) -> dict[str, Any]:
        waiting = self._store.waiting_feedback()
        return {
            "format_version": FORMAT_VERSION,
            **self._store.counts(),
            "waiting": len(waiting),
            "waiting_feedback": [
                {"trip": item.trip, "start": item.request.start, "goal": item.goal} for item in waiting
            ],
            "model": self._store.current_model(),
            "models": [
                {"version": model.version, "time": model.time, "learned": len(model.learned), "summary": model.summary}
                for model in self._store.models().values()
            ],
        }

    @cached_property
    def _navigator(self) -> "SiteNavigator":
        from homing.site.navigator import SiteNavigator

        return SiteNavigator(self._store, self._versions, self.building, self._device)

    def _route_waiting_feedback(self) -> None:
        for feedback in self._store.waiting_feedback():
            if route := self.memory.route(feedback.request.start, str(feedback.goal)):
                self._store.set_feedback_route(feedback.trip, route)

    def _as_trip(self, trip_id: int, request: Request, outcome: Decision) -> Trip:
        waypoints = waypoints_along(self.building, outcome.route, request.heading_deg)
        return Trip(trip_id, request, outcome.route, outcome.confidence, list(outcome.alternatives), waypoints)
