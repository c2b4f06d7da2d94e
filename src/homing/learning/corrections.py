"""From the goals that users gave to routes to learn from."""

from collections.abc import Iterable
from typing import NamedTuple

from homing.learning.corpus import Corpus
from homing.navigation.memory import Memory
from homing.navigation.trips import Request

PAPER_ROUTE_PLACES = range(5, 8)


class Correction(NamedTuple):
    request: Request
    route: list[str]
    """From the start to the goal, on the discovered map."""
    memory: Memory


class Tally(NamedTuple):
    """What became of the goals."""

    kept: int = 0
    too_short: int = 0
    too_long: int = 0
    no_route: int = 0


def corrections_in(corpus: Corpus) -> list[Correction]:
    """Recorded episodes, whose buildings are known in full."""
    memories = {scan: Memory.of(building) for scan, building in corpus.buildings.items()}
    return [Correction(episode.request(), list(episode.path), memories[episode.scan]) for episode in corpus.episodes]


def correct(
    goals: Iterable[tuple[Request, str, Memory]], route_places: range | None = PAPER_ROUTE_PLACES
) -> tuple[list[Correction], Tally]:
    """Plan to each goal by A* on what has been discovered, and keep the routes with that many places."""
    kept, fates = [], dict.fromkeys(Tally._fields, 0)
    for request, goal, memory in goals:
        route = memory.route(request.start, goal) if request.start in memory.visited else None
        if route is None:
            fates["no_route"] += 1
        elif route_places and len(route) not in route_places:
            fates["too_short" if len(route) < route_places.start else "too_long"] += 1
        else:
            fates["kept"] += 1
            kept.append(Correction(request, route, memory))
    return kept, Tally(**fates)
