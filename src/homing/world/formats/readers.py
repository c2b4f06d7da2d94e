"""Choosing the reader for a map."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from homing.errors import InputError
from homing.world.building import Building
from homing.world.formats.homing_json import read_json_building
from homing.world.formats.matterport import read_scan
from homing.world.formats.nav2 import read_nav2_graph
from homing.world.formats.open_rmf.reader import read_open_rmf_map
from homing.world.formats.spreadsheet import apply_labels, read_csv_building

READERS: dict[str, Callable[[Path], Building]] = {
    ".json": read_json_building,
    ".csv": read_csv_building,
    ".tsv": read_csv_building,
    ".geojson": read_nav2_graph,
    ".yaml": read_open_rmf_map,
    ".yml": read_open_rmf_map,
}


def read_building(path: Path, scan: str | None, graph: int | None, labels: Path | None) -> Building:
    reader = READERS.get(path.suffix.lower())
    if not path.exists():
        raise InputError(f"There is no building file or folder {path}.")
    if scan is not None and not path.is_dir():
        raise InputError(f"A scan is chosen from a data folder, but {path} is a file.")
    if graph is not None and reader is not read_open_rmf_map:
        raise InputError(f"Only an Open-RMF map has lane graphs to choose from, and {path} is not one.")
    with _naming(path):
        if path.is_dir():
            building = read_scan(path, scan)
        elif reader is None:
            raise InputError(f"Cannot read {path}: a building file ends in {', '.join(READERS)}.")
        else:
            building = reader(path) if graph is None else read_open_rmf_map(path, graph)
        if not building.places:
            raise InputError(f"{path} has no places.")
        building.check()
    if labels:
        with _naming(labels):
            building = apply_labels(building, labels)
            building.check()
    return building


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A building's own checks know of no file."""
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error
