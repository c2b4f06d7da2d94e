"""Floor plans: rooms around corridors, with furniture, doors, stairs and lifts."""

import math
import random
from dataclasses import dataclass, field
from itertools import combinations, pairwise, product
from typing import NamedTuple

from homing.world.building import Link, LinkKind
from homing.world.generator.vocabulary import VOCABULARY
from homing.world.geometry import Position

_STOREY_M = 3.0
_Cell = tuple[int, int]


class Thing(NamedTuple):
    called: str  # a phrase pattern
    colour: str
    position: Position


@dataclass(eq=False)
class Room:
    kind: str
    floor: int
    things: list[Thing] = field(default_factory=list)

    @property
    def called(self) -> str:
        return VOCABULARY["rooms"][self.kind]["called"]


@dataclass(frozen=True)
class Spot:
    position: Position
    room: Room
    in_doorway: bool = False


class Layout:
    def __init__(self, rng: random.Random) -> None:
        self.spots: dict[str, Spot] = {}
        self.links: list[Link] = []
        self._rng = rng
        kinds = list(VOCABULARY["kinds"].values())
        self._kind = rng.choices(kinds, [kind["weight"] for kind in kinds])[0]
        self.cell_m: float = rng.uniform(*self._kind["cell_m"])
        self._rotation_rad = rng.choice((0.0, rng.uniform(0, math.tau)))
        self._columns, self._rows = rng.randint(5, 11), rng.randint(4, 7)
        self.floor_count = rng.choice((1, 1, 2, 2, 3))
        halls = [self._add_floor(floor) for floor in range(self.floor_count)]
        has_lift = len(halls) > 1 and rng.random() < self._kind["lift_share"]
        if has_lift:
            self._add_lift(halls)
        for lower, upper in pairwise(halls) if not has_lift or rng.random() < 0.5 else ():
            self._add_stairs(lower, upper)

    def _add_floor(self, floor: int) -> list[str]:
        """Lay out one floor, and give the places of its corridor."""
        rng, columns, rows = self._rng, self._columns, self._rows
        hall, hall_row = Room("hall", floor), rng.randint(1, rows - 2)
        left, right = rng.choice((0, 0, 2)), columns - rng.choice((0, 0, 2))
        blocks = [(left, 0, right, hall_row), (left, hall_row + 1, right, rows), (0, 0, left, rows)]
        rooms = {hall: [(column, hall_row) for column in range(left, right)]}
        for block in [*blocks, (right, 0, columns, rows)]:
            for cells in self._partition(*block):
                rooms[Room(rng.choice([*self._kind["rooms"], "hall"]), floor)] = cells
        spot_at: dict[_Cell, str] = {}
        for room, cells in rooms.items():
            self._furnish(room, cells)
            spot_at |= {cell: self._add_spot(Spot(self._position(cell, floor, 0.28), room)) for cell in cells}
            for one, other in combinations(cells, 2):
                apart = math.dist(one, other)
                if apart == 1 or (apart < 1.5 and rng.random() < 0.6):
                    self._link(spot_at[one], spot_at[other])
        self._add_doors(spot_at, hall)
        return [spot_at[cell] for cell in rooms[hall]]

    def _partition(self, left: int, bottom: int, right: int, top: int) -> list[list[_Cell]]:
        width, depth = right - left, top - bottom
        if width * depth <= self._rng.choice((2, 4, 4, 6, 9)):
            return [list(product(range(left, right), range(bottom, top)))] if width * depth else []
        if width >= depth:
            cut = self._rng.randint(left + 1, right - 1)
            return self._partition(left, bottom, cut, top) + self._partition(cut, bottom, right, top)
        cut = self._rng.randint(bottom + 1, top - 1)
        return self._partition(left, bottom, right, cut) + self._partition(left, cut, right, top)

    def _furnish(self, room: Room, cells: list[_Cell]) -> None:
        rng, usual = self._rng, VOCABULARY["rooms"][room.kind]["things"]
        for number in range(2 + len(cells) * 2 // 3):
            called = usual[0] if number == 0 else rng.choice(usual if rng.random() < 0.7 else VOCABULARY["anywhere"])
            position = self._position(rng.choice(cells), room.floor, 0.6)
            room.things.append(Thing(called, rng.choice(VOCABULARY["colours"]), position))

    def _add_doors(self, spot_at: dict[_Cell, str], hall: Room) -> None:
        """Join every room, by the corridor where it can be, and then add a few more openings."""
        walls = [
            (spot, spot_at[beside])
            for (column, row), spot in spot_at.items()
            for beside in ((column + 1, row), (column, row + 1))
            if beside in spot_at and self.spots[spot_at[beside]].room is not self.spots[spot].room
        ]
        walls.sort(key=lambda wall: self._rng.random() - 0.4 * any(self.spots[spot].room is hall for spot in wall))
        wing = {self.spots[spot].room: self.spots[spot].room for spot in spot_at.values()}
        for one, other in walls:
            wings = wing[self.spots[one].room], wing[self.spots[other].room]
            if wings[0] is wings[1] and self._rng.random() > 0.07:
                continue
            wing = {room: wings[0] if joined is wings[1] else joined for room, joined in wing.items()}
            if self._rng.random() < 0.35:
                inner = self.spots[one if self.spots[other].room.kind == "hall" else other].room
                door = self._add_spot(Spot(_between(self.spots[one], self.spots[other], 0.5), inner, in_doorway=True))
                self._link(one, door)
                self._link(door, other)
            else:
                self._link(one, other)

    def _add_stairs(self, lower: list[str], upper: list[str]) -> None:
        rng, foot = self._rng, self._rng.choice(lower)
        head = min(upper, key=lambda spot: abs(math.dist(self.spots[spot].position, self.spots[foot].position) - 4.5))
        stairs, steps = Room("stairs", self.spots[foot].room.floor), rng.randint(2, 4)
        swing_x_m, swing_y_m = rng.uniform(-2, 2), rng.uniform(-2, 2)
        flight = []
        for step in range(1, steps + 1):
            x, y, z = _between(self.spots[foot], self.spots[head], step / (steps + 1))
            swing = math.sin(math.pi * step / (steps + 1))
            flight.append(self._add_spot(Spot((x + swing * swing_x_m, y + swing * swing_y_m, z), stairs)))
            stairs.things.append(Thing(rng.choice(VOCABULARY["rooms"]["stairs"]["things"]), "wooden", (x, y, z)))
        for below, above in pairwise([foot, *flight, head]):
            self._link(below, above, "stairs")

    def _add_lift(self, halls: list[list[str]]) -> None:
        x, y, _ = self._position((self._rng.randrange(self._columns), self._rows // 2), 0, 0.5)
        cabins = []
        for floor, hall in enumerate(halls):
            cabin = Spot((x, y, floor * _STOREY_M), Room("lift", floor))
            cabin.room.things.append(Thing(VOCABULARY["rooms"]["lift"]["things"][0], "metal", cabin.position))
            cabins.append(self._add_spot(cabin))
            self._link(cabins[-1], min(hall, key=lambda spot: math.dist(self.spots[spot].position, cabin.position)))
        for below, above in pairwise(cabins):
            self._link(below, above, "lift")

    def _position(self, cell: _Cell, floor: int, jitter: float) -> Position:
        x, y = (self.cell_m * (index + self._rng.uniform(-jitter, jitter)) for index in cell)
        sine, cosine = math.sin(self._rotation_rad), math.cos(self._rotation_rad)
        return x * cosine - y * sine, x * sine + y * cosine, floor * _STOREY_M + self._rng.gauss(0, 0.01)

    def _add_spot(self, spot: Spot) -> str:
        place_id = f"p{len(self.spots)}"
        self.spots[place_id] = spot
        return place_id

    def _link(self, one: str, other: str, kind: LinkKind = "level") -> None:
        self.links += [Link(one, other, kind), Link(other, one, kind)]


def _between(one: Spot, other: Spot, share: float) -> Position:
    x, y, z = (a + share * (b - a) for a, b in zip(one.position, other.position, strict=True))
    return x, y, z
