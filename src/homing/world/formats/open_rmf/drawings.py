"""The drawing that each level was traced on."""

import cmath
from pathlib import Path

from homing.errors import InputError
from homing.world.building import FloorPicture
from homing.world.formats.images import as_png, read_image
from homing.world.formats.open_rmf.frames import ToMetres
from homing.world.formats.open_rmf.schema import Map


def drawings_of(document: Map, frames: dict[str, ToMetres], path: Path) -> tuple[list[FloorPicture], list[str]]:
    """Pictures of the levels in `frames`, and notes. Routes need no drawing, so a missing one is no error."""
    pictures, notes = [], []
    images: dict[str, tuple[bytes, int]] = {}
    for name, frame in frames.items():
        file = document.levels[name].drawing.filename
        if not file or document.coordinate_system != "reference_image":
            continue
        try:
            if file not in images:
                image = read_image(path.parent / file)
                images[file] = as_png(image.convert("RGB") if image.mode == "CMYK" else image), image.height
        except InputError as error:
            notes.append(f"Level {name} is drawn without its floor plan. {error}")
            continue
        png, height = images[file]
        corner = frame(0, height)
        metres_per_pixel, yaw = cmath.polar(frame(1, 0) - frame(0, 0))
        pictures.append(FloorPicture(name, png, (corner.real, corner.imag), metres_per_pixel, yaw))
    return pictures, notes
