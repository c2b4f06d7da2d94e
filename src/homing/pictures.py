"""Saving Matplotlib figures."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from homing.errors import InputError
from homing.files import write_atomically

_FORMATS = ("png", "svg", "pdf")


def check_picture_path(path: Path) -> None:
    if path.suffix.lower()[1:] not in _FORMATS:
        raise InputError(f"Cannot draw to {path}: a picture's name ends in .{', .'.join(_FORMATS)}.")


def save_picture(figure: Figure, path: Path) -> None:
    check_picture_path(path)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix.lower()[1:], dpi=110, bbox_inches="tight")
    write_atomically(path, picture.getvalue())
