"""A building and its instructions, from a seed."""

import random
from itertools import pairwise
from typing import NamedTuple

from homing.world.building import Building
from homing.world.generator.describing import describe_by_camera, describe_by_hand
from homing.world.generator.layout import Layout
from homing.world.generator.narrating import Narration
from homing.world.generator.speaker import Speaker
from homing.world.geometry import Position, heading_between_deg, turn_deg
from homing.world.search import search

_SCANNED_SHARE = 0.62
USUAL_STEPS, _LEAST_USUAL_M = range(4, 7), 5.0
"""The length of route that people describe in R2R and REVERIE."""
_USUAL_SHARE_ON_MAPS, _USUAL_SHARE_OF_ROUTES, _USUAL_SHARE_OF_GOALS = 0.1, 0.87, 0.97
"""The last two are in scanned buildings, where captions are too vague to find a far room from its description."""
_MOST_STEPS = 24
_ABOUT_AS_NEAR_M = 4
_STARTS_TRIED = 20
_ROUTES_COMPARED = 2


class Errand(NamedTuple):
    text: str
    route: tuple[str, ...]
    heading_deg: float | None


def generate(
    seed: int, errand_count: int, style: str = "plain", goal_only_share: float = 0.33, vague_share: float = 0.0
) -> tuple[Building, list[Errand]]:
    """A seed gives the same building in every style.

    Of the requests that give more than the goal, `vague_share` tell only how the route ends: "wait by the door".
    """
    rng = random.Random(seed)
    building, layout, scanned = draw_building(seed, rng)
    speaker, errands = Speaker(layout, style, rng), []
    for _ in range(errand_count):
        goal_only = rng.random() < goal_only_share
        scanned_share = _USUAL_SHARE_OF_GOALS if goal_only else _USUAL_SHARE_OF_ROUTES
        is_usual = rng.random() < (scanned_share if scanned else _USUAL_SHARE_ON_MAPS)
        route, nearer = _draw_route(building, rng, is_usual=is_usual, goal_only=goal_only)
        spots = [layout.spots[place] for place in route]
        heading_deg = rng.uniform(0, 360) if rng.random() < (0.95 if scanned else 0.7) else None
        if goal_only:
            text = speaker.ask_for(spots, {layout.spots[place].room for place in nearer})
        elif vague_share and rng.random() < vague_share:
            text = Narration(layout, speaker, spots, rng).hint(heading_deg)
        else:
            text = Narration(layout, speaker, spots, rng).tell(heading_deg)
        errands.append(Errand(text, tuple(route), heading_deg))
    return building, errands


def draw_building(seed: int, rng: random.Random) -> tuple[Building, Layout, bool]:
    """A building, its true layout, and whether it was scanned by a camera or drawn by hand."""
    scanned = rng.random() < _SCANNED_SHARE
    layout = Layout(rng, scanned=scanned)
    return (describe_by_camera if scanned else describe_by_hand)(layout, f"generated-{seed}", rng), layout, scanned


def _draw_route(
    building: Building, rng: random.Random, *, is_usual: bool, goal_only: bool
) -> tuple[list[str], list[str]]:
    """A shortest route, and the places that are about as near to its start as its goal is, or nearer."""
    for _ in range(_STARTS_TRIED):
        reach = search(building.lengths_m, rng.choice(list(building.places)))
        steps = dict.fromkeys(reach.distance_m, 0)
        for place, previous in reach.previous.items():
            steps[place] = steps[previous] + 1
        goals = [place for place in reach.previous if steps[place] <= _MOST_STEPS]
        if is_usual:
            wanted = [goal for goal in goals if steps[goal] in USUAL_STEPS and reach.distance_m[goal] > _LEAST_USUAL_M]
        else:  # a goal alone says nothing of how far away it is
            count = rng.randint(1, _MOST_STEPS)
            wanted = [goal for goal in goals if goal_only or steps[goal] == count]
        if wanted:
            break
    routes = [reach.route_to(goal) for goal in rng.choices(wanted or goals, k=_ROUTES_COMPARED if is_usual else 1)]
    route = straightest(building, routes)
    within_m = reach.distance_m[route[-1]] + _ABOUT_AS_NEAR_M
    return route, [place for place, distance_m in reach.distance_m.items() if distance_m < within_m]


def straightest(building: Building, routes: list[list[str]]) -> list[str]:
    """The route that turns least."""
    return min(routes, key=lambda route: _mean_turn_deg([building.places[place].position for place in route]))


def _mean_turn_deg(positions: list[Position]) -> float:
    """On level ground. Real buildings line their doors up more than generated ones do."""
    steps = [(a, b) for a, b in pairwise(positions) if abs(a[2] - b[2]) < 0.2]
    turns_deg = [turn_deg(heading_between_deg(*one), heading_between_deg(*other)) for one, other in pairwise(steps)]
    return sum(map(abs, turns_deg)) / len(positions)
