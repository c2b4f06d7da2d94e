"""Assembles the commands, and turns errors into one line."""

import sys

import typer

from homing.cli import command_study, demo, features, flight, flight_studies, maps, navigation_studies, research, sites
from homing.errors import HomingError

app = typer.Typer(
    help="Robots that keep improving after deployment.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
study = typer.Typer(help="Run an experiment and write its report.")
app.add_typer(demo.commands)
app.add_typer(maps.commands)
app.add_typer(sites.commands)
app.add_typer(research.commands)
app.add_typer(features.commands)
app.add_typer(study, name="study")
study.add_typer(navigation_studies.studies)
app.add_typer(flight.commands)
study.add_typer(flight_studies.studies)
study.add_typer(command_study.studies)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="homing", standalone_mode=False))
    except typer.TyperException as error:
        cause = error.format_message()
    except (HomingError, OSError) as error:
        cause = str(error)
    sys.exit(f"homing: {' '.join(cause.split())}")
