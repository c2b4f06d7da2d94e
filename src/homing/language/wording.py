"""What a request's words show without any model: which destination it names, and whether it depends on the start."""

import re
from dataclasses import dataclass
from functools import lru_cache

from homing.language.movement import DEPENDS_ON_START, DESCRIBES_MOVES
from homing.language.words import (
    ANONYMOUS,
    COMMON,
    GRAMMAR,
    JOINING,
    NARROWING,
    NEGATING,
    RELATION,
    TASK_VERBS,
    TOWARDS,
    content,
    fold,
    is_level,
    is_word,
    tokens_in,
)

_MOST_WORDS_OF_A_NAME = 3
_WHERE_I_AM = (["i'm"], ["i", "am"], ["we", "are"])

_PLAINER = (
    (re.compile(r"\b(?:(?:stay|keep) (?:out of|away from|clear of)|anywhere but)\b"), "avoid"),
    (re.compile(r"^(?:come|go|get|move) (?:back|away) from\b(?!.*\bto\b)"), "avoid"),
    (re.compile(r"^(?:go|head|drive) to ([^,.;]+),? and (?:wait|stop|stand) outside\W*$"), r"wait outside \1"),
)
_ASIDE = re.compile(r"\W*(?:i|it|we|that|there|not|don't)\b(?!.*\bto\b)")
_SECOND_THOUGHT = re.compile(
    r"(?:\bno,? wait|\bwait,? no|\bscratch that|[,.;!-] ?(?:no,|sorry,|actually|i meant?|make that))(?!\w)"
)
_MINE = re.compile(r"\b(?:my|mine|our)\b(?! (?:left|right)\b)", re.IGNORECASE)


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
    relation: str = ""
    """How the destination lies to the landmark: "outside", "opposite", "behind", "beside" or "not"."""
    landmark: frozenset[str] = frozenset()
    """A place that is named, and is not the destination."""
    is_landmark_only: bool = False
    """As in "outside the lab", and unlike "the bench outside the lab"."""
    has_feature: bool = False
    """The destination is told by what it holds: "the office with the plant"."""
    also_to: tuple[frozenset[str], ...] = ()
    """What may be further destinations: "go to the shop and the lab"."""

    @property
    def destination(self) -> frozenset[str]:
        return self.name | self.narrowed_by

    @property
    def words(self) -> frozenset[str]:
        return self.name | self.narrowed_by | self.details

    @property
    def is_brief(self) -> bool:
        """It says where, in a few words, and nothing else."""
        return not self.details and len(self.words) <= _MOST_WORDS_OF_A_NAME

    @property
    def rare_words(self) -> frozenset[str]:
        return frozenset(word for word in self.name - COMMON if not is_level(word))


def personalise(text: str, user: str | None) -> str:
    """Ana's "my desk" is "Ana's desk"."""
    return _MINE.sub(lambda _: f"{user}'s", text) if user else text


@lru_cache(maxsize=4096)
def read_wording(text: str, user: str | None = None) -> Wording:
    text = _last_thought(fold(text))
    for pattern, plainer in _PLAINER:
        text = pattern.sub(plainer, text)
    plain = " ".join(tokens_in(text))
    owner = f"{user.casefold()}'s" if user else f"{ANONYMOUS} 's"
    words = tokens_in(_MINE.sub(lambda _: owner, text))
    phrases = _phrases(words)
    is_route = bool(DESCRIBES_MOVES.search(plain))
    first, last = _destination(phrases, is_route)
    name = content(phrases[first][1])
    narrowed_by = [word for _, phrase in phrases[first + 1 : last] for word in content(phrase)]
    others = [phrase for role, phrase in phrases[:first] + phrases[last:] if role != "ignored"]
    naming = [word for _, phrase in phrases[:last] for word in phrase]
    is_relative = is_route or bool(DEPENDS_ON_START.search(" ".join(naming)))
    key = [word for word in words if is_word(word)] if is_relative else content(words)
    details = frozenset(word for phrase in others for word in content(phrase))
    relation, landmark, is_landmark_only = _relation(phrases[first:last])
    if relation and not details - TASK_VERBS:
        key.append(relation)
    return Wording(
        key=(*(key or [text.strip()]), *(["->", *name] if not is_relative else [])),
        name=frozenset(name),
        narrowed_by=frozenset(narrowed_by),
        details=details,
        is_relative=is_relative,
        is_owned=any(map(_marks_an_owner, phrases[first][1])) or any(word.isdigit() or len(word) == 1 for word in name),
        relation=relation,
        landmark=frozenset(landmark),
        is_landmark_only=is_landmark_only,
        has_feature=any(phrase[0] in ("with", "containing") for _, phrase in phrases[first + 1 : last] if phrase),
        also_to=tuple(
            frozenset(content(phrase[1:]))
            for role, phrase in phrases[last:]
            if role == "towards" or phrase[:2] in (["and", "the"], ["or", "the"])
        ),
    )


def _last_thought(text: str) -> str:
    """Of "the shop, no wait, the lab", only the lab counts."""
    last = _SECOND_THOUGHT.split(text)[-1]
    return last if set(content(tokens_in(last))) - TASK_VERBS and not _ASIDE.match(last) else text


def _marks_an_owner(word: str) -> bool:
    return word == ANONYMOUS or (word.endswith("'s") and word not in GRAMMAR)


def _phrases(words: list[str]) -> list[tuple[str, list[str]]]:
    """Split at prepositions and conjunctions. Each phrase has a role, given by the word that opens it."""
    phrases: list[tuple[str, list[str]]] = [("opening", [])]
    negated = False
    for word, following in zip(words, [*words[1:], ""], strict=False):
        role, said = phrases[-1]
        after_name = role in ("towards", "narrowing") and bool(content(said))
        ends_clause = word in JOINING or not is_word(word) or (word, following, after_name) == ("or", "the", True)
        negated = word in NEGATING or (negated and not ends_clause and not (word == "go" and "to" in said))
        if negated:
            opens = None if role == "ignored" else "ignored"
        elif (word, following) == ("then", "the"):
            opens = "towards"
        elif ends_clause or role == "ignored" or (word == "to" and following in TASK_VERBS):
            opens = "opening"
        elif (word == "via" and after_name) or (word in ("in", "at") and said in _WHERE_I_AM):
            opens = "source"
        elif word == "from":
            opens = None if role == "narrowing" and not after_name else "source"
        elif word in TOWARDS:
            opens = _opened_by_towards(word, role, said, after_name)
        elif word in NARROWING and following not in ("belongs", "door", "room") and said[-1:] != ["drop"]:
            opens = "narrowing" if content(said) else None
        else:
            opens = None
        if opens:
            phrases.append((opens, []))
        phrases[-1][1].append(word)
    return phrases


def _opened_by_towards(word: str, role: str, said: list[str], after_name: bool) -> str | None:
    """After a name it may only narrow: "the desk in the lab", "the door nearest to the lab"."""
    if said[-1:] in (["next"], ["belongs"], ["belonging"]):
        return None
    is_narrowing = after_name and (word not in ("to", "into") or role == "narrowing" or said[-1].endswith("est"))
    return "narrowing" if is_narrowing else "towards"


def _destination(phrases: list[tuple[str, list[str]]], is_route: bool) -> tuple[int, int]:
    """The range of phrases that name the destination. A route names it last."""
    telling = [
        index for index, (role, phrase) in enumerate(phrases) if role != "ignored" and set(content(phrase)) - TASK_VERBS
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
            before = phrases[later - 1][1]
            if phrases[later][1][0] == "then" or ("then" in before and not content(before)):
                first = later
    elif sources := [index for index in telling if phrases[index][0] == "source"]:
        is_fetch = {"fetch", "bring", "get", "grab", "collect", "pick"}.intersection(phrases[first][1])
        first = sources[0] if is_fetch else first
    last = first + 1
    while last < len(phrases) and phrases[last][0] == "narrowing":
        last += 1
    return first, last


def _relation(phrases: list[tuple[str, list[str]]]) -> tuple[str, list[str], bool]:
    """The relation in the destination's phrases, its landmark, and whether nothing else is named."""
    refused = [word for role, phrase in phrases if role == "ignored" for word in phrase if word not in NEGATING]
    if refused:
        return "not", content(refused), True
    said: list[str] = []
    for _, phrase in phrases:
        text = " ".join(phrase)
        if (match := RELATION.search(text)) and (landmark := content(text[match.end() :].split())):
            is_alone = not set(content(said + text[: match.start()].split())) - TASK_VERBS
            if not (is_alone and match.lastgroup == "beside"):  # to wait by the lift is to wait at the lift
                return str(match.lastgroup), landmark, is_alone
        said += phrase
    return "", [], False
