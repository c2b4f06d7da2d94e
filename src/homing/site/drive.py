"""A trip that the robot drives, one step at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from homing.errors import InputError
from homing.navigation.memory import Observation
from homing.navigation.trips import Decision, Walk
from homing.site.trip import Trip


class Drive:
    """Report each place with `step`, and walk the route that comes back, until one says `stop`."""

    def __init__(
        self,
        walk: Walk,
        lock: AbstractContextManager[object],
        report: Callable[[Observation], Observation],
        save: Callable[[Decision], Trip],
    ) -> None:
        self._walk, self._lock, self._report, self._save = walk, lock, report, save
        self._has_begun = False
        self.trip: Trip | None = None
        """The saved trip, once the robot has been told to stop. Feedback goes by its id."""

    def step(self, observation: Observation) -> Decision:
        if self.trip:
            raise InputError(f"Trip {self.trip.id} has ended. Begin another.")
        if not self._has_begun and observation.place.id != self._walk.route[0]:
            raise InputError(f"The trip begins at {self._walk.route[0]}, but the robot reports {observation.place.id}.")
        self._has_begun = True
        with self._lock:
            decision = self._walk.step(self._report(observation))
            if decision.stop:
                self.trip = self._save(replace(decision, route=self._walk.route))
        return decision
