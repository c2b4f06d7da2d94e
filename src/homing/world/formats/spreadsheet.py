"""Buildings and labels from spreadsheets."""

import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from homing.errors import InputError
from homing.world.building import (
    MAX_LINKS,
    MAX_YAW,
    STOREY_HEIGHT_M,
    Building,
    Link,
    LinkKind,
    Photo,
    Place,
    View,
    check_count,
)
from homing.world.formats.tables import TABLE_SUFFIXES, Row, read_table

YAW_COLUMNS = ("yaw", "theta", "yaw_deg", "theta_deg")
DESCRIBING_COLUMNS = ("name", "sees", "photo", "aliases", "restricted", *YAW_COLUMNS)
_SHAFT_WIDTH_M = 1.5


def read_spreadsheet_building(path: Path) -> Building:
    table, notes = read_table(path, ("id", "x", "y"), ("z", "links", "floor", *DESCRIBING_COLUMNS))
    rows = rows_by_id(table)
    check_count(2 * sum(row.text("links").count("|") + 1 for row in table), MAX_LINKS, "one-way links")
    has_heights = any(row.text("z") for row in table)
    spellings = Counter(map(str.casefold, rows))
    ids_in_any_case = {place_id.casefold(): place_id for place_id in rows if spellings[place_id.casefold()] == 1}
    places, pairs = {}, []
    for place_id, row in rows.items():
        position = row.number("x"), row.number("y"), row.number("z") if has_heights else 0.0
        places[place_id] = described(Place(place_id, position, floor=row.floor()), row, path.parent)
        if not row.text("links"):
            refuse_totals(place_id, row)
        for written in row.items("links"):
            target = written if written in rows else ids_in_any_case.get(written.casefold())
            if target is None:
                raise InputError(f"{row.where}: it links to {written!r:.80}, and no row has that id.")
            pairs += [(place_id, target), (target, place_id)]
    links = (Link(source, target, _kind_between(places[source], places[target])) for source, target in pairs)
    return Building(path.stem, places.values(), links, notes)


def apply_labels(building: Building, path: Path) -> Building:
    """A label's name replaces the place's, and its aliases and what it sees are added."""
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        raise InputError(
            f"{path} can give named poses to an occupancy map. "
            f"This map has its own places: describe them in a spreadsheet ({', '.join(TABLE_SUFFIXES)})."
        )
    places = dict(building.places)
    table, notes = read_table(path, ("id",), DESCRIBING_COLUMNS)
    for place_id, row in rows_by_id(table).items():
        if place_id not in places:
            raise InputError(f"{row.where}: {building.name} has no place with the id {place_id!r:.80}.")
        places[place_id] = described(places[place_id], row, path.parent)
    return Building(building.name, places.values(), building.all_links(), [*building.notes, *notes], building.pictures)


def described(place: Place, row: Row, folder: Path) -> Place:
    """The place with what the row's DESCRIBING_COLUMNS say of it."""
    return replace(
        place,
        name=row.text("name") or place.name,
        views=(*place.views, *map(View, row.items("sees"))),
        photos=(*place.photos, *(Photo(folder / name) for name in row.items("photo"))),
        aliases=tuple(dict.fromkeys([*place.aliases, *row.items("aliases")])),
        restricted=row.truth("restricted") if row.text("restricted") else place.restricted,
        yaw=next((_yaw(row, column) for column in YAW_COLUMNS if row.text(column)), place.yaw),
    )


def rows_by_id(table: list[Row]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in table:
        if not (place_id := row.text("id")):
            raise InputError(f"{row.where}: the id is empty.")
        if rows.setdefault(place_id, row) is not row:
            raise InputError(f"{row.where}: the id {place_id!r:.80} was already used in {rows[place_id].where}.")
    return rows


def refuse_totals(label: str, row: Row) -> None:
    if label.casefold() in ("total", "sum", "grand total"):
        raise InputError(f"{row.where}: this looks like a row of totals, not a place. Delete it.")


def _yaw(row: Row, column: str) -> float:
    yaw = row.number(column)
    if column.endswith("_deg"):
        return math.radians(math.remainder(yaw, 360))
    if abs(yaw) > MAX_YAW:
        raise InputError(f"{row.where}: {column} is in radians, and {yaw:g} looks like degrees. Call it yaw_deg.")
    return yaw


def _kind_between(one: Place, other: Place) -> LinkKind:
    """A spreadsheet's links have no kind, so one between floors goes by what its ends are called, or else its slope."""
    is_vertical = math.dist(one.position[:2], other.position[:2]) < _SHAFT_WIDTH_M
    if None in (one.floor, other.floor):
        if not is_vertical or abs(one.position[2] - other.position[2]) < STOREY_HEIGHT_M:
            return "level"
    elif one.floor == other.floor:
        return "level"
    words = f"{one.id} {one.name} {other.id} {other.name}".casefold()
    if re.search("stair|escalator", words):
        return "stairs"
    return "lift" if is_vertical or re.search("lift|elevator", words) else "stairs"
