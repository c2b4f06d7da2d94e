"""The rest of a trip, for a robot that reports again after it was given its last route."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from homing.errors import InputError
from homing.navigation.memory import Memory
from homing.navigation.trips import Decision
from homing.site.mapping import SiteMap
from homing.site.roads import Avoid
from homing.site.storage.store import Store
from homing.site.trip import Trip
from homing.site.waypoints import stop_indices, waypoints_along


class Detours:
    """For one drive."""

    def __init__(self, store: Store, site_map: SiteMap, avoid: Avoid) -> None:
        self._store, self._map, self._avoid = store, site_map, avoid
        self.reached = 0
        """Where on the trip's route the robot last reported."""

    def go_on(self, trip: Trip, here: str) -> tuple[Trip, Decision]:
        """The trip as it now stands, and what is left to walk.

        A trip that is cut off stays in the history as it was planned, so that feedback can say what was meant.
        """
        ended = InputError(f"Trip {trip.id} has ended. Begin another.")
        if not trip.stops:
            raise ended
        driven, ahead = way_on(self._map.roads(self._avoid).memory, trip.route, trip.stops, self.reached, here)
        if ahead is None:
            reason = f"No open way leads on from {here} to {self._map.building.label(trip.goal)}."
            trip = replace(trip, stops=[], confidence=0.0, alternatives=[], reason=reason, question=None)
            return self._along(trip, driven), Decision([here], stop=True)
        route, has_moved = driven + ahead[1:], len(driven) - 1 > self.reached
        if route != trip.route:
            with self._store.transaction():
                self._store.trips.set_route(trip.id, route)
        elif len(ahead) == 1 or not has_moved:
            raise ended
        self.reached = len(driven) - 1
        return self._along(trip, route), Decision(ahead, True, trip.confidence, tuple(trip.alternatives))

    def _along(self, trip: Trip, route: list[str]) -> Trip:
        waypoints = waypoints_along(self._map.building, route, trip.request.heading_deg, trip.stops)
        return replace(trip, route=route, waypoints=waypoints)


class WayOn(NamedTuple):
    driven: list[str]
    """From the trip's start to where the robot is."""
    ahead: list[str] | None
    """From there through the stops that are left. None if one of them is cut off."""


def way_on(memory: Memory, route: list[str], stops: Sequence[str], last_index: int, here: str) -> WayOn:
    """`last_index` is where on the route the robot last reported. Legs that are still open stay as they were."""
    passes = [index for index in range(last_index, len(route)) if route[index] == here]
    # An errand may pass a place twice. A robot that is held up is at the pass whose next step is shut.
    held_up = [index for index in passes if not memory.can_walk(route[index : index + 2])]
    reached = next(iter(held_up + passes), last_index)
    driven = route[: reached + 1] + ([] if passes else [here])
    ends = [index for index in stop_indices(route, stops) if index > reached] or [len(route) - 1]
    ahead = [here]
    for start, end in zip([reached, *ends], ends, strict=False):
        planned = route[start : end + 1]
        leg = planned if planned[0] == ahead[-1] and memory.can_walk(planned) else memory.route(ahead[-1], route[end])
        if leg is None:
            return WayOn(driven, None)
        ahead += leg[1:]
    return WayOn(driven, ahead)
