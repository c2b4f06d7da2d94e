"""What users have said of trips."""

import json
from typing import NamedTuple

from homing.learning.feedback import Feedback, Verdict
from homing.navigation.trips import Request
from homing.site.storage.database import Database, Row

_FEEDBACK = """
    SELECT feedback.id, embedding, trip, text, start, heading_deg, user, stop, verdict, goal, feedback.route
    FROM feedback JOIN trips ON trips.id = trip
"""


class FeedbackChange(NamedTuple):
    id: int
    trip: int
    feedback: Feedback | None
    """None when it was withdrawn."""
    embedding: bytes


class JudgedTrip(NamedTuple):
    user: str | None
    id: int
    time: str
    was_right: bool


class FeedbackTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def standing_count(self) -> int:
        return self._database.value("SELECT feedback FROM site")

    def withdrawn_count(self) -> int:
        return self._database.value("SELECT withdrawn FROM site")

    def on(self, trip_id: int) -> Feedback | None:
        return next(iter(self._where("trip = ? AND verdict IS NOT NULL", trip_id)), None)

    def standing(self) -> list[Feedback]:
        """Oldest first."""
        return self._where("verdict IS NOT NULL ORDER BY feedback.id")

    def with_goals(self) -> list[Feedback]:
        return self._where("goal IS NOT NULL")

    def without_routes(self) -> list[Feedback]:
        return self._where("goal IS NOT NULL AND feedback.route IS NULL")

    def routed_through(self, source: str, target: str) -> list[Feedback]:
        return self._where("instr(feedback.route, ?)", json.dumps([source, target])[1:-1])

    def changes_after(self, change_id: int) -> list[FeedbackChange]:
        return self._database.read(_change, f"{_FEEDBACK} WHERE feedback.id > ? ORDER BY feedback.id", change_id)

    def judged_trips(self) -> list[JudgedTrip]:
        return self._database.read(
            JudgedTrip._make,
            "SELECT user, trip, trips.time, goal IS stop FROM feedback JOIN trips ON trips.id = trip"
            " WHERE verdict IS NOT NULL ORDER BY trip",
        )

    def put(self, trip_id: int, verdict: Verdict | None, goal: str | None, route: list[str] | None) -> None:
        self._database.run("DELETE FROM feedback WHERE trip = ?", trip_id)  # REPLACE would not fire the trigger
        query = "INSERT INTO feedback (trip, verdict, goal, route) VALUES (?, ?, ?, ?)"
        self._database.run(query, trip_id, verdict, goal, route and json.dumps(route))

    def set_route(self, trip_id: int, route: list[str] | None) -> None:
        self._database.run("UPDATE feedback SET route = ? WHERE trip = ?", route and json.dumps(route), trip_id)

    def claim_key(self, trip_id: int, key: str) -> bool:
        """Whether this is the first time that the key comes with feedback on the trip."""
        query = "INSERT OR IGNORE INTO feedback_keys VALUES (?, ?) RETURNING trip"
        return bool(self._database.run(query, trip_id, key))

    def _where(self, condition: str, *parameters: object) -> list[Feedback]:
        return self._database.read(_feedback, f"{_FEEDBACK} WHERE {condition}", *parameters)


def _feedback(row: Row) -> Feedback:
    _, _, trip_id, *request, stop, verdict, goal, route = row
    return Feedback(trip_id, Request(*request), stop, verdict, goal, route and json.loads(route))


def _change(row: Row) -> FeedbackChange:
    change_id, embedding, trip_id, *_, verdict, _, _ = row
    return FeedbackChange(change_id, trip_id, _feedback(row) if verdict else None, embedding)
