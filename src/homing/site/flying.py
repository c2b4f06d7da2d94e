"""Turns a route through a building into a flight. This is all that joins navigation and flight."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from homing.errors import InputError
from homing.flight.mission import fly_in_simulation, outdoor_condition
from homing.flight.pilots.models import load_model
from homing.flight.record import Flight
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.scoring import PAD_RADIUS_M
from homing.flight.simulation.simulator import seeded
from homing.flight.track import Track
from homing.flight.trajectory import Array
from homing.site.roads import kind_of
from homing.site.waypoints import stop_indices
from homing.world.building import Building
from homing.world.search import search

HEIGHT_M = 1.2
MOST_SAMPLES = 600


@dataclass(frozen=True)
class FlightRoute:
    """What is to be flown. `places` is the route that was asked for, unless that took a lift."""

    places: list[str]
    stops: list[str]
    floors: list[int | str]
    avoided_lift: bool
    track: Track


@dataclass(frozen=True)
class RouteFlight:
    route: FlightRoute
    flight: Flight  # measured from the place of take-off
    pilot: str
    wind_mps: float = 0.0
    payload_kg: float = 0.0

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
            "stops": route.stops,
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
    stops: Sequence[str] | None = None,
    height_m: float | None = None,
    wind_mps: float = 0.0,
    payload_kg: float = 0.0,
    pilot: str = "default",
    seed: int = 0,
) -> RouteFlight:
    """Take off from the first place, follow the links, and land on the last, in simulation.

    Pass a trip's `stops`: the vehicle hovers at each on its way, and an empty list is refused.
    `height_m` is above the floor. It defaults to 1.2 m or, where the map's positions are a camera's, to theirs.
    """
    condition, planned = outdoor_condition(wind_mps, payload_kg), plan_flight(building, route, height_m, stops=stops)
    return replace(fly_planned(planned, condition, pilot, seed), wind_mps=wind_mps, payload_kg=payload_kg)


def fly_planned(planned: FlightRoute, condition: Condition, pilot: str, seed: int) -> RouteFlight:
    """Fly what `plan_flight` gave, in any of the simulator's conditions."""
    track = planned.track
    flight = fly_in_simulation(
        track.trajectory, condition, model=pilot, seed=seed, grounds=track.grounds_m, until_touchdown=True
    )
    return RouteFlight(planned, flight, pilot)


def check_settings(height_m: float | None, wind_mps: float, payload_kg: float, pilot: str, seed: int) -> None:
    """Raise what `fly_route` would on any route, for callers that must know before there is one."""
    Track.over([(0, 0, 0)], HEIGHT_M if height_m is None else height_m)
    outdoor_condition(wind_mps, payload_kg)
    load_model(pilot)
    seeded(seed)


def plan_flight(
    building: Building, route: Sequence[str], height_m: float | None = None, *, stops: Sequence[str] | None = None
) -> FlightRoute:
    """The arguments are those of `fly_route`. Raises `InputError` if the route cannot be flown."""
    if stops is not None and not stops:
        raise InputError("The trip has nowhere to go, so there is nothing to fly.")
    asked = [building.locate(place) for place, _ in groupby(route)]
    if not asked:
        raise InputError("A route to fly needs at least one place.")
    for source, target in pairwise(asked):
        if target not in building.lengths_m[source] or building.places[target].restricted:
            raise InputError(f"No open link leads from {building.label(source)} to {building.label(target)}.")
    stops = [building.locate(stop) for stop in stops or asked[-1:]]
    at_stops = stop_indices(asked, stops)
    if len(at_stops) < len(stops) or stops[-1] != asked[-1]:
        raise InputError("The route must pass through every stop in order, and end at the last.")

    flown, rests = asked[:1], []
    for first, last in pairwise([0, *at_stops]):
        flown += _without_lifts(building, asked[first : last + 1])[1:]
        rests.append(len(flown) - 1)
    places = [building.places[place] for place in flown]
    if height_m is None:
        height_m = max(place.above_floor_m for place in places) or HEIGHT_M
    floor_points_m = [(*place.position[:2], place.position[2] - place.above_floor_m) for place in places]
    track = Track.over(floor_points_m, height_m, rests[:-1])
    return FlightRoute(flown, stops, [building.floors[place] for place in flown], flown != asked, track)


def _without_lifts(building: Building, stage: list[str]) -> list[str]:
    """The places from one stop to the next or, if they take a lift, the shortest open way that does not."""

    def can_fly(source: str, target: str) -> bool:
        return kind_of(building, building.links[source][target]) != "lift" and not building.places[target].restricted

    if all(can_fly(source, target) for source, target in pairwise(stage)):
        return stage
    lengths_m = {
        source: {target: metres for target, metres in links.items() if can_fly(source, target)}
        for source, links in building.lengths_m.items()
    }
    start, goal = stage[0], stage[-1]
    reach = search(lengths_m, start, until=goal.__eq__)
    if goal not in reach.distance_m:
        raise InputError(
            f"The only open way from {building.label(start)} to {building.label(goal)} is by a lift or a link "
            "straight up, and a drone does not fly through one."
        )
    return reach.route_to(goal)
