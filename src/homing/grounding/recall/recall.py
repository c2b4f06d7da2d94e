"""Weighing a new request against like ones that users have corrected."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray

from homing.grounding.feedback import Feedback
from homing.grounding.recall.evidence import gather_evidence
from homing.grounding.recall.likeness import Wording
from homing.grounding.recall.network import RecallNetwork
from homing.grounding.recall.precedents import Precedent, Precedents
from homing.grounding.recall.surroundings import Surroundings
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief
from homing.navigation.planner.model import Model
from homing.navigation.trips import Request

_SAME_TURNS_LIKENESS = 0.6
_LIKENESS_TO_COUNT = 0.1, 0.4
"""Corrections count not at all, and in full, where the most like one shares this much of a request's words. Left to
itself, the network draws requests for other places toward the corrected ones."""


class Recall:
    """A site's corrections, and a model's sense of how far each carries."""

    def __init__(self, model: object = None) -> None:
        self._learned: dict[int, Precedent] = {}
        self._surroundings: WeakKeyDictionary[Memory, Surroundings] = WeakKeyDictionary()
        self._precedents: WeakKeyDictionary[Memory, Precedents] = WeakKeyDictionary()
        self.use(model)

    def use(self, model: object) -> None:
        """Weigh corrections as this model does. Only a planner has weights of its own; any other gets the shipped."""
        self._network = RecallNetwork.from_bytes(model.recall if isinstance(model, Model) else None)

    def learn(self, feedback: Feedback, embedding: NDArray[np.floating]) -> None:
        """Take in the newest feedback, with its request's sentence embedding. A bare "wrong" teaches nothing here."""
        self.forget(feedback.trip)
        if feedback.goal is not None:
            wording = Wording.of(feedback.request.text, embedding)
            self._learned[feedback.trip] = Precedent(wording, feedback.request.start, feedback.stop, feedback.goal)
            self._precedents.clear()

    def forget(self, trip: int) -> None:
        """Leave no trace of a trip's feedback."""
        if self._learned.pop(trip, None):
            self._precedents.clear()

    @torch.inference_mode()
    def revise(
        self,
        belief: Belief,
        request: Request,
        embedding: NDArray[np.floating],
        memory: Memory,
        *,
        is_route: bool = False,
    ) -> Belief:
        """The chance that each place is the goal, given the corrections too. With none, the belief is unchanged.

        So it is for a route in much the same words as a corrected one: the same turns lead elsewhere from another start
        or heading, and the network, which sees no words, would take them for an errand that is being repeated.
        """
        if not self._learned or (precedents := self._precedents_in(memory)) is None:
            return belief
        surroundings = precedents.surroundings
        wordings = [Wording.of(request.text, embedding)]
        evidence = gather_evidence(precedents, wordings, *surroundings.spread_out(belief)[:, None])
        likeness = float(evidence.best_word_likeness[0])
        weight = float(np.interp(likeness, _LIKENESS_TO_COUNT, (0, 1)))
        if weight == 0 or (is_route and likeness > _SAME_TURNS_LIKENESS):
            return belief
        probability = self._network(evidence)[0].double().exp().numpy()[surroundings.numbers(belief.places)]
        probability = weight * probability + (1 - weight) * belief.probability
        return replace(belief, probability=probability + 1e-30, is_calibrated=True)

    def _precedents_in(self, memory: Memory) -> Precedents | None:
        """The corrections whose goals have been discovered."""
        if memory not in self._surroundings or self._surroundings[memory].revision != memory.revision:
            self._surroundings[memory] = Surroundings(memory)
            self._precedents.pop(memory, None)
        if memory not in self._precedents:
            on_map = [each for each in self._learned.values() if each.goal in memory.positions]
            if on_map:
                self._precedents[memory] = Precedents(on_map, self._surroundings[memory])
        return self._precedents.get(memory)
