"""`homing study speed`."""

from typing import Annotated

import typer

from homing.cli.options import ModelOption, OutOption
from homing.cli.output import run_study
from homing.extras import require_extra

studies = typer.Typer()


@studies.command()
def speed(
    out: OutOption,
    places: Annotated[int, typer.Option(min=20, max=2000, help="The usual size of a building.")] = 200,
    model: ModelOption = None,
) -> None:
    """Every feature through Python, the command line and HTTP, at the usual size and at ten times that."""
    require_extra("serve")
    from homing.studies.speed.sweep import study_speed

    run_study("speed", out, study_speed, places=places, model=model)
