"""Choosing the reader for a map."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from homing.errors import InputError
from homing.world.building import Building
from homing.world.formats.matterport import read_scan
from homing.world.formats.poses import holds_poses
from homing.world.formats.sources import JSON_SUFFIXES, YAML_SUFFIXES, MapOptions, naming, read_json_or_yaml
from homing.world.formats.spreadsheet import apply_labels
from homing.world.formats.tables import TABLE_SUFFIXES

READERS = dict.fromkeys(TABLE_SUFFIXES, "spreadsheet:read_spreadsheet_building")
"""Each suffix's function in this folder, from a path to a `Building`. It is imported only when it is used."""

_OPEN_RMF, _OCCUPANCY = "open_rmf.reader:building_of_open_rmf", "occupancy.floors:building_of_grids"
_READERS_BY_KEY = {
    "places": "homing_json:building_of_document",
    "features": "nav2:building_of_graph",
    "levels": _OPEN_RMF,
    "nodes": "tmap2:building_of_tmap2",
    "image": _OCCUPANCY,
    "resolution": _OCCUPANCY,
}
"""JSON and YAML files are told by a key at their top. Each function takes the parsed file and its path."""
_FORMATS = (
    "Homing's own (with the key places), a Nav2 occupancy map (image), a Nav2 route graph (features), "
    "an Open-RMF building map or nav graph (levels), tmap2 (nodes), named poses (each with x and y), "
    f"or a spreadsheet ({', '.join(TABLE_SUFFIXES)})"
)


def read_building(paths: tuple[Path, ...], options: MapOptions) -> Building:
    if not paths:
        raise InputError("No building file was given.")
    path = paths[0]
    if not path.exists():
        raise InputError(f"There is no building file or folder {path}.")
    with naming(path):
        reader, arguments = _reader_of(path)
    _check_options(reader, paths, options)
    if reader == _OCCUPANCY:
        return _function(reader)(paths, options)
    with naming(path):
        if reader is None:
            building = read_scan(path, options.scan)
        else:
            building = _function(reader)(*arguments, *([] if options.graph is None else [options.graph]))
        if not building.places:
            raise InputError(f"{path} has no places.")
        building.check()
    for labels in options.labels:
        with naming(labels):
            building = apply_labels(building, labels)
            building.check()
    return building


def is_occupancy_map(path: Path) -> bool:
    with naming(path):
        return path.is_file() and _reader_of(path)[0] == _OCCUPANCY


def _reader_of(path: Path) -> tuple[str | None, tuple[Any, ...]]:
    """The reader, if it is not a folder of scans, and its arguments."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return None, ()
    if suffix in READERS:
        return READERS[suffix], (path,)
    if suffix in (".pgm", ".png", ".bmp"):
        raise InputError(f"{path} is an image, which has no scale. Give the occupancy map's YAML file that names it.")
    if suffix not in JSON_SUFFIXES + YAML_SUFFIXES:
        suffixes = ", ".join([*JSON_SUFFIXES, *YAML_SUFFIXES, *READERS])
        raise InputError(f"Cannot read {path}: a building file ends in {suffixes}.")
    document = read_json_or_yaml(path)
    for key, reader in _READERS_BY_KEY.items():
        if isinstance(document, dict) and key in document:
            return reader, (document, path)
    if holds_poses(document):
        return "poses:building_of_poses", (document, path)
    problem = "is in no known format" if isinstance(document, dict) else "should hold an object with named fields"
    raise InputError(f"{path} {problem}. A map is {_FORMATS}.")


def _check_options(reader: str | None, paths: tuple[Path, ...], options: MapOptions) -> None:
    path = paths[0]
    if options.scan is not None and reader is not None:
        raise InputError(f"A scan is chosen from a data folder, but {path} is a file.")
    if options.graph is not None and reader != _OPEN_RMF:
        raise InputError(f"Only an Open-RMF map has lane graphs to choose from, and {path} is not one.")
    if reader != _OCCUPANCY and (len(paths) > 1 or replace(options, scan=None, labels=(), graph=None) != MapOptions()):
        raise InputError(
            "Several maps, a robot's radius, a keep-out mask, floors and lifts are for occupancy maps, "
            f"and {path} is not one."
        )


def _function(reader: str) -> Any:
    return resolve_name(f"{__package__}.{reader}")
