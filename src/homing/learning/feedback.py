"""What a user said of a trip."""

from dataclasses import dataclass
from typing import Literal

from homing.navigation.trips import Request

Verdict = Literal["goal", "ok", "wrong"]


@dataclass(frozen=True)
class Feedback:
    trip: int
    request: Request
    stop: str
    """Where the trip ended."""
    verdict: Verdict
    goal: str | None
    """Where it should have ended. A bare "wrong" does not say."""
    route: list[str] | None
    """From the start to the goal, on the discovered map."""

    @property
    def waiting(self) -> bool:
        """The goal is not yet linked to the start by any discovered route."""
        return self.goal is not None and self.route is None

    @property
    def signature(self) -> str:
        """Stays the same for as long as the user stands by this feedback."""
        return f"{self.trip}:{self.goal or ''}"
