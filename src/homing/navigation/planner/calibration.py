"""Turning the network's belief into the chance of having arrived."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Calibration:
    on_known_map: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept from the log-odds of the belief to those of success."""
    after_exploring: tuple[float, float] = (1.0, 0.0)
    after_recall: tuple[float, float] = (1.0, 0.0)
    """Recall gives chances of its own. A site that adapts corrects them by its held-out requests."""
    instruction_weights: tuple[float, ...] = ()
    """A logistic regression on the sentence embedding, its intercept last, that tells instructions from other text."""

    def confidence(self, mass: float, *, explored: bool, recalled: bool = False) -> float:
        """The chance of having arrived, from the belief that a stop serves."""
        slope, intercept = self.after_exploring if explored else self.after_recall if recalled else self.on_known_map
        return 1 / (1 + math.exp(-slope * log_odds(mass) - intercept))

    def instruction_chance(self, embedding: Tensor) -> float:
        if not self.instruction_weights:
            return 1.0
        weights = torch.tensor(self.instruction_weights)
        return float((embedding @ weights[:-1] + weights[-1]).sigmoid())


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
