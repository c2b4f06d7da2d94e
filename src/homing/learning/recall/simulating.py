"""Simulated sites: some of a building's requests are corrected, and others are then asked."""

import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from homing.grounding.recall.evidence import Evidence, Precedent, Precedents
from homing.learning.recall.records import Records


@dataclass(frozen=True, kw_only=True)
class SimulationConfig:
    """How simulated sites differ from one another."""

    requests: int = 32
    new_place_share: float = 0.35
    """Of the sites, those that are asked only for places that nobody corrected."""
    least_corrected_share: float = 0.003
    wrong_shares: tuple[float, ...] = (0, 0, 0, 0.05, 0.2)
    moved_shares: tuple[float, ...] = (0, 0, 0, 0.15)
    """Of the destinations, those that used to be somewhere else."""
    sharpness: tuple[float, ...] = (0, 0.7, 1, 1, 1, 1, 1, 1.3, 1.3, 1.6)
    """Powers of the belief. A navigator is too sure of wordings that it never met, and DUET has no belief at all."""


class Trial(NamedTuple):
    """Some requests at a simulated site, and their answers."""

    evidence: Evidence
    goals: Tensor  # [request]
    arrival: Tensor  # [request, place]


def simulate_site(records: Records, config: SimulationConfig, rng: random.Random) -> Trial | None:
    """No request shares its route with a correction. None when the records are too few for that."""
    is_new_place = rng.random() < config.new_place_share
    groups = [each.goal if is_new_place else (each.start, each.goal) for each in records.precedents]
    distinct = list(dict.fromkeys(groups))
    asked_groups = set(rng.sample(distinct, math.ceil(len(distinct) * rng.uniform(0.1, 0.3))))
    goals = records.surroundings.numbers([each.goal for each in records.precedents])
    is_reachable = np.isfinite(records.beliefs[np.arange(len(goals)), 1, goals])
    asked = [row for row, group in enumerate(groups) if group in asked_groups and is_reachable[row]]
    others = [each for each, group in zip(records.precedents, groups, strict=True) if group not in asked_groups]
    if not asked or not others:
        return None
    asked = rng.sample(asked, min(config.requests, len(asked)))
    corrected = rng.sample(others, math.ceil(len(others) * config.least_corrected_share ** (rng.random() ** 2.5)))
    precedents = Precedents(
        _with_faults(corrected, list(records.surroundings.index), config, rng), records.surroundings
    )

    probability, route_m = records.beliefs[asked].swapaxes(0, 1)
    probability = probability ** rng.choice(config.sharpness) * np.isfinite(route_m)
    wordings = [records.precedents[row].wording for row in asked]
    evidence = precedents.evidence(wordings, probability / probability.sum(1, keepdims=True), route_m)
    arrival = records.surroundings.arrival[goals[asked]].toarray()
    return Trial(evidence, torch.from_numpy(goals[asked]), torch.from_numpy(arrival))


def _with_faults(
    corrected: list[Precedent], places: list[str], config: SimulationConfig, rng: random.Random
) -> list[Precedent]:
    """Some corrections are slips, and some are out of date."""
    wrong_share, moved_share = rng.choice(config.wrong_shares), rng.choice(config.moved_shares)
    last_to = {each.goal: number for number, each in enumerate(corrected)}
    moves = {goal: (rng.choice(places), rng.uniform(0, last)) for goal, last in last_to.items()}
    moves = {goal: move for goal, move in moves.items() if rng.random() < moved_share}

    def as_given(number: int, goal: str) -> str:
        if rng.random() < wrong_share:
            return rng.choice(places)
        earlier_place, moved_at = moves.get(goal, (goal, 0))
        return earlier_place if number < moved_at else goal

    return [each._replace(goal=as_given(number, each.goal)) for number, each in enumerate(corrected)]
