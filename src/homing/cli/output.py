"""What commands print. Users' text is never read as markup."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from homing.progress import Progress

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DeviceOption = Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")]


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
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
