"""What a request's words show without any model: which destination it names, and whether it depends on the start."""

import difflib
import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("wording.toml").read_text("utf-8"))
_FILLER, _TOWARDS, _NARROWING, _JOINING, _NEGATING, _TASK_VERBS = (
    frozenset(_LISTS[name].split()) for name in ("filler", "towards", "narrowing", "joining", "negating", "task_verbs")
)
_FILLER_OR_NAME = frozenset(_LISTS["filler_or_name"].split())
_GRAMMAR = _FILLER | _TOWARDS | _NARROWING | _JOINING | {"from"}
_SYNONYMS = {word: usual for usual, words in _LISTS["same_meaning"].items() for word in words.split()}
_COMMON = frozenset(_SYNONYMS.get(word, word) for word in _LISTS["common"].split())
_NEAR_MEANING = [group.split() for group in _LISTS["near_meaning"]]
_ANONYMOUS = "@me"

_WORD = re.compile(r"@me|[^\W\d_]+(?:'[^\W\d_]+)?|\d+|[,.;:!?]")
_LEVEL = re.compile(r"\b(?:(?:level|l) (\d+|ground)\b|(\d+|ground) level\b(?! \d))")
_ABBREVIATION = re.compile(r"\b(dr|mr|mrs|ms|prof|st|no)\.")
_MINE = re.compile(r"\b(?:my|mine|our)\b(?! (?:left|right)\b)", re.IGNORECASE)
_MOVE = r"(?:go|going|walk|walking|head|move|continue|proceed|keep|drive|step|travel|come|run)"
_SIDE = r"(?:left|right)"
_WAY = r"(?:door|doorway|room|hall|hallway|corridor|exit|corner|opening|junction)"
_MANNER = r"(?: (?:to|the|your|slightly|slight|sharp|sharply|hard|immediately))*"
# "Go to the left and stop" is a move. "Go to the left wing" is not.
_CLAUSE_GOES_ON = r"(?= [,.;!]| (?:and|then|at|into|turn|towards?|after|down|up|when|before|by|past|through|until)\b|$)"
_MOVE_PATTERNS = (
    rf"(?:turning|{_MOVE}){_MANNER} {_SIDE}{_CLAUSE_GOES_ON}",
    rf"(?:turn|veer|bear){_MANNER} {_SIDE}\b|{_MOVE} {_SIDE} (?:between|around|of)\b|{_MOVE} to the {_SIDE} of\b",
    rf"(?:door|doorway|room) (?:on|to) (?:the|your) {_SIDE}\b(?! of\b)|(?:,|and) (?:past|around|through) the\b",
    rf"(?:{_MOVE}|ascend|descend) (?:up |down )?(?:\w+ )?(?:stairs|steps)\b",
    rf"(?:{_MOVE}|enter)\b.*\b(?:{_MOVE}|enter)\b.*[,.;] (?:then )?(?:stop|wait|stand)\b",
    rf"(?:take|make|hang) (?:a|an|another|the|your)(?: \w+)? {_SIDE}(?:{_CLAUSE_GOES_ON}| to\b)",
    rf"{_SIDE} turn|turn (?:\w+ ){{0,3}}around|u turn|turn (?:back|180|90)|{_SIDE} (?:, )?(?:then|and) {_SIDE}",
    rf"{_MOVE} (?:straight\b(?! (?:to|into)\b)|forwards?|ahead|backwards?|past|passed|through|across|along|around)",
    rf"{_MOVE} (?:out\b(?! to)|between|away|all the way|towards?|(?:up|down) (?:the|a|one|two|this)\b)",
    rf"{_MOVE} (?:(?:north|south|east|west)\b|\w+ (?:steps|met\w+|feet|doors|m\b))",
    r"(?:^|then |and |(?<=[,.;] ))(?:exit|pass|cross|follow|climb|descend|leave (?:the|this) (?:\w+ )?\w*room) ",
    r"straight (?:ahead|on\b)|behind (?:you|me)|in front of (?:you|me)",
)
_RELATIVE_PLACE_PATTERNS = (
    rf"(?:on|to) (?:the|your|my) {_SIDE}\b(?! (?:side )?of\b)(?= [,.;!]| and\b| side| hand|$)",
    rf"^{_SIDE}(?: [,.;!]|$)|^(?:\w+ )?(?:back|upstairs|downstairs)(?: [.!])?$",
    r"(?:nearest|closest)\b(?! (?:to|the)\b)",
    rf"(?:next(?! door to)|other|opposite|first|second|third|last|this|{_SIDE}) {_WAY}\b",
    r"(?:other|far) (?:end|side)|to the end of (?:the|this) (?:hall|corridor)",
)
_DESCRIBES_MOVES, _DEPENDS_ON_START = (
    re.compile(rf"\b(?:{'|'.join(patterns)})") for patterns in (_MOVE_PATTERNS, _RELATIVE_PLACE_PATTERNS)
)


@dataclass(frozen=True)
class Wording:
    key: tuple[str, ...]
    """Equal for two requests that differ only in case, punctuation and filler."""
    name: frozenset[str]
    """The destination's own words: {ana, office}."""
    narrowed_by: frozenset[str]
    """What tells it from others of its name: {level, 2}."""
    details: frozenset[str]
    """The rest: what to carry, or what to do there."""
    is_relative: bool
    """It describes turns, or otherwise means different places from different starts."""
    is_owned: bool
    """The destination is someone's, or has a number."""

    @property
    def destination(self) -> frozenset[str]:
        return self.name | self.narrowed_by

    @property
    def words(self) -> frozenset[str]:
        return self.name | self.narrowed_by | self.details

    @property
    def rare_words(self) -> frozenset[str]:
        return frozenset(word for word in self.name - _COMMON if not is_level(word))


def personalise(text: str, user: str | None) -> str:
    """Ana's "my desk" is "Ana's desk"."""
    return _MINE.sub(lambda _: f"{user}'s", text) if user else text


@lru_cache(maxsize=4096)
def read_wording(text: str, user: str | None = None) -> Wording:
    text = _fold(text)
    plain = " ".join(_WORD.findall(text))
    owner = f"{user.casefold()}'s" if user else f"{_ANONYMOUS} 's"
    words = _WORD.findall(_MINE.sub(lambda _: owner, text))
    phrases = _phrases(words)
    is_route = bool(_DESCRIBES_MOVES.search(plain))
    first, last = _destination(phrases, is_route)
    name = _content(phrases[first][1])
    narrowed_by = [word for _, phrase in phrases[first + 1 : last] for word in _content(phrase)]
    others = [phrase for role, phrase in phrases[:first] + phrases[last:] if role != "ignored"]
    naming = [word for _, phrase in phrases[:last] for word in phrase]
    is_relative = is_route or bool(_DEPENDS_ON_START.search(" ".join(naming)))
    key = [word for word in words if _is_word(word)] if is_relative else _content(words)
    return Wording(
        key=(*(key or [text.strip()]), *(["->", *name] if not is_relative else [])),
        name=frozenset(name),
        narrowed_by=frozenset(narrowed_by),
        details=frozenset(word for phrase in others for word in _content(phrase)),
        is_relative=is_relative,
        is_owned=any(map(_marks_an_owner, phrases[first][1])) or any(word.isdigit() or len(word) == 1 for word in name),
    )


@lru_cache(maxsize=2**16)
def name_words(name: str) -> frozenset[str]:
    """The words of a place's name, in the form that requests are read into."""
    return frozenset(_content(_WORD.findall(_fold(name))))


def is_level(word: str) -> bool:
    """Each of "L2", "level two" and "the second floor" is read as the one word level:2."""
    return word.startswith("level:")


def near_synonyms(word: str) -> list[str]:
    return [other for group in _NEAR_MEANING if word in group for other in group]


def is_misspelling(word: str, of: str) -> bool:
    """One slip, or two in a long word. Short words and numbers differ on purpose."""
    if min(len(of), len(word)) < 4 or abs(len(word) - len(of)) > 2 or not word.isalpha():
        return False
    changes = [code for code in difflib.SequenceMatcher(None, word, of).get_opcodes() if code[0] != "equal"]
    slips = sum(max(end - start, other_end - other_start) for _, start, end, other_start, other_end in changes)
    is_swap = slips == 2 and sorted(word) == sorted(of)
    return is_swap or slips <= (1 if len(of) < 9 else 2)


def _fold(text: str) -> str:
    return _ABBREVIATION.sub(r"\1 ", unicodedata.normalize("NFKC", text).replace("\u2019", "'").casefold())


def _marks_an_owner(word: str) -> bool:
    return word == _ANONYMOUS or (word.endswith("'s") and word not in _GRAMMAR)


def _is_word(token: str) -> bool:
    return token[:1].isalnum() or token == _ANONYMOUS


def _phrases(words: list[str]) -> list[tuple[str, list[str]]]:
    """Split at prepositions and conjunctions. Each phrase has a role, given by the word that opens it."""
    phrases: list[tuple[str, list[str]]] = [("opening", [])]
    negated = False
    for word, following in zip(words, [*words[1:], ""], strict=False):
        role, said = phrases[-1]
        after_name = role in ("towards", "narrowing") and bool(_content(said))
        ends_clause = word in _JOINING or not _is_word(word)
        negated = word in _NEGATING or (negated and not ends_clause and not (word == "go" and "to" in said))
        if negated:
            opens = None if role == "ignored" else "ignored"
        elif ends_clause or role == "ignored" or (word == "to" and following in _TASK_VERBS):
            opens = "opening"
        elif word == "from":
            opens = None if role == "narrowing" and not after_name else "source"
        elif word in _TOWARDS:
            is_narrowing = after_name and (
                word not in ("to", "into") or role == "narrowing" or said[-1].endswith("est")
            )
            opens = (
                None
                if said[-1:] in (["next"], ["belongs"], ["belonging"])
                else "narrowing"
                if is_narrowing
                else "towards"
            )
        elif word in _NARROWING and following not in ("belongs", "door", "room") and said[-1:] != ["drop"]:
            opens = "narrowing" if _content(said) else None
        else:
            opens = None
        if opens:
            phrases.append((opens, []))
        phrases[-1][1].append(word)
    return phrases


def _destination(phrases: list[tuple[str, list[str]]], is_route: bool) -> tuple[int, int]:
    """The range of phrases that name the destination. A route names it last."""
    telling = [
        index
        for index, (role, phrase) in enumerate(phrases)
        if role != "ignored" and set(_content(phrase)) - _TASK_VERBS
    ]
    aimed = [index for index in telling if phrases[index][0] == "towards"]
    heads = [index for index in telling if phrases[index][0] != "narrowing"]
    if not telling:
        return 0, len(phrases)
    first = heads[0] if heads else telling[0]
    if is_route:
        first = (heads or telling)[-1]
    elif aimed and not {"enter", "find", "visit"}.intersection(phrases[first][1]):
        first = aimed[0]
        for later in aimed[1:]:  # "go to the shop, then to the lab" ends at the lab
            if "then" in phrases[later - 1][1] and not _content(phrases[later - 1][1]):
                first = later
    elif sources := [index for index in telling if phrases[index][0] == "source"]:
        is_fetch = {"fetch", "bring", "get", "grab", "collect", "pick"}.intersection(phrases[first][1])
        first = sources[0] if is_fetch else first
    last = first + 1
    while last < len(phrases) and phrases[last][0] == "narrowing":
        last += 1
    return first, last


def _content(words: list[str]) -> list[str]:
    """The words that could belong to a name, in their usual form."""
    kept: list[str] = []
    name_follows = False
    for word, before in reversed(list(zip(words, ["", *words], strict=False))):
        is_label = word in ("a", "i") and _is_word(before) and before not in _GRAMMAR  # as in "ward A"
        is_label &= not kept or kept[-1].isdigit()
        name_follows = _is_word(word) and (
            is_label or (word in _FILLER_OR_NAME and name_follows) or word not in _GRAMMAR
        )
        if name_follows:
            kept.append(_usual_form(word))
    return _LEVEL.sub(lambda level: f"level:{level[1] or level[2]}", " ".join(kept[::-1])).split()


def _usual_form(word: str) -> str:
    word = word.removesuffix("'s")
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss") and word not in _COMMON:
        word = word[:-1]
    return _SYNONYMS.get(word, word.lstrip("0") or word)
