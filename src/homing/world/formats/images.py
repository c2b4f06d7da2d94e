"""Opening a map's image within limits."""

import io
import warnings
from pathlib import Path

from PIL import Image

from homing.documents import read_bytes
from homing.errors import InputError

MAX_PIXELS, MAX_SIDE_PIXELS = 64_000_000, 30_000


def read_image(path: Path) -> Image.Image:
    return decode_image(read_bytes(path), str(path))


def decode_image(content: bytes, source: str) -> Image.Image:
    too_large = f"{source} is larger than the limit of {MAX_PIXELS:,} pixels, or {MAX_SIDE_PIXELS:,} a side."
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own limit is higher
            image = Image.open(io.BytesIO(content), formats=("PNG", "PPM", "BMP", "JPEG"))
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{source} is not a PGM, PNG, BMP or JPEG image.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{source} is truncated or damaged: {error}.") from error
    return image


def as_png(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=3)
    return content.getvalue()
