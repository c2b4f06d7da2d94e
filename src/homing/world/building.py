"""A building: places, what they see, and the directed links between them."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from homing.errors import InputError
from homing.printable import printable
from homing.world.geometry import Position
from homing.world.locating import Locator

LinkKind = Literal["level", "stairs", "lift"]
PlaceReference = str | int | Sequence[float]
"""A place's id, its name where that is unique, or coordinates: `(x, y)`, `(x, y, z)` or the same as `"x,y,z"`."""
Files = str | PathLike[str] | Sequence[str | PathLike[str]]

MAX_PLACES = 100_000
MAX_LINKS = 2_000_000  # each way counts
MAX_LABEL_CHARACTERS = 200
MAX_VIEWS, MAX_VIEW_CHARACTERS, MAX_PHOTOS = 500, 2000, 100
MAX_ALIASES = 1000
MAX_FLOOR = 10**9
MAX_ABOVE_FLOOR_M = 10.0
MAX_YAW = 6.3  # a full turn, rounded up
MAX_COORDINATE_M = 1e8
ASSUMED_STOREY_M = 4.0  # where a map gives no heights
STOREY_HEIGHT_M = 2.2  # the least height between two floors


class View(NamedTuple):
    """Words for what is seen in one direction or, with no heading, somewhere around."""

    text: str
    heading_deg: float | None = None
    elevation_deg: float = 0.0


PANORAMA_VIEWS = tuple(View("", index % 12 * 30.0, (index // 12 - 1) * 30.0) for index in range(36))
_MIRRORED_VIEWS = [index - index % 12 + -index % 12 for index in range(36)]


class Photo(NamedTuple):
    """A 360 degree panorama or an ordinary picture. The heading is that of its middle."""

    path: Path
    heading_deg: float | None = None


@dataclass(frozen=True)
class Place:
    id: str
    position: Position
    name: str | None = None
    floor: int | str | None = None
    views: tuple[View, ...] = ()
    photos: tuple[Photo, ...] = ()
    features: Any = field(default=None, compare=False, repr=False)
    """A NumPy array with a row of image features for each of PANORAMA_VIEWS, for models trained on such."""
    above_floor_m: float = 0.0
    """How far the position is above the floor: not zero in a map of where a camera stood."""
    aliases: tuple[str, ...] = ()
    """Other names that people use for it."""
    restricted: bool = False
    """No route may enter it."""
    yaw: float | None = None
    """Which way a robot that stops here should face: radians anticlockwise from +x, as in ROS."""
    rmf_waypoint: str | None = None
    """Its name in the Open-RMF map that it came from, whatever it is called later. The level is `floor`."""
    has_generated_id: bool = False
    """The reader made the id up, so a revised map may give it to another spot."""


class Link(NamedTuple):
    source: str
    target: str
    kind: LinkKind = "level"
    closed: bool = False


class FloorPicture(NamedTuple):
    """An occupancy map or a drawing, placed in the map's frame as ROS places an occupancy map."""

    floor: int | str
    """One of the values of `Building.floors`."""
    png: bytes
    origin: tuple[float, float]
    """Where the image's bottom left corner is, in metres."""
    metres_per_pixel: float
    yaw: float = 0.0
    """How far the image is turned about that corner, in radians anticlockwise."""
    robot_radius_m: float | None = None
    """What an occupancy map's links are clear for. A drawing has none."""
    has_keepout: bool = False


class Building:
    """Places, the directed links between them, and pictures of the floors."""

    def __init__(
        self,
        name: str,
        places: Iterable[Place],
        links: Iterable[Link],
        notes: Iterable[str] = (),
        pictures: Iterable[FloorPicture] = (),
    ) -> None:
        """Notes are what the map's reader has to tell the user."""
        self.name = name.encode(errors="replace").decode()  # a file's name need not be valid text
        self.notes = tuple(notes)
        self.pictures = tuple(pictures)
        self.places: dict[str, Place] = {}
        for place in places:
            if place.id in self.places:
                raise InputError(f"Two places have the id {place.id!r:.80}.")
            self.places[place.id] = place
            check_count(len(self.places), MAX_PLACES, "places")
        self.links: dict[str, dict[str, Link]] = {place_id: {} for place_id in self.places}
        for count, link in enumerate(links, 1):
            check_count(count, MAX_LINKS, "one-way links")
            for end in (link.source, link.target):
                if end not in self.places:
                    raise InputError(
                        f"The link from {link.source!r:.80} to {link.target!r:.80} names no place {end!r:.80}."
                    )
            if link.source != link.target:
                self.links[link.source][link.target] = link

    @classmethod
    def load(
        cls,
        path: Files,
        scan: str | None = None,
        *,
        labels: Files | None = None,
        graph: int | None = None,
        robot_radius_m: float | None = None,
        keepout: Files | None = None,
        floors: Sequence[int | str] | None = None,
        lifts: Sequence[str] | None = None,
    ) -> "Building":
        """Read a map file, or the building `scan` from a folder with `connectivity/` and `captions/`.

        `labels` is a spreadsheet that describes places or, for an occupancy map, a file of named poses.
        `graph` keeps one fleet's lanes of an Open-RMF map. The rest are for occupancy maps: links stay
        `robot_radius_m` clear of obstacles, and out of the `keepout` mask. Several maps are floors, from the
        lowest up, which `floors` names. They are joined at the poses named in `lifts`.
        """
        from homing.world.formats.readers import MapOptions, read_building

        options = MapOptions(
            scan, _paths(labels), graph, robot_radius_m, _paths(keepout), _names(floors), _names(lifts)
        )
        return read_building(_paths(path), options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write Homing's JSON, which `load` reads back as the same building."""
        from homing.world.formats.homing_json import write_json_building

        write_json_building(self, Path(path))

    def check(self) -> None:
        """Refuse what a site could not store, whichever reader or program made it."""
        for place in self.places.values():
            if fault := _fault_of(place):
                raise InputError(f"The place {place.id!r:.60} {fault}.")

    def __repr__(self) -> str:
        return f"Building({self.name!r}, {len(self.places)} places)"

    @cached_property
    def lengths_m(self) -> dict[str, dict[str, float]]:
        """The length of every open link."""
        return {
            source: {
                target: math.dist(self.places[source].position, self.places[target].position)
                for target, link in links.items()
                if not link.closed
            }
            for source, links in self.links.items()
        }

    @cached_property
    def floors(self) -> dict[str, int | str]:
        """Each place's floor: as the map gives it, or else counted from 1 by height."""
        heights_m = sorted(place.position[2] for place in self.places.values())
        between_m = [(below + above) / 2 for below, above in pairwise(_floor_levels_m(heights_m))]
        return {
            place.id: 1 + bisect_left(between_m, place.position[2]) if place.floor is None else place.floor
            for place in self.places.values()
        }

    def label(self, place_id: str) -> str:
        """A place as people would know it."""
        name = self.places[place_id].name if place_id in self.places else None
        return printable(f"{place_id} ({name})" if name and name != place_id else place_id)

    def locate(self, reference: PlaceReference) -> str:
        """The id of the one place that is meant."""
        return self._locator.locate(reference)

    def with_places(self, places: Iterable[Place]) -> "Building":
        """The same links, between places that are described anew."""
        return Building(self.name, places, self.all_links(), self.notes, self.pictures)

    def mirrored(self) -> "Building":
        """The same building with left and right swapped."""
        places = (
            replace(
                place,
                position=(-place.position[0], place.position[1], place.position[2]),
                views=tuple(
                    view if view.heading_deg is None else View(view.text, -view.heading_deg % 360, view.elevation_deg)
                    for view in place.views
                ),
                features=None if place.features is None else place.features[_MIRRORED_VIEWS],
                yaw=None if place.yaw is None else math.remainder(math.pi - place.yaw, math.tau),
            )
            for place in self.places.values()
        )
        return Building(f"{self.name} mirrored", places, self.all_links())

    def all_links(self) -> list[Link]:
        return [link for links in self.links.values() for link in links.values()]

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self)


def _paths(files: Files | None) -> tuple[Path, ...]:
    return (Path(files),) if isinstance(files, str | PathLike) else tuple(map(Path, files or ()))


def _names(given: Sequence[int | str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given or ()))


def check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise InputError(f"A building may have {most:,} {things}, and this one has more.")


def _fault_of(place: Place) -> str | None:
    if isinstance(place.aliases, str) or not all(isinstance(alias, str) and alias for alias in place.aliases):
        return "needs a list of names for its aliases"
    names = (place.id, place.name, place.floor, place.rmf_waypoint, *place.aliases)
    labels = [label for label in names if isinstance(label, str)]
    texts = [view.text for view in place.views]
    if not isinstance(place.id, str) or not place.id:
        return "needs text for its id"
    if max(map(len, labels)) > MAX_LABEL_CHARACTERS:
        return f"has an id, name, alias or floor of more than {MAX_LABEL_CHARACTERS} characters"
    if len(place.aliases) > MAX_ALIASES:
        return f"has more than {MAX_ALIASES:,} aliases"
    if place.yaw is not None and not abs(place.yaw) <= MAX_YAW:
        return f"has a yaw of {place.yaw:g}, which is more than a full turn. Give it in radians"
    if len(place.position) != 3 or not all(abs(value) <= MAX_COORDINATE_M for value in place.position):
        return f"needs an x, y and z within {MAX_COORDINATE_M:,.0f} m of the origin, not {place.position!r:.80}"
    if isinstance(place.floor, int) and abs(place.floor) > MAX_FLOOR:
        return f"has a floor number beyond {MAX_FLOOR:,}"
    if not 0 <= place.above_floor_m <= MAX_ABOVE_FLOOR_M:
        return f"must be 0 to {MAX_ABOVE_FLOOR_M:g} m above the floor"
    if len(texts) > MAX_VIEWS or len(place.photos) > MAX_PHOTOS:
        return f"has more than {MAX_VIEWS} views or {MAX_PHOTOS} photos"
    if max(map(len, texts), default=0) > MAX_VIEW_CHARACTERS:
        return f"has a view of more than {MAX_VIEW_CHARACTERS:,} characters"
    if any("\0" in str(photo.path) for photo in place.photos):
        return "has a photo whose name no file can have"
    try:
        "".join(labels + texts).encode()
    except UnicodeEncodeError:
        return "has text that is not valid UTF-8"
    return None


def _floor_levels_m(heights_m: list[float]) -> list[float]:
    """The most crowded heights that are a storey apart, from the lowest. Steps of a staircase join the nearest."""
    levels_m: list[float] = []
    for height_m, _ in Counter(round(height_m * 2) / 2 for height_m in heights_m).most_common():
        above = bisect_left(levels_m, height_m)
        if all(abs(height_m - level_m) >= STOREY_HEIGHT_M for level_m in levels_m[max(above - 1, 0) : above + 1]):
            levels_m.insert(above, height_m)
    return levels_m
