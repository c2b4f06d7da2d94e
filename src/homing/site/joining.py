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
    return next((each for each in pictures if each.floor == floor and each.robot_radius_m is not None), None)


def walls_of(pictures: Sequence[FloorPicture], floor: int | str) -> FloorPicture | None:
    """The occupancy map for a robot of no size, on which a clear line is a line of sight."""
    grid = grid_of(pictures, floor)
    return grid and grid._replace(robot_radius_m=0.0)


def is_open_floor(grid: FloorPicture | None, one: Position, other: Position) -> bool:
    """Whether the robot fits all along the straight line, as far as is known."""
    if grid is None:
        return True
    from homing.world.formats.occupancy.picture import is_clear  # here, as SciPy takes long to load

    return is_clear(grid, one, other)


def place_to_join(building: Building, grid: FloorPicture | None, floor: int | str, position: Position) -> str | None:
    """The nearest place with a clear line to it or, with no occupancy map to tell, the nearest within 5 m."""
    on_floor = (place for place in building.places.values() if building.floors[place.id] == floor)
    for place in heapq.nsmallest(_CANDIDATES, on_floor, key=lambda each: math.dist(each.position, position)):
        is_near = grid is not None or math.dist(place.position, position) <= MAX_SNAP_DISTANCE_M
        if is_near and is_open_floor(grid, position, place.position):
            return place.id
    return None
