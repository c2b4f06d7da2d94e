"""What a site's corrections say about some requests, as the numbers that recall's network reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from homing.grounding.recall.likeness import Wording, Wordings
from homing.grounding.recall.surroundings import Surroundings

NEIGHBOURS = 32
"""The corrections most like a request are weighed one by one. The rest count only in sums."""
REQUEST_FEATURES, NEIGHBOUR_FEATURES, PLACE_FEATURES = 15, 18, 12
_LEAST_BELIEF = 1e-5
_RIDGE = 0.3
_START_SCALES_M = (1.0, 5.0, 15.0)

Floats = NDArray[np.float32]


class Precedent(NamedTuple):
    """A request, and the goal that a user gave for it."""

    wording: Wording
    start: str
    goal: str


class Evidence(NamedTuple):
    """All that the network is told of some requests at one site."""

    requests: Tensor  # [request, feature]
    neighbours: Tensor  # [request, neighbour, feature]
    places: Tensor  # [request, place, feature]
    log_belief: Tensor  # [request, place]
    is_reachable: Tensor  # [request, place]
    goal_of_neighbour: Tensor  # [request, neighbour], a row of `nearness`
    nearness: Tensor  # [goal, kind, place]: being the goal, arriving at it, and being about a room from it


class Precedents:
    """A site's corrections, oldest first, on its map. Every goal must be on that map."""

    def __init__(self, precedents: Sequence[Precedent], surroundings: Surroundings) -> None:
        wordings, starts, goals = zip(*precedents, strict=True)
        self.surroundings, self._wordings = surroundings, Wordings(wordings)
        self._starts, self._goals = surroundings.numbers(starts), surroundings.numbers(goals)
        count, places = len(goals), len(surroundings.index)
        self._at_goal = csr_array((np.ones(count, np.float32), self._goals, np.arange(count + 1)), (count, places))
        _, self._routes, repeats = np.unique(
            self._starts * places + self._goals, return_inverse=True, return_counts=True
        )
        self._count_at = np.bincount(self._goals, 1 / repeats[self._routes], places).astype(np.float32)
        self._count_near = self._count_at @ surroundings.arrival

    def evidence(self, wordings: Sequence[Wording], probability: Floats, route_m: Floats) -> Evidence:
        """For requests with the navigator's belief and the length of the route to each place, both [request, place]."""
        asked = Wordings(wordings, weighed_as=self._wordings)
        all_cosines = self._wordings.cosines(asked)
        # Among corrections that are equally alike, the newest are kept.
        rank = all_cosines.sum(0) + np.linspace(0, 1e-4, len(self._goals))
        rows = np.sort(torch.from_numpy(rank).topk(min(NEIGHBOURS, len(self._goals))).indices.numpy())
        cosines, among = np.take_along_axis(all_cosines, rows[None], 2), self._wordings.cosines_among(rows)
        goals, goal_of = np.unique(self._goals[rows], return_inverse=True)
        goal_of, nearness = goal_of.reshape(rows.shape), self._nearness(goals)
        same_goal = nearness[:, 1, goals][goal_of[:, :, None], goal_of[:, None, :]]

        ridge_weights = np.linalg.solve(_kernel(among) + _RIDGE * np.eye(rows.shape[1]), _kernel(cosines)[..., None])
        ridge_weights = ridge_weights[..., 0]
        belief_near = probability @ self.surroundings.arrival
        attention = _softmax(6 * cosines.sum(0))
        other_route = self._routes[rows][:, :, None] != self._routes[rows][:, None, :]
        agreement, is_superseded = _agreement(among, same_goal, other_route)
        chance_agreement = self._count_at @ self._count_near / self._count_at.sum() ** 2
        start_m = np.where(self._starts[rows] < 0, np.inf, np.take_along_axis(route_m, self._starts[rows], 1))
        mean, best = all_cosines.mean(2), cosines.max(2)
        neighbours = [
            *cosines,
            *(2 * (cosines - best[..., None])),
            *(2 * (cosines - mean[..., None])),
            *(3 * ridge_weights),
            *(np.exp(-start_m / scale_m) for scale_m in _START_SCALES_M),
            np.take_along_axis(_log(belief_near), self._goals[rows], 1) / 5,
            np.log1p(self._count_near[self._goals[rows]]) / 3,
            np.log1p(self._wordings.word_counts[rows]) - 2.5,
            agreement,
            is_superseded,
            np.log((~other_route).sum(2)),
            np.einsum("rij,rj->ri", same_goal, attention),
        ]
        requests = [
            *best,
            *mean,
            *(ridge_weights * _kernel(cosines)).sum(2),  # how much of the request the corrections explain
            (attention * agreement).sum(1),
            (attention * np.take_along_axis(belief_near, self._goals[rows], 1)).sum(1),
            np.full(len(rows), np.log(chance_agreement) / 2 + 1),
            (same_goal * other_route).sum((1, 2)) / (other_route.sum((1, 2)) + 10) * 3,
            belief_near.max(1),
            -(probability * _log(probability)).sum(1) / 3,
            np.log1p(asked.word_counts) - 2.5,
            np.full(len(rows), np.log(len(self._goals)) / 3 - 1),
            (self._count_near > 0) @ np.isfinite(route_m).T.astype(np.float32) / np.isfinite(route_m).sum(1),
        ]
        arrival = nearness[goal_of, 1]
        places = [
            _log(probability) / 5,
            _log(belief_near) / 5,
            belief_near,
            np.log1p(self._count_at) / 2,
            np.log1p(self._count_near) / 3,
            self._count_near > 0,
            *(cosines[..., None] * arrival).max(2),
            *(2 * (ridge_weights[:, :, None] @ arrival)[:, :, 0]),
            *(4 * self._mean_near(each) for each in all_cosines - mean[..., None]),
        ]
        return Evidence(
            *(_stacked(features) for features in (requests, neighbours, places)),
            torch.from_numpy(_log(probability)),
            torch.from_numpy(np.isfinite(route_m)),
            torch.from_numpy(goal_of),
            torch.from_numpy(nearness),
        )

    def _nearness(self, goals: NDArray[np.int64]) -> Floats:
        arrival, closeness = (
            each[goals].toarray() for each in (self.surroundings.arrival, self.surroundings.closeness)
        )
        return np.stack([goals[:, None] == np.arange(arrival.shape[1]), arrival, closeness], 1)

    def _mean_near(self, values: Floats) -> Floats:
        """From a value for each correction to its mean over those that lead near each place."""
        return values @ self._at_goal @ self.surroundings.arrival / (self._count_near + 1)


def _kernel(cosines: Floats) -> Floats:
    """Sentence embeddings are all somewhat alike, so their cosine is sharpened."""
    return np.stack([np.exp(3 * (cosines[0] - 1)), cosines[1]])


def _agreement(among: Floats, same_goal: Floats, other_route: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """For each neighbour, how far the others like it share its goal, and how far like, newer ones contradict it.

    Vague words and slips have little agreement.
    """
    likeness = np.exp(5 * (among.sum(0) - 2)) * other_route
    agreement = (likeness * (2 * same_goal - 1)).sum(2) / (likeness.sum(2) + 0.005)
    return agreement, np.triu(likeness * (1 - same_goal)).max(2)


def _log(probability: Floats) -> Floats:
    return np.log(probability + _LEAST_BELIEF)


def _softmax(values: Floats) -> Floats:
    odds = np.exp(values)
    return odds / odds.sum(-1, keepdims=True)


def _stacked(features: Sequence[NDArray[np.generic]]) -> Tensor:
    return torch.from_numpy(np.stack(np.broadcast_arrays(*features), -1, dtype=np.float32))
