"""What a request was taken to mean."""

from dataclasses import dataclass
from typing import Literal

from homing.navigation.trips import Alternative

Intent = Literal["go", "stop", "none"]
"""A trip; a halt or a cancellation; anything else."""
StopKind = Literal["name", "description"]
"""A name means one place from anywhere. A description or a route is the navigator's to weigh, from this start."""

SURE_CONFIDENCE = 0.7


@dataclass(frozen=True, kw_only=True)
class Stop:
    """One place that a request asks for."""

    place: str
    confidence: float
    words: str
    """The request's own words for it, such as "the fishbowl"."""
    kind: StopKind = "description"
    is_personal: bool = False
    """The words depend on who says them: "my desk", "me", "where I sit"."""
    called: tuple[str, ...] = ()
    """The places that the map itself calls so. There are several for a kind of place, such as "the toilets"."""
    taught_id: int | None = None
    """The taught name that decided, if one did."""
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A request's stops, the route through them, and the chance that all of it is right."""

    route: list[str]
    confidence: float = 0.0
    intent: Intent = "go"
    stops: tuple[Stop, ...] = ()
    reason: str = ""
    question: str | None = None

    @property
    def sure(self) -> bool:
        return bool(self.stops) and self.confidence >= SURE_CONFIDENCE

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        """Other places for the stop that is most in doubt."""
        return min(reversed(self.stops), key=lambda stop: stop.confidence).alternatives if self.stops else ()
