"""Where a robot stands, in the map's frame and on the site's graph."""

import math
from typing import NamedTuple

from homing.errors import InputError
from homing.robot.messages import TripError
from homing.site.joining import is_open_floor, place_to_join, walls_of
from homing.world.building import Building, PlaceReference
from homing.world.geometry import Position
from homing.world.locating import MAX_SNAP_DISTANCE_M

AT_PLACE_M = 0.5


class Pose(NamedTuple):
    """Metres in the map's frame, and radians anticlockwise from +x."""

    x: float
    y: float
    z: float = 0.0
    yaw: float | None = None

    def distance_m(self, position: Position) -> float:
        """Over the floor."""
        return math.hypot(self.x - position[0], self.y - position[1])


class Whereabouts(NamedTuple):
    """The place that a trip starts from and, if it is known, the exact pose."""

    place: str
    pose: Pose | None = None

    @classmethod
    def of(cls, building: Building, start: PlaceReference, heading_deg: float | None) -> "Whereabouts":
        """From a start as `Site.go` takes it."""
        place = building.locate(start)
        x, y = (building.places[place].position if isinstance(start, str | int) else start)[:2]
        return cls(place, Pose(x, y, yaw=None if heading_deg is None else math.radians(90 - heading_deg % 360)))

    @property
    def heading_deg(self) -> float | None:
        """Clockwise from +y, as a site takes it."""
        return None if self.pose is None or self.pose.yaw is None else (90 - math.degrees(self.pose.yaw)) % 360


def floor_at(building: Building, height_m: float) -> int | str:
    """The floor whose height is nearest."""
    nearest = min(building.places.values(), key=lambda place: abs(place.position[2] - place.above_floor_m - height_m))
    return building.floors[nearest.id]


def floor_named(building: Building, name: int | str) -> int | str:
    floors = {str(each): each for each in building.floors.values()}
    if str(name) not in floors:
        raise InputError(f"This site has no floor {name!r:.60}. It has: {', '.join(floors)}.")
    return floors[str(name)]


def place_at(building: Building, floor: int | str, pose: Pose) -> str:
    """The nearest place on the floor that has a link, and that is not behind a wall."""
    places = [place for place in building.places.values() if building.floors[place.id] == floor]
    linked = [place for place in places if building.links[place.id]] or places
    if nearest := min(linked, key=lambda place: pose.distance_m(place.position), default=None):
        away_m, position = pose.distance_m(nearest.position), (pose.x, pose.y, nearest.position[2])
        links_m = [math.dist(nearest.position, building.places[to].position) for to in building.links[nearest.id]]
        if away_m <= MAX_SNAP_DISTANCE_M + max(links_m, default=0) / 2:
            walls = walls_of(building.pictures, floor)
            if away_m <= AT_PLACE_M or is_open_floor(walls, position, nearest.position):
                return nearest.id
            return place_to_join(building, walls, floor, position) or nearest.id
    raise TripError("off_map", f"No place of this site is near ({pose.x:.1f}, {pose.y:.1f}) on floor {floor}.")


def called(building: Building, place: str) -> str:
    """A place as a sentence would name it."""
    return (place in building.places and building.places[place].name) or place
