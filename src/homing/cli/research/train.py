"""`homing train` and `homing train-recall`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from homing.cli.options import (
    DATA_HELP,
    DeviceOption,
    EpisodesOption,
    FeaturesOption,
    JsonOption,
    find_episodes,
)
from homing.cli.output import print_json, show_progress
from homing.errors import InputError
from homing.files import check_writable, check_writable_folder, write_atomically
from homing.progress import Progress

if TYPE_CHECKING:
    import torch

    from homing.learning.corpus import Corpus

commands = typer.Typer()


@commands.command()
def train(
    out: Annotated[Path, typer.Option(help="The model's folder. The same command resumes an interrupted run.")],
    data: Annotated[Path | None, typer.Option(help=DATA_HELP)] = None,
    episodes_file: EpisodesOption = Path("R2R_train.json"),
    features: FeaturesOption = None,
    navigator: Annotated[Literal["planner", "duet", "gr-duet"], typer.Option(help="What to train.")] = "planner",
    generated: Annotated[int, typer.Option(min=0, max=2000, help="Planner: this many invented buildings.")] = 0,
    epochs: Annotated[int | None, typer.Option(min=1, max=1000, help="Planner: passes over the episodes.")] = None,
    members: Annotated[int | None, typer.Option(min=1, max=8, help="Planner: networks in the ensemble.")] = None,
    preset: Annotated[Literal["small", "published"] | None, typer.Option(help="DUET: its size and recipe.")] = None,
    model: Annotated[Path | None, typer.Option(help="DUET: a checkpoint or model to start from.")] = None,
    iterations: Annotated[int | None, typer.Option(min=1, max=10**7, help="DUET: in place of the preset's.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, max=1024, help="DUET: in each process.")] = None,
    expert: Annotated[Literal["spl", "ndtw"] | None, typer.Option(help="DUET: what labels sampled moves.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Draws the first weights and the batches.")] = 0,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train a navigator on recorded episodes. The planner can also learn from invented buildings."""
    for_planner = _given(generated=generated or None, epochs=epochs, members=members)
    for_duet = _given(preset=preset, model=model, iterations=iterations, batch_size=batch_size, expert=expert)
    if misplaced := list(for_duet if navigator == "planner" else for_planner):
        raise InputError(f"--{misplaced[0].replace('_', '-')} does not apply to --navigator {navigator}.")
    if data is None and not generated:
        raise InputError(
            "Give --data DIR, --generated COUNT, or both." if navigator == "planner" else "Give --data DIR."
        )
    if features and generated:
        raise InputError("Invented buildings have no image features: give --features or --generated, not both.")
    check_writable_folder(out)
    from homing.hardware import pick_device
    from homing.learning.corpus import Corpus

    processor = pick_device(device)
    recorded = Corpus.read(data, find_episodes(data, episodes_file), features) if data else None
    with show_progress() as progress:
        if recorded and navigator != "planner":
            record = _train_duet(recorded, navigator, out, seed, processor, progress, **for_duet)
        else:
            record = _train_planner(recorded, out, seed, processor, progress, **for_planner)
    if record and as_json:
        print_json(record)
    elif record:
        rates = ", ".join(f"{rate:.1f}% with a {mode} map" for mode, rate in record["held_out_sr"].items())
        print(f"The model is in {out}. Success on episodes held out of training: {rates}.")


@commands.command("train-recall")
def train_recall(
    out: Annotated[Path, typer.Option(help="The file of weights.")],
    generated: Annotated[int, typer.Option(min=1, max=300, help="This many invented buildings.")] = 90,
) -> None:
    """Fit the shipped recall weights anew. `train` fits a model's own."""
    check_writable(out)
    from homing.learning.recall.fitting import fit_recall
    from homing.navigation.planner.model import Model

    with show_progress() as progress:
        write_atomically(out, fit_recall(Model.load(), generated, progress))
    print(f"The weights are in {out}.")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _train_planner(
    recorded: "Corpus | None",
    out: Path,
    seed: int,
    device: "torch.device",
    progress: Progress,
    generated: int = 0,
    members: int | None = None,
    **settings: Any,
) -> dict[str, Any]:
    from homing.learning.planner.training import TrainingConfig, train_planner
    from homing.navigation.planner.network import NetworkConfig

    network = NetworkConfig(**_given(members=members), feature_width=recorded.feature_width() if recorded else 0)
    config = TrainingConfig(seed=seed, generated_buildings=generated, network=network, **settings)
    return train_planner(recorded, config, out, device, progress).training


def _train_duet(
    recorded: "Corpus",
    navigator: str,
    out: Path,
    seed: int,
    device: "torch.device",
    progress: Progress,
    preset: str | None = None,
    model: Path | None = None,
    **settings: Any,
) -> dict[str, Any] | None:
    """Under torchrun, only the first process has a record to report."""
    from homing.learning.duet.presets import choose_preset
    from homing.learning.duet.training import train_duet
    from homing.navigation.duet.model import DuetModel

    start = DuetModel.load(model) if model else None
    chosen = choose_preset(preset, recorded.feature_width(), remembers=navigator == "gr-duet", **settings)
    trained = train_duet(recorded, chosen, out, start=start, seed=seed, device=device, progress=progress)
    return trained.training if trained else None
