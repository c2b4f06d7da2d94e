"""The command that extracts image features for research."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import DeviceOption, JsonOption
from homing.cli.output import print_json, show_progress
from homing.extras import require_extra

commands = typer.Typer()


@commands.command()
def features(
    source: Annotated[Path, typer.Option("--building", help="A building file, or a data folder with --scan.")],
    encoder: Annotated[str, typer.Option(help="An image encoder: its name on Hugging Face, or a folder.")],
    out: Annotated[Path, typer.Option(help="The HDF5 file to add to. The same command resumes an interrupted run.")],
    scan: Annotated[str | None, typer.Option(help="The building's id in a data folder.")] = None,
    panoramas: Annotated[Path | None, typer.Option(help="A folder with <place id>.jpg or .png.")] = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Encode 36 views of each place's panorama into an HDF5 file. Needs the photos extra."""
    from homing.world.building import Building
    from homing.world.formats.matterport import read_scan

    require_extra("photos")
    is_data_folder = source.is_dir()  # which needs no captions here
    building = read_scan(source, scan, with_views=False) if is_data_folder else Building.load(source, scan)
    from homing.hardware import pick_device
    from homing.vision.features import extract_features

    with show_progress() as progress:
        extraction = extract_features(building, encoder, out, pick_device(device), panoramas, progress)
    if as_json:
        print_json(extraction._asdict())
        return
    print(f"Places written to {out}: {len(extraction.written)}. Already there: {len(extraction.up_to_date)}.")
    if left_out := extraction.without_panorama:
        print(f"Left out, with no panorama: {len(left_out)}, such as {', '.join(left_out[:5])}.")
