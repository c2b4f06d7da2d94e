"""Graphs of the Nav2 Route Server: GeoJSON with a point for each node and a line for each one-way edge."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from homing.documents import Id, check_document, parse_json, read_bytes
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M, MAX_PLACES, Building, Link, Place, check_count


class _Properties(BaseModel, coerce_numbers_to_str=True):
    id: Id | None = None
    name: str | None = None
    startid: Id | None = None
    endid: Id | None = None
    metadata: dict[str, Any] | None = None


class _Geometry(BaseModel):
    type: str
    coordinates: list[Any] = []


class _Feature(BaseModel):
    properties: _Properties
    geometry: _Geometry | None = None  # an edge needs none


class _Graph(BaseModel):
    features: list[_Feature] = Field(fail_fast=True)


def read_nav2_graph(path: Path) -> Building:
    content = read_bytes(path)
    check_node_count(content)
    return building_of_graph(parse_json(content, str(path)), path)


def check_node_count(content: bytes) -> None:
    """Before parsing, which takes ten times the file's memory."""
    check_count(content.count(b'"Point"'), MAX_PLACES, "places")


def building_of_graph(document: object, path: Path) -> Building:
    places: dict[str, Place] = {}
    links: dict[str, Link] = {}
    for index, feature in enumerate(check_document(document, TypeAdapter(_Graph), str(path)).features):
        where, properties, geometry = f"{path}: features[{index}]", feature.properties, feature.geometry
        if geometry and geometry.type == "Point":
            place = _node(properties, geometry.coordinates, where)
            if places.setdefault(place.id, place) is not place:
                raise InputError(f"{where}: another node already has the id {place.id:.80}.")
        elif not geometry or geometry.type in ("LineString", "MultiLineString") or properties.startid is not None:
            if properties.startid is None or properties.endid is None:
                raise InputError(f"{where}: an edge needs a startid and an endid.")
            links[where] = Link(properties.startid, properties.endid)
    for where, link in links.items():
        if link.source not in places or link.target not in places:
            raise InputError(f"{where}: its startid {link.source:.80} and endid {link.target:.80} must both be nodes.")
    return Building(path.stem, places.values(), links.values(), ["Edges are one-way, as in Nav2."])


def _node(properties: _Properties, coordinates: list[Any], where: str) -> Place:
    if properties.id is None:
        raise InputError(f"{where}: a node needs an id.")
    are_numbers = all(type(value) in (int, float) and abs(value) <= MAX_COORDINATE_M for value in coordinates)
    if len(coordinates) not in (2, 3) or not are_numbers:
        raise InputError(f"{where}: the coordinates must be 2 or 3 numbers, not {coordinates!r:.60}.")
    x, y, z = map(float, [*coordinates, 0][:3])
    name = properties.name or (properties.metadata or {}).get("name")
    return Place(properties.id, (x, y, z), None if name is None else str(name))
