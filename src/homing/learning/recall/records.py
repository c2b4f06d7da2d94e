"""Requests with known goals, and what a planner believed of each: all that simulating a site needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from homing.grounding.recall.likeness import Wording
from homing.grounding.recall.precedents import Precedent
from homing.grounding.recall.surroundings import Surroundings
from homing.language.encoder import EncodedText, load_encoder
from homing.learning.planner.lessons import encode_in_bulk
from homing.learning.planner.optimising import logits_of
from homing.navigation.episodes import Episode
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import EXACTNESS, Belief
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights
from homing.navigation.trips import Request
from homing.world.building import Building

_PLACES_PER_BATCH = 2000


@dataclass(frozen=True)
class Records:
    """One building's requests."""

    surroundings: Surroundings
    precedents: list[Precedent]
    beliefs: NDArray[np.float32]  # [request, probability or route length, place]

    @classmethod
    def of(cls, network: RouteNetwork, building: Building, episodes: Sequence[Episode]) -> "Records":
        """Ask a network about each episode, on the known map."""
        episodes = sorted(episodes, key=lambda episode: len(episode.text))  # so that little of a batch is padding
        encoder, memory = load_encoder(), Memory.of(building)
        texts, surroundings = encode_in_bulk(encoder, [episode.text for episode in episodes]), Surroundings(memory)
        chart = Chart(memory, Sights(encoder, torch.bfloat16, len(building.places)))
        beliefs = beliefs_of(network, chart, [episode.request() for episode in episodes], texts)
        spread = np.array([surroundings.spread_out(belief) for belief in beliefs])
        places, worth = list(surroundings.index), spread[:, 0] @ surroundings.arrival + EXACTNESS * spread[:, 0]
        precedents = [
            Precedent(Wording.of(episode.text, text.embedding.numpy()), episode.start, places[stop], episode.goal)
            for episode, text, stop in zip(episodes, texts, worth.argmax(1), strict=True)
        ]
        return cls(surroundings, precedents, spread)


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
