"""A site's SQLite database. All of its SQL is here and in schema.sql."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from homing.errors import InputError, SiteError
from homing.learning.feedback import Feedback, Verdict
from homing.navigation.trips import Alternative, Decision, Request
from homing.world.building import Building, Link, Place, View

FORMAT_VERSION = 1
DATABASE_FILE = "site.sqlite"
FIRST_MODEL = 1
MapSource = Literal["known", "explored", "reported"]
_APPLICATION_ID = int.from_bytes(b"Home")
_LOCK_WAIT_S = 30
_FEEDBACK = """
    SELECT feedback.id, embedding, trip, text, start, heading_deg, user, stop, verdict, goal, feedback.route
    FROM feedback JOIN trips ON trips.id = trip
"""


class FeedbackChange(NamedTuple):
    id: int
    trip: int
    feedback: Feedback | None  # None when it was withdrawn
    embedding: bytes


class ModelVersion(NamedTuple):
    version: int
    time: str
    replaced: int | None
    learned: frozenset[str]
    summary: str


class Store:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._explained():
            self._database = sqlite3.connect(path, _LOCK_WAIT_S, isolation_level=None, check_same_thread=False)

    @classmethod
    def create(cls, folder: Path, building: Building, source: MapSource) -> "Store":
        store = cls(folder / DATABASE_FILE)
        with store._explained():
            store._database.executescript(
                f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
                f"PRAGMA journal_mode = WAL; BEGIN; {Path(__file__).with_name('schema.sql').read_text('utf-8')}; COMMIT"
            )
        with store.transaction():
            store._run("INSERT INTO models VALUES (?, CURRENT_TIMESTAMP, NULL, '[]', 'As installed.')", FIRST_MODEL)
            store._run(
                "INSERT INTO site (building, source, model) VALUES (?, ?, ?)", building.name, source, FIRST_MODEL
            )
            store.put_building(building)
        return store

    @classmethod
    def open(cls, folder: Path) -> "Store":
        if not (folder / DATABASE_FILE).is_file():
            raise SiteError(f"There is no site at {folder}: it has no {DATABASE_FILE}. Make one with `homing init`.")
        store = cls(folder / DATABASE_FILE)
        try:
            if store._value("PRAGMA application_id") != _APPLICATION_ID:
                raise SiteError(f"{folder / DATABASE_FILE} is not the database of a Homing site, or has been emptied.")
            if (version := store._value("PRAGMA user_version")) > FORMAT_VERSION:
                raise SiteError(
                    f"{folder} was made by a newer Homing: it has site format {version}, and this version reads up to "
                    f"{FORMAT_VERSION}. Upgrade Homing."
                )
            store._run("PRAGMA synchronous = FULL")
            store._run("PRAGMA foreign_keys = ON")
        except SiteError:
            store.close()
            raise
        return store

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when the block ends."""
        with self._explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def map_source(self) -> MapSource:
        return self._value("SELECT source FROM site")

    def map_revision(self) -> int:
        return self._value("SELECT map_revision FROM site")

    def mark_map_changed(self) -> None:
        self._run("UPDATE site SET map_revision = map_revision + 1")

    def building(self) -> Building:
        with self._explained():
            self._run("SAVEPOINT reading")  # one snapshot, whatever another process writes meanwhile
            places = self._run(
                "SELECT id, x, y, z, coalesce(given_names.name, places.name), floor, views"
                " FROM places LEFT JOIN given_names ON place = id ORDER BY places.rowid"
            )
            links = self._run(
                "SELECT source, target, kind, coalesce(closures.closed, links.closed)"
                " FROM links LEFT JOIN closures USING (source, target) ORDER BY links.rowid"
            )
            self._run("RELEASE reading")
        return Building(
            self._value("SELECT building FROM site"),
            (
                Place(place_id, (x, y, z), name, floor, tuple(map(View._make, json.loads(views))))
                for place_id, x, y, z, name, floor, views in places
            ),
            (Link(source, target, kind, bool(closed)) for source, target, kind, closed in links),
        )

    def put_building(self, building: Building) -> None:
        self._run("DELETE FROM places")
        self._run("DELETE FROM links")
        self.put_places(building.places.values())
        self._database.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", building.all_links())
        self._run("DELETE FROM visits WHERE place NOT IN (SELECT id FROM places)")
        if self.map_source() == "known":
            self.add_visits(building.places)

    def put_places(self, places: Iterable[Place]) -> None:
        rows = [(p.id, *map(float, p.position), p.name, p.floor, json.dumps(p.views)) for p in places]
        self._database.executemany("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def put_links(self, source: str, links: Iterable[Link]) -> None:
        self._run("DELETE FROM links WHERE source = ?", source)
        self._database.executemany("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?)", links)

    def give_name(self, place: str, name: str | None) -> None:
        self._run("DELETE FROM given_names WHERE place = ?", place)
        if name is not None:
            self._run("INSERT INTO given_names VALUES (?, ?)", place, name)

    def set_closed(self, one: str, other: str, closed: bool) -> None:
        self._run("INSERT OR REPLACE INTO closures VALUES (?, ?, ?), (?, ?, ?)", one, other, closed, other, one, closed)

    def add_visits(self, places: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO visits (place) VALUES (?)", [(place,) for place in places])

    def visits_after(self, visit_id: int) -> list[tuple[int, str]]:
        return self._run("SELECT id, place FROM visits WHERE id > ? ORDER BY id", visit_id)

    def add_trip(self, request: Request, outcome: Decision, model: int, embedding: bytes) -> int:
        return self._value(
            "INSERT INTO trips"
            " (text, start, heading_deg, user, stop, route, confidence, alternatives, model, embedding)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(request.text, request.start, request.heading_deg, request.user, outcome.route[-1]),
            *(json.dumps(outcome.route), outcome.confidence, json.dumps(outcome.alternatives), model, embedding),
        )

    def trip(self, trip_id: int) -> tuple[Request, Decision]:
        query = "SELECT text, start, heading_deg, user, route, confidence, alternatives FROM trips WHERE id = ?"
        rows = self._run(query, str(trip_id))  # as text, a number too large for SQLite is merely not found
        if not rows:
            last = self._value("SELECT max(id) FROM trips")
            raise InputError(
                f"There is no trip {trip_id}. " + (f"The last is {last}." if last else "None was made yet.")
            )
        *request, route, confidence, alternatives = rows[0]
        others = tuple(map(Alternative._make, json.loads(alternatives)))
        return Request(*request), Decision(json.loads(route), True, confidence, others)

    def put_feedback(self, trip_id: int, verdict: Verdict | None, goal: str | None, route: list[str] | None) -> None:
        query = "INSERT OR REPLACE INTO feedback (trip, verdict, goal, route) VALUES (?, ?, ?, ?)"
        self._run(query, trip_id, verdict, goal, route and json.dumps(route))

    def set_feedback_route(self, trip_id: int, route: list[str] | None) -> None:
        self._run("UPDATE feedback SET route = ? WHERE trip = ?", route and json.dumps(route), trip_id)

    def feedback_changes_after(self, change_id: int) -> list[FeedbackChange]:
        rows = self._run(f"{_FEEDBACK} WHERE feedback.id > ? ORDER BY feedback.id", change_id)
        return [FeedbackChange(row[0], row[2], _feedback(row) if row[8] else None, row[1]) for row in rows]

    def feedback_on(self, trip_id: int) -> Feedback | None:
        return next(map(_feedback, self._run(f"{_FEEDBACK} WHERE trip = ? AND verdict IS NOT NULL", trip_id)), None)

    def feedback_with_goals(self, *, only_waiting: bool) -> list[Feedback]:
        waiting = "AND feedback.route IS NULL" if only_waiting else ""
        return list(map(_feedback, self._run(f"{_FEEDBACK} WHERE goal IS NOT NULL {waiting}")))

    def counts(self) -> dict[str, Any]:
        queries = {
            "building": "SELECT building FROM site",
            "places": "SELECT count(*) FROM places",
            "visited": "SELECT count(*) FROM visits",
            "trips": "SELECT coalesce(max(id), 0) FROM trips",
            "feedback": "SELECT count(verdict) FROM feedback",
            "withdrawn": "SELECT count(*) - count(verdict) FROM feedback",
        }
        return {name: self._value(query) for name, query in queries.items()}

    def current_model(self) -> int:
        return self._value("SELECT model FROM site")

    def use_model(self, version: int) -> None:
        self._run("UPDATE site SET model = ?", version)

    def add_model(self, version: int, learned: Iterable[str], summary: str) -> None:
        query = "INSERT INTO models (version, replaced, learned, summary) SELECT ?, model, ?, ? FROM site"
        self._run(query, version, json.dumps(sorted(learned)), summary)

    def models(self) -> dict[int, ModelVersion]:
        return {
            version: ModelVersion(version, time, replaced, frozenset(json.loads(learned)), summary)
            for version, time, replaced, learned, summary in self._run("SELECT * FROM models ORDER BY version")
        }

    def _run(self, query: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self._database.execute(query, parameters).fetchall()

    def _value(self, query: str, *parameters: object) -> Any:
        return self._run(query, *parameters)[0][0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise SiteError(f"Cannot use {self._path}: {str(error).rstrip('.')}.") from error


def _feedback(row: Sequence[Any]) -> Feedback:
    _, _, trip_id, *request, stop, verdict, goal, route = row
    return Feedback(trip_id, Request(*request), stop, verdict, goal, route and json.loads(route))
