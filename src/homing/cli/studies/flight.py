"""The `homing study` commands for pilots."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import OutOption
from homing.cli.output import run_study
from homing.extras import require_extra

studies = typer.Typer()

Episodes = Annotated[int, typer.Option(min=1, max=300, help="Flights in each case.")]
Seeds = Annotated[int, typer.Option(min=1, max=100, help="How many of each PPO pilot to train. OUT/pilots keeps them.")]
Budget = Annotated[float, typer.Option(help="A multiple of the usual 12 million steps of PPO.")]


@studies.command()
def conditions(out: OutOption, seeds: Seeds = 5, episodes: Episodes = 100, budget: Budget = 1.0) -> None:
    """Every pilot on five tasks under 13 conditions."""
    from homing.studies.flight.conditions import study_conditions

    run_study("conditions", out, study_conditions, folder=out / "pilots", seeds=seeds, episodes=episodes, budget=budget)


@studies.command("latent-ablations")
def latent_ablations(out: OutOption, seeds: Seeds = 5, episodes: Episodes = 100, budget: Budget = 1.0) -> None:
    """The paper's pilot with other step sizes, and with its latent frozen."""
    from homing.studies.flight.conditions import study_ablations

    run_study(
        "latent-ablations", out, study_ablations, folder=out / "pilots", seeds=seeds, episodes=episodes, budget=budget
    )


@studies.command("hard-suite")
def hard_suite(
    out: OutOption,
    episodes: Episodes = 100,
    pilot: Annotated[list[Path] | None, typer.Option(help="A pilot's file to fly too. May be repeated.")] = None,
) -> None:
    """Every pilot on a figure of eight in eleven hard cases, and hovering on models of two autopilots."""
    from homing.studies.flight.hard_suite import study_hard_suite

    run_study("hard-suite", out, study_hard_suite, episodes=episodes, others=pilot or [])


@studies.command("flight-stability")
def flight_stability(
    out: OutOption,
    episodes: Episodes = 20,
    minutes: Annotated[float, typer.Option(min=0.1, max=60, help="The length of the long flight.")] = 10.0,
) -> None:
    """A long flight, and the noise, mass, wind and delay at which each pilot fails."""
    from homing.studies.flight.stability import study_stability

    run_study("flight-stability", out, study_stability, episodes=episodes, minutes=minutes)


@studies.command()
def rotorpy(out: OutOption) -> None:
    """The default pilot beside RAPTOR, in RotorPy. Needs the peers extra."""
    require_extra("peers")
    from homing.studies.flight.foreign_physics import study_rotorpy

    run_study("rotorpy", out, study_rotorpy)


@studies.command("flight-speed")
def flight_speed(out: OutOption) -> None:
    """The simulator beside Crazyflow, and PPO beside Stable-Baselines3. Needs the peers extra."""
    require_extra("peers")
    import crazyflow  # noqa: F401, it refuses to load after SciPy

    from homing.studies.flight.speed import study_speed

    run_study("flight-speed", out, study_speed)
