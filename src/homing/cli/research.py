"""Commands that work on data in the format of Room-to-Room."""

import random
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from homing.cli.output import DeviceOption, JsonOption, print_json, print_table, show_progress
from homing.errors import InputError

commands = typer.Typer()
_DATA = "A folder with connectivity/, annotations/ and captions/."
DataOption = Annotated[Path, typer.Option(help=_DATA)]
EpisodesOption = Annotated[Path, typer.Option("--episodes", help="An episode file, or its name in annotations/.")]
ModelOption = Annotated[Path | None, typer.Option(help="A trained model. Default: the shipped one.")]
FeaturesOption = Annotated[Path | None, typer.Option(help="An HDF5 file of image features, in place of captions.")]
_METRIC_TITLES = {
    "sr": "SR",
    "oracle_sr": "Oracle SR",
    "spl": "SPL",
    "ndtw": "nDTW",
    "sdtw": "SDTW",
    "cls": "CLS",
    "ne": "Error m",
    "oracle_error": "Oracle m",
    "length": "Length m",
}


@commands.command()
def train(
    out: Annotated[Path, typer.Option(help="The model's folder. The same command resumes an interrupted run.")],
    data: Annotated[Path | None, typer.Option(help=_DATA)] = None,
    episodes_file: EpisodesOption = Path("R2R_train.json"),
    features: FeaturesOption = None,
    generated: Annotated[int, typer.Option(min=0, max=2000, help="Train on this many invented buildings.")] = 0,
    epochs: Annotated[int, typer.Option(min=1, max=1000, help="Passes over the episodes.")] = 8,
    members: Annotated[int, typer.Option(min=1, max=8, help="Networks in the ensemble.")] = 2,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train a planner on recorded episodes, on invented buildings, or on both."""
    if data is None and not generated:
        raise InputError("Give --data DIR, --generated COUNT, or both.")
    if features and generated:
        raise InputError("Invented buildings have no image features: give --features or --generated, not both.")
    from homing.hardware import pick_device
    from homing.learning.corpus import Corpus
    from homing.learning.training import TrainingConfig, train_planner
    from homing.navigation.planner.network import NetworkConfig

    processor = pick_device(device)
    recorded = Corpus.read(data, find_episodes(data, episodes_file), features) if data else None
    network = NetworkConfig(members=members, feature_width=recorded.feature_width() if recorded else 0)
    config = TrainingConfig(seed=seed, epochs=epochs, generated_buildings=generated, network=network)
    with show_progress() as progress:
        record = train_planner(recorded, config, out, processor, progress).training
    if as_json:
        print_json(record)
    else:
        rates = ", ".join(f"{rate:.1f}% with a {mode} map" for mode, rate in record["held_out_sr"].items())
        print(f"The model is in {out}. Success on episodes held out of training: {rates}.")


@commands.command()
def run(
    data: DataOption,
    episodes_file: EpisodesOption,
    map_mode: Annotated[Literal["known", "retained", "fresh"], typer.Option("--map", help="What the robot knows.")],
    out: Annotated[Path, typer.Option(help="The predictions, in R2R's submission format.")],
    model: ModelOption = None,
    features: FeaturesOption = None,
    navigator: Annotated[Literal["planner"], typer.Option()] = "planner",
    shuffle: Annotated[int | None, typer.Option(metavar="SEED", help="Run in a shuffled order.")] = None,
    device: DeviceOption = "cpu",
) -> None:
    """Run a navigator through episodes."""
    from homing.hardware import pick_device
    from homing.navigation.episodes import read_buildings, read_episodes, write_predictions
    from homing.navigation.planner.model import Model
    from homing.navigation.planner.planner import Planner
    from homing.navigation.runs import MapMode, run_episodes

    episodes_file = find_episodes(data, episodes_file)
    if out.is_dir() or out.resolve() == episodes_file.resolve():
        raise InputError(f"Cannot write the predictions to {out}: it is {'a folder' if out.is_dir() else 'the input'}.")
    planner = Planner(Model.load(model), pick_device(device))
    episodes = read_episodes(episodes_file)
    buildings = read_buildings(data, episodes, features=features)
    order = episodes if shuffle is None else random.Random(shuffle).sample(episodes, len(episodes))
    with show_progress() as progress:
        trips = run_episodes(planner, order, buildings, MapMode(map_mode), progress)
    write_predictions(out, episodes, {episode_id: trip.route for episode_id, trip in trips.items()}, buildings)
    print(f"Wrote {len(trips)} routes by the {navigator} to {out}.")


@commands.command()
def score(
    predictions: Annotated[Path, typer.Argument(help="Routes in R2R's submission format.")],
    data: DataOption,
    episodes_file: EpisodesOption,
    as_json: JsonOption = False,
) -> None:
    """Score predictions with the nine usual metrics."""
    from homing.navigation import scoring
    from homing.navigation.episodes import read_buildings, read_episodes, read_predictions

    episodes = read_episodes(find_episodes(data, episodes_file))
    scores = scoring.score(episodes, read_predictions(predictions), read_buildings(data, episodes, with_views=False))
    if as_json:
        print_json(scores)
        return
    rows = [
        [name, summary["episodes"], *(_with_margin(summary, metric) for metric in _METRIC_TITLES)]
        for name, summary in [*scores["buildings"].items(), ("All", scores)]
    ]
    print_table(["Building", "Episodes", *_METRIC_TITLES.values()], rows, "Means over episodes, with 95% intervals")
    if scores["unmatched_predictions"]:
        print(f"{scores['unmatched_predictions']} predictions are for other episodes, and were not scored.")


def find_episodes(data: Path, episodes_file: Path) -> Path:
    is_bare_name = len(episodes_file.parts) == 1 and not episodes_file.exists()
    return data / "annotations" / episodes_file if is_bare_name else episodes_file


def _with_margin(summary: dict[str, Any], metric: str) -> str:
    mean = summary[metric]
    margin = max((abs(bound - mean) for bound in summary["intervals"].get(metric, ())), default=None)
    return f"{mean:.1f}" if margin is None else f"{mean:.1f} ±{margin:.1f}"
