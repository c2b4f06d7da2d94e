"""Graphs of the Nav2 Route Server: GeoJSON with a point for each node and a line for each one-way edge."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from homing.documents import Id, check_document, unread_keys, unread_note
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M, Building, Link, Place


class _Properties(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    id: Id | None = None
    name: str | None = None
    frame: str | None = None
    startid: Id | None = None
    endid: Id | None = None
    metadata: dict[str, Any] | None = None


class _Geometry(BaseModel):
    type: str
    coordinates: list[Any] = []


class _Feature(BaseModel):
    properties: _Properties | None = None
    geometry: _Geometry | None = None


class _Graph(BaseModel):
    features: list[_Feature] = Field(fail_fast=True)


def building_of_graph(document: object, path: Path) -> Building:
    places: dict[str, Place] = {}
    links: dict[str, Link] = {}
    frames, unread, skipped = {}, [], []
    for index, feature in enumerate(check_document(document, TypeAdapter(_Graph), str(path)).features):
        where, properties, geometry = (
            f"{path}: features[{index}]",
            feature.properties or _Properties(),
            feature.geometry,
        )
        unread += unread_keys(properties) + [f"metadata.{key}" for key in properties.metadata or () if key != "name"]
        if geometry and geometry.type == "Point":
            place = _node(properties, geometry.coordinates, where)
            if places.setdefault(place.id, place) is not place:
                raise InputError(f"{where}: another node already has the id {place.id:.80}.")
            frames[place.id] = properties.frame or "map"
        elif geometry and geometry.type in ("LineString", "MultiLineString"):
            if properties.startid is None or properties.endid is None:
                raise InputError(f"{where}: an edge needs a startid and an endid.")
            links[where] = Link(properties.startid, properties.endid)
        else:
            skipped.append(str(index))
    for where, link in links.items():
        if link.source not in places or link.target not in places:
            raise InputError(f"{where}: its startid {link.source:.80} and endid {link.target:.80} must both be nodes.")
    notes = ["Edges are one-way, as in Nav2.", *notes_on_frames(frames, path), *unread_note(path, unread)]
    if skipped:
        notes.append(f"As in Nav2, features that are neither points nor lines are skipped: {', '.join(skipped):.200}.")
    return Building(path.stem, places.values(), links.values(), notes)


def notes_on_frames(frames: dict[str, str], path: Path) -> list[str]:
    """Nodes in different frames are refused: only a running robot knows the transform between them."""
    examples = {frame.lstrip("/") or "map": node for node, frame in frames.items()}
    if len(examples) > 1:
        (one, one_node), (other, other_node), *_ = examples.items()
        raise InputError(
            f"{path}: node {one_node:.80} is in the frame {one!r:.80}, and node {other_node:.80} in {other!r:.80}. "
            "Give every node in one frame."
        )
    return [f"Positions are in the frame {frame!r:.80}, and not 'map'." for frame in examples if frame != "map"]


def _node(properties: _Properties, coordinates: list[Any], where: str) -> Place:
    if properties.id is None:
        raise InputError(f"{where}: a node needs an id.")
    are_numbers = all(type(value) in (int, float) and abs(value) <= MAX_COORDINATE_M for value in coordinates)
    if len(coordinates) not in (2, 3) or not are_numbers:
        raise InputError(f"{where}: the coordinates must be 2 or 3 numbers, not {coordinates!r:.60}.")
    x, y, z = map(float, [*coordinates, 0][:3])
    name = properties.name or (properties.metadata or {}).get("name")
    return Place(properties.id, (x, y, z), None if name is None else str(name))
