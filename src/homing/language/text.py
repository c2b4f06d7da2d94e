"""The one place where names and requests are made comparable."""

import re
import unicodedata
from functools import lru_cache

from anyascii import anyascii

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no spaces between words, as the inside of a character class."""
_ARTICLES = frozenset({"the", "a", "an"})
_WORD = re.compile(r"\w+(?:\.\d+)*")
_SPELT = re.compile(f"[^\0-\x7f{UNSPACED}]+")
_POSSESSIVE = re.compile(r" ?'s\b")
_TERM = re.compile(f"[0-9]+|[a-z]+|[{UNSPACED}]")
_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")
_SOUNDS = [
    (re.compile(written), spoken)
    for written, spoken in [
        ("ph", "f"),
        ("c(?=[eiy])|z", "s"),
        ("[cq]", "k"),
        ("x", "ks"),
        ("[aeiouyhw]", ""),
        (r"(.)\1+", r"\1"),
    ]
]


def user_key(user: str) -> str:
    """Equal for user names that differ only in letter case."""
    return unicodedata.normalize("NFKC", user).casefold()


def name_key(words: str) -> str:
    """Equal for names that differ only in letter case, punctuation or a leading article."""
    parts = _WORD.findall(user_key(words))
    return " ".join(parts[1:] if len(parts) > 1 and parts[0] in _ARTICLES else parts)


def spaced(label: str) -> str:
    """`loading_dock` and `LoadingDock` as people write them."""
    return _WORD_BREAK.sub(" ", label)


def folded(text: str) -> str:
    """In lower case, and in plain Latin letters unless its script has no spaces. Emoji are dropped."""
    kept = (" " if unicodedata.category(each) == "So" else each for each in text)
    text = text if text.isascii() else unicodedata.normalize("NFKC", "".join(kept))
    return _SPELT.sub(lambda match: anyascii(match[0]), text).lower()


@lru_cache(maxsize=2**16)
def terms(text: str) -> tuple[str, ...]:
    """Its runs of letters and of digits, folded. In a script without spaces, each character."""
    return tuple(_TERM.findall(_POSSESSIVE.sub("", folded(text))))


def sound(word: str) -> str:
    """Its consonants as English speaks them, so that "farmasee" is "pharmacy"."""
    for written, spoken in _SOUNDS:
        word = written.sub(spoken, word)
    return word


def stem(word: str) -> str:
    """The same for a singular and its plural, and for "ü" and "ue"."""
    word = word.replace("ue", "u").replace("oe", "o").replace("ae", "a")
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    return word.removesuffix("e").replace("y", "i") if len(word) > 3 else word
