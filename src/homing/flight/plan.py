"""A flight plan: what a command means, before anything flies.

Positions are metres in the world frame: x east, y north, z up, with the ground at z = 0. Headings are degrees
clockwise from north. Each step begins where the one before it ends, at rest.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from homing.errors import InputError

Point = tuple[float, float, float]

DEFAULT_START: Point = (0.0, 0.0, 1.0)
START_HEADING_DEG = 0.0
_TOLERANCE_M = 1e-6


def format_point(point: Point) -> str:
    return "(" + ", ".join(f"{round(value, 2) + 0.0:g}" for value in point) + ")"


@dataclass(frozen=True, kw_only=True)
class Hold:
    """Stay at `target`, meanwhile turning on the spot by `turn_deg` (positive is clockwise). No other step turns."""

    task: ClassVar[str] = "hold"
    target: Point
    duration_s: float
    turn_deg: float = 0.0

    def describe(self) -> str:
        if self.turn_deg:
            side = "right" if self.turn_deg > 0 else "left"
            return f"turn {side} {abs(self.turn_deg):g}° at {format_point(self.target)} in {self.duration_s:.3g} s"
        return f"hold at {format_point(self.target)} for {self.duration_s:g} s"


@dataclass(frozen=True, kw_only=True)
class GoTo:
    """Fly in a straight line to `target`. From the ground, this is a take-off."""

    task: ClassVar[str] = "go_to"
    target: Point
    speed_mps: float

    def describe(self) -> str:
        return f"go to {format_point(self.target)} at {self.speed_mps:.3g} m/s"


@dataclass(frozen=True, kw_only=True)
class Orbit:
    """Fly straight to `entry`, round a level circle from there, then straight to `target`.

    Both straight legs have no length unless the command names the centre.
    """

    task: ClassVar[str] = "orbit"
    target: Point
    centre: Point
    entry: Point
    radius_m: float
    laps: float
    clockwise: bool
    speed_mps: float

    def point_after(self, laps: float) -> Point:
        """The point of the circle that is reached `laps` after the entry."""
        east_m, north_m, height_m = self.centre
        angle_rad = math.atan2(self.entry[1] - north_m, self.entry[0] - east_m)
        angle_rad += math.tau * (-laps if self.clockwise else laps)
        return east_m + self.radius_m * math.cos(angle_rad), north_m + self.radius_m * math.sin(angle_rad), height_m

    def describe(self) -> str:
        laps = f"{self.laps:.3g} lap{'' if self.laps == 1 else 's'}"
        direction = "clockwise" if self.clockwise else "anticlockwise"
        return (
            f"orbit {format_point(self.centre)} at a radius of {self.radius_m:.3g} m, "
            f"{laps} {direction} at {self.speed_mps:.3g} m/s"
        )


@dataclass(frozen=True, kw_only=True)
class Path:
    """Fly through `waypoints` in order. They leave out the starting point, and the last of them is `target`."""

    task: ClassVar[str] = "path"
    target: Point
    waypoints: tuple[Point, ...]
    speed_mps: float

    def describe(self) -> str:
        count = len(self.waypoints)
        return f"follow {count} waypoints to {format_point(self.target)} at {self.speed_mps:.3g} m/s"


@dataclass(frozen=True, kw_only=True)
class Land:
    """Fly level to above `target`, which is on the ground, then sink onto it no faster than `speed_mps`."""

    task: ClassVar[str] = "land"
    target: Point
    speed_mps: float

    def describe(self) -> str:
        return f"land at {format_point(self.target)}"


Step = Hold | GoTo | Orbit | Path | Land
TASKS = tuple(kind.task for kind in (Hold, GoTo, Orbit, Path, Land))


@dataclass(frozen=True, kw_only=True)
class Geofence:
    """An upright cylinder that stands on the ground. Only x and y of `centre` count."""

    centre: Point = DEFAULT_START
    radius_m: float = 50.0
    ceiling_m: float = 30.0

    def __post_init__(self) -> None:
        if not (0 < self.radius_m < math.inf and 0 < self.ceiling_m < math.inf):
            raise InputError(f"A geofence needs a positive radius and ceiling, got {self.radius_m}, {self.ceiling_m}.")

    def breach(self, point: Point) -> str | None:
        """Why the point is out of bounds, as words that follow "is", or None if it is within them."""
        if not all(map(math.isfinite, (*point, *self.centre))):
            return "not a finite position"
        if point[2] < -_TOLERANCE_M:
            return f"{-point[2]:.3g} m below the ground"
        if point[2] > self.ceiling_m + _TOLERANCE_M:
            return f"above the geofence's ceiling of {self.ceiling_m:g} m"
        if math.dist(point[:2], self.centre[:2]) > self.radius_m + _TOLERANCE_M:
            return f"outside the geofence's radius of {self.radius_m:g} m"
        return None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The vehicle begins at `start`, facing north."""

    start: Point
    steps: tuple[Step, ...]

    def to_json(self) -> dict[str, Any]:
        steps = [{"task": step.task, **asdict(step), "description": step.describe()} for step in self.steps]
        return {"start": _tidy(self.start), "steps": _tidy(steps)}

    def describe(self) -> list[str]:
        """One line for each step."""
        return [step.describe() for step in self.steps]


def _tidy(value: Any) -> Any:
    """Lists for tuples, and numbers without rounding noise or a negative zero."""
    if isinstance(value, dict):
        return {key: _tidy(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_tidy(item) for item in value]
    return round(value, 6) + 0.0 if isinstance(value, float) else value
