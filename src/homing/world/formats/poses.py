"""Named poses, from YAML, JSON or a spreadsheet."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from homing.documents import unread_note
from homing.errors import InputError
from homing.world.building import MAX_PLACES, Building, Place, check_count
from homing.world.formats.sources import read_json_or_yaml
from homing.world.formats.spreadsheet import DESCRIBING_COLUMNS, described, refuse_totals
from homing.world.formats.tables import TABLE_SUFFIXES, Row, column_name, read_table, tidy
from homing.world.geometry import yaw_of_quaternion

_NAME_COLUMNS = ("name", "label", "location", "place", "waypoint")
_QUATERNION = ("qx", "qy", "qz", "qw")
_OPTIONAL = ("id", "floor", "frame", "frame_id", "z", "w", *_NAME_COLUMNS, *_QUATERNION, *DESCRIBING_COLUMNS)
_POSITION_KEYS = ("pose", "position", "translation")
_ORIENTATION_KEYS = ("orientation", "rotation", "quaternion")
_LIST_COLUMNS = {2: ("x", "y"), 3: ("x", "y", "z"), 7: ("x", "y", "z", *_QUATERNION)}
_MOST_NESTING = 6


def read_poses(path: Path) -> tuple[list[Place], list[str]]:
    """The poses, and notes. Where the file gives no ids, a pose's id is its name, which may be given twice."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return _poses_of_document(read_json_or_yaml(path), path)
    rows, notes = read_table(path, ("x", "y"), _OPTIONAL)
    return [_place(row, path.parent) for row in rows], notes


def holds_poses(document: Any) -> bool:
    """Lists of numbers alone could be anything."""
    return any(isinstance(entry, dict) for _, entry in _entries(document, (), []))


def building_of_poses(document: Any, path: Path) -> Building:
    places, notes = _poses_of_document(document, path)
    advice = f"{path.name} holds poses but no ways between them. Give it as --labels, with an occupancy map."
    return Building(path.stem, places, (), [*notes, advice])


def _poses_of_document(document: Any, path: Path) -> tuple[list[Place], list[str]]:
    places, headings, unread, has_bare_yaw = [], set(), list[str](), False
    for keys, entry in _entries(document, (), unread):
        where = f"{path}: {''.join(f'.{key}' if isinstance(key, str) else f'[{key}]' for key in keys).lstrip('.'):.200}"
        headings.add(".".join(key for key in keys[:-1] if isinstance(key, str)))
        if isinstance(entry, list):
            has_bare_yaw |= len(entry) == 3
            entry = dict(zip(("x", "y", "yaw") if len(entry) == 3 else _LIST_COLUMNS[len(entry)], entry, strict=True))
        cells = _cells(entry, where)
        unread += [key for key in cells if key not in ("x", "y", *_OPTIONAL)]
        if isinstance(keys[-1], str):
            cells.setdefault("id" if "name" in cells else "name", tidy(keys[-1]))
        places.append(_place(Row(where, cells), path.parent))
        check_count(len(places), MAX_PLACES, "places")
    if not places:
        raise InputError(f"{path} has no poses. Give each a name, x and y, as in 'dock: {{x: 1.5, y: 0, yaw: 0}}'.")
    notes = [f"Three numbers in {path.name} are read as x, y and yaw."] if has_bare_yaw else []
    if len(headings) > 1:
        notes.append(
            f"The poses under all the headings of {path.name} are read alike: {', '.join(sorted(headings)):.200}."
        )
    return places, notes + unread_note(path, unread)


def _entries(node: Any, keys: tuple[str | int, ...], unread: list[str]) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Each pose with the keys that lead to it, under whatever headings the file has."""
    if _is_pose(node) and keys:
        yield keys, node
    elif isinstance(node, dict | list) and len(keys) < _MOST_NESTING:
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _entries(child, (*keys, key), unread)
    elif keys and str(keys[-1]).casefold() in ("frame", "frame_id") and node not in ("map", "/map"):
        raise InputError(f"its poses are in the frame {node!r:.80}, and must be in the frame 'map'.")
    else:
        unread.append(".".join(key for key in keys if isinstance(key, str)))


def _is_pose(node: Any) -> bool:
    if isinstance(node, list):
        return len(node) in _LIST_COLUMNS and all(map(_is_number, node))
    if not isinstance(node, dict):
        return False
    fields = {column_name(key): value for key, value in node.items()}
    has_coordinate = any(key in fields and not isinstance(fields[key], dict | list) for key in "xy")
    return has_coordinate or any(isinstance(fields.get(key), dict | list) for key in _POSITION_KEYS)


def _is_number(value: Any) -> bool:
    try:
        float(str(value))
    except ValueError:
        return False
    return True


def _cells(entry: dict[str, Any], where: str, depth: int = 0) -> dict[str, str]:
    """A pose's nested fields as the cells of a spreadsheet's row."""
    cells: dict[str, str] = {}
    for written, value in entry.items():
        key = column_name(written)
        if key in (*_POSITION_KEYS, "header") and isinstance(value, dict) and depth < _MOST_NESTING:
            found = _cells(value, where, depth + 1)
        elif key in _POSITION_KEYS and isinstance(value, list):
            if len(value) not in _LIST_COLUMNS:
                raise InputError(f"{where}: {key} must be 2, 3 or 7 numbers, not {len(value)}.")
            is_planar = key == "pose" and len(value) == 3 and not entry.keys() & {*_ORIENTATION_KEYS, "yaw", "theta"}
            found = dict(
                zip(("x", "y", "yaw") if is_planar else _LIST_COLUMNS[len(value)], map(_text, value), strict=True)
            )
        elif key in _ORIENTATION_KEYS:
            found = _orientation_cells(value, where, w_first=isinstance(entry.get("pose"), list))
        else:
            found = {key: "|".join(map(_text, value)) if isinstance(value, list) else _text(value)}
        if repeated := cells.keys() & found.keys():
            raise InputError(f"{where}: {min(repeated):.80} is given twice.")
        cells |= found
    return cells


def _orientation_cells(value: Any, where: str, *, w_first: bool) -> dict[str, str]:
    """RViz saves `pose` and `orientation` as lists, with w first. Everything else in ROS has it last."""
    if isinstance(value, dict):
        names = {name: f"q{name}" for name in "xyzw"}
        return {names.get(column_name(key), column_name(key)): _text(part) for key, part in value.items()}
    if not isinstance(value, list):
        return {"yaw": _text(value)}
    if len(value) != 4 or not all(map(_is_number, value)):
        raise InputError(f"{where}: an orientation that is a list must be the 4 numbers of a quaternion.")
    first, _, third, _ = (abs(float(str(part))) for part in value)
    if abs(first - third) > 1e-3:  # on a floor x and y are 0, which shows the order
        w_first = first > third
    return dict(zip(("qw", "qx", "qy", "qz") if w_first else _QUATERNION, map(_text, value), strict=True))


def _text(value: Any) -> str:
    return "" if value is None else tidy(str(value))


def _place(row: Row, folder: Path) -> Place:
    name = next(filter(None, map(row.text, _NAME_COLUMNS)), row.text("id"))
    if not name:
        raise InputError(f"{row.where}: the pose has no name.")
    refuse_totals(name, row)
    if (frame := row.text("frame") or row.text("frame_id")).lstrip("/") not in ("", "map"):
        raise InputError(f"{row.where}: the pose is in the frame {frame!r:.80}, and must be in the frame 'map'.")
    place = Place(row.text("id") or name, (row.number("x"), row.number("y"), 0.0), name, row.floor())
    return described(replace(place, yaw=_yaw_of_quaternion(row)), row, folder)


def _yaw_of_quaternion(row: Row) -> float | None:
    """Beside a `w`, `z` is the rest of a quaternion and not a height."""
    columns = ("qx", "qy", "z", "w") if row.text("w") else _QUATERNION
    quaternion = [row.number(column) if row.text(column) else 0.0 for column in columns]
    if (length := math.hypot(*quaternion)) and abs(length - 1) > 0.1:
        raise InputError(f"{row.where}: its quaternion has a length of {length:.3g}, where 1 is due.")
    return yaw_of_quaternion(*quaternion)
