"""Finding the places of an earlier map on a revised one, whose generated ids, and even frame, may have shifted."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from homing.site.joining import is_open_floor, walls_of
from homing.world.building import Building, Link, Place
from homing.world.geometry import Position

SAME_SPOT_M = 0.25
NEAR_SPOT_M = 2.0
_SAME_WAY_M, _SAME_WAY_COSINE = 0.75, 0.7
_CLEARLY_BETTER = 0.7
_NUMBERED = re.compile(r"([npvw]|wp|node|point|vertex|waypoint)?[ _-]?\d+", re.IGNORECASE)


class _Shift(NamedTuple):
    """From one floor's earlier frame to its revised one. Points are complex numbers, x + iy."""

    floor: int | str | None = None
    """None if the revised map does not name the floor."""
    turn: complex = 1
    offset: complex = 0
    rise_m: float = 0.0

    def __call__(self, position: Position) -> Position:
        point = self.turn * complex(*position[:2]) + self.offset
        return point.real, point.imag, position[2] + self.rise_m


class Matcher:
    """A named place is found by its id, and one with a generated id by its spot on the floor."""

    def __init__(self, earlier: Iterable[Place], revised: Building) -> None:
        self._revised = revised
        self._places_on: dict[int | str | None, list[Place]] = defaultdict(list)
        for place in revised.places.values():
            for floor in {None, place.floor}:
                self._places_on[floor].append(place)
        self._trees = {floor: KDTree([p.position for p in places]) for floor, places in self._places_on.items()}
        floors: dict[int | str | None, list[Place]] = defaultdict(list)
        for place in earlier:
            floors[place.floor].append(place)
        self._shifts = {floor: self._shift_of(floor, places) for floor, places in floors.items() if self._trees}

    def spot_of(self, place: Place) -> Place:
        """An earlier place, in the revised map's frame."""
        shift = self._shifts.get(place.floor, _Shift())
        turn_rad = math.atan2(shift.turn.imag, shift.turn.real)
        yaw = place.yaw if place.yaw is None or not turn_rad else math.remainder(place.yaw + turn_rad, math.tau)
        floor = place.floor if shift.floor is None else shift.floor
        return replace(place, position=shift(place.position), floor=floor, yaw=yaw)

    def is_generated(self, place: Place) -> bool:
        """The revised map is asked too, as a site of format 1 does not know."""
        namesake = self._revised.places.get(place.id)
        return place.has_generated_id or (namesake is not None and namesake.has_generated_id)

    def counterpart(self, place: Place, within_m: float = NEAR_SPOT_M) -> str | None:
        """An unnamed place with a numbered id goes by its spot if a place is there, and otherwise by its id."""
        by_id = place.id if place.id in self._revised.places else None
        is_generated = self.is_generated(place)
        if not (is_generated or _is_numbered(place)) or not self._trees:
            return by_id
        spot = self.spot_of(place)
        near = self._near(spot, within_m if is_generated else SAME_SPOT_M)
        if any(each.id == by_id and _is_at(each, spot) for each in near):
            return by_id
        for each in near:
            walls = walls_of(self._revised.pictures, self._revised.floors[each.id])
            if _is_at(each, spot) or is_open_floor(walls, spot.position, each.position):
                return each.id
        return None if is_generated else by_id

    def is_at(self, place: Place, revised_id: str) -> bool:
        """Whether a place of the revised map is at the very spot of an earlier one."""
        return _is_at(self._revised.places[revised_id], self.spot_of(place))

    def links_along(self, one: Place, other: Place) -> list[Link]:
        """The revised links that run where the link between two earlier places did."""
        ends = [self.spot_of(one), self.spot_of(other)]
        start, end = (np.array(place.position) for place in ends)
        links, starts, finishes = self._segments(ends)
        ways, way = finishes - starts, end - start
        is_parallel = np.abs(ways @ way) >= _SAME_WAY_COSINE * np.linalg.norm(ways, axis=1) * np.linalg.norm(way)
        covers = _passes(starts, finishes, (start + end) / 2) | _passes(start, end, (starts + finishes) / 2)
        return [links[index] for index in np.flatnonzero(is_parallel & covers)]

    def links_through(self, place: Place) -> list[Link]:
        """The revised links that pass over an earlier place's spot."""
        spot = self.spot_of(place)
        links, starts, finishes = self._segments([spot])
        return [links[index] for index in np.flatnonzero(_passes(starts, finishes, np.array(spot.position)))]

    def _segments(self, spots: list[Place]) -> tuple[list[Link], np.ndarray, np.ndarray]:
        on_floors = {place.id for spot in spots for place in self._places_on.get(self._floor_of(spot), [])}
        links = [link for link in self._revised.all_links() if link.source in on_floors and link.target in on_floors]
        ends = np.array([[self._revised.places[end].position for end in link[:2]] for link in links]).reshape(-1, 2, 3)
        return links, ends[:, 0], ends[:, 1]

    def _floor_of(self, spot: Place) -> int | str | None:
        return spot.floor if spot.floor in self._trees else None

    def _near(self, spot: Place, within_m: float) -> list[Place]:
        floor = self._floor_of(spot)
        found = [
            self._places_on[floor][index] for index in self._trees[floor].query_ball_point(spot.position, within_m)
        ]
        return sorted(found, key=lambda place: math.dist(place.position, spot.position))

    def _shift_of(self, floor: int | str | None, places: list[Place]) -> _Shift:
        """No shift, unless one that is fitted to the places that kept their ids puts the floor clearly nearer."""
        pairs = [(place, self._revised.places[place.id]) for place in places if place.id in self._revised.places]
        anchors = [pair for pair in pairs if not (self.is_generated(pair[0]) or _is_numbered(pair[0]))]
        if floor is not None and anchors:
            floor = Counter(new.floor for _, new in anchors).most_common(1)[0][0]
        floor = floor if floor in self._trees else None
        rise_m = 0.0
        if floor is not None:
            heights_m = [[place.position[2] for place in each] for each in (places, self._places_on[floor])]
            rise_m = float(np.median(heights_m[1]) - np.median(heights_m[0]))

        def misfit_m(shift: _Shift) -> float:
            distances_m, _ = self._trees[floor].query([shift(place.position) for place in places])
            return float(np.minimum(distances_m, NEAR_SPOT_M).mean())

        still = min(_Shift(floor), _Shift(floor, rise_m=rise_m), key=misfit_m)
        moved = min((_fitted(floor, each) for each in (anchors, pairs) if each), key=misfit_m, default=still)
        return moved if misfit_m(moved) < _CLEARLY_BETTER * misfit_m(still) - 1e-9 else still


def _fitted(floor: int | str | None, pairs: list[tuple[Place, Place]]) -> _Shift:
    """The turn, scale and offset that fit best, by least squares."""
    old, new = (np.array([complex(*place.position[:2]) for place in side]) for side in zip(*pairs, strict=True))
    spread = np.vdot(old - old.mean(), old - old.mean()).real
    turn = complex(np.vdot(old - old.mean(), new - new.mean()) / spread) if spread > 1 else 1
    if not 0.5 <= abs(turn) <= 2:  # shrunk to a point, any map would fit
        turn = 1
    rise_m = float(np.median([after.position[2] - before.position[2] for before, after in pairs]))
    return _Shift(floor, turn, complex(new.mean() - turn * old.mean()), rise_m)


def _is_numbered(place: Place) -> bool:
    """As an editor numbers its nodes: 17, n17, WayPoint17 or L1_17. An id such as room17 was chosen."""
    return not place.name and bool(_NUMBERED.fullmatch(place.id.removeprefix(f"{place.floor}_")))


def _is_at(place: Place, spot: Place) -> bool:
    return math.dist(place.position, spot.position) <= SAME_SPOT_M


def _passes(starts: np.ndarray, ends: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whether each segment passes close by its point. Any of the three may be a single one."""
    ways, offsets = ends - starts, points - starts
    shares = np.sum(ways * offsets, axis=-1) / np.maximum(np.sum(ways * ways, axis=-1), 1e-12)
    return (shares >= 0) & (shares <= 1) & (np.linalg.norm(offsets - shares[..., None] * ways, axis=-1) <= _SAME_WAY_M)
