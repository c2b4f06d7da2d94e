"""Weighing a new request against similar ones that users have corrected."""

import math
from array import array
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from homing.language.wording import Wording
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief
from homing.navigation.trips import SUCCESS_RADIUS_M

# Chosen on REVERIE's training requests, to gain on new routes without losing on places never corrected.
_BIAS, _MEANING, _SHARED_WORDS, _SHARED_DESTINATION = -3.9, 5.7, 5.0, 3.4
"""The log of two requests' likeness is linear in the cosines of their embeddings, words and destination words."""
_SUPPORT_POWER, _CROWDING = 1.2, 3.2
_MODEL_DOUBT = 1e-3
_SUPPORT_FOR_EXACT_PLACE = 1e4


class Recall:
    """A place gains from corrections to it that resemble the request, and loses from those that do not.

    A place that no correction names keeps the model's odds. That is what stops popular destinations from drawing in
    requests for places that were never corrected.
    """

    def __init__(self) -> None:
        self._row_of_trip: dict[int, int] = {}
        self._embeddings, self._goal_of_row, self._standing = array("f"), array("q"), array("b")
        self._words, self._destinations, self._owners = _WordSets(), _WordSets(), _WordSets()
        self._goals: dict[str, int] = {}
        self._surroundings: dict[str, list[str]] = {}
        self._revision = -1

    def add(self, trip: int, wording: Wording, embedding: NDArray[np.floating], goal: str) -> None:
        self._row_of_trip[trip] = len(self._standing)
        self._standing.append(True)
        self._embeddings.frombytes(embedding.astype(np.float32).tobytes())
        self._goal_of_row.append(self._goals.setdefault(goal, len(self._goals)))
        self._words.add(wording.words)
        self._destinations.add(wording.destination)
        self._owners.add(wording.rare_words if wording.is_owned else frozenset())

    def remove(self, trip: int) -> None:
        if trip in self._row_of_trip:
            self._standing[self._row_of_trip.pop(trip)] = False

    def revise(self, belief: Belief, wording: Wording, embedding: NDArray[np.floating], memory: Memory) -> Belief:
        if not self._row_of_trip:
            return belief
        standing = np.array(self._standing, dtype=bool)
        embeddings = np.frombuffer(self._embeddings, np.float32).reshape(len(standing), -1)
        likeness = np.exp(
            _BIAS
            + _MEANING * np.einsum("ij,j", embeddings, embedding)  # not `@`, whose threads would fight PyTorch's
            + _SHARED_WORDS * self._words.similarity(wording.words, standing)
            + _SHARED_DESTINATION * self._destinations.similarity(wording.destination, standing)
        )
        # Ben's office is not Ana's, however alike the two sound.
        relevant = standing & self._owners.within(wording.words)
        if wording.is_owned:
            relevant &= self._words.holding(wording.rare_words)
        goal_of_row = np.array(self._goal_of_row)[relevant]
        support = np.bincount(goal_of_row, likeness[relevant], len(self._goals))
        count = np.bincount(goal_of_row, minlength=len(self._goals))

        near, at_goal = self._near(belief, memory)
        nearby_support = support @ near
        probability = (belief.probability + _MODEL_DOUBT / len(belief.places)) * (1 + nearby_support) ** _SUPPORT_POWER
        probability /= 1 + _CROWDING * (count @ near)
        # What a place owes to a very similar correction next door goes to the corrected place itself.
        pull, owed = support**2 / (support + _SUPPORT_FOR_EXACT_PLACE), probability / (1 + nearby_support)
        probability += (pull * (near @ owed)) @ at_goal - owed * (pull @ near)
        return replace(belief, probability=probability / probability.sum())

    def _near(self, belief: Belief, memory: Memory) -> tuple[csr_array, csr_array]:
        """For each corrected goal, [goal, place]: which places count as arriving there, and which one it is."""
        if self._revision != memory.revision:
            self._surroundings, self._revision = {}, memory.revision
        near, at_goal = [], []
        for goal, number in self._goals.items():
            if goal in belief.index:
                if goal not in self._surroundings:
                    self._surroundings[goal] = list(memory.around(goal, SUCCESS_RADIUS_M))
                near += [(number, belief.index[place]) for place in self._surroundings[goal] if place in belief.index]
                at_goal.append((number, belief.index[goal]))

        def matrix(pairs: list[tuple[int, int]]) -> csr_array:
            cells = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
            return csr_array((np.ones(len(pairs)), tuple(cells)), shape=(len(self._goals), len(belief.places)))

        return matrix(near), matrix(at_goal)


class _WordSets:
    """A growing list of word sets, which are all compared with another at once."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._words, self._rows, self._count = array("q"), array("q"), 0

    def add(self, words: frozenset[str]) -> None:
        self._words.extend(self._numbers.setdefault(word, len(self._numbers)) for word in sorted(words))
        self._rows.extend([self._count] * len(words))
        self._count += 1

    def similarity(self, words: frozenset[str], standing: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Cosines, in which a word weighs more the fewer sets hold it."""
        numbers, asked, sets = np.array(self._words), self._marks(words), standing.sum() + 10
        holders = np.bincount(numbers, standing[np.array(self._rows)], len(self._numbers))
        weight = np.log(sets / (holders + 1)) ** 2
        own_weight = weight @ asked + (len(words) - asked.sum()) * math.log(sets) ** 2
        return self._total(weight * asked) / np.sqrt(self._total(weight) * own_weight + 1e-9)

    def within(self, words: frozenset[str]) -> NDArray[np.bool_]:
        return self._total(1 - self._marks(words)) == 0

    def holding(self, words: frozenset[str]) -> NDArray[np.bool_]:
        return self._total(self._marks(words)) == len(words)

    def _marks(self, words: frozenset[str]) -> NDArray[np.float64]:
        marks = np.zeros(len(self._numbers))
        marks[[self._numbers[word] for word in words if word in self._numbers]] = 1
        return marks

    def _total(self, value_of_word: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(np.array(self._rows), value_of_word[np.array(self._words)], self._count).astype(float)
