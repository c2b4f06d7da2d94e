"""`homing demo`."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.output import print_table, show_progress
from homing.cli.site.trip_flight import describe_flight
from homing.site.trip import Trip

commands = typer.Typer()


@commands.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the site and the pictures.")] = Path("homing-demo"),
) -> None:
    """Watch a robot learn a small clinic from corrections, and then fly through it."""
    from homing.demo.story import run_demo

    with show_progress() as progress:
        result = run_demo(out, progress)
    print(f"\nThe robot made {result.trips} trips with feedback, and had to be corrected on {result.corrections}.")
    print(f"Then it adapted. {result.adaptation.summary}")
    print("After a restart, it was asked again in wordings and from starts that it had not been taught:\n")
    rows, right = [], [0, 0]
    for each in result.comparisons:
        request, trips = each.before.request, (each.before, each.after)
        said = f"{request.user}: {request.text}" if request.user else request.text
        rows.append([said, each.wanted, *(_outcome(trip, each.wanted) for trip in trips)])
        right = [total + (trip.goal == each.wanted) for total, trip in zip(right, trips, strict=True)]
    print_table(
        ["Request", "Meant", "Before", "After"], [*rows, ["", "", *(f"{n} of {len(rows)} right" for n in right)]]
    )
    print(f'Then a simulated drone was told "{result.flown_trip.request.text}".')
    print(describe_flight(result.flight))
    print(f"\nThe maps are in {result.picture} and {result.flight_picture}. To try it yourself:")
    print(f'  homing go {result.site} "take this to the fishbowl" --start entrance --fly --payload 0.4')


def _outcome(trip: Trip, wanted: str) -> str:
    return f"{'right' if trip.goal == wanted else 'wrong: ' + trip.goal} ({trip.confidence:.0%})"
