"""A trip that the robot drives, one step at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from homing.errors import InputError
from homing.navigation.memory import Observation
from homing.navigation.trips import Decision, Walk
from homing.site.detours import Detours
from homing.site.trip import Trip


class Drive:
    """Report each place with `step`, and walk the route that comes back, until one says `stop`.

    A robot that is held up on that last route reports again, and gets another.
    """

    def __init__(
        self,
        walk: Walk,
        lock: AbstractContextManager[object],
        report: Callable[[Observation], Observation],
        save: Callable[[], Trip],
        detours: Detours,
    ) -> None:
        self._walk, self._lock, self._report, self._save = walk, lock, report, save
        self._detours, self._has_begun = detours, False
        self.trip: Trip | None = None
        """The saved trip, once the robot has been told to stop. Feedback goes by its id."""

    def step(self, observation: Observation) -> Decision:
        if self.trip:
            with self._lock:
                self.trip, decision = self._detours.go_on(self.trip, self._report(observation).place.id)
            return decision
        if not self._has_begun and observation.place.id != self._walk.route[0]:
            raise InputError(f"The trip begins at {self._walk.route[0]}, but the robot reports {observation.place.id}.")
        self._has_begun = True
        with self._lock:
            decision = self._walk.step(self._report(observation))
            if decision.stop:
                self.trip = self._save()
                self._detours.reached = len(self.trip.route) - len(decision.route)
        return decision
