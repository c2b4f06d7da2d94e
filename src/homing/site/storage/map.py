"""Places and links, what users have said of them, and which places the robot has visited."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

from homing.site.storage.database import Database, Row
from homing.world.building import Building, Link, Place, View

MapSource = Literal["known", "explored", "reported"]


class MapChanges(NamedTuple):
    revision: int
    is_whole: bool
    """These are all the places there are, and not only those that changed."""
    places: list[Place]
    links: list[Link]
    """Every link out of these places."""


class MapTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def building_name(self) -> str:
        return self._database.value("SELECT building FROM site")

    def source(self) -> MapSource:
        return self._database.value("SELECT source FROM site")

    def revision(self) -> int:
        return self._database.value("SELECT map_revision FROM site")

    def place_count(self) -> int:
        return self._database.value("SELECT count(*) FROM places")

    def visit_count(self) -> int:
        return self._database.value("SELECT count(*) FROM visits")

    def changes_after(self, known_revision: int, *, with_views: bool) -> MapChanges:
        with self._database.snapshot():
            is_whole = known_revision < self._database.value("SELECT replaced_revision FROM site")
            after = -1 if is_whole else known_revision
            places = self._database.read(
                _place,
                "SELECT id, x, y, z, coalesce(given_names.name, places.name), floor,"
                f" {'views' if with_views else 'json_array()'}, above_floor_m"
                " FROM places INDEXED BY places_by_revision LEFT JOIN given_names ON place = id"
                " WHERE revision > ? ORDER BY places.rowid",
                after,
            )
            links = self._database.read(
                _link,
                "SELECT source, target, kind, coalesce(closures.closed, links.closed)"
                " FROM links LEFT JOIN closures USING (source, target)"
                " WHERE source IN (SELECT id FROM places WHERE revision > ?) ORDER BY links.rowid",
                after,
            )
            return MapChanges(self.revision(), is_whole, places, links)

    def places_linked_to(self, target: str) -> list[str]:
        return [source for (source,) in self._database.run("SELECT source FROM links WHERE target = ?", target)]

    def visits_after(self, visit_id: int) -> list[tuple[int, str]]:
        return self._database.run("SELECT id, place FROM visits WHERE id > ? ORDER BY id", visit_id)

    def mark_changed(self, places: Iterable[str]) -> None:
        revision = self._database.value("UPDATE site SET map_revision = map_revision + 1 RETURNING map_revision")
        self._database.run_for_each("UPDATE places SET revision = ? WHERE id = ?", [(revision, p) for p in places])

    def put_building(self, building: Building) -> None:
        self._database.run("UPDATE site SET map_revision = map_revision + 1, replaced_revision = map_revision + 1")
        self._database.run("DELETE FROM places")
        self._database.run("DELETE FROM links")
        self.put_places(building.places.values())
        self._database.run_for_each(
            "INSERT INTO links (source, target, kind, closed) VALUES (?, ?, ?, ?)", building.all_links()
        )
        self._database.run("DELETE FROM visits WHERE place NOT IN (SELECT id FROM places)")
        if self.source() == "known":
            self.add_visits(building.places)

    def put_places(self, places: Iterable[Place]) -> None:
        rows = [(p.id, *map(float, p.position), p.name, p.floor, json.dumps(p.views), p.above_floor_m) for p in places]
        self._database.run_for_each(
            "INSERT INTO places (id, x, y, z, name, floor, views, above_floor_m) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE"
            " SET (x, y, z, name, floor, views, above_floor_m) = (?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            rows,
        )

    def put_links(self, source: str, links: Iterable[Link]) -> None:
        self._database.run("DELETE FROM links WHERE source = ?", source)
        self._database.run_for_each(
            "INSERT OR REPLACE INTO links (source, target, kind, closed) VALUES (?, ?, ?, ?)", links
        )

    def give_name(self, place: str, name: str | None) -> None:
        self._database.run("DELETE FROM given_names WHERE place = ?", place)
        if name is not None:
            self._database.run("INSERT INTO given_names VALUES (?, ?)", place, name)

    def set_closed(self, one: str, other: str, closed: bool) -> None:
        both_ways = [(one, other, closed), (other, one, closed)]
        self._database.run_for_each("INSERT OR REPLACE INTO closures VALUES (?, ?, ?)", both_ways)

    def add_visits(self, places: Iterable[str]) -> None:
        query = "INSERT OR IGNORE INTO visits (place) SELECT id FROM places WHERE id = ?"  # a remap may have removed it
        self._database.run_for_each(query, [(place,) for place in places])


def _place(row: Row) -> Place:
    place_id, x, y, z, name, floor, views, above_floor_m = row
    seen = tuple(map(View._make, json.loads(views)))
    return Place(place_id, (float(x), float(y), float(z)), name, floor, seen, above_floor_m=above_floor_m)


def _link(row: Row) -> Link:
    source, target, kind, closed = row
    return Link(source, target, kind, bool(closed))
