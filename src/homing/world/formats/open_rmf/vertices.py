"""What building maps and their exported graphs have in common."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

from homing.errors import InputError
from homing.world.building import Link, Place, View
from homing.world.geometry import Position

_MOST_IN_CABIN = 20


def vertex_place(level: str, index: int, name: str, name_counts: Counter[str], position: Position) -> Place:
    is_named = bool(name) and name_counts[name] == 1
    place_id = name if is_named else f"{level}_{index}"
    return Place(place_id, position, name or None, level, rmf_waypoint=name or None, has_generated_id=not is_named)


def in_lift(place: Place) -> Place:
    return replace(place, views=(*place.views, View("a lift, elevator doors")))


def lift_links(lift: str, stops: list[list[str]]) -> Iterator[Link]:
    """`stops` has the places in the cabin on each level that it serves, from the lowest up."""
    if any(len(stop) > _MOST_IN_CABIN for stop in stops):
        raise InputError(f"The lift {lift} holds over {_MOST_IN_CABIN} vertices. Give its width and depth in metres.")
    for one, other in (pair for below, above in pairwise(stops) for pair in product(below, above)):
        yield from (Link(one, other, "lift"), Link(other, one, "lift"))
