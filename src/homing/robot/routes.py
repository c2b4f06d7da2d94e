"""The way from where a robot is through the stops that are left."""

from collections.abc import Collection, Sequence

from homing.robot.messages import TripError
from homing.robot.turn import Turn
from homing.robot.whereabouts import Whereabouts, called
from homing.site.roads import Avoid
from homing.site.site import Site
from homing.site.trip import Trip
from homing.site.waypoints import Waypoint, stop_indices, waypoints_along
from homing.world.building import Building
from homing.world.search import search


def shortest_route(roads: Building, start: str, goal: str, without: Collection[str] = ()) -> list[str] | None:
    """`without` holds the two ends of a link to keep off."""
    lengths_m = roads.lengths_m
    if without:
        kept = {end: {to: m for to, m in lengths_m[end].items() if to not in without} for end in without}
        lengths_m = lengths_m | kept
    reach = search(lengths_m, start, until=goal.__eq__)
    return reach.route_to(goal) if goal in reach.distance_m else None


def is_open(roads: Building, route: Sequence[str]) -> bool:
    return all(route[at + 1] in roads.links.get(route[at], ()) for at in range(len(route) - 1))


def legs_of(site: Site, trip: Trip) -> dict[tuple[str, str], list[str]]:
    """By their ends, the legs whose very way was asked for: those that were described, or told turn by turn."""
    ends, stops = stop_indices(trip.route, trip.stops), site.past_trip(trip.id).outcome.stops
    legs = (trip.route[start : end + 1] for start, end in zip([0, *ends], ends, strict=False))
    return {(leg[0], leg[-1]): leg for leg, stop in zip(legs, stops, strict=False) if stop.kind == "description"}


def route_to(roads: Building, start: str, goal: str, told: list[str] | None = None) -> list[str]:
    """As it was told, while that is open, or else the shortest."""
    if route := told if told and is_open(roads, told) else shortest_route(roads, start, goal):
        return route
    raise TripError("no_route", f"No open route leads from {called(roads, start)} to {called(roads, goal)}.")


def waypoints_of(site: Site, turn: Turn, here: Whereabouts, avoid: Avoid) -> list[Waypoint]:
    """For a client that does its own driving."""
    assert turn.trip
    roads, told, route, stops = site.roads(avoid), legs_of(site, turn.trip), [here.place], turn.stops[turn.first_stop :]
    for stop in stops:
        route += route_to(roads, route[-1], stop, told.get((route[-1], stop)))[1:]
    return waypoints_along(roads, route, here.heading_deg, stops)
