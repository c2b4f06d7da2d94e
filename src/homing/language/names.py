"""The ways in which a place's name may be said."""

import re
from functools import lru_cache

from homing.language.words import COMMON, OWN_PLACE, RELATION, content, fold, tokens_in

_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th"})
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PERSON = re.compile(rf"((?:dr|mr|mrs|ms|prof) +)?(.+?)(?:'s|(?<=s)') ({'|'.join(sorted(OWN_PLACE))})")
_NUMBERED_ROOM = re.compile(r"(?:room|office)[ _]?(\d{3,})")


@lru_cache(maxsize=2**16)
def name_words(name: str) -> frozenset[str]:
    """The words of a place's name, in the form that requests are read into."""
    return frozenset(content(tokens_in(fold(name))))


@lru_cache(maxsize=2**16)
def ways_to_say(name: str) -> frozenset[frozenset[str]]:
    """The name's forms: "Lee" is all of "Dr Lee's office", as "mailroom" is of "mail room", and "201" of "room 201"."""
    folded = fold(name)
    texts = {folded, _CAMEL_HUMP.sub(" ", name), re.sub(r"(?<=\w{3})[ _]room$", "room", folded)}
    if not name_words(name) & COMMON:
        texts.add(re.sub(r"(?<=[a-z]{3})room$", " room", folded))
    if person := _PERSON.fullmatch(folded):
        title, who, place = person.groups("")
        texts |= {who, f"{title}{who}", f"{who} {place}"}
    if numbered := _NUMBERED_ROOM.fullmatch(folded):
        texts |= {numbered[1], f"room {numbered[1]}"}
    return frozenset(join_ordinal_level(name_words(text)) for text in texts)


def join_ordinal_level(words: frozenset[str]) -> frozenset[str]:
    """The three words that "2nd floor" is read into, as the one word level:2."""
    numbers = sorted(filter(str.isdecimal, words), key=int)
    if not (numbers and "level" in words and words & _ORDINAL_ENDINGS):
        return words
    return words - _ORDINAL_ENDINGS - {"level", numbers[0]} | {f"level:{numbers[0]}"}


def relation_in(name: str) -> str:
    """A place may itself be called "outside the lab"."""
    match = RELATION.search(fold(name).replace("_", " "))
    return str(match.lastgroup) if match else ""
