"""Keeping shut what the operator had shut, when an occupancy map's graph is drawn anew.

Each new place stands for the nearest earlier one in sight. A new link crosses a barrier if the operator's closures
and restrictions had made the way between those two much longer, or had left none.
"""

import math
from collections.abc import Collection
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from homing.site.joining import place_to_join, walls_of
from homing.site.storage.map_edits import Step
from homing.world.building import Building, Link, Place
from homing.world.search import Lengths, search

_REACH_M = 6.0
_LONG_DETOUR_M = 4.0


def links_across_barriers(
    earlier: Building, closed: Collection[Step], barred: Collection[str], revised: Building
) -> list[Link]:
    """`earlier` is in the revised map's frame, and has as open links those that the operator `closed`."""
    shut = {
        link[:2] for link in earlier.all_links() if link[:2] in closed or link.source in barred or link.target in barred
    }
    grids = {floor: grid for floor in set(revised.floors.values()) if (grid := walls_of(revised.pictures, floor))}
    if not (shut and grids):
        return []
    allowed_m = {
        source: {target: length_m for target, length_m in ways.items() if (source, target) not in shut}
        for source, ways in earlier.lengths_m.items()
    }
    outside = Building("", (place for place in earlier.places.values() if place.id not in barred), [])

    @cache
    def stand_in(place: str) -> str | None:
        floor, position = revised.floors[place], revised.places[place].position
        return place_to_join(outside, grids[floor], floor, position) if floor in grids else None

    crossing = []
    for link in _links_near([earlier.places[end] for step in shut for end in step], revised):
        one, other = stand_in(link.source), stand_in(link.target)
        if one and other:
            length_m = revised.lengths_m[link.source][link.target]
            open_m = _distance_m(earlier.lengths_m, one, other, 2 * (length_m + _REACH_M))
            if open_m < math.inf and _distance_m(allowed_m, one, other, open_m + _LONG_DETOUR_M) == math.inf:
                crossing.append(link)
    return crossing


def _links_near(places: list[Place], building: Building) -> list[Link]:
    links = [link for link in building.all_links() if not link.closed]
    ends = np.array([[building.places[end].position for end in link[:2]] for link in links]).reshape(-1, 2, 3)
    distances_m, _ = KDTree([place.position for place in places]).query(ends.mean(axis=1))
    is_near = distances_m <= np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / 2 + _REACH_M
    return [links[index] for index in np.flatnonzero(is_near)]


def _distance_m(lengths_m: Lengths, start: str, goal: str, within_m: float) -> float:
    return search(lengths_m, start, within_m=within_m, until=goal.__eq__).distance_m.get(goal, math.inf)
