"""The one place where names and requests are made comparable."""

import re
import unicodedata

_ARTICLES = frozenset({"the", "a", "an"})
_WORD = re.compile(r"\w+(?:\.\d+)*")


def user_key(user: str) -> str:
    """Equal for user names that differ only in letter case."""
    return unicodedata.normalize("NFKC", user).casefold()


def name_key(words: str) -> str:
    """Equal for names that differ only in letter case, punctuation or a leading article."""
    parts = _WORD.findall(user_key(words))
    return " ".join(parts[1:] if len(parts) > 1 and parts[0] in _ARTICLES else parts)
