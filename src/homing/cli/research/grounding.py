"""`homing train-grounding`."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import PUBLIC_REQUESTS_HELP
from homing.cli.output import say, show_progress
from homing.files import check_writable_folder

commands = typer.Typer()


@commands.command()
def train_grounding(
    public: Annotated[Path, typer.Option(help=PUBLIC_REQUESTS_HELP)],
    out: Annotated[Path, typer.Option(help="The folder for english.safetensors or multilingual.safetensors.")],
    multilingual: Annotated[bool, typer.Option("--multilingual", help="Train for multilingual sites.")] = False,
    buildings: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Made-up buildings. Default: as the shipped weights.")
    ] = None,
) -> None:
    """Train the reader and the linker, which find a request's stops."""
    check_writable_folder(out)
    from homing.grounding.model import weights_file
    from homing.grounding.training import training

    recipe = training.GroundingRecipe(
        multilingual=multilingual, buildings=buildings or training.GroundingRecipe.buildings
    )
    path = out / weights_file(multilingual=multilingual).name
    with show_progress() as progress:
        training.train_grounding(public, recipe, progress).save(path)
    say(f"The weights are in {path}.")
