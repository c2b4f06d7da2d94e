"""What the readers start from: the options, and a JSON or YAML file's content."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from homing.documents import parse_json, read_bytes
from homing.errors import InputError
from homing.world.building import MAX_PLACES, check_count

JSON_SUFFIXES, YAML_SUFFIXES = (".json", ".geojson"), (".yaml", ".yml", ".tmap2")


@dataclass(frozen=True)
class MapOptions:
    """The arguments of `Building.load`."""

    scan: str | None = None
    labels: tuple[Path, ...] = ()
    graph: int | None = None
    robot_radius_m: float | None = None
    keepout: tuple[Path, ...] = ()
    floors: tuple[str, ...] = ()
    lifts: tuple[str, ...] = ()


def read_json_or_yaml(path: Path) -> Any:
    if path.suffix.lower() not in JSON_SUFFIXES:
        from homing.world.formats.yaml_files import read_yaml

        return read_yaml(path)
    content = read_bytes(path)
    for mark in (b'"position":', b'"Point"'):  # before parsing, which takes ten times the file's memory
        check_count(content.count(mark), MAX_PLACES, "places")
    return parse_json(content, str(path))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A building's own checks know of no file."""
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error
