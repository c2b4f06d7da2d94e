"""`homing run` and `homing score`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from homing.cli.options import (
    DataOption,
    DeviceOption,
    EpisodesOption,
    FeaturesOption,
    JsonOption,
    ModelOption,
    find_episodes,
)
from homing.cli.output import print_json, print_table, show_progress
from homing.errors import InputError
from homing.files import check_writable
from homing.navigation.gsa import shuffled_by_scan
from homing.navigation.navigators import NAVIGATORS, load_navigator

commands = typer.Typer()
LanguageOption = Annotated[str | None, typer.Option(help="Keep RxR's episodes in one language, such as en or hi-IN.")]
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
def run(
    data: DataOption,
    episodes_file: EpisodesOption,
    map_mode: Annotated[
        Literal["known", "retained", "fresh"],
        typer.Option("--map", help="The robot knows the whole map, what its earlier trips saw, or nothing."),
    ],
    out: Annotated[Path, typer.Option(help="The predictions, in R2R's format, or RxR's for a .jsonl file.")],
    model: ModelOption = None,
    features: FeaturesOption = None,
    navigator: Annotated[str, typer.Option(metavar="|".join(NAVIGATORS), help="What kind of model it is.")] = "planner",
    shuffle: Annotated[int | None, typer.Option(metavar="SEED", help="Run in a shuffled order.")] = None,
    gsa_order: Annotated[
        bool, typer.Option("--gsa-order", help="With --shuffle: one building at a time, as in GR-DUET's code.")
    ] = False,
    language: LanguageOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Run a navigator through episodes, and write its routes for `score`."""
    episodes_file = find_episodes(data, episodes_file)
    if out.resolve() == episodes_file.resolve():
        raise InputError(f"Cannot write the predictions to {out}: it is the input.")
    if gsa_order and shuffle is None:
        raise InputError("--gsa-order needs a seed: give --shuffle SEED.")
    check_writable(out)
    from homing.hardware import pick_device
    from homing.navigation.episodes import read_buildings, read_episodes, write_predictions
    from homing.navigation.runs import MapMode, run_episodes, shuffled

    guide = load_navigator(navigator, model, pick_device(device))
    episodes = read_episodes(episodes_file, language)
    buildings = read_buildings(data, episodes, features=features)
    order = episodes if shuffle is None else (shuffled_by_scan if gsa_order else shuffled)(episodes, shuffle)
    with show_progress() as progress:
        trips = run_episodes(guide, order, buildings, MapMode(map_mode), progress)
    write_predictions(out, episodes, {episode_id: trip.route for episode_id, trip in trips.items()}, buildings)
    print(f"Wrote {len(trips)} routes by the {navigator} to {out}.")


@commands.command()
def score(
    predictions: Annotated[
        Path, typer.Argument(metavar="PREDICTIONS", help="Routes in the format of R2R, DUET, RxR or SOON.")
    ],
    data: DataOption,
    episodes_file: EpisodesOption,
    language: LanguageOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score predictions with the nine usual metrics."""
    from homing.navigation import scoring
    from homing.navigation.episodes import read_buildings, read_episodes, read_predictions

    episodes = read_episodes(find_episodes(data, episodes_file), language)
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


def _with_margin(summary: dict[str, Any], metric: str) -> str:
    mean = summary[metric]
    margin = max((abs(bound - mean) for bound in summary["intervals"].get(metric, ())), default=None)
    return f"{mean:.1f}" if margin is None else f"{mean:.1f} ±{margin:.1f}"
