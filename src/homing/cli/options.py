"""Arguments and options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from homing.files import check_writable_folder
from homing.navigation.gsa import find_split

PLACE_HELP = "A place's id, its name, or x,y,z."
DATA_HELP = "A folder with connectivity/, annotations/ and captions/."
PUBLIC_REQUESTS_HELP = "A folder with HuRIC in huric/ and CLINC in clinc/."
DEFAULT_WORKERS = min(os.cpu_count() or 1, 4)


def _writable_folder(folder: Path) -> Path:
    check_writable_folder(folder)
    return folder


JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DeviceOption = Annotated[str, typer.Option(help="cpu, cuda or cuda:N.")]
OutOption = Annotated[
    Path, typer.Option(callback=_writable_folder, help="The folder for the JSON, the tables and the plots.")
]
ModelOption = Annotated[Path | None, typer.Option(help="A trained model. Default: the shipped one.")]

SiteArgument = Annotated[Path, typer.Argument(metavar="SITE", help="The site's folder, such as clinic.site.")]
WorkersOption = Annotated[int, typer.Option(min=1, max=64, help="Processes that plan trips, each on one core.")]

DataOption = Annotated[Path, typer.Option(help=DATA_HELP)]
EpisodesOption = Annotated[
    Path, typer.Option("--episodes", help="A file, its name in annotations/, or a GSA-R2R split.")
]
FeaturesOption = Annotated[Path | None, typer.Option(help="An HDF5 file of image features, in place of captions.")]

JobsOption = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Jobs at once, each on one thread. More than one needs Ray.")
]
RayAddressOption = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Run the jobs on this Ray cluster.")]


def find_episodes(data: Path, episodes_file: Path) -> Path:
    """The file that `--episodes` means."""
    is_bare_name = len(episodes_file.parts) == 1 and not episodes_file.exists()
    return find_split(data, episodes_file) or (data / "annotations" / episodes_file if is_bare_name else episodes_file)
