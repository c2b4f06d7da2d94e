"""The trips that were made."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from homing.errors import InputError
from homing.grounding.answer import SURE_CONFIDENCE, Answer, Stop
from homing.grounding.feedback import Verdict
from homing.language.text import user_key
from homing.navigation.trips import Alternative, Request
from homing.site.storage.database import Database, Row

_TRIPS = """
    SELECT trips.id, trips.time, text, start, heading_deg, user, trips.route, confidence, intent, stops, reason,
        question, model, verdict, goal, goal IS NOT NULL AND feedback.route IS NULL, trips.by_visitor
    FROM trips LEFT JOIN feedback
        ON trips.id = trip AND state = 'standing' AND stop_index >= json_array_length(stops) - 1
"""


class UnknownTripError(InputError):
    """No trip has that number."""


class PastTrip(NamedTuple):
    """A stored trip. `verdict`, `goal` and `waiting` are of the feedback on its last stop."""

    id: int
    time: str
    request: Request
    outcome: Answer
    model: int
    verdict: Verdict | None
    goal: str | None
    waiting: bool
    by_visitor: bool = False
    """It was made with the asking token."""


class TroubledStop(NamedTuple):
    trip: int
    stop_index: int
    words: str
    place: str
    user: str | None
    is_personal: bool
    goal: str | None
    was_wrong: bool


class TripTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self) -> int:
        return self._database.value("SELECT trips FROM site")

    def get(self, trip_id: int) -> PastTrip:
        # As text, a number too large for SQLite is merely not found.
        if rows := self._database.read(_past_trip, f"{_TRIPS} WHERE trips.id = ?", str(trip_id)):
            return rows[0]
        last = self._database.value("SELECT last_trip FROM site")
        if isinstance(trip_id, int) and 0 < trip_id <= last:
            raise UnknownTripError(f"Trip {trip_id} was erased.")
        raise UnknownTripError(
            f"There is no trip {trip_id}. {f'The last is {last}.' if last else 'None was made yet.'}"
        )

    def newest(self, count: int, before: int | None, search: str = "", user: str | None = None) -> list[PastTrip]:
        """`search` is looked for in the request and in its user's name."""
        query = (
            f"{_TRIPS} WHERE trips.id < ?1 AND (?2 = '' OR instr(fold(text), ?2) OR instr(fold(user), ?2))"
            " AND (?3 IS NULL OR fold(user) = ?3) ORDER BY trips.id DESC LIMIT ?4"
        )
        before_id = math.inf if before is None else before
        return self._database.read(_past_trip, query, before_id, user_key(search), user and user_key(user), count)

    def troubled_stops(self, among_newest: int) -> list[TroubledStop]:
        """The stops of the newest trips that were unsure or were judged wrong, newest first."""
        query = """
            SELECT trips.id, each.key, json_extract(value, '$.words'), json_extract(value, '$.place'), user,
                json_extract(value, '$.is_personal'), goal, verdict IS NOT NULL AND goal IS NOT stop AS was_wrong
            FROM trips JOIN json_each(stops) AS each
            LEFT JOIN feedback ON trip = trips.id AND stop_index = each.key AND state = 'standing'
            WHERE trips.id > (SELECT last_trip FROM site) - ?1 AND (
                was_wrong OR iif(json_array_length(stops) = 1, confidence, json_extract(value, '$.confidence')) < ?2
            ) ORDER BY trips.id DESC
        """
        return self._database.read(TroubledStop._make, query, among_newest, SURE_CONFIDENCE)

    def add(self, request: Request, answer: Answer, model: int, embedding: bytes) -> int:
        return self._database.value(
            "INSERT INTO trips (id, text, start, heading_deg, user, route, confidence,"
            " intent, stops, reason, question, model, embedding)"
            " SELECT last_trip + 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM site RETURNING id",
            *(request.text, request.start, request.heading_deg, request.user, json.dumps(answer.route)),
            *(float(answer.confidence), answer.intent, _as_json(answer.stops), answer.reason, answer.question),
            *(model, embedding),
        )

    def set_route(self, trip_id: int, route: list[str]) -> None:
        self._database.run("UPDATE trips SET route = ? WHERE id = ?", json.dumps(route), trip_id)

    def set_stops(self, trip_id: int, stops: Sequence[Stop]) -> None:
        self._database.run("UPDATE trips SET stops = ? WHERE id = ?", _as_json(stops), trip_id)

    def mark_as_visitors(self, trip_id: int) -> None:
        self._database.run("UPDATE trips SET by_visitor = 1 WHERE id = ?", trip_id)

    def follow_places(self, new_ids: Mapping[str, str]) -> None:
        def now(place: str) -> str:
            return new_ids.get(place, place)

        def follow(row: Row) -> Row:
            trip_id, start, route, stored = row
            stops = [
                replace(
                    stop,
                    place=now(stop.place),
                    called=tuple(map(now, stop.called)),
                    alternatives=tuple(Alternative(now(place), share) for place, share in stop.alternatives),
                )
                for stop in read_stops(stored)
            ]
            return now(start), json.dumps([*map(now, json.loads(route))]), _as_json(stops), trip_id

        rows = self._database.read(follow, "SELECT id, start, route, stops FROM trips")
        self._database.run_for_each("UPDATE trips SET start = ?, route = ?, stops = ? WHERE id = ?", rows)


def read_stops(stored: str) -> tuple[Stop, ...]:
    return tuple(map(_stop, json.loads(stored)))


def _stop(fields: dict[str, Any]) -> Stop:
    stop = Stop(**fields)
    return replace(stop, called=tuple(stop.called), alternatives=tuple(map(Alternative._make, stop.alternatives)))


def _as_json(stops: Sequence[Stop]) -> str:
    return json.dumps([vars(stop) for stop in stops], separators=(",", ":"), default=lambda scalar: scalar.item())


def _past_trip(row: Row) -> PastTrip:
    trip_id, time, *request, route, confidence, intent, stops, reason, question = row[:12]
    model, verdict, goal, waiting, by_visitor = row[12:]
    answer = Answer(
        route=json.loads(route),
        confidence=float(confidence),
        intent=intent,
        stops=read_stops(stops),
        reason=reason,
        question=question,
    )
    return PastTrip(trip_id, time, Request(*request), answer, model, verdict, goal, bool(waiting), bool(by_visitor))
