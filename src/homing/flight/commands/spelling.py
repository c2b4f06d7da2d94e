"""Brings inflected and mistyped words back to those that the rules know."""

import string
from collections.abc import Callable, Collection

from homing.flight.commands.tokens import Token

_SHORTEST_TYPO = 4
# The marker lets rules tell "land" from "stop landing" and "it landed".
_MARKERS = {"ing": [Token("ING")], "ed": [Token("ED")], "s": [], "es": []}


def respell(token: Token, known: Collection[str], is_english: Callable[[str], bool]) -> list[Token]:
    """The known word behind the token, after a marker of its ending; or the token itself."""
    word = token.kind
    if word in known or not word.islower():
        return [token]
    if inflected := _uninflect(word, token.text, known):
        return inflected
    # A real word is never taken for a slip: "light" is not "right".
    if len(word) >= _SHORTEST_TYPO and not is_english(word):
        slips = _one_slip_away(word)
        # Short words lie close together, so in them only swapped letters are forgiven.
        near = (other for other in slips if len(other) > _SHORTEST_TYPO or sorted(other) == sorted(word))
        meant = {other for other in near if other in known}
        meant = meant or {other[:-1] for other in slips if other.endswith("s") and other[:-1] in known}
        if len(meant) == 1:
            return [Token(word := meant.pop(), word)]
    return [token]


def _uninflect(word: str, text: str, known: Collection[str]) -> list[Token]:
    for ending, marker in _MARKERS.items():
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < 2:
            continue
        undoubled = stem[:-1] if stem[-1] == stem[-2] else stem
        for candidate in (stem + "e", stem, undoubled) if marker else (stem,):
            if candidate in known and (marker or len(candidate) > 2):
                return [*marker, Token(candidate, text)]
    return []


def _one_slip_away(word: str) -> set[str]:
    """Slips keep the first letter, where "ascend" and "descend" or "east" and "west" differ."""
    slips = set()
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in string.ascii_lowercase for rest in (tail, tail[1:])}
    return slips
