"""A plan in the making: the steps so far, and where they leave the drone."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from homing.flight.commands.phrase import Phrase
from homing.flight.plan import START_HEADING_DEG, Geofence, Hold, Land, Orbit, Path, Point, Step, format_point

Vector = NDArray[np.float64]

DEFAULT_SPEED_MPS = 1.0
SPEED_RANGE_MPS = (0.02, 5.0)
MOST_STEPS = 100
MOST_REPEATS = 50
LONGEST_STEP_S = 1800.0
NEGLIGIBLE_M = 1e-6
UP: Vector = np.array([0.0, 0.0, 1.0])


def as_point(vector: Vector) -> Point:
    x, y, z = (round(float(value), 9) + 0.0 for value in vector)
    return x, y, z


def level_direction(heading_deg: float) -> Vector:
    return np.array([math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg)), 0.0])


def repeats(said: Phrase, name: str = "count") -> int:
    """How often the words say to do something."""
    count = said.amount(name) or 1.0
    if count != int(count) or count > MOST_REPEATS:
        said.refuse(f"it can be done a whole number of times, up to {MOST_REPEATS}")
    return int(count)


@dataclass
class Draft:
    """Checks each step as it is added. `said` is always the words to blame for a refusal."""

    start: Point
    home: Point
    geofence: Geofence
    steps: list[Step] = field(default_factory=list)
    heading_deg: float = START_HEADING_DEG
    cruise_mps: float = DEFAULT_SPEED_MPS

    @property
    def stops(self) -> list[Point]:
        return [self.start, *(step.target for step in self.steps)]

    @property
    def position(self) -> Vector:
        return np.array(self.stops[-1])

    @property
    def is_on_ground(self) -> bool:
        return self.stops[-1][2] <= NEGLIGIBLE_M

    @property
    def last_move(self) -> Vector | None:
        """From the last place that was not this one."""
        moves = (self.position - stop for stop in reversed(self.stops))
        return next((move for move in moves if np.linalg.norm(move) > NEGLIGIBLE_M), None)

    @property
    def turns_deg(self) -> list[float]:
        """The turn of each step, which for most is none."""
        return [step.turn_deg if isinstance(step, Hold) else 0.0 for step in self.steps]

    def facing(self, turn_deg: float = 0.0) -> Vector:
        return level_direction(self.heading_deg + turn_deg)

    def speed_mps(self, said: Phrase, length_m: float = 0.0, timed_by: tuple[str, ...] = ("within",)) -> float:
        """The speed that the step asks for, or that covers the length in the time that it gives."""
        speed_mps, duration_s = said.amount("speed"), said.amount(*timed_by)
        if duration_s and length_m > NEGLIGIBLE_M:
            if speed_mps and not math.isclose(speed_mps * duration_s, length_m, rel_tol=0.02):
                said.refuse("its distance, speed and time disagree")
            speed_mps = length_m / duration_s
        slowest_mps, fastest_mps = SPEED_RANGE_MPS
        speed_mps = speed_mps or min(self.cruise_mps * (said.amount("pace") or 1.0), fastest_mps)
        if not slowest_mps <= speed_mps <= fastest_mps:
            said.refuse(f"{speed_mps:.3g} m/s is outside the range of {slowest_mps:g} to {fastest_mps:g} m/s")
        if length_m / speed_mps > LONGEST_STEP_S:
            said.refuse(f"a step may last at most {LONGEST_STEP_S:g} s")
        return speed_mps

    def check(self, said: Phrase, point: Point) -> None:
        if breach := self.geofence.breach(point):
            said.refuse(f"{format_point(point)} is {breach}")

    def check_there(self, said: Phrase) -> None:
        """The word "there" means where the step before ended."""
        if said.has("there") and not self.steps:
            said.refuse("it names no definite place")

    def add(self, said: Phrase, step: Step) -> None:
        """Every step comes through here, so none can leave the geofence or scrape along the ground."""
        if len(self.steps) == MOST_STEPS:
            said.refuse(f"a plan may have at most {MOST_STEPS} steps")
        points = self._extremes(step)
        for point in points:
            self.check(said, point)
        if isinstance(step, Hold):
            if step.duration_s > LONGEST_STEP_S:
                said.refuse(f"a step may last at most {LONGEST_STEP_S:g} s")
            if self.is_on_ground and (step.turn_deg or said.has("hover")):
                said.refuse("the drone is on the ground, so take off first")
            self.heading_deg += step.turn_deg
        elif isinstance(step, Land):
            if self.is_on_ground and math.dist(step.target, self.stops[-1]) > NEGLIGIBLE_M:
                said.refuse("the drone is on the ground, so take off first")
        elif min(point[2] for point in points) <= NEGLIGIBLE_M:
            said.refuse("the drone is on the ground, so take off first" if self.is_on_ground else "it hits the ground")
        self.steps.append(step)

    def _extremes(self, step: Step) -> list[Point]:
        """The geofence is convex, so a step that has these points within it stays within it."""
        if isinstance(step, Path):
            return list(step.waypoints)
        if isinstance(step, Orbit):
            east_m, north_m = np.subtract(step.centre, self.geofence.centre)[:2]
            outward = level_direction(math.degrees(math.atan2(east_m, north_m)))
            return [step.target, as_point(step.centre + step.radius_m * outward)]
        return [step.target]
