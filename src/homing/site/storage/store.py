"""A site's tables in one database of a known format."""

from contextlib import closing
from pathlib import Path

from homing.errors import SiteError
from homing.site.storage.database import Database
from homing.site.storage.feedback import FeedbackTable
from homing.site.storage.map import MapSource, MapTables
from homing.site.storage.models import FIRST_MODEL, ModelTable
from homing.site.storage.trips import TripTable
from homing.world.building import Building

FORMAT_VERSION = 1
DATABASE_FILE = "site.sqlite"
_APPLICATION_ID = int.from_bytes(b"Home")


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.map = MapTables(self)
        self.trips = TripTable(self)
        self.feedback = FeedbackTable(self)
        self.models = ModelTable(self)

    @classmethod
    def create(cls, path: Path, building: Building, source: MapSource) -> None:
        """The log comes last, so that this one file holds everything and can be renamed."""
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        with closing(cls(path)) as store:
            store.run_script(
                f"PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION}; {schema}; COMMIT"
            )
            with store.transaction():
                store.run("INSERT INTO models (version, summary) VALUES (?, 'As installed.')", FIRST_MODEL)
                store.run(
                    "INSERT INTO site (building, source, model) VALUES (?, ?, ?)", building.name, source, FIRST_MODEL
                )
                store.map.put_building(building)
            store.run("PRAGMA journal_mode = WAL")

    @classmethod
    def open(cls, folder: Path) -> "Store":
        if not (folder / DATABASE_FILE).is_file():
            raise SiteError(f"There is no site at {folder}: it has no {DATABASE_FILE}. Make one with `homing init`.")
        store = cls(folder / DATABASE_FILE)
        try:
            store._check_format(folder)
            store.check_length()
            store.run("PRAGMA synchronous = FULL")
            store.run("PRAGMA foreign_keys = ON")
        except SiteError:
            store.close()
            raise
        return store

    def _check_format(self, folder: Path) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise SiteError(f"{folder / DATABASE_FILE} is not the database of a Homing site, or has been emptied.")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise SiteError(
                f"{folder} was made by a newer Homing: it has site format {version}, and this version reads up to "
                f"{FORMAT_VERSION}. Upgrade Homing."
            )
