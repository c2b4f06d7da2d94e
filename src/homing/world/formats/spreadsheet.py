"""Buildings and labels from CSV files, as spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from pydantic import TypeAdapter

from homing.documents import check_document, read_bytes
from homing.errors import InputError
from homing.world.building import (
    MAX_COORDINATE_M,
    MAX_LINKS,
    MAX_PLACES,
    Building,
    Link,
    Photo,
    Place,
    View,
    check_count,
)

_SEPARATORS = ",;\t"
_DESCRIBING = ("name", "sees", "photo", "aliases", "restricted", "yaw")
_MOST_TITLE_ROWS = 30
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(?:[.,]0+)?")


@dataclass(frozen=True)
class _Row:
    where: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def items(self, column: str) -> list[str]:
        return [item.strip() for item in self.text(column).split("|") if item.strip()]

    def metres(self, column: str, *, decimal_comma: bool) -> float:
        text = self.text(column).replace("\u2212", "-")
        if _MAYBE_THOUSANDS.fullmatch(text) and not decimal_comma:
            raise InputError(f"{self.where}: {column} is {text!r}, which could be thousands or decimals. Use a point.")
        try:
            value = float(text.replace(",", ".").removesuffix("m"))
        except ValueError:
            value = math.nan
        if not abs(value) <= MAX_COORDINATE_M:
            raise InputError(f"{self.where}: {column} must be a number of metres, not {text[:40]!r}.")
        return value

    def truth(self, column: str) -> bool:
        return check_document(self.text(column), TypeAdapter(bool), f"{self.where}, {column}")

    def floor(self) -> int | str | None:
        """A column of whole numbers with gaps is often saved as 1.0, 2.0."""
        number = _WHOLE_NUMBER.fullmatch(self.text("floor"))
        return int(number[1]) if number else self.text("floor") or None


def read_csv_building(path: Path) -> Building:
    rows, notes = _read_rows(path, ("id", "x", "y"), ("z", "links", "floor", *_DESCRIBING))
    check_count(2 * sum(row.text("links").count("|") + 1 for row in rows.values()), MAX_LINKS, "one-way links")
    numbers = [row.text(column) for row in rows.values() for column in "xyz"]
    decimal_comma = any("," in number and not _MAYBE_THOUSANDS.fullmatch(number) for number in numbers)
    has_heights = any(row.text("z") for row in rows.values())
    spellings = Counter(map(str.casefold, rows))
    ids_in_any_case = {place_id.casefold(): place_id for place_id in rows if spellings[place_id.casefold()] == 1}
    places, links = [], []
    for place_id, row in rows.items():
        x, y = (row.metres(column, decimal_comma=decimal_comma) for column in "xy")
        z = row.metres("z", decimal_comma=decimal_comma) if has_heights else 0.0
        place = Place(place_id, (x, y, z), floor=row.floor())
        places.append(_described(place, row, path.parent))
        if place_id.casefold() in ("total", "sum", "grand total") and not row.text("links"):
            raise InputError(f"{row.where}: this looks like a row of totals, not a place. Delete it.")
        for written in row.items("links"):
            target = written if written in rows else ids_in_any_case.get(written.casefold())
            if target is None:
                raise InputError(f"{row.where}: it links to {written!r:.80}, and no row has that id.")
            links += [Link(place_id, target), Link(target, place_id)]
    return Building(path.stem, places, links, notes)


def apply_labels(building: Building, path: Path) -> Building:
    """A label's name replaces the place's, and what it sees is added."""
    places = dict(building.places)
    rows, notes = _read_rows(path, ("id",), _DESCRIBING)
    for place_id, row in rows.items():
        if place_id not in places:
            raise InputError(f"{row.where}: {building.name} has no place with the id {place_id!r:.80}.")
        places[place_id] = _described(places[place_id], row, path.parent)
    return Building(building.name, places.values(), building.all_links(), [*building.notes, *notes], building.pictures)


def _described(place: Place, row: _Row, folder: Path) -> Place:
    return replace(
        place,
        name=row.text("name") or place.name,
        views=(*place.views, *map(View, row.items("sees"))),
        photos=(*place.photos, *(Photo(folder / name) for name in row.items("photo"))),
        aliases=tuple(dict.fromkeys([*place.aliases, *row.items("aliases")])),
        restricted=row.truth("restricted") if row.text("restricted") else place.restricted,
        yaw=row.metres("yaw", decimal_comma=True) if row.text("yaw") else place.yaw,
    )


def _read_rows(path: Path, needed: tuple[str, ...], optional: tuple[str, ...]) -> tuple[dict[str, _Row], list[str]]:
    """The rows under the header, by id, and a note if the header has columns that are not read."""
    records = _records(path, needed)
    header = list(map(_column_name, next(records)[1]))
    known = [name for name in header if name in needed + optional]
    if len(set(known)) < len(known):
        raise InputError(f"{path}: the header has a column twice: {', '.join(known)}.")
    if not set(known) & set(optional):
        raise InputError(f"{path}: the header has none of the columns {', '.join(optional)}.")
    rows: dict[str, _Row] = {}
    for where, cells in records:
        row = _Row(where, dict(zip(header, map(_tidy, cells), strict=False)))
        if not any(row.cells.values()) or list(map(_column_name, cells)) == header:
            continue
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(f"{where}: it has more cells than the header. Put quotes around text with a separator.")
        if not (place_id := row.text("id")):
            raise InputError(f"{where}: the id is empty.")
        if place_id in rows:
            raise InputError(f"{where}: the id {place_id!r:.80} was already used in {rows[place_id].where}.")
        rows[place_id] = row
        check_count(len(rows), MAX_PLACES, "places")
    if not rows:
        raise InputError(f"{path} has no places under its header.")
    unread = ", ".join(name for name in header if name and name not in known)
    return rows, [f"These columns of {path.name} are not read: {unread:.200}."] if unread else []


def _records(path: Path, needed: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Where each row starts, and its cells, from the header on: that is the first row with the needed columns."""
    lines = io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig")
    try:
        top = list(islice(lines, _MOST_TITLE_ROWS))
        separator, title_rows = _find_header(top, needed, path)
        # Unless it is strict, a quote that is never closed takes all the rows after it into one cell.
        reader = csv.reader(chain(top[title_rows:], lines), delimiter=separator, skipinitialspace=True, strict=True)
        row = title_rows + 1
        for cells in reader:
            yield f"{path}, row {row}", cells
            row += 1
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it from the spreadsheet as 'CSV UTF-8'.") from error
    except csv.Error as error:
        raise InputError(f"{path}, row {row}: {error}. Check its quotes.") from error


def _find_header(lines: list[str], needed: tuple[str, ...], path: Path) -> tuple[str, int]:
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            names = list(map(_column_name, line[: csv.field_size_limit()].replace('"', "").split(separator)))
            if len(names) > 1 and set(needed) <= set(names):
                return separator, number
    raise InputError(f"{path} has no header row with the columns {', '.join(needed)}.")


def _tidy(cell: str) -> str:
    """Plain spaces, and no control characters or colour codes."""
    return _INVISIBLE.sub("", " ".join(cell.split()))


def _column_name(cell: str) -> str:
    return re.sub(r"\s*[(\[]m[)\]]$", "", _tidy(cell).casefold())
