"""Requests with known goals, and what a planner believed of each: all that simulating a site needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from homing.grounding.recall.evidence import Precedent
from homing.grounding.recall.likeness import Wording
from homing.grounding.recall.surroundings import Surroundings
from homing.language.encoder import EncodedText
from homing.learning.planner.optimising import logits_of
from homing.navigation.planner.belief import Belief
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.trips import Request

_PLACES_PER_BATCH = 2000


@dataclass(frozen=True)
class Records:
    """One building's requests."""

    surroundings: Surroundings
    precedents: list[Precedent]
    beliefs: NDArray[np.float32]  # [request, probability or route length, place]

    @classmethod
    def of(
        cls, network: RouteNetwork, chart: Chart, goals: Sequence[tuple[Request, str]], texts: Sequence[EncodedText]
    ) -> "Records":
        """Ask a network about each request. `texts` are the requests, encoded."""
        surroundings = Surroundings(chart.memory)
        precedents = [
            Precedent(Wording.of(request.text, text.embedding.numpy()), request.start, goal)
            for (request, goal), text in zip(goals, texts, strict=True)
        ]
        beliefs = beliefs_of(network, chart, [request for request, _ in goals], texts)
        return cls(surroundings, precedents, np.array([surroundings.spread_out(belief) for belief in beliefs]))


@torch.no_grad()
def beliefs_of(
    network: RouteNetwork, chart: Chart, requests: Sequence[Request], texts: Sequence[EncodedText]
) -> Iterator[Belief]:
    """What a network believes of many requests, which is quicker than asking one at a time."""
    size = max(1, _PLACES_PER_BATCH // len(chart.memory.positions))
    for first in range(0, len(requests), size):
        trees = [chart.tree(request.start, request.heading_deg) for request in requests[first : first + size]]
        logits = logits_of(network, chart.sights, texts[first : first + size], [[tree] for tree in trees])
        yield from map(Belief.from_logits, trees, logits.mean(0))
