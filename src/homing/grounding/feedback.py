"""What a user said of a trip."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from homing.grounding.answer import Stop
from homing.navigation.trips import Request

Verdict = Literal["goal", "ok", "wrong"]


@dataclass(frozen=True)
class Feedback:
    """What was said of one stop of a trip."""

    trip: int
    request: Request
    stop: str
    """Where the trip stopped."""
    verdict: Verdict
    goal: str | None
    """Where it should have stopped. A bare "wrong" does not say."""
    route: list[str] | None
    """From the start to the goal, on the discovered map."""
    _: KW_ONLY
    stop_index: int = 0
    asked: Stop | None = None
    """What the request was taken to ask for. None if the trip had no stop: a goal then binds only that request."""
    is_shared: bool = True
    """It counts for everyone, and not only for the request's user."""
    order: int = field(default=0, compare=False)
    """Newer feedback has a higher number."""

    @property
    def waiting(self) -> bool:
        """The goal is not yet linked to the start by any discovered route."""
        return self.goal is not None and self.route is None

    @property
    def signature(self) -> str:
        """Stays the same for as long as the user stands by this feedback."""
        return f"{self.trip}:{self.goal or ''}"
