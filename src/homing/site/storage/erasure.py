"""Deleting trips and words from the tables, and then from the files."""

import re
from collections.abc import Collection

from homing.language.text import name_key, user_key
from homing.site.storage.database import Database
from homing.site.storage.taught import audience_of
from homing.site.storage.trips import read_stops


class Eraser:
    def __init__(self, database: Database) -> None:
        self._database = database

    def trips_of(self, user: str) -> set[int]:
        return {trip for (trip,) in self._database.run("SELECT id FROM trips WHERE fold(user) = ?", user_key(user))}

    def trips_before(self, time: str) -> set[int]:
        return {trip for (trip,) in self._database.run("SELECT id FROM trips WHERE time < ?", time)}

    def detach_names(self, trips: Collection[int]) -> None:
        """Let the names that these trips taught outlive them."""
        self._database.run_for_each(
            "UPDATE namings SET feedback = NULL"
            " WHERE feedback IN (SELECT id FROM feedback WHERE trip = ? AND state = 'standing' AND overruled IS NULL)",
            [(trip,) for trip in trips],
        )

    def delete_words(self, user: str) -> None:
        """All that the user taught or was taught, and where it shows on other people's trips."""
        said = self._database.run("DELETE FROM namings WHERE fold(user) = ? RETURNING words", user_key(user))
        self._database.run("DELETE FROM names WHERE audience = ?", audience_of(user))
        self._delete_empty_names()
        kept = dict(self._database.run("SELECT id, key FROM names"))
        gone = {name_key(words) for (words,) in said} - set(kept.values())
        quoted = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, {name_key(user) or user, *gone}))})(?!\w)")
        for trip, stops, explanation in self._database.read(
            lambda row: (row[0], read_stops(row[1]), name_key(row[2])),
            "SELECT id, stops, reason || ' ' || coalesce(question, '') FROM trips WHERE reason != '' OR question != ''",
        ):
            orphans = [
                (index, stop) for index, stop in enumerate(stops) if stop.taught_id and stop.taught_id not in kept
            ]
            if orphans or quoted.search(explanation):
                self._database.run("UPDATE trips SET reason = '', question = NULL WHERE id = ?", trip)
            self._database.run_for_each(
                "UPDATE feedback SET key = NULL WHERE trip = ? AND stop_index = ? AND key != ?"
                " AND key NOT IN (SELECT key FROM names)",
                [(trip, index, name_key(stop.words)) for index, stop in orphans],
            )

    def delete_trips(self, trips: Collection[int]) -> None:
        """With their feedback, and the namings that came with it."""
        self._database.run_for_each("DELETE FROM trips WHERE id = ?", [(trip,) for trip in trips])
        self._delete_empty_names()
        self._database.run("UPDATE site SET is_erasing = is_erasing + 1")

    def is_unfinished(self) -> bool:
        return bool(self._database.value("SELECT is_erasing FROM site"))

    def rewrite_files(self) -> bool:
        """Leave no free page and no log. False if another process's reading has kept the log from being emptied."""
        begun = self._database.value("SELECT is_erasing FROM site")
        self._database.run("VACUUM")
        is_busy = self._database.value("PRAGMA wal_checkpoint(TRUNCATE)")
        if not is_busy:
            self._database.run("UPDATE site SET is_erasing = is_erasing - ? WHERE is_erasing >= ?", begun, begun)
        return not is_busy

    def _delete_empty_names(self) -> None:
        self._database.run("DELETE FROM names WHERE id NOT IN (SELECT name FROM namings)")
