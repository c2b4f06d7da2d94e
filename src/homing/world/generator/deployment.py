"""What one robot is asked for over months: the same destinations again and again, in its users' own manner."""

import random
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from homing.world.building import Building
from homing.world.generator.floor_plan import Room
from homing.world.generator.generate import USUAL_STEPS, Errand, draw_building, straightest
from homing.world.generator.layout import Layout, Spot
from homing.world.generator.narrating import Narration
from homing.world.generator.speaker import Speaker
from homing.world.search import Reach, search

_MANNERS = {"errand": 0.3, "vague": 0.25, "route": 0.15, "nearest": 0.04, "name": 0.04, "repeat": 0.04}
"""How much each manner weighs in the Dirichlet distribution of a site's mix. Most sites have one main manner."""
_COINING_CHANCE = 0.25
_ANYWHERE_CHANCE = 0.45
"""Of a site having no regular destinations."""
_SAME_DESTINATION_M = 4.0
_STARTS_TRIED = 30


class _Destination(NamedTuple):
    spots: list[Spot]
    """The places at which its item can be reached."""
    item: str
    nickname: str


def generate_deployment(seed: int, errand_count: int) -> tuple[Building, list[Errand]]:
    """A building, and requests that range from names, which hold from anywhere, to vague ones that depend on the start.

    Several people may word the same route, as in R2R and REVERIE.
    """
    rng = random.Random(seed)
    building, layout, scanned = draw_building(seed, rng)
    users = _Users(building, layout, rng, short_share=rng.choice((0.7, 1, 1, 1) if scanned else (0, 0.5)))
    return building, list(islice(users.errands(), errand_count))


class _Users:
    def __init__(self, building: Building, layout: Layout, rng: random.Random, short_share: float) -> None:
        self._building, self._layout, self._rng, self._short_share = building, layout, rng, short_share
        self._reach = cache(lambda start: search(building.lengths_m, start))
        self._speaker = Speaker(layout, "plain", rng)
        self._speaker.coin_room_words(rng.random() if rng.random() < _COINING_CHANCE else 0)
        self._manner_weights = [rng.gammavariate(weight, 1) + 1e-9 for weight in _MANNERS.values()]
        self._most_wordings = rng.choice((1, 3))
        self._spots = list(layout.spots.values())
        self._first_words: dict[Spot, str] = {}

        skew, spread = rng.uniform(0, 1), rng.choice((0, 1, 2))
        count = max(4, round(len(self._spots) * rng.uniform(0.3, 1) ** 2))
        room_weights = {spot.room: rng.lognormvariate(0, 0.8) for spot in self._spots}
        centres = rng.choices(self._spots, [room_weights[spot.room] for spot in self._spots], k=count)
        if rng.random() < _ANYWHERE_CHANCE:
            centres, skew, spread = self._spots, 0, 0
        self._destinations = [self._destination(spot, spread) for spot in centres]
        self._popularity = [(rank + 2) ** -skew for rank in range(len(centres))]

    def errands(self) -> Iterator[Errand]:
        rng = self._rng
        while True:
            (destination,) = rng.choices(self._destinations, self._popularity)
            (manner,) = rng.choices(list(_MANNERS), self._manner_weights)
            goal = rng.choice(destination.spots)
            reach = self._reach_from_a_start(goal)
            if manner == "nearest":
                goal = self._nearest_of_kind(goal.room, reach)
            if goal.id not in reach.previous:
                continue
            route, heading_deg = reach.route_to(goal.id), rng.uniform(0, 360) if rng.random() < 0.85 else None
            for _ in range(self._most_wordings):
                yield Errand(self._say(manner, destination, route, heading_deg), tuple(route), heading_deg)

    def _destination(self, centre: Spot, spread: int) -> _Destination:
        near = [self._layout.spots[place] for place in self._within(centre.id, _SAME_DESTINATION_M)]
        beside = [spot for spot in near if spot.room is centre.room]
        spots = [centre, *self._rng.choices(beside, k=spread)]
        return _Destination(spots, self._speaker.item_at(centre), self._speaker.say("nickname", centre))

    def _within(self, start: str, most_m: float) -> list[str]:
        return [place for place, distance_m in self._reach(start).distance_m.items() if distance_m < most_m]

    def _reach_from_a_start(self, goal: Spot) -> Reach:
        is_short = self._rng.random() < self._short_share
        reaches = [self._reach(start.id) for start in self._rng.choices(self._spots, k=_STARTS_TRIED)]
        routes = [reach.route_to(goal.id) for reach in reaches] if is_short else []
        usual = [route for route in routes if len(route) - 1 in USUAL_STEPS]
        return self._reach(straightest(self._building, usual[:2])[0]) if usual else reaches[0]

    def _nearest_of_kind(self, room: Room, reach: Reach) -> Spot:
        spots = (self._layout.spots[place] for place in reach.distance_m)
        nearest = next((spot.room for spot in spots if spot.room.kind == room.kind), room)
        return next(spot for spot in self._spots if spot.room is nearest)

    def _say(self, manner: str, destination: _Destination, route: list[str], heading_deg: float | None) -> str:
        speaker, spots = self._speaker, [self._layout.spots[place] for place in route]
        if manner in ("route", "vague"):
            narration = Narration(self._layout, speaker, spots, self._rng)
            return narration.tell(heading_deg) if manner == "route" else narration.hint(heading_deg)
        if manner in ("name", "nearest"):
            return speaker.send_to(
                spots[-1], destination.nickname if manner == "name" else speaker.room(spots[-1].room)
            )
        nearer = self._within(route[0], self._reach(route[0]).distance_m[route[-1]] + _SAME_DESTINATION_M)
        item = destination.item if self._rng.random() < 0.8 else None
        text = speaker.ask_for(spots, {self._layout.spots[place].room for place in nearer}, item)
        return self._first_words.setdefault(spots[-1], text) if manner == "repeat" else text
