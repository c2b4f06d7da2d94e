"""The `homing study` command for spoken flight commands."""

import typer

from homing.cli.flight_studies import Out, _run

studies = typer.Typer()


@studies.command()
def commands(out: Out) -> None:
    """How often flight commands are read rightly, and their similarity to each task."""
    from homing.studies.commands import study_commands

    _run("commands", out, study_commands)
