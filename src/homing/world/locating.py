"""Finding the one place that a user means by an id, a name or coordinates."""

import difflib
import heapq
import math
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from homing.errors import UnknownPlaceError

if TYPE_CHECKING:
    from homing.world.building import Building, PlaceReference

MAX_SNAP_DISTANCE_M = 5.0
MAX_SIGHT_DISTANCE_M = 10.0
_MOST_LOOKED_AT = 20


class Locator:
    def __init__(self, building: "Building") -> None:
        self._building = building

    def locate(self, reference: "PlaceReference") -> str:
        if not self._building.places:
            raise UnknownPlaceError("No place is known yet: the robot has not reported any.")
        if not isinstance(reference, str | int):
            return self._nearest(reference)
        text = str(reference)
        if text in self._building.places:
            return text
        matches = self._ids_by_spelling.get(_folded(text), [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UnknownPlaceError(f"{len(matches)} places are called {text!r}. Use an id: {', '.join(matches[:8])}.")
        try:
            coordinates = [float(part) for part in text.strip("()[] ").replace(",", " ").split()]
        except ValueError:
            coordinates = []
        if len(coordinates) > 1:
            return self._nearest(coordinates)
        closest = difflib.get_close_matches(text.casefold()[:80], self._ids_by_spelling, n=3, cutoff=0)
        labels = dict.fromkeys(self._building.label(self._ids_by_spelling[spelling][0]) for spelling in closest)
        raise UnknownPlaceError(
            f"{self._building.name} has no place {text[:80]!r}. The nearest names: {', '.join(labels)}."
        )

    @cached_property
    def _ids_by_spelling(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for place in self._building.places.values():
            for spelling in set(map(_folded, (place.id, place.name or place.id, *place.aliases))):
                ids.setdefault(spelling, []).append(place.id)
        return ids

    def _nearest(self, coordinates: Sequence[float]) -> str:
        try:
            point = [float(value) for value in coordinates]
        except (TypeError, ValueError):
            point = []
        if len(point) not in (2, 3) or not all(map(math.isfinite, point)):
            raise UnknownPlaceError(f"A place is an id, a name, or 2 or 3 finite coordinates, not {coordinates!r:.80}.")
        distance_m = {
            place.id: math.dist(place.position[: len(point)], point) for place in self._building.places.values()
        }
        nearest = min(distance_m, key=distance_m.__getitem__)
        in_sight = self._nearest_in_sight(point, self._building.floors[nearest], distance_m)
        if in_sight is None and distance_m[nearest] > MAX_SNAP_DISTANCE_M:
            raise UnknownPlaceError(
                f"No place lies within {MAX_SNAP_DISTANCE_M:g} m of {tuple(point)}. "
                f"The nearest is {self._building.label(nearest)}, {distance_m[nearest]:.1f} m away."
            )
        within_m = MAX_SNAP_DISTANCE_M if in_sight is None else MAX_SIGHT_DISTANCE_M
        near = (place for place in distance_m if distance_m[place] <= within_m)
        if len(point) == 2 and len({self._building.floors[place] for place in near}) > 1:
            raise UnknownPlaceError(f"Several floors have a place near {tuple(point)}. Give the height too: x,y,z.")
        return in_sight or nearest

    def _nearest_in_sight(self, point: list[float], floor: int | str, distance_m: dict[str, float]) -> str | None:
        """On an occupancy map, the nearest place may be behind a wall, or be a pose that has no link."""
        building = self._building
        grids = (each for each in building.pictures if each.robot_radius_m is not None and each.floor == floor)
        if (grid := next(grids, None)) is None:
            return None
        from homing.world.formats.occupancy.picture import is_clear

        near = (place for place in distance_m if distance_m[place] <= MAX_SIGHT_DISTANCE_M)
        near = (place for place in near if building.floors[place] == floor and building.links[place])
        candidates = heapq.nsmallest(_MOST_LOOKED_AT, near, key=distance_m.__getitem__)
        for seen_by in (grid, grid._replace(robot_radius_m=0.0)):  # a docked robot may be nearer a wall than its radius
            for place in candidates:
                if is_clear(seen_by, point, building.places[place].position):
                    return place
        return None


def _folded(text: str) -> str:
    """Keyboards and files differ in their spaces and apostrophes, and write an accent as a character or within one."""
    return unicodedata.normalize("NFC", " ".join(text.casefold().replace("\u2019", "'").split()))
