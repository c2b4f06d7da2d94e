"""Turns a route through a building into a flight. This is all that joins navigation and flight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from homing.errors import InputError
from homing.flight.mission import fly_in_simulation, outdoor_condition
from homing.flight.pilots.models import load_model
from homing.flight.record import Flight
from homing.flight.simulation.scoring import PAD_RADIUS_M
from homing.flight.simulation.simulator import seeded
from homing.flight.track import Track
from homing.flight.trajectory import Array
from homing.world.building import STOREY_HEIGHT_M, Building
from homing.world.search import search

HEIGHT_M = 1.2
MOST_SAMPLES = 600
_LIFT_SLOPE = 3.0  # 72 degrees, steeper than any staircase


@dataclass(frozen=True)
class FlightRoute:
    """What is to be flown. `places` is the route that was asked for, unless that took a lift."""

    places: list[str]
    floors: list[int | str]
    avoided_lift: bool
    track: Track


@dataclass(frozen=True)
class RouteFlight:
    route: FlightRoute
    flight: Flight  # measured from the place of take-off
    pilot: str
    wind_mps: float
    payload_kg: float

    @property
    def arrived(self) -> bool:
        """It landed softly, within 0.2 m of the last place."""
        miss_m = math.dist(self.flight.positions_m[-1], self.route.track.corners_m[-1])
        return self.flight.landed and miss_m <= PAD_RADIUS_M

    @property
    def positions_m(self) -> Array:
        """At every tick, in the map's frame."""
        return self.flight.positions_m + self.route.track.origin_m

    @property
    def deviations_m(self) -> Array:
        """At every tick, the distance from the links at the flight's height, or from the way up or down."""
        return self.route.track.deviations_m(self.flight.positions_m)

    @property
    def floors(self) -> list[int | str]:
        """At every tick, the floor of the route's nearest place."""
        _, nearest = KDTree(self.route.track.corners_m[1:-1]).query(self.flight.positions_m)
        return [self.route.floors[index] for index in nearest]

    def summary(self) -> dict[str, Any]:
        route, flight = self.route, self.flight
        return {
            **flight.summary(),
            "arrived": self.arrived,
            "end": self.positions_m[-1].round(3).tolist(),
            "max_deviation_m": round(float(self.deviations_m.max()), 4),
            "route": route.places,
            "avoided_lift": route.avoided_lift,
            "height_m": route.track.height_m,
            "pilot": self.pilot,
            "wind_mps": self.wind_mps,
            "payload_kg": self.payload_kg,
        }

    def as_json(self) -> dict[str, Any]:
        """The summary, and up to 600 samples at about 10 Hz. An error is the largest since the sample before."""
        flight, floors, last = self.flight, self.floors, len(self.flight.positions_m) - 1
        ticks = np.linspace(0, last, min(math.ceil(last / 5) + 1, MOST_SAMPLES)).round().astype(int)
        since = np.concatenate([[0], ticks[:-1] + 1])
        return {
            "summary": self.summary(),
            "times_s": flight.times_s[ticks].round(2).tolist(),
            "positions_m": self.positions_m[ticks].round(3).tolist(),
            "floors": [floors[tick] for tick in ticks],
            "errors_m": np.maximum.reduceat(flight.errors_m, since).round(4).tolist(),
            "deviations_m": np.maximum.reduceat(self.deviations_m, since).round(4).tolist(),
        }


def fly_route(
    building: Building,
    route: Sequence[str],
    *,
    height_m: float | None = None,
    wind_mps: float = 0.0,
    payload_kg: float = 0.0,
    pilot: str = "default",
    seed: int = 0,
) -> RouteFlight:
    """Take off from the first place, follow the links, and land on the last, in simulation.

    `height_m` is above the floor. It defaults to 1.2 m or, where the map's positions are a camera's, to theirs.
    """
    condition, planned = outdoor_condition(wind_mps, payload_kg), plan_flight(building, route, height_m)
    track = planned.track
    flight = fly_in_simulation(
        track.trajectory, condition, model=pilot, seed=seed, grounds=track.grounds_m, until_touchdown=True
    )
    return RouteFlight(planned, flight, pilot, wind_mps, payload_kg)


def check_settings(height_m: float | None, wind_mps: float, payload_kg: float, pilot: str, seed: int) -> None:
    """Raise what `fly_route` would on any route, for callers that must know before there is one."""
    Track.over([(0, 0, 0)], HEIGHT_M if height_m is None else height_m)
    outdoor_condition(wind_mps, payload_kg)
    load_model(pilot)
    seeded(seed)


def plan_flight(building: Building, route: Sequence[str], height_m: float | None = None) -> FlightRoute:
    """Raises `InputError` if the route cannot be flown."""
    asked = [building.locate(place) for place, _ in groupby(route)]
    if not asked:
        raise InputError("A route to fly needs at least one place.")
    for source, target in pairwise(asked):
        if target not in building.lengths_m[source]:
            raise InputError(f"No open link leads from {building.label(source)} to {building.label(target)}.")
    takes_lift = any(_is_lift(building, source, target) for source, target in pairwise(asked))
    flown = _route_without_lifts(building, asked[0], asked[-1]) if takes_lift else asked
    places = [building.places[place] for place in flown]
    if height_m is None:
        height_m = max(place.above_floor_m for place in places) or HEIGHT_M
    track = Track.over([(*place.position[:2], place.position[2] - place.above_floor_m) for place in places], height_m)
    return FlightRoute(flown, [building.floors[place] for place in flown], takes_lift, track)


def _is_lift(building: Building, source: str, target: str) -> bool:
    """Most maps cannot say so, and show a lift only as a link straight up to another floor."""
    kind = building.links[source][target].kind
    one, other = building.places[source].position, building.places[target].position
    is_sheer = abs(one[2] - other[2]) >= max(STOREY_HEIGHT_M, _LIFT_SLOPE * math.dist(one[:2], other[:2]))
    return kind == "lift" or (kind == "level" and is_sheer)


def _route_without_lifts(building: Building, start: str, goal: str) -> list[str]:
    lengths_m = {
        source: {target: metres for target, metres in links.items() if not _is_lift(building, source, target)}
        for source, links in building.lengths_m.items()
    }
    reach = search(lengths_m, start, until=goal.__eq__)
    if goal not in reach.distance_m:
        raise InputError(
            f"The only way from {building.label(start)} to {building.label(goal)} is by a lift or a link "
            "straight up, and a drone does not fly through one."
        )
    return reach.route_to(goal)
