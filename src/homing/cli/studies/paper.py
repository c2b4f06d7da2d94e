"""The `homing study` commands for the navigation paper's tables and figures."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import (
    DataOption,
    DeviceOption,
    FeaturesOption,
    JobsOption,
    OutOption,
    RayAddressOption,
    find_episodes,
)
from homing.cli.output import run_study

studies = typer.Typer()
_EPISODES = [Path("R2R_val_unseen.json"), Path("REVERIE_val_unseen.json")]
_STUDIES = {
    "paper": "Every table and figure of the navigation paper, and the comparisons that it lacks.",
    "paper-main": "Table I: no memory, retained memory, feedback, and a warm start.",
    "paper-amounts": "Table II and Figure 4: amounts of exploration and feedback.",
    "paper-examples": "Figure 3: trips before and after adaptation.",
    "paper-continual": "Tables III and IV: users in turn, and what is forgotten.",
    "paper-hybrid": "Table V: five users in one update.",
    "paper-warm-start": "Success against the number of trips after a cold and a warm start.",
    "paper-baselines": "The paper's method beside TENT, right-or-wrong feedback and the default adapt.",
}


def _command(name: str) -> Callable[..., None]:
    def study(
        data: DataOption,
        out: OutOption,
        model: Annotated[Path | None, typer.Option(help="A planner or GR-DUET. Default: the shipped planner.")] = None,
        episodes_files: Annotated[
            list[Path],
            typer.Option("--episodes", help="An episode file, or its name in annotations/. Several are pooled."),
        ] = _EPISODES,
        features: FeaturesOption = None,
        source: Annotated[
            Path | None, typer.Option(help="Episodes to replay. Default: those that the model carries.")
        ] = None,
        predictions: Annotated[
            list[Path] | None, typer.Option(help="Another navigator's routes, as a row of Table I.")
        ] = None,
        seeds: Annotated[int, typer.Option(min=1, max=100, help="Repeats of each experiment.")] = 3,
        passes: Annotated[float, typer.Option(min=0.01, max=1000, help="Passes over a stage's corrections.")] = 1.0,
        user_feedback: Annotated[int, typer.Option(min=5, max=500, help="Goals a building, in Tables III-V.")] = 500,
        jobs: JobsOption = None,
        ray_address: RayAddressOption = None,
        device: DeviceOption = "cpu",
    ) -> None:
        from homing.fanout import fan_out
        from homing.studies.paper.suite import read_inputs, study_paper

        files = [find_episodes(data, file) for file in episodes_files]
        inputs = read_inputs(data, files, model, features, source and find_episodes(data, source))
        with fan_out(jobs, ray_address, device) as pool:
            amounts = {"seeds": seeds, "passes": passes, "user_feedback": user_feedback}
            settings = {**inputs._asdict(), **amounts, "device": device, "folder": out / "work", "pool": pool}
            run_study(name, out, study_paper, which=name, predictions=predictions or [], **settings)

    return study


for _name, _help in _STUDIES.items():
    studies.command(_name, help=_help)(_command(_name))
