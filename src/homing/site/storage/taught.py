"""Taught names. Each is the newest of its namings that stands, so taking one back restores the one before."""

from collections.abc import Mapping
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from homing.errors import InputError
from homing.grounding.taught import TaughtName
from homing.language.text import user_key
from homing.site.storage.database import Database

EVERYONE, NOBODY = "everyone", "nobody"
_TO_SETTLE = 3
"""A name that has moved this often needs as many corrections in a row that agree."""


class UnknownNameError(InputError):
    """No taught name has that id."""


class Naming(NamedTuple):
    """One time that words were given a place or, with None, had it taken away."""

    words: str
    place: str | None
    user: str | None = None
    """Who said so or, if the operator did, for whom."""
    by_operator: bool = False
    is_personal: bool = False
    is_confirmed: bool = False
    feedback: int | None = None
    """The order of the feedback that it came with."""


class StoredNaming(NamedTuple):
    id: int
    name_id: int
    key: str
    audience: str
    time: str
    trip: int | None
    last_feedback: int
    """Feedback of a higher order is newer."""
    said: Naming


def audience_of(user: str | None) -> str:
    return EVERYONE if user is None else f"user:{user_key(user)}"


class TaughtTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def revision(self) -> int:
        """Changes whenever taught names do."""
        return self._database.value("SELECT taught_revision FROM site")

    def counting(self) -> list[TaughtName]:
        """The entries that count for somebody."""
        return [entry for entry in self.entries() if entry.user is not None or not entry.is_disputed]

    def entries(self) -> list[TaughtName]:
        by_key = groupby(self._namings("TRUE"), lambda naming: naming.key)
        return sorted((entry for _, each in by_key for entry in _entries([*each]).values()), key=lambda e: e.id)

    def under(self, key: str) -> dict[str, TaughtName]:
        """The entries with this `name_key`, by audience."""
        return _entries(self.namings(key))

    def namings(self, key: str) -> list[StoredNaming]:
        """Those that stand, newest first."""
        return self._namings("names.key = ?", key)

    def find(self, name_id: int) -> tuple[str, str, TaughtName] | None:
        """An entry, after its key and its audience."""
        for key, audience in self._database.run("SELECT key, audience FROM names WHERE id = ?", str(name_id)):
            if entry := self.under(key).get(audience):
                return key, audience, entry
        return None

    def name_keys(self) -> list[str]:
        return [key for (key,) in self._database.run("SELECT DISTINCT key FROM names")]

    def audiences(self, key: str) -> list[str]:
        return [audience for (audience,) in self._database.run("SELECT audience FROM names WHERE key = ?", key)]

    def add(self, key: str, audience: str, naming: Naming) -> None:
        self._database.run(
            "INSERT INTO namings"
            " (name, words, place, user, by_operator, is_personal, is_confirmed, feedback, last_feedback, time)"
            " SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, coalesce(?8, (SELECT max(id) FROM feedback), 0),"
            " coalesce((SELECT time FROM feedback WHERE id = ?8), CURRENT_TIMESTAMP)",
            *(self._name_id(key, audience), *naming),
        )

    def narrow(self, naming: StoredNaming) -> None:
        """Make it count for its user alone."""
        name_id = self._name_id(naming.key, audience_of(naming.said.user))
        self._database.run("UPDATE namings SET name = ? WHERE id = ?", name_id, naming.id)

    def widen(self, name_id: int) -> None:
        """Make it everyone's. There must be no such entry with its key."""
        self._database.run("UPDATE names SET audience = ? WHERE id = ?", EVERYONE, name_id)

    def remove(self, key: str, audience: str) -> list[int]:
        """Gives the orders of all the feedback that had a part in it."""
        query = "SELECT feedback FROM namings JOIN names ON names.id = name WHERE key = ? AND audience = ?"
        orders = [order for (order,) in self._database.run(query, key, audience) if order]
        self._database.run("DELETE FROM names WHERE key = ? AND audience = ?", key, audience)
        return orders

    def mark_changed(self) -> None:
        self._database.run("UPDATE site SET taught_revision = taught_revision + 1")

    def follow_places(self, new_ids: Mapping[str, str]) -> None:
        rows = self._database.run("SELECT id, place FROM namings")
        moves = [(new_ids[place], naming_id) for naming_id, place in rows if place in new_ids]
        self._database.run_for_each("UPDATE namings SET place = ? WHERE id = ?", moves)
        self.mark_changed()

    def _name_id(self, key: str, audience: str) -> int:
        found = self._database.run("SELECT id FROM names WHERE key = ? AND audience = ?", key, audience)
        query = "INSERT INTO names (key, audience) VALUES (?, ?) RETURNING id"
        return found[0][0] if found else self._database.value(query, key, audience)

    def _namings(self, condition: str, *parameters: object) -> list[StoredNaming]:
        query = f"""
            SELECT namings.id, name, names.key, audience, namings.time, trip, last_feedback,
                words, place, user, by_operator, is_personal, is_confirmed, namings.feedback
            FROM names JOIN namings ON names.id = name LEFT JOIN feedback ON feedback.id = namings.feedback
            WHERE {condition} AND coalesce(state, 'standing') = 'standing' AND overruled IS NULL
            ORDER BY names.key, namings.id DESC
        """
        return self._database.read(lambda row: StoredNaming._make([*row[:7], Naming(*row[7:])]), query, *parameters)


def _entries(newest_first: list[StoredNaming]) -> dict[str, TaughtName]:
    """A dispute ends when the operator speaks after it, or when everyone's entry comes to agree with it."""
    ruled_at = next((each.id for each in newest_first if each.audience == EVERYONE and each.said.by_operator), 0)
    by_audience: dict[str, list[StoredNaming]] = {}
    for each in newest_first:
        if each.audience == EVERYONE or each.said.is_personal or each.id > ruled_at:
            by_audience.setdefault(each.audience, []).append(each)
    entries = {audience: entry for audience, each in by_audience.items() if (entry := _entry(each))}
    agreed = entries[EVERYONE].place if EVERYONE in entries else None
    return {audience: entry for audience, entry in entries.items() if not entry.is_disputed or entry.place != agreed}


def _entry(newest_first: list[StoredNaming]) -> TaughtName | None:
    newest, place = newest_first[0], newest_first[0].said.place
    if place is None:
        return None
    agreeing = list(takewhile(lambda each: each.said.place == place, newest_first))
    first, is_confirmed = agreeing[-1], any(each.said.is_confirmed for each in agreeing)
    moves = sum(newer.said.place != older.said.place for newer, older in pairwise(newest_first))
    return TaughtName(
        id=newest.name_id,
        words=first.said.words,
        place=place,
        user=None if newest.audience == EVERYONE else newest.said.user,
        is_disputed=newest.audience != EVERYONE and not newest.said.is_personal,
        is_confirmed=is_confirmed,
        is_unsettled=len(agreeing) < _TO_SETTLE <= moves and newest.audience == EVERYONE and not is_confirmed,
        is_personal=bool(newest.said.is_personal),
        since=first.time,
        by=None if first.said.by_operator else first.said.user,
        by_operator=bool(first.said.by_operator),
        trip=first.trip,
    )
