"""Taught names as a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from homing.errors import InputError
from homing.grounding.taught import TaughtName
from homing.language.text import name_key
from homing.site import curating
from homing.site.storage.store import Store
from homing.site.storage.taught import audience_of
from homing.world.building import Building
from homing.world.formats.tables import read_table

MOST_NAMES = 20_000
_HEADER = ("words", "place", "user", "state", "place name", "by", "since")
_SYNONYMS = {"name": "words", "room": "place"}
_NOT_TEXT = re.compile(r"(?s)\s*['=+\-@\uff1d\uff0b\uff0d\uff20].*|(?![1-9]\d{0,10}$)[(.$]?\d[\d\s.,:/%)eE-]*")
"""What a spreadsheet would run as a formula, or change as a number or a date: room 2.10 would come back as 2.1."""


def as_csv(entries: Iterable[TaughtName], building: Building) -> bytes:
    """With a byte order mark, by which Excel knows UTF-8."""
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)  # so that no other separator can start a cell
    writer.writerow(_HEADER)
    for entry in entries:
        place = building.places.get(entry.place)
        cells = entry.words, entry.place, entry.user, entry.state, place and place.name, entry.teacher
        writer.writerow([*(_as_text(cell or "") for cell in cells), entry.since])
    return text.getvalue().encode("utf-8-sig")


def import_names(store: Store, building: Building, path: Path) -> list[TaughtName]:
    """Every row, or none."""
    rows: dict[tuple[bool, str, str], tuple[str, str, str, str | None]] = {}
    table, _ = read_table(path, ("words", "place"), ("user", "state"), _SYNONYMS)
    for row in table:
        words, place, user = (_from_text(row.text(column)) for column in ("words", "place", "user"))
        with _blaming(row.where):
            if not (words and place):
                raise InputError("It needs both the words and a place.")
            place, is_disputed = building.locate(place), row.text("state").casefold() == "disputed"
            identity = is_disputed, name_key(words), audience_of(user or None)
            if rows.setdefault(identity, (row.where, words, place, user or None))[2] != place:
                raise InputError(f"{words!r} is given another place in {rows[identity][0]}.")
            if len(rows) > MOST_NAMES:
                raise InputError(f"A file may have {MOST_NAMES:,} names.")
    taught = []
    with store.transaction():
        for identity in sorted(rows, key=lambda each: each[0]):  # disputes last, as a later name would end them
            where, words, place, owner = rows[identity]
            with _blaming(where):
                taught.append(curating.teach(store, words, place, owner, is_disputed=identity[0]))
    return taught


def _as_text(cell: str) -> str:
    return f"'{cell}" if _NOT_TEXT.fullmatch(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.fullmatch(cell[1:]) else cell


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error} Nothing was imported.") from error
