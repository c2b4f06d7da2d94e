"""The `homing study` commands for pilots."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from homing.cli.output import print_table, show_progress

if TYPE_CHECKING:
    from homing.studies.flight.report import Report

studies = typer.Typer()

Out = Annotated[Path, typer.Option(help="The folder for the JSON, the tables and the plots.")]
Episodes = Annotated[int, typer.Option(min=1, max=300, help="Flights in each case.")]
Seeds = Annotated[int, typer.Option(min=1, max=100, help="How many of each PPO pilot to train. OUT/pilots keeps them.")]
Budget = Annotated[float, typer.Option(help="A multiple of the usual 12 million steps of PPO.")]


def _run(name: str, out: Path, study: Callable[..., "Report"], **settings: Any) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with show_progress() as progress:
        report = study(**settings, progress=progress)
    report.write(out, name)
    for table in report.tables:
        print_table(table.header, table.rows, table.title)
    print(f"Wrote {name}.json, {name}.md and {', '.join(f'{figure}.png' for figure in report.figures)} in {out}.")


@studies.command()
def conditions(out: Out, seeds: Seeds = 5, episodes: Episodes = 100, budget: Budget = 1.0) -> None:
    """Every pilot on five tasks under 13 conditions."""
    from homing.studies.flight.conditions import study_conditions

    _run("conditions", out, study_conditions, folder=out / "pilots", seeds=seeds, episodes=episodes, budget=budget)


@studies.command("latent-ablations")
def latent_ablations(out: Out, seeds: Seeds = 5, episodes: Episodes = 100, budget: Budget = 1.0) -> None:
    """The paper's pilot with other step sizes, and with its latent frozen."""
    from homing.studies.flight.conditions import study_ablations

    _run("latent-ablations", out, study_ablations, folder=out / "pilots", seeds=seeds, episodes=episodes, budget=budget)


@studies.command("hard-suite")
def hard_suite(
    out: Out,
    episodes: Episodes = 100,
    pilot: Annotated[list[Path] | None, typer.Option(help="A pilot's file to fly too. May be repeated.")] = None,
) -> None:
    """Every pilot on a figure of eight in eleven hard cases."""
    from homing.studies.flight.hard_suite import study_hard_suite

    _run("hard-suite", out, study_hard_suite, episodes=episodes, others=pilot or [])


@studies.command("flight-stability")
def flight_stability(
    out: Out,
    episodes: Episodes = 20,
    minutes: Annotated[float, typer.Option(min=0.1, max=60, help="The length of the long flight.")] = 10.0,
) -> None:
    """A long flight, and the noise, mass, wind and delay at which each pilot fails."""
    from homing.studies.flight.stability import study_stability

    _run("flight-stability", out, study_stability, episodes=episodes, minutes=minutes)


@studies.command()
def rotorpy(out: Out) -> None:
    """The default pilot beside RAPTOR, in RotorPy. Needs the peers extra."""
    from homing.studies.flight.foreign_physics import study_rotorpy

    _run("rotorpy", out, study_rotorpy)


@studies.command("flight-speed")
def flight_speed(out: Out) -> None:
    """The simulator beside Crazyflow, and PPO beside Stable-Baselines3. Needs the peers extra."""
    from homing.studies.flight.peers import import_peer

    import_peer("crazyflow")  # It refuses to load after SciPy.
    from homing.studies.flight.speed import study_speed

    _run("flight-speed", out, study_speed)
