"""Places, links and pictures of the floors, and which places the robot has visited."""

import json
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from homing.site.storage.database import Database, Row
from homing.site.storage.map_edits import MapEdits, PlaceEdit, Step, with_tuples
from homing.world.building import Building, FloorPicture, Link, Place, View

MapSource = Literal["known", "explored", "reported"]
Origin = Literal["map", "robot", "operator"]

_DETAILS = ("aliases", "restricted", "yaw", "rmf_waypoint", "has_generated_id")
_PLAIN_PLACE = Place("", (0, 0, 0))


class MapChanges(NamedTuple):
    revision: int
    is_whole: bool
    """These are all the places there are, and not only those that changed."""
    places: list[Place]
    links: list[Link]
    """Every link out of these places."""
    pictures: list[FloorPicture]
    avoid: tuple[str, ...]
    next_lapse_s: float
    """When the first of the blocks will lapse."""


class MapTables:
    """Places and links are stored as they came. `edits` lie over them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.edits = MapEdits(database)

    def building_name(self) -> str:
        return self._database.value("SELECT building FROM site")

    def source(self) -> MapSource:
        return self._database.value("SELECT source FROM site")

    def revision(self) -> int:
        return self._database.value("SELECT map_revision FROM site")

    def id_shifts(self) -> int:
        return self._database.value("SELECT id_shifts FROM site")

    def count_id_shift(self) -> None:
        self._database.run("UPDATE site SET id_shifts = id_shifts + 1")

    def place_count(self) -> int:
        deleted = "SELECT count(*) FROM places WHERE id IN deleted_places"
        return self._database.value(f"SELECT (SELECT count(*) FROM places) - ({deleted})")

    def visit_count(self) -> int:
        return self._database.value("SELECT count(*) FROM visits")

    def changes_after(self, known_revision: int, now_s: float, *, with_views: bool) -> MapChanges:
        """With the edits applied. A link is closed if the map or the operator closed it, or while it is blocked."""
        with self._database.snapshot():
            is_whole = known_revision < self._database.value("SELECT replaced_revision FROM site")
            after = -1 if is_whole else known_revision
            places = self._database.read(
                _place,
                "SELECT id, x, y, z, coalesce(given_names.name, places.name), floor,"
                f" {'views' if with_views else 'json_array()'}, above_floor_m, details, edit"
                " FROM places INDEXED BY places_by_revision"
                " LEFT JOIN given_names ON given_names.place = id LEFT JOIN place_edits ON place_edits.place = id"
                " WHERE revision > ? AND id NOT IN deleted_places ORDER BY places.rowid",
                after,
            )
            links = self._database.read(
                _link,
                "SELECT source, target, kind, coalesce(closures.closed, links.closed) OR coalesce(until_s > ?, 0)"
                " FROM links LEFT JOIN closures USING (source, target) LEFT JOIN blocks USING (source, target)"
                " WHERE source IN (SELECT id FROM places WHERE revision > ? AND id NOT IN deleted_places)"
                " AND target NOT IN deleted_places ORDER BY links.rowid",
                *(now_s, after),
            )
            pictures = self.pictures() if is_whole else []
            next_lapse_s = min(self.edits.blocks(now_s).values(), default=math.inf)
            avoid = self.edits.rules().avoid
            return MapChanges(self.revision(), is_whole, places, links, pictures, avoid, next_lapse_s)

    def unedited_place(self, place: str) -> tuple[Place, Origin] | None:
        found = self._unedited_places("id = ?", place)
        return (found[0], self._database.value("SELECT origin FROM places WHERE id = ?", place)) if found else None

    def unedited_places(self, *origins: Origin) -> list[Place]:
        """Deleted ones too."""
        return self._unedited_places("origin IN (SELECT value FROM json_each(?))", json.dumps(origins))

    def unedited_links(self, origin: Origin) -> list[Link]:
        return self._database.read(_link, "SELECT source, target, kind, closed FROM links WHERE origin = ?", origin)

    def steps_closed_by_map(self) -> set[Step]:
        return set(self._database.run("SELECT source, target FROM links WHERE closed"))

    def links_into(self, target: str) -> dict[str, Origin]:
        """The places that link to this one, and where each link came from."""
        return dict(self._database.run("SELECT source, origin FROM links WHERE target = ?", target))

    def pictures(self) -> list[FloorPicture]:
        query = "SELECT placement, png FROM pictures ORDER BY rowid"
        return self._database.read(lambda row: FloorPicture(png=row[1], **with_tuples(row[0])), query)

    def lost_places(self) -> list[Place]:
        query = "SELECT id, x, y, z, NULL, floor, '[]', 0.0, '{}', NULL FROM lost_places"
        return [replace(place, has_generated_id=True) for place in self._database.read(_place, query)]

    def visits_after(self, visit_id: int) -> list[tuple[int, str]]:
        return self._database.run("SELECT id, place FROM visits WHERE id > ? ORDER BY id", visit_id)

    def mark_changed(self, places: Iterable[str]) -> None:
        revision = self._database.value("UPDATE site SET map_revision = map_revision + 1 RETURNING map_revision")
        self._database.run_for_each("UPDATE places SET revision = ? WHERE id = ?", [(revision, p) for p in places])

    def mark_replaced(self) -> None:
        """Readers start over, as they must when places have gone."""
        self._database.run("UPDATE site SET map_revision = map_revision + 1, replaced_revision = map_revision + 1")
        self._database.run("DELETE FROM visits WHERE place NOT IN (SELECT id FROM places) OR place IN deleted_places")
        if self.source() == "known":
            self._database.run(
                "INSERT INTO visits (place) SELECT id FROM places WHERE origin != 'robot'"
                " AND id NOT IN deleted_places AND id NOT IN (SELECT place FROM visits) ORDER BY rowid"
            )

    def put_building(self, building: Building) -> None:
        for table in ("places", "links", "pictures"):
            self._database.run(f"DELETE FROM {table}")
        self.put_places(building.places.values(), "map")
        self.put_links(building.all_links(), "map")
        for picture in building.pictures:
            placement = {key: value for key, value in picture._asdict().items() if key != "png"}
            self._database.run("INSERT INTO pictures VALUES (?, ?)", json.dumps(placement), picture.png)
        self.mark_replaced()

    def put_places(self, places: Iterable[Place], origin: Origin) -> None:
        """A place that is there already keeps its origin."""
        self._database.run_for_each(
            "INSERT INTO places (id, x, y, z, name, floor, views, above_floor_m, details, origin)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (id) DO UPDATE"
            " SET (x, y, z, name, floor, views, above_floor_m, details) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            [(*_row(place), origin) for place in places],
        )

    def put_links(self, links: Iterable[Link], origin: Origin) -> None:
        """A link that is there already changes only its kind."""
        self._database.run_for_each(
            "INSERT INTO links (source, target, kind, closed, origin) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (source, target) DO UPDATE SET kind = excluded.kind",
            ((*link, origin) for link in links),
        )

    def put_lost_places(self, places: Iterable[Place]) -> None:
        self._database.run("DELETE FROM lost_places")
        rows = [(place.id, *place.position, place.floor) for place in places]
        self._database.run_for_each("INSERT OR REPLACE INTO lost_places VALUES (?, ?, ?, ?, ?)", rows)

    def add_visits(self, places: Iterable[str]) -> None:
        self._database.run_for_each(  # another process may have removed the place
            "INSERT OR IGNORE INTO visits (place) SELECT id FROM places WHERE id = ? AND id NOT IN deleted_places",
            [(place,) for place in places],
        )

    def replace_visits(self, places: Iterable[str]) -> None:
        self._database.run("DELETE FROM visits")
        self.add_visits(places)

    def _unedited_places(self, condition: str, *parameters: object) -> list[Place]:
        columns = "id, x, y, z, name, floor, views, above_floor_m, details, NULL"
        return self._database.read(
            _place, f"SELECT {columns} FROM places WHERE {condition} ORDER BY rowid", *parameters
        )


def _row(place: Place) -> Row:
    details = {key: getattr(place, key) for key in _DETAILS if getattr(place, key) != getattr(_PLAIN_PLACE, key)}
    described = (place.name, place.floor, json.dumps(place.views), place.above_floor_m, json.dumps(details))
    return (place.id, *map(float, place.position), *described)


def _place(row: Row) -> Place:
    place_id, x, y, z, name, floor, views, above_floor_m, details, edit = row
    position, seen = (float(x), float(y), float(z)), tuple(map(View._make, json.loads(views)))
    place = Place(place_id, position, name, floor, seen, above_floor_m=above_floor_m, **with_tuples(details))
    return place if edit is None else PlaceEdit.from_json(edit).applied_to(place)


def _link(row: Row) -> Link:
    source, target, kind, closed = row
    return Link(source, target, kind, bool(closed))
