"""Assembles the commands, and turns errors into one line."""

import sys

import typer

from homing.cli import command_study, flight, flight_studies
from homing.errors import HomingError

app = typer.Typer(
    help="Robots that keep improving after deployment.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
study = typer.Typer(help="Run an experiment and write its report.", no_args_is_help=True)
app.add_typer(study, name="study")
app.add_typer(flight.commands)
study.add_typer(flight_studies.studies)
study.add_typer(command_study.studies)


def main() -> None:
    try:
        app()
    except (HomingError, OSError) as error:
        sys.exit(f"homing: {' '.join(str(error).split())}")
