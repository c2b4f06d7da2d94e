"""Which points of a route a navigation stack must be given, so that its own planner keeps to the site's rules."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from homing.world.building import Building
from homing.world.geometry import Position

_SLACK_M = 1.0
"""How much longer than Homing's route the stack's own may be."""
_STRAIGHT_M = 0.2


class Hazards:
    """What the stack's map does not show: restricted places, and links that are shut, avoided or one-way."""

    def __init__(self, building: Building, roads: Building) -> None:
        self.roads = roads
        found: dict[int | str, list[tuple[frozenset[str], complex]]] = {}
        for place in building.places.values():
            floor, here = building.floors[place.id], _flat(place.position)
            if place.restricted:
                found.setdefault(floor, []).append((frozenset([place.id]), here))
            for target in building.links[place.id]:
                is_two_way = target in roads.links.get(place.id, ()) and place.id in roads.links.get(target, ())
                if not is_two_way and building.floors[target] == floor:
                    middle = (here + _flat(building.places[target].position)) / 2
                    found.setdefault(floor, []).append((frozenset([place.id, target]), middle))
        self._by_floor = {floor: dict(each) for floor, each in found.items()}

    def next_goal(self, origin: Position, route: Sequence[str], *, as_told: bool) -> int:
        """The index of the furthest place on the route that the robot may be sent straight to.

        The stack's path is no longer than the route, so it stays inside the ellipse that has the two ends as its foci
        and that length as its width. No hazard may lie there. A route that was told turn by turn skips no turn.
        """
        hazards, own = self._by_floor.get(self.roads.floors[route[0]], {}), set(map(frozenset, pairwise(route)))
        spots = np.array([spot for key, spot in hazards.items() if key not in own], complex)
        points = [_flat(origin), *(_flat(self.roads.places[place].position) for place in route)]
        lengths_m = list(accumulate(abs(after - before) for before, after in pairwise(points)))
        from_origin_m = abs(spots - points[0])
        for index in range(1, len(route)):  # the ellipses only grow
            end, length_m = points[index + 1], lengths_m[index]
            turns = as_told and length_m > abs(end - points[0]) + _STRAIGHT_M
            if turns or (len(spots) and (from_origin_m + abs(spots - end) <= length_m + _SLACK_M).any()):
                return index - 1
        return len(route) - 1


def links_passed(building: Building, route: Sequence[str], position: Position) -> int:
    """The index of the place that begins the link which the position is nearest to."""
    links = reversed(range(len(route) - 1))
    return min(links, key=lambda at: distance_to_link_m(building, route[at], route[at + 1], position), default=0)


def distance_to_link_m(building: Building, one: str, other: str, position: Position) -> float:
    """Over the floor, to the millimetre, so that links which meet at the nearest point tie."""
    here, start = _flat(position), _flat(building.places[one].position)
    along = _flat(building.places[other].position) - start
    share = min(max(((here - start) / along).real, 0), 1) if along else 0
    return round(abs(start + share * along - here), 3)


def yaw_between(one: Position, other: Position) -> float:
    return math.atan2(other[1] - one[1], other[0] - one[0])


def _flat(position: Sequence[float]) -> complex:
    return complex(position[0], position[1])
