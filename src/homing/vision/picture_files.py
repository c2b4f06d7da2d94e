"""Reading picture files, with errors that name the file."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from homing.errors import InputError
from homing.vision.store import file_digest

MAX_FILE_BYTES = 256 * 2**20
MAX_PIXELS = 150_000_000
WORKING_SIDE_PX = 2048  # a panorama this wide has the detail of the views that are cut from it
_CHECKING_SIDE_PX = 512
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_PANORAMA_ASPECT_TOLERANCE = 0.05


def picture_digest(path: Path) -> str:
    _check_file(path)
    return file_digest(path)


def check_picture(path: Path) -> Image.Image:
    """Decode the whole file, which alone shows that it is not cut short, and give a thumbnail."""
    return read_picture(path, _CHECKING_SIDE_PX)


def read_picture(path: Path, longest_side_px: int = WORKING_SIDE_PX) -> Image.Image:
    """The picture in RGB, upright as its EXIF data says, and no larger than asked."""
    _check_file(path)
    try:
        # Pillow warns of large pictures and odd metadata. The first has its own limit here, the second does no harm.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            shrink = max(1, max(stored.size) // longest_side_px)
            stored.draft("RGB", (max(1, stored.width // shrink), max(1, stored.height // shrink)))
            picture = _as_rgb(ImageOps.exif_transpose(stored))
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy.") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not a picture in one of the formats {', '.join(_FORMATS)}.") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow reports a broken PNG as a SyntaxError
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again from the original.") from error
    picture.thumbnail((longest_side_px, longest_side_px))
    return picture


def is_panorama(picture: Image.Image) -> bool:
    return abs(picture.width / picture.height - 2) <= _PANORAMA_ASPECT_TOLERANCE


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no picture file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB. Save a smaller copy.")


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):  # Pillow would clip 16-bit grey to white instead of scaling it
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return picture.convert("RGB")
