"""Choosing the reader for a map."""

from collections.abc import Callable
from pathlib import Path

from homing.errors import InputError
from homing.world.building import Building
from homing.world.formats.homing_json import read_json_building
from homing.world.formats.matterport import read_scan

READERS: dict[str, Callable[[Path], Building]] = {".json": read_json_building}


def read_building(path: Path, scan: str | None) -> Building:
    if path.is_dir():
        return read_scan(path, scan)
    if not path.exists():
        raise InputError(f"There is no building file or folder {path}.")
    if scan is not None:
        raise InputError(f"A scan is chosen from a data folder, but {path} is a file.")
    if path.suffix.lower() not in READERS:
        raise InputError(f"Cannot read {path}: a building file ends in {' or '.join(READERS)}.")
    return READERS[path.suffix.lower()](path)
