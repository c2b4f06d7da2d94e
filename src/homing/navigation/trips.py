"""The trip loop: observe, then move or stop. A real robot and a simulated one drive it alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from homing.errors import InputError
from homing.navigation.memory import Memory, Observation, observe
from homing.world.building import Building

SUCCESS_RADIUS_M = 3.0
MAX_INSTRUCTION_CHARACTERS = 2000
STEP_BUDGET = 200
"""The most decisions in a trip. One decision crosses any length of known map, so this bounds only exploring."""


@dataclass(frozen=True)
class Request:
    text: str
    start: str
    heading_deg: float | None = None
    user: str | None = None
    token_ids: tuple[int, ...] | None = field(default=None, repr=False)
    """The text as word pieces, where a data set gives them. Published DUET models read these."""

    def __post_init__(self) -> None:
        check_text("instruction", self.text, MAX_INSTRUCTION_CHARACTERS)
        if self.user is not None:
            check_text("user name", self.user, 100)
        if self.heading_deg is not None and not math.isfinite(self.heading_deg):
            raise InputError(f"The heading must be a finite number of degrees, not {self.heading_deg}.")


def check_text(role: str, text: str, most_characters: int) -> None:
    if not isinstance(text, str):
        raise InputError(f"The {role} must be text, not {type(text).__name__}.")
    if len(text) > most_characters:
        raise InputError(f"The {role} is too long: {len(text):,} characters, and the limit is {most_characters:,}.")
    if not text.strip():
        raise InputError(f"The {role} is empty.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The {role} is not valid UTF-8 at character {error.start + 1}.") from error


class Alternative(NamedTuple):
    place: str
    confidence: float


@dataclass(frozen=True)
class Decision:
    """Walk `route`, which starts where the robot is. Then the trip ends, or the robot observes and asks again."""

    route: list[str]
    stop: bool
    confidence: float = 0.0
    alternatives: tuple[Alternative, ...] = ()


Policy = Callable[[str, bool], Decision]
"""Decides at a place. The flag says that the step budget is spent, so the decision must be a stop."""


class Navigator(Protocol):
    def begin(self, request: Request, memory: Memory) -> Policy: ...


class Walk:
    """One trip in progress."""

    def __init__(self, navigator: Navigator, request: Request, memory: Memory, step_budget: int = STEP_BUDGET) -> None:
        self.route = [request.start]
        self._memory, self._steps_left, self._leg_start = memory, step_budget, 0
        self.policy = navigator.begin(request, memory)

    def step(self, observation: Observation) -> Decision:
        """A robot that did not get where it was sent, as when a door is shut, reports where it is instead."""
        here, leg = observation.place.id, self.route[self._leg_start :]
        if here != leg[-1]:
            self.route[self._leg_start :] = leg[: leg.index(here) + 1] if here in leg else [leg[0], here]
        self._memory.record(observation)
        self._steps_left -= 1
        decision = self.policy(here, self._steps_left <= 0)
        self._leg_start = len(self.route) - 1
        self.route += decision.route[1:]
        return decision


def simulate(walk: Walk, building: Building) -> Decision:
    """Drive a trip as a robot in this building would. Gives the last decision, with the whole trip as its route."""
    while not (decision := walk.step(observe(building, walk.route[-1]))).stop:
        pass
    return replace(decision, route=walk.route)
