"""The list of model versions, and which is in use. Their weights are files: see `versions.py`."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from homing.site.storage.database import Database, Row

FIRST_MODEL = 1


class Lineage(NamedTuple):
    replaced: int | None
    learned: frozenset[str]
    """The signatures of the feedback that is in the weights."""


class ModelTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def in_use(self) -> int:
        return self._database.value("SELECT model FROM site")

    def newest(self) -> int:
        return self._database.value("SELECT max(version) FROM models")

    def summaries(self) -> list[dict[str, Any]]:
        rows = self._database.run("SELECT version, time, learned_count, summary FROM models ORDER BY version")
        return [dict(zip(("version", "time", "learned", "summary"), row, strict=True)) for row in rows]

    def lineages(self) -> dict[int, Lineage]:
        return dict(self._database.read(_lineage, "SELECT version, replaced, learned FROM models"))

    def use(self, version: int) -> None:
        self._database.run("UPDATE site SET model = ?", version)

    def add(self, version: int, learned: Iterable[str], summary: str) -> None:
        """It is recorded as replacing the model in use."""
        signatures = sorted(learned)
        query = (
            "INSERT INTO models (version, replaced, summary, learned_count, learned) SELECT ?, model, ?, ?, ? FROM site"
        )
        self._database.run(query, version, summary, len(signatures), json.dumps(signatures))


def _lineage(row: Row) -> tuple[int, Lineage]:
    version, replaced, learned = row
    return version, Lineage(replaced, frozenset(json.loads(learned)))
