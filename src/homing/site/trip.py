"""A trip, as a site reports it."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from homing.grounding.answer import SURE_CONFIDENCE, Answer, Intent
from homing.navigation.trips import Alternative, Request
from homing.world.building import Building


class Waypoint(NamedTuple):
    """Metres in the map's frame. `yaw` is the direction of arrival, in radians anticlockwise from +x, as in ROS."""

    x: float
    y: float
    z: float
    yaw: float
    floor: int | str


@dataclass(frozen=True)
class Trip:
    id: int
    request: Request
    route: list[str]
    confidence: float
    """The chance that the goal is the place meant, or within 3 m of it along the links."""
    alternatives: list[Alternative]
    waypoints: list[Waypoint]
    intent: Intent
    stops: list[str]
    reason: str
    question: str | None

    @classmethod
    def through(cls, building: Building, trip_id: int, request: Request, outcome: Answer) -> "Trip":
        """Places that a revised map has removed stay in the route, but have no waypoint."""
        still_there = [place for place in outcome.route if place in building.places]
        waypoints = waypoints_along(building, still_there, request.heading_deg) if still_there else []
        return cls(
            trip_id,
            request,
            outcome.route,
            outcome.confidence,
            list(outcome.alternatives),
            waypoints,
            outcome.intent,
            [stop.place for stop in outcome.stops],
            outcome.reason,
            outcome.question,
        )

    @property
    def goal(self) -> str:
        return self.route[-1]

    @property
    def sure(self) -> bool:
        """When this is false, ask before moving a vehicle."""
        return bool(self.stops) and self.confidence >= SURE_CONFIDENCE

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "text": self.request.text,
            "start": self.request.start,
            "heading_deg": self.request.heading_deg,
            "user": self.request.user,
            "intent": self.intent,
            "stops": self.stops,
            "reason": self.reason,
            "question": self.question,
            "route": self.route,
            "goal": self.goal,
            "confidence": self.confidence,
            "sure": self.sure,
            "alternatives": [alternative._asdict() for alternative in self.alternatives],
            "waypoints": [waypoint._asdict() for waypoint in self.waypoints],
        }


def waypoints_along(building: Building, route: list[str], heading_deg: float | None) -> list[Waypoint]:
    positions = [building.places[place].position for place in route]
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(positions)]
    arrivals_rad = [math.atan2(north, east) if math.hypot(east, north) > 1e-6 else None for east, north in steps]
    if heading_deg is None:
        yaws_rad = [next((yaw for yaw in arrivals_rad if yaw is not None), 0.0)]
    else:
        yaws_rad = [math.remainder(math.radians(90 - heading_deg), math.tau)]
    for yaw in arrivals_rad:
        yaws_rad.append(yaws_rad[-1] if yaw is None else yaw)  # a lift does not turn the robot
    return [
        Waypoint(*position, yaw, building.floors[place])
        for place, position, yaw in zip(route, positions, yaws_rad, strict=True)
    ]
