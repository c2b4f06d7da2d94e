"""What a flight leaves behind, whether it was simulated or real."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from homing.flight.trajectory import Array
from homing.flight.vehicle import TICK_S


@dataclass(frozen=True)
class Flight:
    """One flight. Series have a row for each tick, and `crash` and `handover` say what went wrong."""

    reference_m: Array
    positions_m: Array
    thrusts_n: Array
    landed: bool
    touchdown_mps: float | None
    crash: str | None
    handover: str | None

    @property
    def times_s(self) -> Array:
        return np.arange(len(self.positions_m)) * TICK_S

    @property
    def errors_m(self) -> Array:
        return np.linalg.norm(self.positions_m - self.reference_m, axis=1)

    def summary(self) -> dict[str, Any]:
        return {
            "success": self.crash is None,
            "duration_s": round(float(self.times_s[-1]), 2),
            "rms_error_m": round(math.sqrt(np.mean(self.errors_m**2)), 4),
            "max_error_m": round(float(self.errors_m.max()), 4),
            "end": self.positions_m[-1].round(3).tolist(),
            "landed": self.landed,
            "touchdown_mps": self.touchdown_mps,
            "crash": self.crash,
            "handover": self.handover,
        }
