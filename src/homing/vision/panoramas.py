"""Finding each place's panorama."""

from pathlib import Path

from homing.errors import InputError
from homing.progress import Progress
from homing.vision.picture_files import check_picture, is_panorama
from homing.world.building import Building, Photo, Place

_SUFFIXES = (".jpg", ".jpeg", ".png")


def find_panoramas(building: Building, folder: Path | None, progress: Progress) -> dict[str, Photo]:
    """By place id: the first panorama among a place's photos, or else the file in the folder that has its id."""
    if folder is not None and not folder.is_dir():
        raise InputError(f"There is no folder of panoramas {folder}.")
    listed = sorted(folder.iterdir()) if folder else []
    files = {path.stem: path for path in listed if path.suffix.lower() in _SUFFIXES}
    panoramas = {}
    for done, place in enumerate(building.places.values(), 1):
        if panorama := _panorama_of(place, files.get(place.id)):
            panoramas[place.id] = panorama
        progress("Checking panoramas", done, len(building.places))
    if not panoramas:
        raise InputError(
            f"No place of {building.name} has a panorama. Give each a photo twice as wide as it is high, "
            f"or --panoramas with a folder of files such as {next(iter(building.places))}.jpg."
        )
    return panoramas


def _panorama_of(place: Place, file: Path | None) -> Photo | None:
    for photo in place.photos:
        if is_panorama(check_picture(photo.path)):
            return photo
    if file and not is_panorama(check_picture(file)):
        raise InputError(f"{file} is not a panorama: it should be twice as wide as it is high.")
    return Photo(file) if file else None
