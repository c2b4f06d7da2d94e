"""What the service says of the map."""

import io
import re
from collections import defaultdict
from typing import Literal

from PIL import Image

from homing.service.answers import Answer, Point
from homing.site.closures import ClosedBy
from homing.site.editing import Edited
from homing.site.roads import kind_of
from homing.site.site import Site
from homing.world.building import Building, FloorPicture, LinkKind, PlaceReference


class MapPlace(Answer):
    id: str
    has_generated_id: bool
    """The id was made up when the map was read, and means nothing to people."""
    name: str | None
    aliases: list[str]
    position: Point
    yaw: float | None
    """Which way a robot that stops here faces: radians anticlockwise from +x."""
    floor: int | str
    restricted: bool
    known: Literal["visited", "seen", "undiscovered"]


class PlaceDetails(MapPlace):
    sees: list[str]


class EditedPlace(PlaceDetails):
    notes: list[str]
    """What else the change did: teaching that it overrode, a name now shared, places cut off."""


class DeletedPlace(Answer):
    id: str
    notes: list[str]


class MapLink(Answer):
    source: str
    target: str
    kind: LinkKind
    closed: bool
    closed_by: ClosedBy | None
    blocked_until: str | None
    """When a robot's block lapses, in UTC."""


class MapPicture(Answer):
    floor: int | str
    origin: tuple[float, float]
    """Where the image's bottom left corner is, in metres."""
    yaw: float
    """How far the image is turned about that corner, in radians anticlockwise."""
    width_m: float
    height_m: float


class Map(Answer):
    name: str
    floors: list[int | str]
    """From the lowest."""
    places: list[MapPlace]
    links: list[MapLink]
    """One for each direction."""
    pictures: list[MapPicture]
    """Where each image of `GET /api/map/picture` lies."""


class Rules(Answer):
    avoid: list[str]
    """What a trip keeps off unless it says otherwise."""
    block_lapse_s: float
    """How long a link stays shut after a robot finds it blocked."""


def map_of(site: Site) -> Map:
    building, known = site.building, site.discovered()
    heights_m: dict[int | str, list[float]] = defaultdict(list)
    for place in building.places.values():
        heights_m[building.floors[place.id]].append(place.position[2])
    closures = {closure[:2]: closure for closure in site.closures()}
    return Map(
        name=building.name,
        floors=sorted(heights_m, key=lambda floor: (min(heights_m[floor]), _in_natural_order(floor))),
        places=[_map_place(building, place_id, known) for place_id in building.places],
        links=[
            MapLink(
                source=link.source,
                target=link.target,
                kind=kind_of(building, link),
                closed=link.closed,
                closed_by=closure.by if (closure := closures.get(link[:2])) else None,
                blocked_until=closure.until if closure else None,
            )
            for link in building.all_links()
        ],
        pictures=list(map(_map_picture, building.pictures)),
    )


def place_details(site: Site, reference: PlaceReference) -> PlaceDetails:
    building = site.building
    place = building.places[building.locate(reference)]
    sees = list(dict.fromkeys(view.text for view in place.views if view.text))
    return PlaceDetails(**vars(_map_place(building, place.id, site.discovered())), sees=sees)


def edited_place(site: Site, edited: Edited) -> EditedPlace:
    return EditedPlace(**vars(place_details(site, edited.place)), notes=edited.notes)


def _map_place(building: Building, place_id: str, discovered: dict[str, bool]) -> MapPlace:
    place = building.places[place_id]
    return MapPlace(
        id=place_id,
        has_generated_id=place.has_generated_id,
        name=place.name,
        aliases=list(place.aliases),
        position=list(place.position),
        yaw=place.yaw,
        floor=building.floors[place_id],
        restricted=place.restricted,
        known="undiscovered" if place_id not in discovered else "visited" if discovered[place_id] else "seen",
    )


def _map_picture(picture: FloorPicture) -> MapPicture:
    size = Image.open(io.BytesIO(picture.png), formats=["PNG"]).size
    width_m, height_m = (pixels * picture.metres_per_pixel for pixels in size)
    return MapPicture(floor=picture.floor, origin=picture.origin, yaw=picture.yaw, width_m=width_m, height_m=height_m)


def _in_natural_order(floor: int | str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"-?\d+", str(floor))], str(floor)
