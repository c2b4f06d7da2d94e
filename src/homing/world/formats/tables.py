"""Rows under a header, from the files that spreadsheets save."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from pydantic import TypeAdapter

from homing.documents import check_document, read_bytes, text_lines
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M, MAX_PLACES, check_count

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_TITLE_ROWS = 30
Records = Iterator[tuple[str, list[str]]]
"""Where each row is, and its cells, from the header on."""
HeaderTest = Callable[[Sequence[str]], bool]

_SEPARATORS = ",;\t"
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?\d{1,3}([ .,'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(?:[.,]0+)?")
_TRUTH = TypeAdapter(bool)
_NUMERIC = ("x", "y", "z", "yaw", "theta", "yaw_deg", "theta_deg", "qx", "qy", "qz", "qw", "w")


@dataclass(frozen=True)
class Row:
    """One place's cells, by column."""

    where: str
    cells: dict[str, str]
    decimal_marks: Collection[str] = "."
    """Those that the table's other numbers show to be decimal."""

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def items(self, column: str) -> list[str]:
        return [item.strip() for item in self.text(column).split("|") if item.strip()]

    def number(self, column: str) -> float:
        text = _plain_number(self.text(column)).removesuffix("m" if column in "xyz" else "").strip()
        if _MAYBE_THOUSANDS.fullmatch(text) and text[-4] not in self.decimal_marks and column in "xyz":
            raise InputError(
                f"{self.where}: {column} is {text!r}, which is ambiguous: it could be thousands or decimals. "
                "Write every number with a decimal point and no thousands separator."
            )
        try:
            value = float(text.replace(",", ".").removesuffix("°" if column.endswith("_deg") else ""))
        except ValueError:
            value = math.nan
        if not abs(value) <= MAX_COORDINATE_M:
            unit = " of metres" if column in "xyz" else ""
            raise InputError(f"{self.where}: {column} must be a number{unit}, not {self.text(column)[:40]!r}.")
        return value

    def truth(self, column: str) -> bool:
        return check_document(self.text(column), _TRUTH, f"{self.where}, {column}")

    def floor(self) -> int | str | None:
        return as_floor(self.text("floor"))


def as_floor(text: str) -> int | str | None:
    """A column of whole numbers with gaps is often saved as 1.0, 2.0."""
    number = _WHOLE_NUMBER.fullmatch(text)
    return int(number[1]) if number else text or None


def read_table(
    path: Path, needed: tuple[str, ...], optional: tuple[str, ...] = (), synonyms: Mapping[str, str] | None = None
) -> tuple[list[Row], list[str]]:
    """The rows under the first header that has the needed columns, and notes on what is not read.

    `synonyms` gives the column that another heading stands for.
    """

    def column_of(cell: str) -> str:
        name = column_name(cell)
        return (synonyms or {}).get(name, name)

    def is_header(cells: Sequence[str]) -> bool:
        return len(cells) > 1 and set(needed) <= set(map(column_of, cells))

    notes: list[str] = []
    if path.suffix.lower() == ".xlsx":
        from homing.world.formats.workbook import workbook_records

        records = workbook_records(path, is_header, lambda cell: column_of(cell) in needed + optional, notes)
    else:
        records = _text_records(path, is_header)
    if (first := next(records, None)) is None:
        raise InputError(f"{path} has no header row with the columns {', '.join(needed)}.")
    header = list(map(column_of, first[1]))
    known = [name for name in header if name in needed + optional]
    if len(set(known)) < len(known):
        raise InputError(f"{path}: the header has a column twice: {', '.join(known)}.")
    if len(known) < 2:
        raise InputError(f"{path}: the header has none of the columns {', '.join(optional)}.")
    rows: dict[str, dict[str, str]] = {}
    for where, cells in records:
        cells = list(map(tidy, cells))
        if not any(cells) or (column_of(cells[0]) == header[0] and list(map(column_of, cells)) == header):
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{where}: it has more cells than the header. Put quotes around text with a separator.")
        rows[where] = dict(zip(header, cells, strict=False))
        check_count(len(rows), MAX_PLACES, "places")
    if not rows:
        raise InputError(f"{path} has no places under its header.")
    if unread := ", ".join(name for name in header if name and name not in known):
        notes.append(f"These columns of {path.name} are not read: {unread:.500}.")
    marks = _decimal_marks([cells.get(column, "") for cells in rows.values() for column in known if column in _NUMERIC])
    return [Row(where, cells, marks) for where, cells in rows.items()], notes


def tidy(cell: str) -> str:
    """Plain spaces, and no control characters or colour codes."""
    return _INVISIBLE.sub("", " ".join(cell.split()))


def column_name(cell: str) -> str:
    """ "X (m)" is x, and "Yaw [degrees]" is yaw_deg."""
    name = re.sub(r"[\s_]*[(\[_](m|rad|radians)[)\]]?$", "", tidy(cell).casefold())
    return re.sub(r"[\s_]*[(\[_](deg|degrees|°)[)\]]?$", "_deg", name)


def _plain_number(text: str) -> str:
    """ASCII digits and minus. Thousands separators go where a decimal mark after them leaves no doubt."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    return text.replace(grouped[1], "") if (grouped := _GROUPED.fullmatch(text)) else text


def _decimal_marks(numbers: list[str]) -> str:
    """A point is decimal unless only commas are seen to be."""
    numbers = [_plain_number(number).rstrip("m ") for number in numbers]
    clear = "".join(number for number in numbers if not _MAYBE_THOUSANDS.fullmatch(number))
    return "." if "," not in clear else ".," if "." in clear else ","


def _text_records(path: Path, is_header: HeaderTest) -> Records:
    lines = text_lines(read_bytes(path))
    try:
        top = list(islice(lines, MAX_TITLE_ROWS))
        headers = (
            (number, separator)
            for number, line in enumerate(top)
            for separator in _SEPARATORS
            if is_header(line[: csv.field_size_limit()].replace('"', "").split(separator))
        )
        if (found := next(headers, None)) is None:
            return
        title_rows, separator = found
        # Unless it is strict, a quote that is never closed takes all the rows after it into one cell.
        reader = csv.reader(chain(top[title_rows:], lines), delimiter=separator, skipinitialspace=True, strict=True)
        row = title_rows + 1
        for cells in reader:
            yield f"{path}, row {row}", cells
            row += 1
    except UnicodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text, and does not say which encoding it has. "
            "Save it from the spreadsheet as 'CSV UTF-8' or as .xlsx."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path}, row {row}: {error}. Check its quotes.") from error
