"""A trip, as a site reports it."""

from dataclasses import dataclass
from typing import Any

from homing.grounding.answer import SURE_CONFIDENCE, Answer, Intent
from homing.navigation.trips import Alternative, Request
from homing.site.waypoints import Waypoint, waypoints_along
from homing.world.building import Building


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
        stops = [stop.place for stop in outcome.stops]
        return cls(
            trip_id,
            request,
            outcome.route,
            outcome.confidence,
            list(outcome.alternatives),
            waypoints_along(building, outcome.route, request.heading_deg, stops),
            outcome.intent,
            stops,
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
            "waypoints": [waypoint.as_json() for waypoint in self.waypoints],
        }
