"""Which places of a memory lie near each other."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief
from homing.navigation.trips import SUCCESS_RADIUS_M

_ROOM_RADIUS_M = 6.0


class Surroundings:
    """A memory's places, numbered, as they were at one revision."""

    def __init__(self, memory: Memory) -> None:
        self.revision = memory.revision
        self.index = {place: number for number, place in enumerate(memory.positions)}
        around = [memory.around(place, _ROOM_RADIUS_M) for place in self.index]
        columns = np.array([self.index[place] for each in around for place in each], dtype=np.int32)
        apart_m = np.array([metres for each in around for metres in each.values()], dtype=np.float32)
        row_starts = np.cumsum([0, *map(len, around)], dtype=np.int32)

        def matrix(values: NDArray[np.generic]) -> csr_array:
            return csr_array((values.astype(np.float32), columns, row_starts), (len(around), len(around)))

        self.arrival = matrix(apart_m < SUCCESS_RADIUS_M)
        """[goal, place]: 1 where stopping at the place counts as reaching the goal."""
        self._closeness = matrix(1 - apart_m / _ROOM_RADIUS_M)

    def numbers(self, places: Sequence[str]) -> NDArray[np.int64]:
        """Each place's number, or -1 for one that is not in the memory."""
        return np.array([self.index.get(place, -1) for place in places], dtype=np.int64)

    def nearness(self, spots: NDArray[np.int64]) -> NDArray[np.float32]:
        """[spot, kind, place]: being the spot, counting as arrival there, and a closeness that fades over a room."""
        is_spot = spots[:, None] == np.arange(len(self.index))
        return np.stack([is_spot, self.arrival[spots].toarray(), self._closeness[spots].toarray()], 1)

    def spread_out(self, belief: Belief) -> NDArray[np.float32]:
        """A belief's probability and route length at every place. Those out of its reach are infinitely far."""
        values = np.repeat(np.array([[0], [np.inf]], dtype=np.float32), len(self.index), axis=1)
        values[:, self.numbers(belief.places)] = belief.probability, belief.route_m
        return values
