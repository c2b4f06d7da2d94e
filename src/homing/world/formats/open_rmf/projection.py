"""From longitude and latitude to metres."""

import cmath
from collections.abc import Callable
from pathlib import Path

from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from homing.errors import InputError
from homing.world.formats.open_rmf.schema import Map


def projection_of(document: Map, path: Path) -> tuple[Callable[[float, float], complex], list[str]]:
    """Open-RMF's own projection, so that positions are its fleets', and notes."""
    name, notes = document.parameters.generate_crs[1], []
    if not name:
        first = next(vertex for level in document.levels.values() for vertex in level.vertices)
        _check(first.x, first.y, path)
        name = f"+proj=aeqd +lon_0={first.x} +lat_0={first.y} +ellps=WGS84 +axis=neu"
        notes.append(f"With no generate_crs, x and y are metres east and north of {first.x} E, {first.y} N.")
    try:
        crs = CRS(name)
        transformer = Transformer.from_crs("EPSG:4326", crs)
    except ProjError as error:
        raise InputError(f"{path}: generate_crs is {name!r:.80}, which is no known coordinate system.") from error
    if not crs.is_projected or crs.axis_info[0].unit_name != "metre":
        raise InputError(f"{path}: generate_crs is {name!r:.80}, which is not in metres.")
    if crs.axis_info[0].direction == "east":
        notes.append(f"As in Open-RMF, x is the northing of {name:.80} and y its easting, so the map is mirrored.")

    def project(longitude: float, latitude: float) -> complex:
        _check(longitude, latitude, path)
        y, x = transformer.transform(latitude, longitude)
        if not cmath.isfinite(point := complex(x, y)):
            raise InputError(f"{path}: {longitude} E, {latitude} N is outside {name:.80}.")
        return point

    return project, notes


def _check(longitude: float, latitude: float, path: Path) -> None:
    if abs(longitude) > 180 or abs(latitude) > 90:
        raise InputError(f"{path}: ({longitude}, {latitude}) is not a longitude and a latitude.")
