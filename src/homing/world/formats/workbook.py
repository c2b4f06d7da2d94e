"""The cells of an Excel workbook."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ERROR_CODES

from homing.documents import read_bytes
from homing.errors import InputError
from homing.world.building import MAX_PLACES, check_count
from homing.world.formats.tables import MAX_TITLE_ROWS, HeaderTest, Records

MAX_UNPACKED_BYTES = 64 * 2**20
_MOST_ROWS, _MOST_COLUMNS = 2**20, 256


def workbook_records(path: Path, is_header: HeaderTest, is_read: Callable[[str], bool], notes: list[str]) -> Records:
    """The first visible sheet that has a header. A formula stands for the value that it was saved with."""
    content = io.BytesIO(read_bytes(path, MAX_UNPACKED_BYTES))
    with _explaining_damage(path):
        with zipfile.ZipFile(content) as archive:  # which never unpacks a member beyond its stated size
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
        book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
        tables = [
            (sheet, *found)
            for sheet in book.worksheets
            if sheet.sheet_state == "visible" and (found := _find_header(sheet, is_header))
        ]
        if not tables:
            return
        (sheet, header_row, header), *others = tables
        rows = enumerate(
            sheet.iter_rows(header_row + 1, _MOST_ROWS, max_col=len(header), values_only=True), header_row + 1
        )
        filled = list(islice(((n, row) for n, row in rows if row.count(None) < len(row)), MAX_PLACES + 1))
        check_count(len(filled), MAX_PLACES, "places")
    if others:
        names = ", ".join(other.title for other, *_ in others)
        notes.append(f"Only the sheet {sheet.title} of {path.name} is read, and not: {names:.500}.")
    yield f"{path}, row {header_row}", header
    read_columns = [index for index, column in enumerate(header) if is_read(column)]
    for number, row in filled:
        for index in read_columns:
            if fault := _fault_of(row[index]):
                raise InputError(f"{path}, row {number}: {header[index]} holds {fault}.")
        yield f"{path}, row {number}", list(map(_as_text, row))


def _fault_of(value: object) -> str | None:
    if isinstance(value, date | time | timedelta):
        return "a date. Enter it as text"
    return f"the error {value}" if value in ERROR_CODES else None


def _find_header(sheet: Any, is_header: HeaderTest) -> tuple[int, list[str]] | None:
    for number, row in enumerate(sheet.iter_rows(1, MAX_TITLE_ROWS, max_col=_MOST_COLUMNS, values_only=True), 1):
        if is_header(cells := list(map(_as_text, row))):
            return number, cells[: max(index for index, cell in enumerate(cells) if cell) + 1]
    return None


def _as_text(value: object) -> str:
    """To the 15 digits that Excel shows."""
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    """openpyxl passes on whatever its ZIP and XML parsers raise, and warns of styles that it cannot keep."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} is not an .xlsx workbook, or is damaged or has a password.") from error
