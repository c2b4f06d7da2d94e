"""A route as poses that a robot can drive to."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

from homing.site.roads import kind_of
from homing.world.building import Building, LinkKind


class _Pose(NamedTuple):
    x: float
    y: float
    z: float
    yaw: float
    floor: int | str


class Waypoint(_Pose):
    """Metres in the map's frame. It unpacks and compares as `(x, y, z, yaw, floor)`.

    `yaw` is in radians anticlockwise from +x, as in ROS. It is the direction of arrival or, at a stop whose place
    has a yaw of its own, that yaw.
    """

    place: str = ""
    is_stop: bool = False
    next_link: LinkKind | None = None
    """How the robot gets to the next waypoint. None at the last."""

    def at(self, place: str, *, is_stop: bool, next_link: LinkKind | None) -> Self:
        """The same pose, as a part of a route."""
        waypoint = type(self)(*self)
        waypoint.place, waypoint.is_stop, waypoint.next_link = place, is_stop, next_link
        return waypoint

    def as_json(self) -> dict[str, Any]:
        """The pose, with its part in the route."""
        return self._asdict() | {"place": self.place, "is_stop": self.is_stop, "next_link": self.next_link}


def waypoints_along(
    building: Building, route: Sequence[str], heading_deg: float | None, stops: Sequence[str]
) -> list[Waypoint]:
    """Places that a revised map has removed have no waypoint."""
    route = [place for place in route if place in building.places]
    if not route:
        return []
    at_stops = set(stop_indices(route, [stop for stop in stops if stop in building.places]))
    links = [building.links[source].get(target) for source, target in pairwise(route)]
    kinds: list[LinkKind | None] = [kind_of(building, link) if link else "level" for link in links]
    waypoints = []
    for index, (place_id, yaw, kind) in enumerate(
        zip(route, _arrival_yaws(building, route, heading_deg), [*kinds, None], strict=True)
    ):
        place, is_stop = building.places[place_id], index in at_stops
        pose = Waypoint(
            *place.position, place.yaw if is_stop and place.yaw is not None else yaw, building.floors[place_id]
        )
        waypoints.append(pose.at(place_id, is_stop=is_stop, next_link=kind))
    return waypoints


def stop_indices(route: Sequence[str], stops: Sequence[str]) -> list[int]:
    """Where on the route each stop is made: when it is first reached in its turn, and the last one at the end."""
    indices, index = [], 0
    for stop in stops:
        if stop in route[index:]:
            index = route.index(stop, index)
            indices.append(index)
    if indices and stops[-1] == route[-1]:
        indices[-1] = len(route) - 1
    return indices


def _arrival_yaws(building: Building, route: Sequence[str], heading_deg: float | None) -> list[float]:
    positions = [building.places[place].position for place in route]
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(positions)]
    arrivals_rad = [math.atan2(north, east) if math.hypot(east, north) > 1e-6 else None for east, north in steps]
    if heading_deg is None:
        yaws_rad = [next((yaw for yaw in arrivals_rad if yaw is not None), 0.0)]
    else:
        yaws_rad = [math.remainder(math.radians(90 - heading_deg), math.tau)]
    for yaw in arrivals_rad:
        yaws_rad.append(yaws_rad[-1] if yaw is None else yaw)  # a lift does not turn the robot
    return yaws_rad
