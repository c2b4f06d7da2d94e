"""Room numbers and other identifiers: as written, as spoken, and as speech-to-text gives them."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate, groupby

from text_to_num import alpha2digit

from homing.language.text import UNSPACED, terms

Code = tuple[str, ...]
"""Groups of digits, and the single letters beside them: `C-315` is ("c", "315")."""

_SPELT_LANGUAGES = frozenset({"en", "es", "de", "fr", "it", "pt"})
_ORDINAL_END = re.compile(r"(?<=\d)(?:st|nd|rd|th|ème|ère|er|\.?ᵉʳ|\.?[ºª°])(?![a-z])", re.IGNORECASE)
_NO_NUMBER = re.compile(r"^\s*(?:une?|una|uno|uma?|ein\w*) |(?<=the )one\b", re.IGNORECASE)
_HAN_DIGITS = dict(zip("零〇一幺二两三四五六七八九", "0011223456789", strict=True))
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
_HAN_NUMBER = re.compile(f"[{''.join([*_HAN_DIGITS, *_HAN_UNITS])}]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_ROMAN = {"ii": "2", "iii": "3", "iv": "4", "vii": "7", "viii": "8"}
_SEPARATORS = frozenset(terms("point dot dash hyphen slash punto guion punkt strich tiret trattino ponto traco 点杠の"))
_REPEATS = {"double": 2, "triple": 3}
SOUNDS_LIKE = {
    **{"oh": "0", "won": "1", "to": "2", "too": "2", "tree": "3", "for": "4", "fore": "4", "ate": "8"},
    **{"ay": "a", "eh": "a", "be": "b", "bee": "b", "see": "c", "sea": "c", "dee": "d", "gee": "g", "kay": "k"},
}
LETTER_SOUNDS = {"eye": "i", "em": "m", "en": "n", "are": "r", "you": "u", "pee": "p", "tea": "t", "ex": "x", "ee": "e"}
"""Too common as words to be taken for letters, unless the name is nothing else."""


class Agreement(IntEnum):
    """How an identifier that was said stands to a place's, from worst to best."""

    DIFFERENT = 0
    LONGER = 1
    """What was said begins or ends with all of the place's."""
    PART = 2
    """Whole groups were left out at one end: "204" for `A-204`."""
    REGROUPED = 3
    """The same characters, with no break that contradicts another: "two fourteen" for `214`."""
    SAME = 4


def words_and_codes(text: str, language: str = "en") -> tuple[tuple[str, ...], tuple[Code, ...]]:
    """A name's identifiers, and its other words. Letters that are spelt out become one word."""
    parts = _heard([_ROMAN.get(term, term) for term in terms(in_digits(text, language))])
    words: list[str] = []
    codes = []
    for is_run, group in groupby(parts, _is_atom):
        run = list(group)
        if not is_run:
            words += run
        else:
            run = [
                joined
                for is_digit, each in groupby(run, str.isdigit)
                for joined in (each if is_digit else ["".join(each)])
            ]
            code = tuple(part for part in run if _is_atom(part)) if any(map(str.isdigit, run)) else ()
            words += [part for part in run if part not in code]
            codes += [code] if code else []
    return tuple(words), tuple(codes)


def in_digits(text: str, language: str) -> str:
    """The text with its numbers and ordinals as plain digits."""
    text = _HAN_NUMBER.sub(lambda match: _han_value(match[0]), _NO_NUMBER.sub("", text))
    for each in dict.fromkeys([language, "en"]):
        text = alpha2digit(text, each, 0) if each in _SPELT_LANGUAGES else text
    return _ORDINAL_END.sub(" ", text)


def agreement(said: Code, own: Code) -> Agreement:
    """Never by likeness: one digit off is another room."""
    said_groups, own_groups = ([group.lstrip("0") or "0" for group in code] for code in (said, own))
    if said_groups == own_groups:
        return Agreement.SAME
    if _is_regrouped(said, own) or _is_regrouped(said, own_groups):
        return Agreement.REGROUPED
    if any(_is_regrouped(said, part) for part in _ends(own) + _ends(own_groups)):
        return Agreement.PART
    # Only where a letter ends the number: "2 14" is not room 2.
    whole = (part for part in _ends(said) if not "".join(said).isdigit())
    is_longer = any(_is_regrouped(part, own) and not part[-1].isdigit() for part in whole)
    return Agreement.LONGER if is_longer else Agreement.DIFFERENT


def _is_regrouped(one: Sequence[str], other: Sequence[str]) -> bool:
    if "".join(one) != "".join(other):
        return False
    breaks, other_breaks = (set(accumulate(map(len, code))) for code in (one, other))
    letters = {at + side for at, character in enumerate("".join(one)) if character.isalpha() for side in (0, 1)}
    return breaks - letters <= other_breaks or other_breaks - letters <= breaks


def _ends(code: Sequence[str]) -> list[Sequence[str]]:
    return [part for cut in range(1, len(code)) for part in (code[:cut], code[cut:])]


def _is_atom(term: str) -> bool:
    return term.isdigit() or (len(term) == 1 and not _UNSPACED.match(term))


def _heard(parts: list[str]) -> list[str]:
    """Words that only sound like digits and letters count as such in a number, or where the name ends with them."""
    if parts[:1] == ["a"] and not all(_is_atom(part) or part in SOUNDS_LIKE for part in parts):
        parts = parts[1:]
    name = parts[1:] if parts[:1] == ["the"] else parts
    if len(name) > 1 and all(_is_atom(part) or part in SOUNDS_LIKE or part in LETTER_SOUNDS for part in name):
        parts = [(SOUNDS_LIKE | LETTER_SOUNDS).get(part, part) for part in name]
    heard: list[str] = []
    spoken = {*SOUNDS_LIKE, *_SEPARATORS, *_REPEATS}
    runs = [(is_run, list(run)) for is_run, run in groupby(parts, lambda part: _is_atom(part) or part in spoken)]
    for number, (is_run, run) in enumerate(runs, 1):
        ends_a_name = number == len(runs) > 1 and not SOUNDS_LIKE.keys().isdisjoint(run) and run != ["tree"]
        if not is_run or not (ends_a_name or any(map(str.isdigit, run))):
            heard += run
            continue
        has_digits = any(SOUNDS_LIKE.get(part, part).isdigit() for part in run)
        repeats = 1
        for at, part in enumerate(run):
            if part in _REPEATS:
                repeats = _REPEATS[part]
            elif part not in _SEPARATORS:
                is_zero = part == "o" and has_digits and 0 < at < len(run) - 1
                heard += ["0" if is_zero else SOUNDS_LIKE.get(part, part)] * repeats
                repeats = 1
    return heard


def _han_value(numeral: str) -> str:
    if not _HAN_UNITS.keys() & set(numeral):
        return "".join(_HAN_DIGITS[each] for each in numeral)
    total = digit = 0
    for each in numeral:
        if each in _HAN_UNITS:
            total, digit = total + (digit or 1) * _HAN_UNITS[each], 0
        else:
            digit = int(_HAN_DIGITS[each])
    return str(total + digit)
