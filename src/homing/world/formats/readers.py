"""Choosing the reader for a map."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from homing.errors import InputError
from homing.world.building import Building
from homing.world.formats.matterport import read_scan
from homing.world.formats.spreadsheet import apply_labels

_OPEN_RMF = "open_rmf.reader:read_open_rmf_map"
READERS = {
    ".json": "homing_json:read_json_building",
    ".csv": "spreadsheet:read_csv_building",
    ".tsv": "spreadsheet:read_csv_building",
    ".geojson": "nav2:read_nav2_graph",
    ".yaml": _OPEN_RMF,
    ".yml": _OPEN_RMF,
}
"""Each suffix's function in this folder, from a path to a `Building`. It is imported only when it is used."""


@dataclass(frozen=True)
class MapOptions:
    """The arguments of `Building.load`."""

    scan: str | None = None
    labels: tuple[Path, ...] = ()
    graph: int | None = None
    robot_radius_m: float | None = None
    keepout: tuple[Path, ...] = ()
    floors: tuple[int | str, ...] = ()
    lifts: tuple[str, ...] = ()


def read_building(paths: tuple[Path, ...], options: MapOptions) -> Building:
    if len(paths) != 1 or options.robot_radius_m is not None or options.keepout or options.floors or options.lifts:
        raise InputError("Several maps, a robot's radius, a keep-out mask, floors and lifts are for occupancy maps.")
    (path,), scan, graph = paths, options.scan, options.graph
    reader = READERS.get(path.suffix.lower())
    if not path.exists():
        raise InputError(f"There is no building file or folder {path}.")
    if scan is not None and not path.is_dir():
        raise InputError(f"A scan is chosen from a data folder, but {path} is a file.")
    if graph is not None and reader != _OPEN_RMF:
        raise InputError(f"Only an Open-RMF map has lane graphs to choose from, and {path} is not one.")
    with _naming(path):
        if path.is_dir():
            building = read_scan(path, scan)
        elif reader is None:
            raise InputError(f"Cannot read {path}: a building file ends in {', '.join(READERS)}.")
        else:
            read = resolve_name(f"{__package__}.{reader}")
            building = read(path) if graph is None else read(path, graph)
        if not building.places:
            raise InputError(f"{path} has no places.")
        building.check()
    for labels in options.labels:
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
