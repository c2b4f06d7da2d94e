"""Choosing the reader for a map."""

from pathlib import Path
from pkgutil import resolve_name

from homing.errors import InputError
from homing.world.building import Building
from homing.world.formats.matterport import read_scan
from homing.world.formats.spreadsheet import apply_labels

_OPEN_RMF = "open_rmf:read_open_rmf_map"
READERS = {
    ".json": "homing_json:read_json_building",
    ".csv": "spreadsheet:read_csv_building",
    ".tsv": "spreadsheet:read_csv_building",
    ".geojson": "nav2:read_nav2_graph",
    ".yaml": _OPEN_RMF,
    ".yml": _OPEN_RMF,
}


def read_building(path: Path, scan: str | None, graph: int | None, labels: Path | None) -> Building:
    reader = READERS.get(path.suffix.lower())
    if not path.exists():
        raise InputError(f"There is no building file or folder {path}.")
    if scan is not None and not path.is_dir():
        raise InputError(f"A scan is chosen from a data folder, but {path} is a file.")
    if graph is not None and reader != _OPEN_RMF:
        raise InputError(f"Only an Open-RMF map has lane graphs to choose from, and {path} is not one.")
    if path.is_dir():
        building = read_scan(path, scan)
    elif reader:
        building = resolve_name(f"{__package__}.{reader}")(path, *([] if graph is None else [graph]))
    else:
        raise InputError(f"Cannot read {path}: a building file ends in {', '.join(READERS)}.")
    if not building.places:
        raise InputError(f"{path} has no places.")
    return apply_labels(building, labels) if labels else building
