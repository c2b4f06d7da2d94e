"""The list of model versions, and which is in use. Their weights are files: see `versions.py`."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from homing.errors import ModelError
from homing.site.storage.database import Database, Row

FIRST_MODEL = 1


def folder_of(site_folder: Path, version: int) -> Path:
    return site_folder / "models" / str(version)


class Lineage(NamedTuple):
    replaced: int | None
    learned: frozenset[str]
    """The signatures of the feedback that is in the weights."""

    @property
    def trips(self) -> set[int]:
        return {int(trip) for signature in self.learned if (trip := signature.partition(":")[0]).isdecimal()}


class ModelTable:
    def __init__(self, database: Database, site_folder: Path) -> None:
        self._database, self._site_folder = database, site_folder

    def in_use(self) -> int:
        return self._database.value("SELECT model FROM site")

    def newest(self) -> int:
        return self._database.value("SELECT max(version) FROM models")

    def summaries(self) -> list[dict[str, Any]]:
        query = "SELECT version, time, learned_count, summary FROM models WHERE NOT is_retired ORDER BY version"
        fields = ("version", "time", "learned", "summary")
        return [dict(zip(fields, row, strict=True)) for row in self._database.run(query)]

    def lineages(self) -> dict[int, Lineage]:
        """Of the models that are not retired."""
        return dict(self._database.read(_lineage, "SELECT version, replaced, learned FROM models WHERE NOT is_retired"))

    def retired(self) -> list[int]:
        return [version for (version,) in self._database.run("SELECT version FROM models WHERE is_retired")]

    def retire(self, version: int) -> None:
        """The model that it replaced takes its place, in use and in the line of versions."""
        replaced = self._database.value(
            "SELECT coalesce(replaced, ?) FROM models WHERE version = ?", FIRST_MODEL, version
        )
        self._database.run("UPDATE site SET model = ? WHERE model = ?", replaced, version)
        self._database.run("UPDATE models SET replaced = ? WHERE replaced = ?", replaced, version)
        self._database.run("UPDATE models SET is_retired = 1, learned = '[]', summary = '' WHERE version = ?", version)

    def seal(self, version: int) -> None:
        """Record the checksum of a model's config, which holds those of its other files."""
        self._database.run("UPDATE models SET config_sha256 = ? WHERE version = ?", self._checksum(version), version)

    def check_seal(self, version: int) -> None:
        """A config that is missing is left for the model's reader to report."""
        found = self._checksum(version)
        for (sealed,) in self._database.run("SELECT config_sha256 FROM models WHERE version = ?", version):
            if sealed and found and sealed != found:
                raise ModelError(f"{self._config(version)} is damaged or was edited: its checksum does not match.")

    def use(self, version: int) -> None:
        self._database.run("UPDATE site SET model = ?", version)

    def add(self, version: int, learned: Iterable[str], summary: str) -> None:
        """It is recorded as replacing the model in use."""
        signatures = sorted(learned)
        query = (
            "INSERT INTO models (version, replaced, summary, learned_count, learned) SELECT ?, model, ?, ?, ? FROM site"
        )
        self._database.run(query, version, summary, len(signatures), json.dumps(signatures))
        self.seal(version)

    def _config(self, version: int) -> Path:
        return folder_of(self._site_folder, version) / "config.json"

    def _checksum(self, version: int) -> str | None:
        config = self._config(version)
        return hashlib.sha256(config.read_bytes()).hexdigest() if config.is_file() else None


def _lineage(row: Row) -> tuple[int, Lineage]:
    version, replaced, learned = row
    return version, Lineage(replaced, frozenset(json.loads(learned)))
