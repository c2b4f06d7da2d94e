"""One floor: rooms and corridors, the openings between them, their walls and their furniture.

A point on a floor is the complex number x + iy, in metres.
"""

import math
import random
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.cluster.hierarchy import DisjointSet

from homing.world.generator.vocabulary import VOCABULARY

_NARROWEST_ROOM_M, _DOOR_M, _ARCH_M, _HALF_WALL_M = 1.7, 0.95, 1.9, 0.05
_ROOM_AREAS_M2 = (6, 10, 16, 22, 28, 36, 45, 60, 80)
_Box = tuple[complex, complex]


class Thing(NamedTuple):
    called: str  # a phrase pattern
    colour: str
    point: complex
    size: float  # how readily it is noticed, up to 1


@dataclass(eq=False)
class Room:
    kind: str
    floor: int
    low: complex = 0j
    high: complex = 0j
    things: list[Thing] = field(default_factory=list)

    @property
    def traits(self) -> dict[str, Any]:
        return VOCABULARY["rooms"][self.kind]

    @property
    def area_m2(self) -> float:
        return (self.high - self.low).real * (self.high - self.low).imag

    def point_at(self, shares: list[float], margin_m: float) -> complex:
        """A point at these shares of the width and the depth that lie within a margin of the walls."""
        span = self.high - self.low - 2 * margin_m * (1 + 1j)
        return self.low + margin_m * (1 + 1j) + complex(shares[0] * span.real, shares[1] * span.imag)


class Opening(NamedTuple):
    rooms: tuple[Room, Room]
    ends: tuple[complex, complex]
    kind: Literal["door", "arch", "open"]

    @property
    def point(self) -> complex:
        return sum(self.ends) / 2


class FloorPlan:
    def __init__(self, floor: int, size: complex, scale: float, room_kinds: list[str], rng: random.Random) -> None:
        """At a scale of 1, rooms and doors are the size of those in a house."""
        self._rng, self._scale = rng, scale
        halls: list[_Box] = []
        boxes = self._partition((0j, size), halls)
        self.rooms = [Room("hall", floor, *box) for box in halls]
        for box in boxes:
            self.rooms.append(Room(self._choose_kind(Room("", floor, *box), room_kinds), floor, *box))
        self.openings = self._open_up()
        self._wall_rooms, walls = zip(*((room, w) for room in self.rooms for w in self._walls(room)), strict=True)
        self._wall_ends = np.array(walls)
        for room in self.rooms:
            self._furnish(room)

    def in_sight(self, sources: ArrayLike, targets: ArrayLike) -> NDArray[np.bool_]:
        return crossings(sources, targets, self._wall_ends).min(-1) > 1

    def look(self, source: complex, directions: NDArray[np.complex128]) -> list[tuple[Room, float]]:
        """The room in which each line of sight ends, and how far away that is."""
        distances_m = crossings(source, source + directions, self._wall_ends)
        nearest = zip(distances_m.argmin(1).tolist(), distances_m.min(1).tolist(), strict=True)
        return [(self._wall_rooms[wall], min(distance_m, 50.0)) for wall, distance_m in nearest]

    def _partition(self, box: _Box, halls: list[_Box]) -> list[_Box]:
        """Cut a box in two, perhaps with a corridor between, until the parts are rooms. Corridors go to `halls`."""
        rng, (low, high) = self._rng, box
        width, depth = (high - low).real / self._scale, (high - low).imag / self._scale
        is_compact = max(width, depth) < 2.6 * min(width, depth)
        has_hall = width * depth > (55 if halls else 0) and (not halls or rng.random() < 0.4)
        axis = 1 + 0j if (width > depth) != (has_hall and min(width, depth) > 7 and rng.random() < 0.6) else 1j
        hall_m = rng.uniform(1.2, 2.4) * has_hall
        spare_m = (width if axis == 1 else depth) - hall_m - 2 * _NARROWEST_ROOM_M
        if spare_m < 0 or (is_compact and not has_hall and width * depth < rng.choice(_ROOM_AREAS_M2)):
            return [box]
        near = low + axis * self._scale * (_NARROWEST_ROOM_M + spare_m * rng.betavariate(2, 2))
        far = near + axis * self._scale * hall_m
        across = (high - low).imag * 1j if axis == 1 else (high - low).real
        if has_hall:
            halls.append((near, far + across))
        return self._partition((low, near + across), halls) + self._partition((far, high), halls)

    def _choose_kind(self, room: Room, kinds: list[str]) -> str:
        taken = [other.kind for other in self.rooms]

        def fit(kind: str) -> float:
            misfit = math.log(room.area_m2 / self._scale**2 / VOCABULARY["rooms"][kind]["area_m2"])
            return math.exp(-(misfit**2) / 0.5) / (1 + 2 * taken.count(kind) / kinds.count(kind)) ** 2 + 1e-9

        return self._rng.choices(kinds, list(map(fit, kinds)))[0]

    def _open_up(self) -> list[Opening]:
        """Join every room, by the likeliest ways first. Open-plan rooms get more ways than they need."""
        rng, borders = self._rng, []
        for rooms in combinations(self.rooms, 2):
            low = complex(max(room.low.real for room in rooms), max(room.low.imag for room in rooms))
            high = complex(min(room.high.real for room in rooms), min(room.high.imag for room in rooms))
            if min((high - low).real, (high - low).imag) > -1e-6 and abs(high - low) > 1.1 * self._scale:
                borders.append((_reluctance(*rooms) + rng.random(), rooms, low, high))
        joined, openings = DisjointSet(self.rooms), []
        for reluctance, rooms, low, high in sorted(borders, key=lambda border: border[0]):
            is_open_plan = all(room.traits.get("access") == "open" for room in rooms)
            if joined.merge(*rooms) or rng.random() < (0.7 if is_open_plan else 0.1 if reluctance < 4 else 0.02):
                kind = rng.choice(("open", "open", "open", "arch", "arch", "door")) if is_open_plan else "door"
                kind = "arch" if kind == "door" and reluctance < 4 and rng.random() < 0.15 else kind
                width_m = {"door": _DOOR_M, "arch": _ARCH_M, "open": math.inf}[kind] * self._scale
                share = min(width_m / abs(high - low), 1)
                first = low + (high - low) * (1 - share) * rng.betavariate(0.7, 0.7)
                openings.append(Opening(rooms, (first, first + (high - low) * share), kind))  # type: ignore[arg-type]
        return openings

    def _walls(self, room: Room) -> list[_Box]:
        """The inner faces of a room's walls, so that a line of sight ends on one of the room that it is in."""
        walls, gaps = [], [opening.ends for opening in self.openings if room in opening.rooms]
        corners = room.low, complex(room.high.real, room.low.imag), complex(room.low.real, room.high.imag), room.high
        for first, last, inward in ((0, 1, 1j), (2, 3, -1j), (0, 2, 1), (1, 3, -1)):
            start, end = corners[first], corners[last]
            in_line = [gap for gap in gaps if all(abs(((point - start) / (end - start)).imag) < 1e-6 for point in gap)]
            stops = [start, *sorted((point for gap in in_line for point in gap), key=lambda p: abs(p - start)), end]
            inset = inward * _HALF_WALL_M
            walls += [(a + inset, b + inset) for a, b in zip(stops[::2], stops[1::2], strict=True) if abs(b - a) > 0.01]
        return walls

    def _furnish(self, room: Room) -> None:
        """The first of a room's usual things stands clear of the walls. Most others stand against one."""
        rng, usual = self._rng, room.traits["things"]
        count = 2 + round(math.sqrt(room.area_m2) / self._scale * rng.uniform(0.5, 1.3))
        chosen = [(called, 1 / (1 + 0.2 * rank)) for rank, called in enumerate(usual) if rng.random() < 1 - 0.09 * rank]
        chosen = chosen[: count - 1]
        chosen += [(rng.choice(VOCABULARY["anywhere"]), rng.uniform(0.2, 0.6)) for _ in range(count - len(chosen))]
        for called, size in chosen:
            shares = [rng.random(), rng.random()]
            if (size < 1 and rng.random() < 0.7) or room.kind == "hall":
                shares[rng.randrange(2)] = rng.randrange(2)
            point = room.point_at(shares, margin_m=self._scale * (0.7 if size == 1 and room.kind != "hall" else 0.25))
            room.things.append(Thing(called, rng.choice(VOCABULARY["colours"]), point, size))


def _reluctance(one: Room, other: Room) -> float:
    """How unlikely a way between two rooms is. Bathrooms and closets are dead ends, mostly off bedrooms."""
    kinds, access = {one.kind, other.kind}, [room.traits.get("access") for room in (one, other)]
    if "end" in access:
        return 4 + access.count("end") - 0.8 * ("bedroom" in kinds) - 0.5 * ("hall" in kinds)
    return 2.4 - 1.0 * access.count("open") - 0.4 * ("hall" in kinds)


def crossings(sources: ArrayLike, targets: ArrayLike, segments: NDArray[np.complex128]) -> NDArray[np.float64]:
    """Where each ray meets each segment, [..., segment], in multiples of the way from source to target, or infinity."""
    starts = np.asarray(sources)[..., None]
    rays, sides = np.asarray(targets)[..., None] - starts, segments[:, 1] - segments[:, 0]
    offsets = (segments[:, 0] - starts).conjugate()
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = (rays.conjugate() * sides).imag
        along_ray, along_side = (offsets * sides).imag / slant, (offsets * rays).imag / slant
    return np.where((along_ray > 0) & (along_side >= 0) & (along_side <= 1), along_ray, np.inf)


def heading_of_deg(offset: complex) -> float:
    return math.degrees(math.atan2(offset.real, offset.imag)) % 360
