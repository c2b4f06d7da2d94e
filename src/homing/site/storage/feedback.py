"""What users have said of trips."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from homing.grounding.feedback import Feedback, Verdict
from homing.navigation.trips import Request
from homing.site.storage.database import Database, Row
from homing.site.storage.trips import read_stops

_COLUMNS = """
    feedback.id, trips.id, text, start, heading_deg, user, stop, verdict, goal, feedback.route, feedback.stop_index,
    stops, is_shared
"""
_STANDING = "state = 'standing' AND verdict IS NOT NULL"


class FeedbackChange(NamedTuple):
    id: int
    trip: int
    stop_index: int
    feedback: Feedback | None
    """None when nothing counts on that stop any more."""
    embedding: bytes


class JudgedTrip(NamedTuple):
    user: str | None
    id: int
    time: str
    was_right: bool


@dataclass(frozen=True)
class FeedbackRecord:
    """One time that feedback on a stop was given or withdrawn."""

    id: int
    time: str
    """UTC."""
    stop: int
    """Which stop of the trip, counted from 0."""
    verdict: Verdict | None
    """None for a withdrawal."""
    goal: str | None
    state: Literal["standing", "replaced", "undone"]
    overruled: str | None
    """Why it no longer counts, if the operator or the map has overruled it."""
    by_visitor: bool
    """It came with the asking token."""
    waiting: bool


class FeedbackTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def standing_count(self) -> int:
        return self._database.value("SELECT feedback FROM site")

    def withdrawn_count(self) -> int:
        return self._database.value("SELECT withdrawn FROM site")

    def on(self, trip_id: int, stop_index: int) -> Feedback | None:
        return next(iter(self._where(f"trip = ? AND stop_index = ? AND {_STANDING}", trip_id, stop_index)), None)

    def standing(self) -> list[Feedback]:
        """All that counts, oldest first."""
        return self._where("counts ORDER BY feedback.id")

    def signatures(self) -> set[str]:
        """Of all that its user stands by and that nothing has overruled, whether or not it teaches anything."""
        return {item.signature for item in self._where(f"{_STANDING} AND overruled IS NULL")}

    def about(self, key: str) -> list[Feedback]:
        """What stands on stops with this `name_key`, and has not been overruled."""
        return self._where(f"key = ? AND {_STANDING} AND overruled IS NULL", key)

    def name_keys(self) -> list[str]:
        return [key for (key,) in self._database.run("SELECT DISTINCT key FROM feedback WHERE key != ''")]

    def keys_on(self, trip_id: int) -> list[str]:
        query = "SELECT DISTINCT key FROM feedback WHERE trip = ? AND key IS NOT NULL"
        return [key for (key,) in self._database.run(query, trip_id)]

    def with_goals(self) -> list[Feedback]:
        return self._where("state = 'standing' AND goal IS NOT NULL")

    def without_routes(self) -> list[Feedback]:
        return self._where("state = 'standing' AND goal IS NOT NULL AND feedback.route IS NULL")

    def routed_through(self, source: str, target: str) -> list[Feedback]:
        return self._where("state = 'standing' AND instr(feedback.route, ?)", json.dumps([source, target])[1:-1])

    def changes_after(self, change_id: int) -> list[FeedbackChange]:
        query = f"""
            SELECT change.id, change.trip, change.stop_index, embedding, {_COLUMNS} FROM feedback_changes AS change
            LEFT JOIN feedback ON (feedback.trip, feedback.stop_index) = (change.trip, change.stop_index) AND counts
            LEFT JOIN trips ON trips.id = feedback.trip WHERE change.id > ? ORDER BY change.id
        """
        return self._database.read(_change, query, change_id)

    def history(self, trip_id: int) -> list[FeedbackRecord]:
        """Oldest first."""
        query = (
            "SELECT id, time, stop_index, verdict, goal, state, overruled, by_visitor,"
            " goal IS NOT NULL AND route IS NULL FROM feedback WHERE trip = ? ORDER BY id"
        )
        return self._database.read(_record, query, trip_id)

    def judged_trips(self) -> list[JudgedTrip]:
        return self._database.read(
            JudgedTrip._make,
            "SELECT user, trip, trips.time, min(verdict = 'ok' OR goal IS stop)"
            f" FROM feedback JOIN trips ON trips.id = trip WHERE {_STANDING} GROUP BY trip ORDER BY trip",
        )

    def put(self, feedback: Feedback, *, by_visitor: bool = False) -> int:
        """It replaces what stood on that stop. Gives its order."""
        route = feedback.route and json.dumps(feedback.route)
        values = (feedback.stop, feedback.verdict, feedback.goal, route, by_visitor)
        return self._push(feedback.trip, feedback.stop_index, *values)

    def withdraw(self, feedback: Feedback, *, by_visitor: bool = False) -> None:
        self._push(feedback.trip, feedback.stop_index, feedback.stop, None, None, None, by_visitor)

    def undo(self, trip_id: int, record: FeedbackRecord) -> None:
        self._database.run("UPDATE feedback SET state = 'undone' WHERE id = ?", record.id)
        self._database.run(
            "UPDATE feedback SET state = 'standing'"
            " WHERE id = (SELECT max(id) FROM feedback WHERE trip = ? AND stop_index = ? AND state = 'replaced')",
            *(trip_id, record.stop),
        )

    def set_route(self, feedback: Feedback, route: list[str] | None) -> None:
        self._database.run("UPDATE feedback SET route = ? WHERE id = ?", route and json.dumps(route), feedback.order)

    def set_reach(self, order: int, key: str | None, *, is_shared: bool) -> None:
        """Say which name it speaks of, and for whom. With no key it teaches nothing."""
        self._database.run("UPDATE feedback SET key = ?, is_shared = ? WHERE id = ?", key, is_shared, order)

    def set_agreement(self, agreement: Mapping[int, bool]) -> None:
        query = "UPDATE feedback SET agrees = ?2 WHERE id = ?1 AND agrees != ?2"
        self._database.run_for_each(query, agreement.items())

    def overrule(self, orders: Iterable[int], why: str) -> None:
        query = "UPDATE feedback SET overruled = ? WHERE id = ? AND overruled IS NULL"
        self._database.run_for_each(query, [(why, order) for order in orders])

    def claim_key(self, trip_id: int, key: str) -> bool:
        """Whether this is the first time that the key comes with a change to the trip's feedback."""
        query = "INSERT OR IGNORE INTO feedback_keys VALUES (?, ?) RETURNING trip"
        return bool(self._database.run(query, trip_id, key))

    def follow_places(self, new_ids: Mapping[str, str]) -> None:
        def follow(row: Row) -> Row:
            order, stop, goal, route = row
            route = route and json.dumps([new_ids.get(place, place) for place in json.loads(route)])
            return new_ids.get(stop, stop), new_ids.get(goal, goal), route, order

        rows = self._database.read(follow, "SELECT id, stop, goal, route FROM feedback ORDER BY id")
        self._database.run_for_each("UPDATE feedback SET stop = ?, goal = ?, route = ? WHERE id = ?", rows)

    def _push(self, trip_id: int, stop_index: int, *values: object) -> int:
        query = "UPDATE feedback SET state = 'replaced' WHERE trip = ? AND stop_index = ? AND state = 'standing'"
        self._database.run(query, trip_id, stop_index)
        return self._database.value(
            "INSERT INTO feedback (trip, stop_index, stop, verdict, goal, route, by_visitor, key)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, '') RETURNING id",
            *(trip_id, stop_index, *values),
        )

    def _where(self, condition: str, *parameters: object) -> list[Feedback]:
        query = f"SELECT {_COLUMNS} FROM feedback JOIN trips ON trips.id = trip WHERE {condition}"
        return self._database.read(_feedback, query, *parameters)


def _feedback(row: Row) -> Feedback:
    order, trip_id, *request, stop, verdict, goal, route, stop_index, stored_stops, is_shared = row
    stops = read_stops(stored_stops)
    return Feedback(
        trip_id,
        Request(*request),
        stop,
        verdict,
        goal,
        route and json.loads(route),
        stop_index=stop_index,
        asked=stops[stop_index] if stops else None,
        is_shared=bool(is_shared),
        order=order,
    )


def _change(row: Row) -> FeedbackChange:
    change_id, trip_id, stop_index, embedding, *feedback = row
    return FeedbackChange(
        change_id, trip_id, stop_index, _feedback(feedback) if feedback[0] else None, embedding or b""
    )


def _record(row: Row) -> FeedbackRecord:
    order, time, stop_index, verdict, goal, state, overruled, by_visitor, waiting = row
    return FeedbackRecord(order, time, stop_index, verdict, goal, state, overruled, bool(by_visitor), bool(waiting))
