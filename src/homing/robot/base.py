"""All that driving needs of a navigation stack."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from homing.robot.whereabouts import Pose

Outcome = Literal[
    "succeeded", "blocked", "occupied", "aborted", "rejected", "cancelled", "taken_over", "restarted", "no_server"
]
""""blocked" is a stack that found or made no way, "occupied" one whose goal is, and "aborted" one that broke."""


class Ending(NamedTuple):
    """How a goal ended, with the stack's own words."""

    outcome: Outcome
    detail: str = ""


class Base(Protocol):
    """A mobile base that drives itself to a pose. No method may block."""

    def is_ready(self) -> bool:
        """Whether a goal can be sent now."""

    def send(self, goal: Pose, on_end: Callable[[Ending], None]) -> None:
        """Drive there, in place of any earlier goal and without halting."""

    def cancel(self) -> None:
        """Cancel every goal that was sent."""
