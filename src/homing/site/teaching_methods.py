"""The methods of a Site that take feedback, and that show and change what it has been taught."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from homing.grounding.feedback import Feedback
from homing.grounding.taught import TaughtName
from homing.site import curating
from homing.site.attention import Trouble, troubles_of
from homing.site.correcting import Correcting
from homing.site.map_methods import MapMethods
from homing.site.storage.feedback import FeedbackRecord, JudgedTrip
from homing.world.building import PlaceReference


class TeachingMethods(MapMethods):
    """The part of `Site` that concerns feedback and taught names. None of it needs a model."""

    def feedback(
        self,
        trip_id: int,
        goal: PlaceReference | None = None,
        ok: bool | None = None,
        *,
        stop: int | None = None,
        key: str | None = None,
        by_visitor: bool = False,
    ) -> Feedback:
        """Say where a trip should have stopped, or only whether it was right. This replaces earlier feedback on it.

        `stop` counts from 0, and is the last by default. It is on disk when this returns, and counts from the next
        trip on. Repeating it changes nothing. Nor does repeating a `key`, even after other feedback has replaced what
        came with it. Feedback on a trip with no user name is the operator's word, unless it is `by_visitor`.
        """
        with self._lock:
            return Correcting(self._store, trip_id, stop, key, by_visitor).give(self._quickest_map, goal, ok)

    def withdraw(
        self, trip_id: int, *, stop: int | None = None, key: str | None = None, by_visitor: bool = False
    ) -> None:
        """Take back the feedback on a trip, or on one stop.

        It stops counting at once, and leaves the weights at the next `adapt`.
        """
        Correcting(self._store, trip_id, stop, key, by_visitor).withdraw()

    def undo(self, trip_id: int, *, stop: int | None = None, key: str | None = None, by_visitor: bool = False) -> None:
        """Go back one step, to the feedback that the trip had before its last was given or withdrawn."""
        with self._lock:
            Correcting(self._store, trip_id, stop, key, by_visitor).undo(self._quickest_map)

    def feedback_history(self, trip_id: int) -> list[FeedbackRecord]:
        """All that was ever said of a trip, oldest first."""
        return self._store.feedback.history(self._store.trips.get(trip_id).id)

    def verdicts(self) -> list[JudgedTrip]:
        """Each trip that has feedback, oldest first."""
        return self._store.feedback.judged_trips()

    def taught(self) -> list[TaughtName]:
        """What words now lead where, for whom, since when and on whose word."""
        return self._store.taught.entries()

    def teach(self, words: str, place: PlaceReference, user: str | None = None) -> TaughtName:
        """Make words lead to a place, on the operator's word, for everyone or for one user."""
        place = self.layout.locate(place)
        with self._store.transaction():
            return curating.teach(self._store, words, place, user)

    def confirm(self, name_id: int, place: PlaceReference | None = None) -> TaughtName:
        """Stand behind a taught name, at its place or at another. A disputed one then counts for everyone."""
        place = None if place is None else self.layout.locate(place)
        with self._store.transaction():
            return curating.confirm(self._store, name_id, place)

    def forget(self, name_id: int) -> TaughtName:
        """Remove a taught name, and stop all the feedback behind it from counting. Gives what it was."""
        with self._store.transaction():
            return curating.forget(self._store, name_id)

    def export_taught(self) -> bytes:
        """The taught names, as the content of a CSV file."""
        from homing.site.name_lists import as_csv

        return as_csv(self.taught(), self.layout)

    def import_taught(self, path: str | PathLike[str]) -> list[TaughtName]:
        """Teach every row of a spreadsheet with the columns `words`, `place` and, if needed, `user`, or else none."""
        from homing.site.name_lists import import_names

        return import_names(self._store, self.layout, Path(path))

    def troubles(self, count: int = 20) -> list[Trouble]:
        """The words that most often left recent trips unsure or wrong, and that are not taught yet."""
        return troubles_of(self._store, count)

    def mark_as_visitors(self, trip_id: int) -> None:
        """Record that a trip was made with the asking token, which can reach no other."""
        self._store.trips.mark_as_visitors(trip_id)

    def _overrule_taught(self, new_names: Mapping[str, Sequence[str]]) -> list[str]:
        return curating.overrule(self._store, new_names, self.layout)

    def _follow_places(self, new_ids: Mapping[str, str]) -> None:
        if new_ids:
            for table in (self._store.trips, self._store.feedback, self._store.taught):
                table.follow_places(new_ids)
