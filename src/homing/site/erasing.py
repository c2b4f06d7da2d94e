"""Erasing a person, or old trips, from every file of a site."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path

from homing.errors import InputError, SiteError
from homing.files import explaining_writes
from homing.navigation.trips import check_text
from homing.site.storage.models import folder_of
from homing.site.storage.store import Store
from homing.site.teaching import settle
from homing.site.versions import Versions


@dataclass(frozen=True)
class Erasure:
    """What was erased."""

    trips: int
    feedback: int
    names: int
    retired_models: list[int]
    """They had learned from those trips, and their files are gone."""
    model: int
    """The version now in use."""


def erase_user(folder: Path, store: Store, user: str) -> Erasure:
    check_text("user name", user, 100)

    def choose() -> set[int]:
        store.eraser.delete_words(user)
        return store.eraser.trips_of(user)

    return _erase(folder, store, choose)


def erase_before(folder: Path, store: Store, moment: date) -> Erasure:
    if not isinstance(moment, date):
        raise InputError(f"Erasing old trips needs a date or a datetime, not {moment!r:.40}.")
    moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    try:
        in_utc = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except OverflowError as error:
        raise InputError(f"{moment} is out of the range of dates.") from error

    def choose() -> set[int]:
        trips = store.eraser.trips_before(in_utc.isoformat(" ", "seconds"))
        store.eraser.detach_names(trips)
        return trips

    return _erase(folder, store, choose)


def finish_erasing(folder: Path, store: Store) -> None:
    """Remove from the files what the tables no longer hold. It can be run again after any interruption."""
    for retired in (folder_of(folder, version) for version in store.models.retired()):
        if retired.exists():
            with explaining_writes(retired):
                shutil.rmtree(retired)
    if not store.eraser.rewrite_files():
        raise SiteError(f"Another process keeps reading {folder}, so its log still holds what was erased. Erase again.")


def _erase(folder: Path, store: Store, choose: Callable[[], set[int]]) -> Erasure:
    with Versions(folder, store).exclusive():  # or an adaptation under way would learn from what is erased
        with store.transaction():
            feedback_count, names = store.feedback.standing_count(), {entry.id for entry in store.taught.entries()}
            keys, trips = store.taught.name_keys(), choose()
            store.eraser.delete_trips(trips)
            for key in keys:
                settle(store, key)
            store.taught.mark_changed()
            retired = [version for version, lineage in store.models.lineages().items() if lineage.trips & trips]
            for version in retired:
                store.models.retire(version)
            erasure = Erasure(
                trips=len(trips),
                feedback=feedback_count - store.feedback.standing_count(),
                names=len(names - {entry.id for entry in store.taught.entries()}),
                retired_models=retired,
                model=store.models.in_use(),
            )
        finish_erasing(folder, store)
    return erasure
