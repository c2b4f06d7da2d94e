"""Simulated sites: some of a building's requests are corrected, and others are then asked.

Each tuple below holds the values that a site may draw. They were chosen on buildings from R2R's training split.
"""

import math
import random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from homing.grounding.recall.evidence import Evidence, gather_evidence
from homing.grounding.recall.precedents import Precedent, Precedents
from homing.learning.recall.records import Records

_REQUESTS = 32
_LEAST_CORRECTED_SHARE = 0.003
_NEW_PLACE_SHARES = 0.35, 0.95
"""The chance that a site is asked only for places that nobody corrected: if all routes share a goal, and if none do."""
_WRONG_SHARES = (0, 0, 0, 0.05, 0.2)
_MOVED_SHARES = (0, 0, 0, 0, 0.15)
"""Of the destinations, those whose older corrections lead somewhere else."""
_MISS_SHARES_KEPT = (1, 1, 0.6, 0.3)
_RECALLED_SHARES = (0, 0.3, 0.6)
_BELIEF_POWERS = (1, 1, 1.3)
"""A navigator is too sure of wordings that it never met."""


class Trial(NamedTuple):
    """Some requests at a simulated site, and their answers."""

    evidence: Evidence
    goals: Tensor  # [request]
    arrival: Tensor  # [request, place]


def simulate_site(records: Records, rng: random.Random) -> Trial | None:
    """No request shares its route with a correction. None when the records are too few for that."""
    asked, others = _split(records, _with_fewer_misses(records, rng), rng)
    if not asked or not others:
        return None
    asked = rng.sample(asked, min(_REQUESTS, len(asked)))
    corrected = rng.sample(others, math.ceil(len(others) * _LEAST_CORRECTED_SHARE ** (rng.random() ** 2.5)))
    given = _with_recalled_stops([records.precedents[row] for row in corrected], rng)
    known = Precedents(_with_faults(given, list(records.surroundings.index), rng), records.surroundings)

    probability, route_m = records.beliefs[asked].swapaxes(0, 1)
    probability = probability ** rng.choice(_BELIEF_POWERS)
    wordings = [records.precedents[row].wording for row in asked]
    evidence = gather_evidence(known, wordings, probability / probability.sum(1, keepdims=True), route_m)
    goals = records.surroundings.numbers([records.precedents[row].goal for row in asked])
    return Trial(evidence, torch.from_numpy(goals), torch.from_numpy(records.surroundings.arrival[goals].toarray()))


def _with_fewer_misses(records: Records, rng: random.Random) -> list[int]:
    """The rows to use, as with a better navigator or clearer users."""
    share, (_, _, stops, goals) = rng.choice(_MISS_SHARES_KEPT), zip(*records.precedents, strict=True)
    arrived = records.surroundings.arrival[records.surroundings.numbers(goals), records.surroundings.numbers(stops)]
    chances = np.where(np.equal(stops, goals), 1, np.where(arrived, share**0.7, share))
    return [row for row, chance in enumerate(chances) if rng.random() < chance]


def _split(records: Records, rows: list[int], rng: random.Random) -> tuple[list[int], list[int]]:
    """The rows to ask, and those that may be corrected."""
    routes = {row: (records.precedents[row].start, records.precedents[row].goal) for row in rows}
    variety = len({goal for _, goal in routes.values()}) / max(len(set(routes.values())), 1)
    is_new_place = rng.random() < np.interp(variety, (0, 1), _NEW_PLACE_SHARES)
    groups = {row: route[1:] if is_new_place else route for row, route in routes.items()}
    distinct = list(dict.fromkeys(groups.values()))
    asked = set(rng.sample(distinct, math.ceil(len(distinct) * rng.uniform(0.1, 0.3))))
    return [row for row in rows if groups[row] in asked], [row for row in rows if groups[row] not in asked]


def _with_recalled_stops(corrected: list[Precedent], rng: random.Random) -> list[Precedent]:
    """Where users correct trip by trip, the robot gets to many goals by recalling earlier corrections."""
    share, first_to = rng.choice(_RECALLED_SHARES), {each.goal: each for each in reversed(corrected)}
    return [
        each._replace(stop=each.goal) if each is not first_to[each.goal] and rng.random() < share else each
        for each in corrected
    ]


def _with_faults(corrected: list[Precedent], places: list[str], rng: random.Random) -> list[Precedent]:
    """Some corrections are slips, and some are out of date."""
    wrong_share, moved_share = rng.choice(_WRONG_SHARES), rng.choice(_MOVED_SHARES)
    last_to = {each.goal: number for number, each in enumerate(corrected)}
    moves = {
        goal: (rng.choice(places), rng.uniform(0, last)) for goal, last in last_to.items() if rng.random() < moved_share
    }

    def as_given(number: int, goal: str) -> str:
        if rng.random() < wrong_share:
            return rng.choice(places)
        earlier_place, moved_at = moves.get(goal, (goal, 0))
        return earlier_place if number < moved_at else goal

    return [each._replace(goal=as_given(number, each.goal)) for number, each in enumerate(corrected)]
