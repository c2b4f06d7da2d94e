"""What commands print. Users' text is never read as markup or as a terminal's codes."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from homing.printable import printable
from homing.progress import Progress

if TYPE_CHECKING:
    from homing.studies.report import Report


def say(*lines: object, file: TextIO | None = None) -> None:
    """Print each argument as one line. No text in it can start another, or command the terminal."""
    for line in lines:
        print(printable(line), file=file)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


def print_result(document: dict[str, Any], words: str | Sequence[str], *, as_json: bool) -> None:
    """Words that hold users' text are given as a list of lines, so that a line break in it starts no line."""
    if as_json:
        print_json(document)
    else:
        say(*words.split("\n") if isinstance(words, str) else words)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Bars on standard error; in a log file, a line for each tenth of a stage."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False)
    stages: dict[str, progress.TaskID] = {}
    tenths: dict[str, int] = {}
    with progress.Progress(console=console, disable=not console.is_terminal, redirect_stdout=False) as bars:

        def report(stage: str, done: int, total: int, /) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)
            tenth = 10 * done // max(total, 1)
            if bars.disable and tenths.get(stage) != tenth:
                tenths[stage] = tenth
                console.print(f"{stage}: {done}/{total}")

        yield report


def run_study(name: str, out: Path, study: Callable[..., "Report"], **settings: Any) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with show_progress() as progress:
        report = study(**settings, progress=progress)
    written = report.write(out, name)
    for table in report.tables:
        print_table(table.header, table.rows, table.title)
    print(f"Wrote {', '.join(path.name for path in written)} in {out}.")
