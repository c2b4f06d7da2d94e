"""Words in the one form in which requests, names and descriptions are compared."""

import re
import tomllib
import unicodedata
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


def _listed(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].split())


TOWARDS, NARROWING, JOINING = _listed("towards"), _listed("narrowing"), _listed("joining")
NEGATING, TASK_VERBS = _listed("negating"), _listed("task_verbs")
ANY_PLACE, OWN_PLACE = _listed("any_place"), _listed("own_place")
GRAMMAR = _listed("filler") | TOWARDS | NARROWING | JOINING | {"from", "via"}
_FILLER_OR_NAME = _listed("filler_or_name")
_SYNONYMS = {word: usual for usual, words in _LISTS["same_meaning"].items() for word in words.split()}
COMMON = frozenset(_SYNONYMS.get(word, word) for word in _listed("common"))
_NEAR_MEANING = [group.split() for group in _LISTS["near_meaning"]]
RELATION = re.compile("|".join(rf"\b(?P<{name}>{pattern})\b" for name, pattern in _LISTS["relations"].items()))
ANONYMOUS = "@me"
"""Whose "my desk" it is when no user is named."""

_TOKEN = re.compile(rf"{ANONYMOUS}|[^\W\d_]+(?:'[^\W\d_]+)?|\d+|[,.;:!?]")
_LEVEL = re.compile(r"\b(?:(?:level|l) ((?:minus )?\d+|ground)\b|(\d+|ground) level\b(?! \d))")
_ABBREVIATION = re.compile(r"\b(dr|mr|mrs|ms|prof|st|no)\.")
_BELOW_GROUND = re.compile(r"\b(level|floor) -(?=\d)")


def fold(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'").casefold()
    return _BELOW_GROUND.sub(r"\1 minus ", _ABBREVIATION.sub(r"\1 ", text))


def tokens_in(folded: str) -> list[str]:
    """Words, numbers and punctuation."""
    return _TOKEN.findall(folded)


def is_word(token: str) -> bool:
    return token[:1].isalnum() or token == ANONYMOUS


def is_level(word: str) -> bool:
    """Each of "L2", "level two" and "the second floor" is read as the one word level:2."""
    return word.startswith("level:")


def near_synonyms(word: str) -> list[str]:
    return [other for group in _NEAR_MEANING if word in group for other in group]


def content(tokens: list[str]) -> list[str]:
    """The words that could belong to a name, in their usual form."""
    kept: list[str] = []
    name_follows = False
    for word, before in reversed(list(zip(tokens, ["", *tokens], strict=False))):
        is_label = word in ("a", "i") and is_word(before) and before not in GRAMMAR  # as in "ward A"
        is_label &= not kept or kept[-1].isdigit()
        name_follows = is_word(word) and (is_label or (word in _FILLER_OR_NAME and name_follows) or word not in GRAMMAR)
        if name_follows:
            kept.append(_usual_form(word))
    return _LEVEL.sub(_level_word, " ".join(kept[::-1])).split()


def _level_word(level: re.Match[str]) -> str:
    return f"level:{level[1] or level[2]}".replace("minus ", "-")


def _usual_form(word: str) -> str:
    word = word.removesuffix("'s")
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss") and word not in COMMON:
        word = word[:-1]
    return _SYNONYMS.get(word, word.lstrip("0") or word)
