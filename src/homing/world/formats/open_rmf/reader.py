"""Places and links from a map's lanes and lifts."""

import cmath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

from homing.errors import InputError
from homing.world.building import Building, Link, Place, View
from homing.world.formats.open_rmf.frames import ToMetres, frames_of
from homing.world.formats.open_rmf.furniture import furnished
from homing.world.formats.open_rmf.schema import Edge, Lift, Map, Vertex, parameter_of, read_map_file

_MOST_IN_CABIN = 20
_Key = tuple[str, int]
"""A vertex's level, and its index there."""


def read_open_rmf_map(path: Path, graph: int | None = None) -> Building:
    document = read_map_file(path)
    graphs = sorted({parameter_of(lane, "graph_idx") for level in document.levels.values() for lane in level.lanes})
    if not graphs or (graph is not None and graph not in graphs):
        raise InputError(f"{path} has no lanes" + (f" in graph {graph}. Its graphs are {graphs}." if graphs else "."))
    frames, notes = frames_of(document, path)
    lanes = {
        name: [lane for lane in level.lanes if graph in (None, parameter_of(lane, "graph_idx"))]
        for name, level in document.levels.items()
    }
    vertices = {
        (name, index): document.levels[name].vertices[index]
        for name in lanes
        for index in sorted({end for lane in lanes[name] for end in lane[:2]})
    }
    places = _places(vertices, document, frames)
    links = list(_lane_links(lanes, places))
    for lift_name, lift in document.lifts.items():
        stops = _lift_stops(lift_name, lift, document, frames, vertices)
        for key in (key for stop in stops for key in stop):
            places[key] = replace(places[key], views=(*places[key].views, View("a lift, elevator doors")))
        for one, other in (pair for below, above in pairwise(stops) for pair in product(below, above)):
            links += [Link(places[one].id, places[other].id, "lift"), Link(places[other].id, places[one].id, "lift")]
    if graph is None and len(graphs) > 1:
        notes.append(f"Lane graphs {', '.join(map(str, graphs))} are joined. --graph N keeps one fleet's.")
    return Building(document.name or path.name.split(".")[0], places.values(), links, notes)


def _places(vertices: dict[_Key, Vertex], document: Map, frames: dict[str, ToMetres]) -> dict[_Key, Place]:
    name_counts = Counter(vertex.name for vertex in vertices.values())
    places = {}
    for (level, index), vertex in vertices.items():
        point = frames[level](vertex.x, vertex.y)
        place_id = vertex.name if vertex.name and name_counts[vertex.name] == 1 else f"{level}_{index}"
        position = point.real, point.imag, document.levels[level].elevation
        places[level, index] = Place(place_id, position, vertex.name or None, level)
    for name, level_map in document.levels.items():
        places |= furnished({key: place for key, place in places.items() if key[0] == name}, level_map, frames[name])
    return places


def _lane_links(lanes: dict[str, list[Edge]], places: dict[_Key, Place]) -> Iterator[Link]:
    for level, level_lanes in lanes.items():
        for lane in level_lanes:
            start, end = places[level, lane.start].id, places[level, lane.end].id
            yield Link(start, end)
            if parameter_of(lane, "bidirectional"):
                yield Link(end, start)


def _lift_stops(
    name: str, lift: Lift, document: Map, frames: dict[str, ToMetres], vertices: dict[_Key, Vertex]
) -> list[list[_Key]]:
    """The lane vertices in the cabin, for each level that the lift serves, from the lowest up."""
    frame = frames.get(lift.reference_floor_name) or frames[document.reference_name]
    stops: dict[str, list[_Key]] = {}
    for (level, index), vertex in vertices.items():
        offset = (frames[level](vertex.x, vertex.y) - frame(lift.x, lift.y)) * cmath.rect(1, -lift.yaw)
        is_inside = abs(offset.real) <= lift.width / 2 and abs(offset.imag) <= lift.depth / 2
        if level in lift.level_doors and (is_inside or parameter_of(vertex, "lift_cabin") == name):
            stops.setdefault(level, []).append((level, index))
    if any(len(stop) > _MOST_IN_CABIN for stop in stops.values()):
        raise InputError(f"The lift {name} holds over {_MOST_IN_CABIN} vertices. Give its width and depth in metres.")
    return [stops[level] for level in sorted(stops, key=lambda level: document.levels[level].elevation)]
