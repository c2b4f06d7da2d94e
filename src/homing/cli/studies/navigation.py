"""The `homing study` commands for navigators."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import (
    DataOption,
    EpisodesOption,
    JobsOption,
    ModelOption,
    OutOption,
    RayAddressOption,
    find_episodes,
)
from homing.cli.output import run_study

studies = typer.Typer()


@studies.command()
def navigation(
    data: DataOption,
    out: OutOption,
    model: ModelOption = None,
    episodes_file: EpisodesOption = Path("R2R_val_unseen.json"),
    shuffle: Annotated[int, typer.Option(metavar="SEED", help="The order of the episodes.")] = 0,
) -> None:
    """Success and calibration with a known, a retained and a fresh map."""
    from homing.learning.corpus import Corpus
    from homing.studies.navigation import study_navigation

    corpus = Corpus.read(data, find_episodes(data, episodes_file))
    run_study("navigation", out, study_navigation, corpus=corpus, model=model, seed=shuffle)


@studies.command()
def feedback(
    data: DataOption,
    out: OutOption,
    model: ModelOption = None,
    episodes_file: EpisodesOption = Path("REVERIE_val_unseen.json"),
    other: Annotated[
        Path, typer.Option(help="Episodes that must not be forgotten. Their last sentences are the vague requests.")
    ] = Path("R2R_val_unseen.json"),
    splits: Annotated[int, typer.Option(min=1, max=100, help="Random splits into feedback and tests.")] = 3,
    conditions: Annotated[
        list[str] | None,
        typer.Option(
            "--condition",
            help="500, 100, never-corrected, noisy, vague or vague-never-corrected. May be repeated. Default: all.",
        ),
    ] = None,
    jobs: JobsOption = None,
    ray_address: RayAddressOption = None,
) -> None:
    """What corrections gain, on new routes and on places never corrected."""
    from homing.fanout import fan_out
    from homing.learning.corpus import Corpus
    from homing.studies.feedback import study_feedback

    requests, other_wording = (Corpus.read(data, find_episodes(data, file)) for file in (episodes_file, other))
    with fan_out(jobs, ray_address) as pool:
        settings = {"model": model, "splits": splits, "pool": pool, "folder": out / "sites", "names": conditions or ()}
        run_study("feedback", out, study_feedback, requests=requests, other_wording=other_wording, **settings)


@studies.command("own-building")
def own_building(
    out: OutOption,
    maps: Annotated[
        list[Path] | None, typer.Option("--map", help="A map whose named places to ask for. May be repeated.")
    ] = None,
    model: ModelOption = None,
    size: Annotated[int, typer.Option(min=1, max=100, help="Generated buildings for each speaking style.")] = 1,
) -> None:
    """Names, long routes, new speaking styles and a very large building."""
    from homing.studies.own_building import study_own_building

    run_study("own-building", out, study_own_building, maps=maps or [], model=model, size=size)
