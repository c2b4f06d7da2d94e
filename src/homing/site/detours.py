"""The rest of a trip, for a robot that reports again after it was given its last route."""

from collections.abc import Sequence
from typing import NamedTuple

from homing.navigation.memory import Memory
from homing.site.waypoints import stop_indices


class WayOn(NamedTuple):
    driven: list[str]
    """From the trip's start to where the robot is."""
    ahead: list[str] | None
    """From there through the stops that are left. None if one of them is cut off."""


def way_on(memory: Memory, route: list[str], stops: Sequence[str], last_index: int, here: str) -> WayOn:
    """`last_index` is where on the route the robot last reported. Legs that are still open stay as they were."""
    passes = [index for index in range(last_index, len(route)) if route[index] == here]
    # An errand may pass a place twice. A robot that is held up is at the pass whose next step is shut.
    held_up = [index for index in passes if not memory.can_walk(route[index : index + 2])]
    reached = next(iter(held_up + passes), last_index)
    driven = route[: reached + 1] + ([] if passes else [here])
    ends = [index for index in stop_indices(route, stops) if index > reached] or [len(route) - 1]
    ahead = [here]
    for start, end in zip([reached, *ends], ends, strict=False):
        planned = route[start : end + 1]
        leg = planned if planned[0] == ahead[-1] and memory.can_walk(planned) else memory.route(ahead[-1], route[end])
        if leg is None:
            return WayOn(driven, None)
        ahead += leg[1:]
    return WayOn(driven, ahead)
