"""What a message comes to."""

from dataclasses import dataclass
from typing import Literal

from homing.site.trip import Trip

TurnState = Literal["go", "asked", "stopped", "continue", "learned", "ignored", "failed"]


@dataclass(frozen=True)
class Turn:
    """What to do about a message. Only the state "go" may move a robot."""

    state: TurnState
    sentence: str
    trip: Trip | None = None
    """The trip that the next message may answer or correct."""
    stops: tuple[str, ...] = ()
    """All of the trip's stops, as they now stand."""
    first_stop: int = 0
    """Those before it have been made."""
    options: tuple[str, ...] = ()
    """The places that a question offers."""
    replaces: int | None = None
    """A trip to give up for this one."""
