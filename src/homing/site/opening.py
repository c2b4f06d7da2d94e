"""Opening a site's database, and bringing one of format 1 up to date."""

from pathlib import Path

from homing.site.storage.store import Store


def open_store(folder: Path) -> Store:
    return Store.open(folder, lambda store: None)
