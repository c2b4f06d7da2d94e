"""Saving Matplotlib figures."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from homing.errors import InputError
from homing.files import check_writable, write_atomically

_FORMATS = ("png", "svg", "pdf")


def check_picture_path(path: Path) -> None:
    """Before the work that the picture will show."""
    _format_of(path)
    check_writable(path)


def save_picture(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=_format_of(path), dpi=110, bbox_inches="tight")
    write_atomically(path, picture.getvalue())


def _format_of(path: Path) -> str:
    if (suffix := path.suffix.lower()[1:]) not in _FORMATS:
        raise InputError(f"Cannot draw to {path}: a picture's name ends in .{', .'.join(_FORMATS)}.")
    return suffix
