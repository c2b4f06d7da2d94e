"""Places and links from a map's lanes and lifts."""

import cmath
from collections import Counter
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Any

from homing.errors import InputError
from homing.world.building import Building, Link, Place
from homing.world.formats.open_rmf.drawings import drawings_of
from homing.world.formats.open_rmf.frames import ToMetres, frames_of
from homing.world.formats.open_rmf.furniture import furnished
from homing.world.formats.open_rmf.nav_graph import building_of_nav_graph, is_nav_graph
from homing.world.formats.open_rmf.schema import Edge, Lift, Map, Vertex, parameter_of, parse_map
from homing.world.formats.open_rmf.vertices import in_lift, lift_links, vertex_place

_SHAFT_GAP_M = 0.05
_Key = tuple[str, int]
"""A vertex's level, and its index there."""


def building_of_open_rmf(parsed: dict[str, Any], path: Path, graph: int | None = None) -> Building:
    if is_nav_graph(parsed):
        if graph is not None:
            raise InputError(f"{path} is one exported graph, so there is no other to choose.")
        return building_of_nav_graph(parsed, path)
    document = parse_map(parsed, path)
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
            places[key] = in_lift(places[key])
        links += lift_links(lift_name, [[places[key].id for key in stop] for stop in stops])
    if graph is None and len(graphs) > 1:
        notes.append(f"Lane graphs {', '.join(map(str, graphs))} are joined. --graph N keeps one fleet's.")
    pictures, missing = drawings_of(document, {name: frames[name] for name in lanes if lanes[name]}, path)
    return Building(document.name or path.name.split(".")[0], places.values(), links, notes + missing, pictures)


def _places(vertices: dict[_Key, Vertex], document: Map, frames: dict[str, ToMetres]) -> dict[_Key, Place]:
    name_counts = Counter(vertex.name for vertex in vertices.values())
    places = {}
    for (level, index), vertex in vertices.items():
        point = frames[level](vertex.x, vertex.y)
        position = point.real, point.imag, document.levels[level].elevation
        places[level, index] = vertex_place(level, index, vertex.name, name_counts, position)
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
    lowest_m = document.levels[lift.lowest_floor].elevation if lift.lowest_floor else -inf
    highest_m = document.levels[lift.highest_floor].elevation if lift.highest_floor else inf
    stops: dict[str, list[_Key]] = {}
    for (level, index), vertex in vertices.items():
        if not lift.level_doors.get(level) or not lowest_m <= document.levels[level].elevation <= highest_m:
            continue
        offset = (frames[level](vertex.x, vertex.y) - frame(lift.x, lift.y)) * cmath.rect(1, -lift.yaw)
        is_inside = max(abs(offset.real) - lift.width / 2, abs(offset.imag) - lift.depth / 2) <= _SHAFT_GAP_M
        if is_inside or parameter_of(vertex, "lift_cabin") == name:
            stops.setdefault(level, []).append((level, index))
    return [stops[level] for level in sorted(stops, key=lambda level: document.levels[level].elevation)]
