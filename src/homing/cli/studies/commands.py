"""The `homing study` command for spoken flight commands."""

import typer

from homing.cli.options import OutOption
from homing.cli.output import run_study

studies = typer.Typer()


@studies.command()
def commands(out: OutOption) -> None:
    """How often flight commands are read rightly, and their similarity to each task."""
    from homing.studies.flight.commands import study_commands

    run_study("commands", out, study_commands)
