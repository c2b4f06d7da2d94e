"""What a site's corrections say about some requests, as the numbers that recall's network reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from torch import Tensor

from homing.grounding.recall.likeness import Wording, Wordings
from homing.grounding.recall.precedents import Precedents

REQUEST_FEATURES, NEIGHBOUR_FEATURES, PLACE_FEATURES = 17, 20, 13
_NEIGHBOURS = 32
"""The corrections most like a request are weighed one by one. The rest count only in sums."""
_LEAST_BELIEF = 1e-5
_RIDGE = 0.3
_START_SCALES_M = (1.0, 5.0, 15.0)

Floats = NDArray[np.float32]


class Evidence(NamedTuple):
    """All that the network is told of some requests at one site. Features are scaled to be about 1 in size."""

    requests: Tensor  # [request, feature]
    neighbours: Tensor  # [request, neighbour, feature]
    places: Tensor  # [request, place, feature]; the first is a fifth of the log of the belief near the place
    log_belief: Tensor  # [request, place]
    is_reachable: Tensor  # [request, place]
    spots: Tensor  # [request, neighbour, its goal or its stop], a row of `nearness`
    nearness: Tensor  # [spot, kind, place]: being the spot, counting as arrival there, and being about a room from it

    @property
    def best_word_likeness(self) -> Tensor:
        """For each request, the cosine of its words with those of the most like correction."""
        return self.requests[:, 1]


def gather_evidence(known: Precedents, wordings: Sequence[Wording], probability: Floats, route_m: Floats) -> Evidence:
    """For requests with the navigator's belief and the length of the route to each place, both [request, place]."""
    case = _Case(known, Wordings(wordings, weighed_as=known.wordings), probability, route_m)
    features = (_stacked(each) for each in (case.of_requests(), case.of_neighbours(), case.of_places()))
    return Evidence(
        *features, *map(torch.from_numpy, (_log(probability), case.is_reachable, case.spots, case.nearness))
    )


class _Case:
    """Some requests, and the corrections most like each. Likeness is of two kinds: of meaning, and of words."""

    def __init__(self, known: Precedents, asked: Wordings, probability: Floats, route_m: Floats) -> None:
        self._known, self._asked, self._probability, self._route_m = known, asked, probability, route_m
        self.is_reachable, self._belief_near = np.isfinite(route_m), probability @ known.surroundings.arrival
        self._all_cosines = known.wordings.cosines(asked)  # [kind, request, correction]
        newest_first = self._all_cosines.sum(0) + np.linspace(0, 1e-4, len(known.goals))
        rows = self._rows = np.sort(torch.from_numpy(newest_first).topk(min(_NEIGHBOURS, len(known.goals)))[1].numpy())
        self._cosines = np.take_along_axis(self._all_cosines, rows[None], 2)  # [kind, request, neighbour]
        self._mean, self._best = self._all_cosines.mean(2, keepdims=True), self._cosines.max(2, keepdims=True)
        self._attention = softmax(6 * self._cosines.sum(0), axis=1)

        places, spots = np.unique(np.stack([known.goals[rows], known.stops[rows]], -1), return_inverse=True)
        self.spots, self.nearness = spots.reshape(*rows.shape, 2), known.surroundings.nearness(places)
        self._arrival = self.nearness[self.spots[..., 0], 1]  # [request, neighbour, place]
        self._same_goal = np.take_along_axis(self._arrival, known.goals[rows][:, None], 2)
        self._other_route = known.routes[rows][:, :, None] != known.routes[rows][:, None]

        among = known.wordings.cosines_among(rows)  # [kind, request, neighbour, neighbour]
        # Kernel ridge regression gives the weight to the neighbours that say what no others do.
        ridged = _kernel(among) + _RIDGE * np.eye(rows.shape[1], dtype=np.float32)
        self._ridge_weights = np.linalg.solve(ridged, _kernel(self._cosines)[..., None])[..., 0]
        self._kinship = np.exp(5 * (among.sum(0) - 2)) * self._other_route
        # Like requests disagree on the goal where their words are vague, or where one of them is a slip.
        self._agreement = (self._kinship * (2 * self._same_goal - 1)).sum(2) / (self._kinship.sum(2) + 0.005)

    def of_requests(self) -> list[ArrayLike]:
        known, attention = self._known, self._attention
        agreement_by_chance = known.goals_at @ known.goals_near / known.goals_at.sum() ** 2
        return [
            *self._best[..., 0],
            *self._mean[..., 0],
            *(self._ridge_weights * _kernel(self._cosines)).sum(2),  # how much of the request the neighbours explain
            (attention * self._agreement).sum(1),
            (attention * self._belief_near_the(known.goals)).sum(1),
            3 * (self._same_goal * self._other_route).sum((1, 2)) / (self._other_route.sum((1, 2)) + 10),
            np.log(agreement_by_chance) / 2 + 1,
            (attention * (2 * known.missed[self._rows] - 1)).sum(1),
            2 * (2 * known.missed[self._rows] - 1).sum(1) / (self._rows.shape[1] + 4),
            self._belief_near.max(1),
            -(self._probability * _log(self._probability)).sum(1) / 3,
            np.log1p(self._asked.word_counts) - 2.5,
            np.log(known.goals_at.sum()) / 3 - 1,
            (self.is_reachable & (known.goals_near > 0)).sum(1) / self.is_reachable.sum(1),
        ]

    def of_neighbours(self) -> list[ArrayLike]:
        known, rows = self._known, self._rows
        start_m = np.where(known.starts[rows] < 0, np.inf, np.take_along_axis(self._route_m, known.starts[rows], 1))
        return [
            *self._cosines,
            *(2 * (self._cosines - self._best)),
            *(2 * (self._cosines - self._mean)),
            *(3 * self._ridge_weights),
            *(np.exp(-start_m / scale_m) for scale_m in _START_SCALES_M),
            _log(self._belief_near_the(known.goals)) / 5,
            known.missed[rows],
            known.missed[rows] * self._belief_near_the(known.stops),  # the navigator is making the same mistake
            np.log1p(known.goals_near[known.goals[rows]]) / 3,
            np.log1p(known.wordings.word_counts[rows]) - 2.5,
            self._agreement,
            np.triu(self._kinship * (1 - self._same_goal)).max(2),  # a like, newer correction contradicts it
            np.log((~self._other_route).sum(2)),
            np.einsum("rij,rj->ri", self._same_goal, self._attention),
        ]

    def of_places(self) -> list[ArrayLike]:
        known = self._known
        return [
            _log(self._belief_near) / 5,
            self._belief_near,
            *np.log1p([known.goals_at, known.goals_near, known.misses_at, known.misses_near]),
            known.goals_near > 0,
            *(self._cosines[..., None] * self._arrival).max(2),
            *(2 * (self._ridge_weights[:, :, None] @ self._arrival)[:, :, 0]),
            *(4 * known.mean_near(each) for each in self._all_cosines - self._mean),
        ]

    def _belief_near_the(self, places: NDArray[np.int64]) -> Floats:
        return np.take_along_axis(self._belief_near, places[self._rows], 1)


def _kernel(cosines: Floats) -> Floats:
    """Sentence embeddings are all somewhat alike, so their cosine is sharpened."""
    return np.stack([np.exp(3 * (cosines[0] - 1)), cosines[1]])


def _log(probability: Floats) -> Floats:
    return np.log(probability + _LEAST_BELIEF)


def _stacked(features: Sequence[ArrayLike]) -> Tensor:
    return torch.from_numpy(np.stack(np.broadcast_arrays(*features), -1, dtype=np.float32))
