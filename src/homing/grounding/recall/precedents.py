"""A site's corrections, laid out on its map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from homing.grounding.recall.likeness import Wording, Wordings
from homing.grounding.recall.surroundings import Surroundings


class Precedent(NamedTuple):
    """A request, where the robot stopped, and where its user said that it should have."""

    wording: Wording
    start: str
    stop: str
    goal: str


class Precedents:
    """Oldest first. Every goal must be on the map."""

    def __init__(self, precedents: Sequence[Precedent], surroundings: Surroundings) -> None:
        wordings, *places = zip(*precedents, strict=True)
        self.surroundings, self.wordings = surroundings, Wordings(wordings)
        self.starts, stops, self.goals = map(surroundings.numbers, places)
        self.stops = np.where(stops < 0, self.goals, stops)
        self.missed = surroundings.arrival[self.goals, self.stops] == 0
        count, place_count = len(self.goals), len(surroundings.index)

        routes = self.starts * place_count + self.goals
        _, self.routes, repeats = np.unique(routes, return_inverse=True, return_counts=True)
        weights = 1 / repeats[self.routes]  # a route counts once, however often it was asked for
        self.goals_at = np.bincount(self.goals, weights, place_count).astype(np.float32)
        self.misses_at = np.bincount(self.stops, weights * self.missed, place_count).astype(np.float32)
        self.goals_near, self.misses_near = self.goals_at @ surroundings.arrival, self.misses_at @ surroundings.arrival
        self._shares = csr_array((weights.astype(np.float32), self.goals, np.arange(count + 1)), (count, place_count))

    def mean_near(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """From values for each correction to their mean over those that lead near each place."""
        return values @ self._shares @ self.surroundings.arrival / (self.goals_near + 0.5)
