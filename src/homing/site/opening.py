"""Opening a site's database, and bringing one of format 1 up to date."""

from contextlib import suppress
from pathlib import Path

from homing.errors import HomingError
from homing.site.erasing import finish_erasing
from homing.site.storage.store import Store


def open_store(folder: Path) -> Store:
    store = Store.open(folder, lambda store: None)
    with suppress(HomingError):  # a full or read-only disk must not keep the site shut: the next opening tries again
        if store.eraser.is_unfinished():
            finish_erasing(folder, store)
    return store
