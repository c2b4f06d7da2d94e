"""Graphs of the Nav2 Route Server: GeoJSON with a point for each node and a line for each one-way edge."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from homing.documents import read_document
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M, Building, Link, Place

_Id = Annotated[str, AfterValidator(lambda text: text.removesuffix(".0"))]  # some tools save 7 as 7.0


class _Properties(BaseModel, coerce_numbers_to_str=True):
    id: _Id | None = None
    name: str | None = None
    startid: _Id | None = None
    endid: _Id | None = None
    metadata: dict[str, Any] | None = None


class _Geometry(BaseModel):
    type: str
    coordinates: list[Any] = []


class _Feature(BaseModel):
    properties: _Properties
    geometry: _Geometry = Field(default=_Geometry(type="LineString"))


class _Graph(BaseModel):
    features: list[_Feature]


def read_nav2_graph(path: Path) -> Building:
    places: dict[str, Place] = {}
    links: dict[str, Link] = {}
    for index, feature in enumerate(read_document(path, TypeAdapter(_Graph)).features):
        where, properties = f"{path}: features[{index}]", feature.properties
        if feature.geometry.type == "Point":
            place = _node(feature, where)
            if places.setdefault(place.id, place) is not place:
                raise InputError(f"{where}: another node already has the id {place.id}.")
        elif feature.geometry.type in ("LineString", "MultiLineString"):
            links[where] = Link(str(properties.startid), str(properties.endid))
    for where, link in links.items():
        if link.source not in places or link.target not in places:
            raise InputError(f"{where}: its startid {link.source} and endid {link.target} must both be nodes.")
    return Building(path.stem, places.values(), links.values(), ["Edges are one-way, as in Nav2."])


def _node(feature: _Feature, where: str) -> Place:
    properties, coordinates = feature.properties, feature.geometry.coordinates
    if properties.id is None:
        raise InputError(f"{where}: a node needs an id.")
    are_numbers = all(isinstance(value, int | float) and abs(value) <= MAX_COORDINATE_M for value in coordinates)
    if len(coordinates) not in (2, 3) or not are_numbers:
        raise InputError(f"{where}: the coordinates must be 2 or 3 numbers, not {coordinates!r:.60}.")
    x, y, z = map(float, [*coordinates, 0][:3])
    name = properties.name or (properties.metadata or {}).get("name")
    return Place(properties.id, (x, y, z), None if name is None else str(name))
