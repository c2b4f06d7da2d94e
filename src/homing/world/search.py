"""Shortest routes over a graph that changes with every step of a trip, so nothing is built in advance."""

import math
from collections.abc import Callable, Mapping
from heapq import heappop, heappush
from typing import NamedTuple

Lengths = Mapping[str, Mapping[str, float]]
"""Metres from each place to each place that it links to. A place whose links are unknown has no entry."""


class Reach(NamedTuple):
    """The places that a search reached, nearest first when it had no goal."""

    distance_m: dict[str, float]
    previous: dict[str, str]

    def route_to(self, place: str) -> list[str]:
        route = [place]
        while route[-1] in self.previous:
            route.append(self.previous[route[-1]])
        return route[::-1]


def search(
    lengths: Lengths,
    start: str,
    *,
    within_m: float = math.inf,
    until: Callable[[str], bool] | None = None,
    at_least_m: Callable[[str], float] | None = None,
) -> Reach:
    """Dijkstra's search, until a goal is reached. With a lower bound on each place's distance to it, this is A*."""
    reach = Reach({}, {})
    queue = [(0.0, 0.0, start, start)]
    best_m = {start: 0.0}
    while queue:
        _, distance_m, place, previous = heappop(queue)
        if place in reach.distance_m:
            continue
        reach.distance_m[place] = distance_m
        if place != start:
            reach.previous[place] = previous
        if until and until(place):
            break
        for target, length_m in lengths.get(place, {}).items():
            total_m = distance_m + length_m
            if total_m < best_m.get(target, within_m):
                best_m[target] = total_m
                heappush(queue, (total_m + at_least_m(target) if at_least_m else total_m, total_m, target, place))
    return reach
