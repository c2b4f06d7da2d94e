"""What lies over the map: the operator's names, edits, closures and rules, and the moves that robots found blocked."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

from homing.site.storage.database import Database
from homing.world.building import Place
from homing.world.geometry import Position

Step = tuple[str, str]
"""From one place to another."""


@dataclass(frozen=True, kw_only=True)
class PlaceEdit:
    """None leaves a field as the map has it."""

    position: Position | None = None
    yaw: float | None = None
    restricted: bool | None = None
    added_aliases: tuple[str, ...] = ()
    removed_aliases: tuple[str, ...] = ()
    deleted: bool = False

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**with_tuples(text))

    def applied_to(self, place: Place) -> Place:
        aliases = dict.fromkeys([*place.aliases, *self.added_aliases])
        return replace(
            place,
            position=self.position or place.position,
            yaw=place.yaw if self.yaw is None else self.yaw,
            restricted=place.restricted if self.restricted is None else self.restricted,
            aliases=tuple(alias for alias in aliases if alias not in self.removed_aliases),
        )


class Rules(NamedTuple):
    """The site's rules of the road."""

    avoid: tuple[str, ...]
    """The kinds of link that a trip keeps off, unless it says otherwise."""
    block_lapse_s: float
    """How long a link stays blocked after a robot could not get through."""


class MapEdits:
    """The caller marks the places that a change touches."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def rules(self) -> Rules:
        query = "SELECT avoid, block_lapse_s FROM site"
        return self._database.read(lambda row: Rules(tuple(json.loads(row[0])), float(row[1])), query)[0]

    def set_rules(self, rules: Rules) -> None:
        self._database.run("UPDATE site SET avoid = ?, block_lapse_s = ?", json.dumps(rules.avoid), rules.block_lapse_s)

    def names(self) -> dict[str, str]:
        return dict(self._database.run("SELECT place, name FROM given_names"))

    def give_name(self, place: str, name: str | None) -> None:
        self._database.run("DELETE FROM given_names WHERE place = ?", place)
        if name is not None:
            self._database.run("INSERT INTO given_names VALUES (?, ?)", place, name)

    def of_places(self) -> dict[str, PlaceEdit]:
        query = "SELECT place, edit FROM place_edits"
        return dict(self._database.read(lambda row: (row[0], PlaceEdit.from_json(row[1])), query))

    def of_place(self, place: str) -> PlaceEdit:
        query = "SELECT edit FROM place_edits WHERE place = ?"
        return next(iter(self._database.read(lambda row: PlaceEdit.from_json(row[0]), query, place)), PlaceEdit())

    def put(self, place: str, edit: PlaceEdit) -> None:
        self._database.run("DELETE FROM place_edits WHERE place = ?", place)
        if edit != PlaceEdit():
            self._database.run("INSERT INTO place_edits VALUES (?, ?)", place, json.dumps(asdict(edit)))

    def deleted_places(self) -> set[str]:
        return {place for (place,) in self._database.run("SELECT place FROM deleted_places")}

    def closures(self) -> dict[Step, bool]:
        """True where the operator closed a link, and false where they opened one that the map closes."""
        rows = self._database.run("SELECT source, target, closed FROM closures")
        return {(source, target): bool(closed) for source, target, closed in rows}

    def close(self, one: str, other: str) -> bool:
        """Gives whether the operator had not closed it already."""
        query = (
            "INSERT INTO closures VALUES (?1, ?2, 1), (?2, ?1, 1)"
            " ON CONFLICT (source, target) DO UPDATE SET closed = 1 WHERE NOT closed RETURNING 1"
        )
        return bool(self._database.run(query, one, other))

    def reopen(self, one: str, other: str) -> bool:
        """Gives whether the map itself closes the link."""
        either_way = "(source = ?1 AND target = ?2 OR source = ?2 AND target = ?1)"
        self._database.run(f"DELETE FROM closures WHERE {either_way}", one, other)
        self._database.run(f"DELETE FROM blocks WHERE {either_way}", one, other)
        query = f"INSERT INTO closures SELECT source, target, 0 FROM links WHERE closed AND {either_way} RETURNING 1"
        return bool(self._database.run(query, one, other))

    def blocks(self, now_s: float) -> dict[Step, float]:
        """When each of the blocks that stand will lapse."""
        query = "SELECT source, target, until_s FROM blocks WHERE until_s > ?"
        return dict(self._database.read(lambda row: ((row[0], row[1]), float(row[2])), query, now_s))

    def block(self, steps: Iterable[Step], until_s: float) -> None:
        query = "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?)"
        self._database.run_for_each(query, [(*step, until_s) for step in steps])

    def unblock(self, source: str, targets: Iterable[str]) -> bool:
        """Gives whether any of these moves was blocked."""
        query = "DELETE FROM blocks WHERE source = ? AND target IN (SELECT value FROM json_each(?)) RETURNING 1"
        return bool(self._database.run(query, source, json.dumps(list(targets))))

    def drop_lapsed_blocks(self, now_s: float) -> list[str]:
        """Gives the places that they led out of."""
        return [row[0] for row in self._database.run("DELETE FROM blocks WHERE until_s <= ? RETURNING source", now_s)]

    def clear(self) -> None:
        """All but the rules."""
        for table in ("given_names", "place_edits", "closures", "blocks"):
            self._database.run(f"DELETE FROM {table}")


def with_tuples(text: str) -> dict[str, Any]:
    """A JSON object's members, as a frozen value holds them."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in dict(json.loads(text)).items()}
