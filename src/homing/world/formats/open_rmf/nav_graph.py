"""One fleet's lanes, as `building_map_generator nav` exports them: in metres, and each way apart."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import Field, TypeAdapter

from homing.documents import check_document
from homing.errors import InputError
from homing.world.building import ASSUMED_STOREY_M, Building, Link
from homing.world.formats.open_rmf.schema import MOST_LEVELS, Entry, Items, Number, Text
from homing.world.formats.open_rmf.vertices import in_lift, lift_links, vertex_place


class _Options(Entry):
    name: Text = ""
    lift: Text = ""


class _Level(Entry):
    vertices: Items[tuple[Number, Number, _Options]] = Field(default=[])
    lanes: Items[tuple[int, int, Any]] = Field(default=[])


class _Graph(Entry):
    building_name: Text = ""
    levels: dict[Text, _Level] = Field(max_length=MOST_LEVELS)


def is_nav_graph(document: dict[str, Any]) -> bool:
    """In the editor's file, a vertex's third item is its height."""
    levels = document["levels"].values() if isinstance(document["levels"], dict) else ()
    lists = (level.get("vertices") for level in levels if isinstance(level, dict))
    first = next((vertices[0] for vertices in lists if vertices and isinstance(vertices, list)), None)
    return isinstance(first, list) and len(first) == 3 and isinstance(first[2], dict)


def building_of_nav_graph(document: dict[str, Any], path: Path) -> Building:
    graph = check_document(document, TypeAdapter(_Graph), str(path))
    name_counts = Counter(options.name for level in graph.levels.values() for *_, options in level.vertices)
    places, links = [], []
    cabins: dict[str, dict[str, list[str]]] = {}
    for storey, floor in enumerate(sorted(graph.levels, key=_height_order)):
        level, ids = graph.levels[floor], {}
        for index, (x, y, options) in enumerate(level.vertices):
            place = vertex_place(floor, index, options.name, name_counts, (x, y, storey * ASSUMED_STOREY_M))
            ids[index] = place.id
            places.append(in_lift(place) if options.lift else place)
            if options.lift:
                cabins.setdefault(options.lift, {}).setdefault(floor, []).append(place.id)
        for index, (start, end, _) in enumerate(level.lanes):
            if start not in ids or end not in ids:
                raise InputError(
                    f"{path}: levels.{floor}.lanes[{index}] joins vertices {start} and {end} of only {len(ids)}."
                )
            links.append(Link(ids[start], ids[end]))
    for lift, stops in cabins.items():
        links += lift_links(lift, list(stops.values()))
    heights = (
        f"A nav graph has no heights, so its levels are put {ASSUMED_STOREY_M:g} m apart, in the order of their names."
    )
    return Building(graph.building_name or path.stem, places, links, [heights] if len(graph.levels) > 1 else [])


def _height_order(level: str) -> tuple[int, str]:
    """B2, B1, G, L1, L2, L10."""
    number = re.search(r"-?\d{1,9}" if level.startswith("-") else r"\d{1,9}", level)
    return (int(number[0]) if number else 0) * (-1 if re.match(r"(?i)b(asement)?[ _-]?\d", level) else 1), level
