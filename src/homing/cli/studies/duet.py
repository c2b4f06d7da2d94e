"""The `homing study` commands for DUET."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import DataOption, DeviceOption, EpisodesOption, OutOption, find_episodes
from homing.cli.output import run_study

studies = typer.Typer()


@studies.command("duet-speed")
def duet_speed(
    data: DataOption,
    out: OutOption,
    episodes_file: EpisodesOption = Path("R2R_val_unseen.json"),
    scan: Annotated[str, typer.Option(help="The building. The reference's figures are for 58 places.")] = "Z6MFQCViBuw",
    device: DeviceOption = "cpu",
) -> None:
    """GR-DUET's speed and memory beside its published code's, or on a GPU the time of one stage of adaptation."""
    from homing.hardware import pick_device
    from homing.learning.corpus import Corpus
    from homing.navigation.episodes import read_buildings, read_episodes
    from homing.studies.duet_speed import study_duet_speed

    episodes = read_episodes(find_episodes(data, episodes_file))
    corpus = Corpus(read_buildings(data, episodes, with_views=False), episodes)
    run_study("duet-speed", out, study_duet_speed, corpus=corpus, scan=scan, device=pick_device(device))
