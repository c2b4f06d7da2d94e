"""A building and its instructions, from a seed."""

import random
from typing import NamedTuple

from homing.world.building import Building
from homing.world.generator.describing import describe
from homing.world.generator.layout import Layout
from homing.world.generator.narrating import Narrator
from homing.world.search import search

_STEPS = range(1, 25)
_STEP_WEIGHTS = (1.5, 2, 4, 22, 22, 22, 4, 3, 3, *[2] * 7, *[1.5] * 8)


class Errand(NamedTuple):
    text: str
    route: tuple[str, ...]
    heading_deg: float | None


def generate(
    seed: int, errand_count: int, style: str = "plain", goal_only_share: float = 0.25
) -> tuple[Building, list[Errand]]:
    """A seed gives the same building in every style."""
    rng = random.Random(seed)
    layout = Layout(rng)
    captioned = rng.random() < 0.6
    building = describe(layout, f"generated-{seed}", rng, captioned=captioned)
    narrator, places = Narrator(layout, style, rng), list(building.places)
    errands: list[Errand] = []
    while len(errands) < errand_count:
        reach = search(building.lengths_m, rng.choice(places))
        routes = [reach.route_to(goal) for goal in reach.distance_m]
        goal_only = rng.random() < goal_only_share
        # A goal alone says nothing of how far away it is.
        if not goal_only or rng.random() < (0.7 if captioned else 0.2):
            steps = rng.choices(_STEPS, _STEP_WEIGHTS)[0]
            routes = [route for route in routes if len(route) == steps + 1]
        if routes:
            route = rng.choice(routes)
            heading_deg = rng.uniform(0, 360) if rng.random() < 0.85 else None
            text = narrator.goal_only(route) if goal_only else narrator.step_by_step(route, heading_deg)
            errands.append(Errand(text, tuple(route), heading_deg))
    return building, errands
