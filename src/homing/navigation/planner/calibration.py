"""Turning the network's belief into the chance of having arrived."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Calibration:
    on_known_map: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept from the log-odds of the belief to those of success."""
    after_exploring: tuple[float, float] = (1.0, 0.0)
    after_recall: tuple[float, float] = (1.0, 0.0)
    """Recall gives chances of its own. A site that adapts corrects them by its held-out requests."""

    def confidence(self, mass: float, *, explored: bool, recalled: bool = False) -> float:
        """The chance of having arrived, from the belief that a stop serves."""
        slope, intercept = self.after_exploring if explored else self.after_recall if recalled else self.on_known_map
        return 1 / (1 + math.exp(-slope * log_odds(mass) - intercept))


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
