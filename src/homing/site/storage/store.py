"""A site's tables in one database of a known format."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from homing.errors import SiteError
from homing.site.storage.database import Database
from homing.site.storage.erasure import Eraser
from homing.site.storage.feedback import FeedbackTable
from homing.site.storage.map import MapSource, MapTables
from homing.site.storage.models import FIRST_MODEL, ModelTable
from homing.site.storage.taught import TaughtTable
from homing.site.storage.trips import TripTable
from homing.world.building import Building

FORMAT_VERSION = 2
DATABASE_FILE = "site.sqlite"
_APPLICATION_ID = int.from_bytes(b"Home")


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.map = MapTables(self)
        self.trips = TripTable(self)
        self.feedback = FeedbackTable(self)
        self.taught = TaughtTable(self)
        self.eraser = Eraser(self)
        self.models = ModelTable(self, path.parent)

    @classmethod
    def create(cls, path: Path, building: Building, source: MapSource, *, multilingual: bool = False) -> None:
        """The log comes last, so that this one file holds everything and can be renamed."""
        with closing(cls(path)) as store:
            store.run("PRAGMA journal_mode = MEMORY")
            with store.transaction():
                store.run(f"PRAGMA application_id = {_APPLICATION_ID}")
                store.run_script(Path(__file__).with_name("schema.sql").read_text("utf-8"))
                store._migrate_tables(1)
                store.run(
                    "INSERT INTO site (building, source, model, multilingual) VALUES (?, ?, ?, ?)",
                    *(building.name, source, FIRST_MODEL, bool(multilingual)),
                )
                store.run("INSERT INTO models (version, summary) VALUES (?, 'As installed.')", FIRST_MODEL)
                store.models.seal(FIRST_MODEL)
                store.map.put_building(building)
            store.run("PRAGMA journal_mode = WAL")

    @classmethod
    def open(cls, folder: Path, convert: Callable[["Store"], None] | None = None) -> "Store":
        """An older format is migrated if `convert` is given, which does what SQL cannot, in the same transaction."""
        if not (folder / DATABASE_FILE).is_file():
            raise SiteError(f"There is no site at {folder}: it has no {DATABASE_FILE}. Make one with `homing init`.")
        store = cls(folder / DATABASE_FILE)
        try:
            store._check_format(folder)
            store.check_length()
            store.run("PRAGMA synchronous = FULL")
            if store._format() < FORMAT_VERSION:
                if convert is None:
                    raise SiteError(f"{folder} has an older format. Open it once, as with `homing status`.")
                store._migrate(convert)
            store.run("PRAGMA foreign_keys = ON")
        except BaseException:
            store.close()
            raise
        return store

    def is_multilingual(self) -> bool:
        return bool(self.value("SELECT multilingual FROM site"))

    def _format(self) -> int:
        return self.value("PRAGMA user_version")

    def _migrate(self, convert: Callable[["Store"], None]) -> None:
        if is_read_only := self.is_read_only():
            self.move_to_memory()
        with self.transaction():
            if (version := self._format()) < FORMAT_VERSION:  # or another process has just done it
                self._migrate_tables(version)
                for model in self.models.lineages():
                    self.models.seal(model)
                convert(self)
        self.run(f"PRAGMA query_only = {is_read_only}")

    def _migrate_tables(self, version: int) -> None:
        for step in range(version + 1, FORMAT_VERSION + 1):
            for script in sorted(Path(__file__).with_name("migrations").glob(f"{step}-*.sql")):
                self.run_script(script.read_text("utf-8"))
        self.run(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _check_format(self, folder: Path) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise SiteError(f"{folder / DATABASE_FILE} is not the database of a Homing site, or has been emptied.")
        if (version := self._format()) > FORMAT_VERSION:
            raise SiteError(
                f"{folder} was made by a newer Homing: it has site format {version}, and this version reads up to "
                f"{FORMAT_VERSION}. Upgrade Homing."
            )
