"""The `homing study` commands for the service."""

from typing import Annotated

import typer

from homing.cli.options import DEFAULT_WORKERS, ModelOption, OutOption, WorkersOption
from homing.cli.output import run_study
from homing.extras import require_extra

studies = typer.Typer()


@studies.command()
def service(
    out: OutOption,
    trips: Annotated[int, typer.Option(min=16, max=5000, help="Trips that the 16 clients make together.")] = 1500,
    kills: Annotated[int, typer.Option(min=0, max=10_000, help="How often to kill the service.")] = 4,
    workers: WorkersOption = DEFAULT_WORKERS,
    model: ModelOption = None,
) -> None:
    """Trips a second over HTTP, latency while adapting, and feedback lost to kill -9."""
    require_extra("serve")
    from homing.studies.service import study_service

    run_study("service", out, study_service, trips=trips, kills=kills, workers=workers, model=model)
