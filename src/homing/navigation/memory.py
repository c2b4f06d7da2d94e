"""What a robot has discovered of a building. This is all that a navigator sees."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from homing.errors import InputError
from homing.world.building import Building, LinkKind, Place
from homing.world.geometry import Position
from homing.world.search import search


class Move(NamedTuple):
    """A place that can be reached in one step."""

    target: str
    position: Position
    kind: LinkKind = "level"


@dataclass(frozen=True, eq=False)
class Observation:
    """Where the robot is, what it sees there, and where it can go."""

    place: Place
    moves: tuple[Move, ...]

    def __post_init__(self) -> None:
        for name, position in [(self.place.id, self.place.position), *(move[:2] for move in self.moves)]:
            if not (isinstance(name, str) and len(position) == 3 and all(map(math.isfinite, position))):
                raise InputError(f"A place needs a text id and a finite x, y, z, unlike {name!r} at {position}.")


def observe(building: Building, place_id: str) -> Observation:
    """What a simulated robot perceives at a place."""
    moves = tuple(
        Move(target, building.places[target].position, link.kind)
        for target, link in building.links[place_id].items()
        if not link.closed
    )
    return Observation(building.places[place_id], moves)


class Memory:
    def __init__(self) -> None:
        self.positions: dict[str, Position] = {}
        """Every place visited or only seen, in order of discovery."""
        self.visited: dict[str, Observation] = {}
        """The latest observation at each visited place, in order of first visit."""
        self.lengths_m: dict[str, dict[str, float]] = {}
        """The links out of visited places. No route passes through a place that was only seen."""
        self.revision = 0
        """Grows with every change, so that what is derived from the memory can be cached."""

    @classmethod
    def of(cls, building: Building) -> "Memory":
        """The memory of a robot that has been everywhere."""
        memory = cls()
        for place_id in building.places:
            memory.record(observe(building, place_id))
        return memory

    def record(self, observation: Observation) -> None:
        place = observation.place
        earlier = self.visited.get(place.id)
        if earlier and earlier.place == place and earlier.moves == observation.moves:
            return
        self.visited[place.id] = observation
        self.positions[place.id] = place.position
        for move in observation.moves:
            self.positions.setdefault(move.target, move.position)
        self.lengths_m[place.id] = {move.target: math.dist(place.position, move.position) for move in observation.moves}
        self.revision += 1

    def route(self, start: str, goal: str) -> list[str] | None:
        """The shortest discovered route, by A*, or None while the two are not linked."""
        if goal not in self.positions:
            return None
        goal_position = self.positions[goal]
        reach = search(
            self.lengths_m,
            start,
            until=goal.__eq__,
            at_least_m=lambda place: math.dist(self.positions[place], goal_position),
        )
        return reach.route_to(goal) if goal in reach.distance_m else None

    def can_walk(self, route: list[str]) -> bool:
        return route[0] in self.positions and all(b in self.lengths_m.get(a, ()) for a, b in pairwise(route))

    def around(self, place: str, within_m: float) -> dict[str, float]:
        """The distance along the links to each place that is strictly nearer than this."""
        return search(self.lengths_m, place, within_m=within_m).distance_m
