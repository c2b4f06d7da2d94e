"""The one place where the reader's and the linker's chances become the chance that a whole answer is right."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from homing.grounding.legs import MOST_CONFIDENCE, Outcome
from homing.navigation.planner.calibration import log_odds


class Chances(NamedTuple):
    read: float
    """That a trip was asked for, with these words for its stops."""
    linked: float
    """That those words mean these places."""
    is_by_name: bool
    """The navigator, which is calibrated on its own, had no part in it."""
    is_borne_out: bool = False
    """The stops' words are those of names on the map."""

    @classmethod
    def of(cls, reading_chance: float, outcomes: Sequence[Outcome]) -> "Chances":
        if all(each.grounds == "ruling" for each in outcomes):
            return cls(1.0, MOST_CONFIDENCE, is_by_name=False)
        return cls(
            reading_chance,
            math.prod(each.stop.confidence for each in outcomes),
            all(each.grounds != "navigator" for each in outcomes),
            all(each.link.is_borne_out for each in outcomes),
        )


class Calibration(NamedTuple):
    """The reader has not seen the whole map. Words that name a place there are a request more often than it thinks.

    The linker's chance is left alone, so that near misses and places that fit equally stay in doubt.
    """

    slope: float = 1.0
    shift: float = 0.0
    shift_if_borne_out: float = 0.0

    def confidence(self, chances: Chances) -> float:
        read = chances.read
        if chances.is_by_name:
            shift = self.shift_if_borne_out if chances.is_borne_out else self.shift
            read = 1 / (1 + math.exp(-self.slope * log_odds(read) - shift))
        return min(read * chances.linked, MOST_CONFIDENCE)
