"""`homing demo`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from homing.cli.output import print_table, show_progress
from homing.cli.site.trip_flight import describe_flight
from homing.files import check_writable_folder
from homing.site.trip import Trip

if TYPE_CHECKING:
    from homing.demo.story import Comparison

commands = typer.Typer()


@commands.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the site and the pictures.")] = Path("homing-demo"),
) -> None:
    """Watch a robot learn a small clinic from corrections, and then fly through it."""
    check_writable_folder(out)
    from homing.demo.story import run_demo

    with show_progress() as progress:
        result = run_demo(out, progress)
    print(f"\nThe robot made {result.trips} trips with feedback, and had to be corrected on {result.corrections}.")
    print(f"Then it was asked to adapt. {result.adaptation.summary}")
    print("After a restart, it was asked again in wordings and from starts that it had not been taught:\n")
    _print_comparisons(result.comparisons)
    print(f'Then a simulated drone was told "{result.flown_trip.request.text}".')
    print(describe_flight(result.flight))
    print(f"\nThe maps are in {result.picture} and {result.flight_picture}. To try it yourself:")
    print(f'  homing go {result.site} "take this to the fishbowl" --start entrance --fly --payload 0.4')


def _print_comparisons(comparisons: Sequence["Comparison"]) -> None:
    rows = []
    for each in comparisons:
        request = each.before.request
        said = f"{request.user}: {request.text}" if request.user else request.text
        rows.append([said, each.wanted, _outcome(each.before, each.wanted), _outcome(each.after, each.wanted)])
    right_before = sum(each.before.goal == each.wanted for each in comparisons)
    right_after = sum(each.after.goal == each.wanted for each in comparisons)
    totals = ["", "", f"{right_before} of {len(rows)} right", f"{right_after} of {len(rows)} right"]
    print_table(["Request", "Meant", "Before", "After"], [*rows, totals])


def _outcome(trip: Trip, wanted: str) -> str:
    return f"{'right' if trip.goal == wanted else 'wrong: ' + trip.goal} ({trip.confidence:.0%})"
