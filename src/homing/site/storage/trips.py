"""The trips that were made."""

import json
import math
from typing import NamedTuple

from homing.errors import InputError
from homing.learning.feedback import Verdict
from homing.navigation.trips import Alternative, Decision, Request
from homing.site.storage.database import Database, Row

_TRIPS = """
    SELECT trips.id, trips.time, text, start, heading_deg, user, trips.route, confidence, alternatives,
        model, verdict, goal, goal IS NOT NULL AND feedback.route IS NULL
    FROM trips LEFT JOIN feedback ON trips.id = trip
"""


class UnknownTripError(InputError):
    """No trip has that number."""


class PastTrip(NamedTuple):
    id: int
    time: str
    request: Request
    outcome: Decision
    model: int
    verdict: Verdict | None
    goal: str | None
    waiting: bool


class TripTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self) -> int:
        """Trips are numbered from 1 and never removed, so no row needs counting."""
        return self._database.value("SELECT coalesce(max(id), 0) FROM trips")

    def get(self, trip_id: int) -> PastTrip:
        # As text, a number too large for SQLite is merely not found.
        if rows := self._database.read(_past_trip, f"{_TRIPS} WHERE trips.id = ?", str(trip_id)):
            return rows[0]
        hint = f"The last is {last}." if (last := self.count()) else "None was made yet."
        raise UnknownTripError(f"There is no trip {trip_id}. {hint}")

    def newest(self, count: int, before: int | None) -> list[PastTrip]:
        query = f"{_TRIPS} WHERE trips.id < ? ORDER BY trips.id DESC LIMIT ?"
        return self._database.read(_past_trip, query, math.inf if before is None else before, count)

    def add(self, request: Request, outcome: Decision, model: int, embedding: bytes) -> int:
        return self._database.value(
            "INSERT INTO trips"
            " (text, start, heading_deg, user, stop, route, confidence, alternatives, model, embedding)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(request.text, request.start, request.heading_deg, request.user, outcome.route[-1]),
            *(json.dumps(outcome.route), outcome.confidence, json.dumps(outcome.alternatives), model, embedding),
        )


def _past_trip(row: Row) -> PastTrip:
    trip_id, time, *request, route, confidence, alternatives, model, verdict, goal, waiting = row
    outcome = Decision(json.loads(route), True, confidence, tuple(map(Alternative._make, json.loads(alternatives))))
    return PastTrip(trip_id, time, Request(*request), outcome, model, verdict, goal, bool(waiting))
