"""The `homing study` commands for flown routes."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import DataOption, EpisodesOption, OutOption, find_episodes
from homing.cli.output import run_study

studies = typer.Typer()


@studies.command("route-flights")
def route_flights(
    out: OutOption,
    data: DataOption,
    episodes_file: EpisodesOption = Path("R2R_val_unseen.json"),
    routes: Annotated[int | None, typer.Option(min=1, help="Fly only this many routes, drawn at random.")] = None,
    pilot: Annotated[list[str] | None, typer.Option(help="Fly only this pilot, or file. May be repeated.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
) -> None:
    """Every pilot along real routes, from take-off to landing, in the hard suite's cases by turns."""
    from homing.flight.pilots.models import KINDS
    from homing.navigation.episodes import read_buildings, read_episodes
    from homing.studies.flight.routes import study_route_flights

    episodes = read_episodes(find_episodes(data, episodes_file))
    buildings = read_buildings(data, episodes, with_views=False)
    run_study(
        "route-flights",
        out,
        study_route_flights,
        episodes=episodes,
        buildings=buildings,
        routes=routes,
        pilots=pilot or list(KINDS),
        seed=seed,
    )
