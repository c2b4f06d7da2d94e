"""Making a site's folder. The database comes last, so a folder that has one is a whole site."""

import shutil
from contextlib import suppress
from pathlib import Path

from homing.errors import InputError, SiteError
from homing.files import claiming, explaining_writes, sync_folder
from homing.progress import Progress
from homing.site.storage.map import MapSource
from homing.site.storage.store import DATABASE_FILE, Store
from homing.site.versions import install_first_model
from homing.world.building import Building

_UNFINISHED = ".unfinished"
"""Marks what else is in the folder as the work of an attempt that is still going on, or was killed."""
_DRAFT = f".{DATABASE_FILE}.draft"


def check_vacant(folder: Path) -> None:
    is_vacant = not folder.exists() or (
        folder.is_dir() and ((folder / _UNFINISHED).exists() or not any(folder.iterdir()))
    )
    if not is_vacant or (folder / DATABASE_FILE).exists():
        raise SiteError(f"{folder} already exists. Open it, or choose another name for the new site.")


def in_words(building: Building, device: str, progress: Progress) -> Building:
    """The building, checked and fit to be stored: with what its photos show, in place of the photos."""
    if not isinstance(building, Building):
        raise InputError(f"A site needs a Building, as from Building.load(...), not a {type(building).__name__}.")
    building.check()
    if not any(place.photos for place in building.places.values()):
        return building
    from homing.vision.photos import describe_photos

    return describe_photos(building, progress, device=device)


def create_site(folder: Path, building: Building, source: MapSource, model: Path | None, multilingual: bool) -> None:
    """In place, as the folder may be a mounted volume or the working directory."""
    check_vacant(folder)
    is_new = not folder.exists()
    try:
        with explaining_writes(folder), claiming(folder / _UNFINISHED):
            check_vacant(folder)
            try:
                _clear(folder)
                install_first_model(folder, model)
                sync_folder(folder / "models")
                Store.create(folder / _DRAFT, building, source, multilingual=multilingual)
                (folder / _DRAFT).replace(folder / DATABASE_FILE)
            finally:
                if not (folder / DATABASE_FILE).exists():
                    _clear(folder)
            sync_folder(folder)
            sync_folder(folder.parent)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _clear(folder: Path) -> None:
    shutil.rmtree(folder / "models", ignore_errors=True)
    for draft in folder.glob(f"{_DRAFT}*"):
        draft.unlink()
