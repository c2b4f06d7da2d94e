"""Saving Matplotlib figures."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from homing.errors import InputError
from homing.files import check_writable, write_atomically
from homing.printable import printable

_FORMATS = ("png", "svg", "pdf")
_RENDERING = threading.Lock()  # Matplotlib's settings and fonts are shared by all threads


def check_picture_path(path: Path) -> None:
    """Before the work that the picture will show."""
    _format_of(path)
    check_writable(path)


def save_picture(figure: Figure, path: Path) -> None:
    write_atomically(path, render(figure, _format_of(path)))


def render(figure: Figure, file_format: str) -> bytes:
    """An SVG keeps its text as text. Elsewhere, a character that no installed font has is drawn as a box."""
    picture = io.BytesIO()
    with _RENDERING, rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        texts = figure.findobj(Text)
        for text in texts:
            text.set_text("\n".join(map(printable, text.get_text().split("\n"))))
        families = list(_families_for("".join(text.get_text() for text in texts)))
        for text in texts if families else ():
            text.set_fontfamily([*text.get_fontfamily(), *families])
        figure.savefig(picture, format=file_format, dpi=110, bbox_inches="tight")
    return picture.getvalue()


def _families_for(text: str) -> Iterator[str]:
    """Installed fonts with the characters that the default one lacks. Matplotlib's own list may be out of date."""
    default = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    missing = set(map(ord, text.replace("\n", ""))) - default.get_charmap().keys()
    for path in sorted(font_manager.findSystemFonts()) if missing else ():
        with suppress(RuntimeError, OSError):  # a damaged font, or one of bitmaps
            if found := missing & (font := FT2Font(path)).get_charmap().keys():
                if not any(known.fname == path for known in font_manager.fontManager.ttflist):
                    font_manager.fontManager.addfont(path)
                yield font.family_name
                if not (missing := missing - found):
                    return


def _format_of(path: Path) -> str:
    if (suffix := path.suffix.lower()[1:]) not in _FORMATS:
        raise InputError(f"Cannot draw to {path}: a picture's name ends in .{', .'.join(_FORMATS)}.")
    return suffix
