"""`homing study autopilots`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import OutOption
from homing.cli.output import run_study
from homing.errors import InputError
from homing.extras import require_extra

studies = typer.Typer()
Control = StrEnum("Control", ["position", "rates"])


@studies.command()
def autopilots(
    out: OutOption,
    px4: Annotated[Path | None, typer.Option(help="A checkout of PX4, with px4_sitl_default built.")] = None,
    ardupilot: Annotated[Path | None, typer.Option(help="A checkout of ArduPilot, with SITL's copter built.")] = None,
    control: Annotated[list[Control] | None, typer.Option(help="Fly only this way of steering.")] = None,
    speed: Annotated[float, typer.Option(min=0.1, max=10, help="A multiple of real time, for the matrix.")] = 2.0,
) -> None:
    """Homing beside each autopilot's own controller, in that autopilot's own simulator. It resumes from OUT."""
    require_extra("mavlink")
    from homing.studies.flight.autopilots.simulators import ArduCopter, Px4
    from homing.studies.flight.autopilots.study import study_autopilots

    simulators = [kind(source) for kind, source in ((Px4, px4), (ArduCopter, ardupilot)) if source]
    if not simulators:
        raise InputError("Give --px4, --ardupilot or both.")
    controls = list(map(str, control or Control))
    run_study(
        "autopilots",
        out,
        study_autopilots,
        simulators=simulators,
        folder=out / "flights",
        controls=controls,
        speed=speed,
    )
