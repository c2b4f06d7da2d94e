"""What the service says of the map."""

import re
from collections import defaultdict
from typing import Literal

from homing.service.answers import Answer, Point
from homing.site.site import Site
from homing.world.building import Building, LinkKind, PlaceReference


class MapPlace(Answer):
    id: str
    name: str | None
    position: Point
    floor: int | str
    known: Literal["visited", "seen", "undiscovered"]


class PlaceDetails(MapPlace):
    sees: list[str]


class MapLink(Answer):
    source: str
    target: str
    kind: LinkKind
    closed: bool


class Map(Answer):
    name: str
    floors: list[int | str]
    """From the lowest."""
    places: list[MapPlace]
    links: list[MapLink]
    """One for each direction."""


def map_of(site: Site) -> Map:
    building, known = site.building, site.discovered()
    heights_m: dict[int | str, list[float]] = defaultdict(list)
    for place in building.places.values():
        heights_m[building.floors[place.id]].append(place.position[2])
    return Map(
        name=building.name,
        floors=sorted(heights_m, key=lambda floor: (min(heights_m[floor]), _in_natural_order(floor))),
        places=[_map_place(building, place_id, known) for place_id in building.places],
        links=[MapLink(**link._asdict()) for link in building.all_links()],
    )


def place_details(site: Site, reference: PlaceReference) -> PlaceDetails:
    building = site.building
    place = building.places[building.locate(reference)]
    sees = list(dict.fromkeys(view.text for view in place.views if view.text))
    return PlaceDetails(**vars(_map_place(building, place.id, site.discovered())), sees=sees)


def _map_place(building: Building, place_id: str, discovered: dict[str, bool]) -> MapPlace:
    place, floor = building.places[place_id], building.floors[place_id]
    return MapPlace(
        id=place_id,
        name=place.name,
        position=list(place.position),
        floor=floor,
        known="undiscovered" if place_id not in discovered else "visited" if discovered[place_id] else "seen",
    )


def _in_natural_order(floor: int | str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"-?\d+", str(floor))], str(floor)
