"""A site's feedback and its building, in the formats of Room-to-Room."""

import json
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from homing.errors import InputError
from homing.files import write_atomically
from homing.navigation.memory import Memory
from homing.site.site import Site
from homing.site.storage.trips import PastTrip
from homing.world.building import PANORAMA_VIEWS, Building, Place, View

MOST_PLACES = 3000  # A connectivity file has a flag for every pair of places.
_PAGE = 1000


class Episodes(NamedTuple):
    records: list[dict[str, Any]]
    without_goal: int
    """Trips that were only called wrong, or whose feedback was overruled."""
    without_route: int
    """Trips whose goal no known route leads to."""


def scan_name(building: Building) -> str:
    """The building's name, made fit for a file's."""
    return re.sub(r"[^\w-]+", "_", building.name)[:50]


def feedback_as_episodes(site: Site) -> Episodes:
    """A record for each trip whose right goal is known, oldest first. Its path is the shortest through its stops."""
    scan, memory, records, without_goal, without_route = scan_name(site.building), site.memory, [], 0, 0
    for trip in [trip for trip in _trips(site) if trip.verdict][::-1]:
        request = trip.request
        if not (goals := _goals(site, trip)):
            without_goal += 1
        elif not (path := _path_through(memory, request.start, goals)):
            without_route += 1
        else:
            records.append(
                {
                    "path_id": trip.id,
                    "scan": scan,
                    "path": path,
                    "heading": math.radians((request.heading_deg or 0) % 360),
                    "distance": round(sum(memory.lengths_m[a][b] for a, b in pairwise(path)), 2),
                    "instructions": [request.text],
                    "user": request.user,
                    "stop": trip.outcome.route[-1],
                }
            )
    return Episodes(records, without_goal, without_route)


def _goals(site: Site, trip: PastTrip) -> list[str]:
    """Each stop as corrected, or nothing if one was only called wrong, or its feedback has been overruled."""
    goals = dict(enumerate(stop.place for stop in trip.outcome.stops))
    for said in site.feedback_history(trip.id):
        if said.state == "standing" and said.verdict:
            if said.overruled or not said.goal:
                return []
            goals[said.stop] = said.goal
    return list(goals.values())


def _path_through(memory: Memory, start: str, goals: list[str]) -> list[str] | None:
    path = [start]
    for goal in goals:
        if path[-1] not in memory.positions or not (leg := memory.route(path[-1], goal)):
            return None
        path += leg[1:]
    return path


def _trips(site: Site) -> Iterator[PastTrip]:
    page = site.history(_PAGE)
    while page:
        yield from page
        page = site.history(_PAGE, before=page[-1].id)


def write_scan(building: Building, folder: Path) -> None:
    """Write `connectivity/` and `captions/`. The folder may hold a data set, so nothing in it is replaced."""
    places, scan = building.places.values(), scan_name(building)
    if len(places) > MOST_PLACES:
        raise InputError(f"R2R's format suits up to {MOST_PLACES:,} places, and {building.name} has {len(places):,}.")
    graph = [
        {
            "image_id": place.id,
            "pose": [1, 0, 0, place.position[0], 0, 1, 0, place.position[1], 0, 0, 1, place.position[2], 0, 0, 0, 1],
            "included": True,
            "unobstructed": [other.id in building.lengths_m[place.id] for other in places],
        }
        for place in places
    ]
    files = {
        folder / "connectivity" / f"{scan}_connectivity.json": json.dumps(graph).encode(),
        folder / "captions" / f"{scan}.json": json.dumps({place.id: _captions(place) for place in places}).encode(),
    }
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and holds another map. Remove it, or choose another folder.")
    for path, content in files.items():
        write_atomically(path, content)


def _captions(place: Place) -> dict[int, dict[str, Any]]:
    """Each view goes to the nearest of the 36. The name, and what has no direction, go all the way round."""
    texts: dict[View, list[str]] = {view: [] for view in PANORAMA_VIEWS}
    for view in [*place.views, *([View(place.name)] if place.name else [])]:
        elevation_deg = 30 * min(max(round(view.elevation_deg / 30), -1), 1)
        for step in range(12) if view.heading_deg is None else [round(view.heading_deg / 30) % 12]:
            texts[View("", 30 * step, elevation_deg)].append(view.text)
    return {index: {"global_cap": ", ".join(words), "dense_cap": []} for index, words in enumerate(texts.values())}
