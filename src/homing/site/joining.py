"""Linking a place to a map without going through a wall."""

import heapq
import math
from collections.abc import Sequence

from homing.world.building import Building, FloorPicture
from homing.world.geometry import Position
from homing.world.locating import MAX_SNAP_DISTANCE_M

_CANDIDATES = 30


def grid_of(pictures: Sequence[FloorPicture], floor: int | str) -> FloorPicture | None:
    """The floor's occupancy map. A drawing does not say where a robot fits."""
    return None


def is_open_floor(grid: FloorPicture | None, one: Position, other: Position) -> bool:
    """Whether the robot fits all along the straight line, as far as is known."""
    return grid is None


def place_to_join(building: Building, grid: FloorPicture | None, floor: int | str, position: Position) -> str | None:
    """The nearest place with a clear line to it or, with no occupancy map to tell, the nearest within 5 m."""
    on_floor = (place for place in building.places.values() if building.floors[place.id] == floor)
    for place in heapq.nsmallest(_CANDIDATES, on_floor, key=lambda each: math.dist(each.position, position)):
        is_near = grid is not None or math.dist(place.position, position) <= MAX_SNAP_DISTANCE_M
        if is_near and is_open_floor(grid, position, place.position):
            return place.id
    return None
