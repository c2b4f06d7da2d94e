"""The map as a trip may use it: without the moves that are closed, restricted or avoided."""

import math
from collections.abc import Collection, Iterable, Sequence

from homing.errors import InputError
from homing.navigation.memory import Memory, observe
from homing.world.building import STOREY_HEIGHT_M, Building, Link, LinkKind

AVOIDABLE = ("stairs", "lift")
Avoid = Collection[str] | None
"""Kinds of link to keep off: "stairs", "lift" or both. None stands for the site's setting."""

_LIFT_SLOPE = 3.0  # 72 degrees, steeper than any staircase
_STAIRS_SLOPE, _STAIRS_RISE_M = 0.25, 0.3  # twice as steep as a ramp may be, and two steps
_LIFT_CAR_M = 1.5


def kind_of(building: Building, link: Link) -> LinkKind:
    """Many maps cannot say what a link is, so one that climbs or joins two floors is told by its slope."""
    if link.kind != "level":
        return link.kind
    one, other = building.places[link.source], building.places[link.target]
    rise_m = abs((one.position[2] - one.above_floor_m) - (other.position[2] - other.above_floor_m))
    joins_floors = one.floor != other.floor and None not in (one.floor, other.floor)
    if rise_m < _STAIRS_RISE_M and not joins_floors:
        return "level"
    run_m = math.dist(one.position[:2], other.position[:2])
    if rise_m < _STAIRS_RISE_M:  # the map has floors, but no heights
        return "lift" if run_m <= _LIFT_CAR_M else "stairs"
    if rise_m >= max(STOREY_HEIGHT_M, _LIFT_SLOPE * run_m):
        return "lift"
    return "stairs" if rise_m >= _STAIRS_SLOPE * run_m else "level"


def kinds_to_avoid(avoid: Iterable[str]) -> frozenset[str]:
    kinds = [avoid] if isinstance(avoid, str) or not isinstance(avoid, Iterable) else list(avoid)
    for kind in kinds:
        if kind not in AVOIDABLE:
            raise InputError(f"A trip can avoid {' or '.join(map(repr, AVOIDABLE))}, not {kind!r:.60}.")
    return frozenset(kinds)


class Roads:
    """A building and a memory that hold every known place, but no forbidden move. Any route over them is allowed."""

    def __init__(self, avoid: frozenset[str]) -> None:
        self.avoid = avoid
        self.building, self.memory = Building("", [], []), Memory()
        self._visits_recalled = 0

    def follow(self, whole: Building, changed: Collection[str] | None) -> None:
        """Take over the changes to these places and the ways out of them or, with None, a whole new map."""
        if changed is None:
            self._visits_recalled = 0
            if not self.memory.positions.keys() <= whole.places.keys():
                self.memory = Memory()
        kept = {} if changed is None else self.building.links
        places = whole.places if changed is None else changed
        ways = {
            place: {target: link for target, link in whole.links[place].items() if self._allows(whole, link)}
            for place in places
        }
        self.building = Building(whole.name, [], [], pictures=whole.pictures)
        self.building.places, self.building.links = whole.places, kept | ways
        for place in places:
            if place in self.memory.visited:
                self.memory.record(observe(self.building, place))

    def recall(self, visits: Sequence[str]) -> None:
        """Add to the memory the visits that are new at the end of this list."""
        for place in visits[self._visits_recalled :]:
            self.memory.record(observe(self.building, place))
        self._visits_recalled = len(visits)

    def _allows(self, whole: Building, link: Link) -> bool:
        is_avoided = bool(self.avoid) and kind_of(whole, link) in self.avoid
        return not (link.closed or is_avoided or whole.places[link.target].restricted)
