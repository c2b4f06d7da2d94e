"""Cuts text into the words of the grammar, by the phrases in `data/words.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise

from homing.flight.commands.refusal import CommandRefusedError

_LARGEST_NUMBER = 1e9
_SHORTEST_SLIP = 4
LINKS = (",", "and", ".", "then")  # From the weakest to the strongest
_VERBS = ("go", "come", "do", "hold", "hover", "land", "take_off")  # With an -s they state a fact: "it lands".
_ENDINGS = {"ing": "ing", "ed": "ed", "s": "", "es": ""}
_SYMBOL = re.compile(r"([^\s=]+)=?(\S*)")
_LIST_NUMBER = re.compile(r"\([^()]{3,}\)|(?:^|(?<=[\s,;]))(?:step (\d+)[.):,]?|\(?(\d+)[.)])\s+(?=[a-z\d])")
_TOKEN = re.compile(
    r"""(?P<exponent>\d+e\d+) | (?P<number>(?<![\d,.(\[])\d+,\d\d?(?=\s*(?:c?m|s|ft|met\w+|feet|sec\w*)\b)
        | (?<![\d.])(?:\d+(?:\.\d+)?|(?<![a-z.])\.\d+)(?!\.?\d))
    | (?P<feet>(?<=\d)'(?![s'])) | (?P<inches>(?<=\d)(?:"|''))
    | (?P<openbracket>[(\[](?=[^()\[\]]*\d[^()\[\]]*[ ,][-+ xyz=.]*\d[\d. m]*[)\]]))
    | (?P<closebracket>[)\]])
    | (?P<then>-+>|=>|\u2192) | (?P<or>(?<=\d)-(?=\d)) | (?P<minus>(?<![a-z\d])-(?=\.?\d|[xyz]\b))
    | (?P<plus>\+(?=\.?\d|[xyz]\b)) | (?P<and>[&+]) | (?P<per>[/\u2044](?=\S)) | (?P<at>@) | (?P<about>~)
    | (?P<degree>\u00b0) | (?P<x>\u00d7) | (?P<equals>=)
    | (?P<space>[^\S\n]|[:"*\u201c\u201d]|(?<=\w)-(?=\w)|(?:(?<=\bft)|(?<=\bsec)|(?<=\bdeg)|(?<=\bapprox))\.)
    | (?P<comma>[,(\[/\u2014\u2022-]|\.\.+) | (?P<fullstop>[.;!?\n](?!\d))
    | (?P<word>[^\W\d_]+(?:'[a-z]*)?|\d+|\S)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Word:
    """A word of the grammar, with its value if it has one, and the text that said it."""

    symbol: str
    value: float | None
    text: str


def text_of(words: list[Word]) -> str:
    """The words as they were typed, without the fillers."""
    return " ".join(word.text for word in words if word.text).replace(" ,", ",")


def read_data(name: str) -> str:
    """A file of the `data` folder."""
    return files("homing.flight.commands").joinpath("data", name).read_text(encoding="utf-8")


def read_words(text: str) -> list[Word]:
    """The words that carry meaning. Anything that is neither such a word nor a listed filler refuses the command."""
    tokens = [*_tokens(text), ("fullstop", ".")]
    words: list[Word] = []
    unknown = []
    place = 0
    while place < len(tokens):
        symbols, end = _look_up([token for token, _ in tokens], place)
        said = " ".join(shown for _, shown in tokens[place:end])
        if symbols is None:
            unknown.append(said)
        elif symbols.startswith("!"):
            raise CommandRefusedError(text, symbols[1:])
        else:
            words += [Word(name, float(value) if value else None, "") for name, value in _SYMBOL.findall(symbols)]
            if symbols:
                words[-1] = replace(words[-1], text=said)
        place = end
    if any(word.value and word.value >= _LARGEST_NUMBER for word in words):
        raise CommandRefusedError(text, "a number in it is out of range")
    words = _tidied(words)
    if not words or (unknown and len(words) < 2):
        reason = f", as {' '.join(unknown[:6])!r} was not understood" if unknown else ""
        raise CommandRefusedError(text, f"it is not a flight command{reason}")
    if unknown:
        raise CommandRefusedError(text, f"{' '.join(unknown[:6])!r} was not understood")
    return words


def _tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each token as words.toml spells it, and as it was typed."""
    text = re.sub(r"[\u00bc-\u00be\u2150-\u215e]", r" \g<0>", text)  # Or "1½" would become 11/2.
    text = text.translate(str.maketrans("\u00ba\u2019\u2018`\u2212\u2013", "\u00b0'''--"))
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    numbers = [int(step or item) for step, item in _LIST_NUMBER.findall(text) if step or item]
    if _LIST_NUMBER.match(text) and numbers == list(range(1, len(numbers) + 1)):
        text = _LIST_NUMBER.sub(lambda match: " then " if match.lastindex else match[0], text)
    is_in_point = False
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind in ("openbracket", "closebracket"):  # Brackets round anything but coordinates are commas.
            kind, is_in_point = kind if is_in_point or kind == "openbracket" else "comma", kind == "openbracket"
        if kind != "space":
            yield match[0].replace(",", ".").replace("'", "") if kind in ("number", "word") else kind, match[0]


def _look_up(tokens: list[str], start: int) -> tuple[str | None, int]:
    """The symbols of the longest phrase that begins here, and where it ends."""
    token = tokens[start]
    if re.fullmatch(r"[0-9]*\.?[0-9]+", token):
        return f"NUMBER={token}", start + 1
    found = [
        (end, f"{mark} {symbols}" if mark else symbols)
        for mark, stem in _stems(token)
        for end, symbols in _phrases(stem, tokens, start)
        if stem == token or (bool(mark) if symbols.partition(" ")[0] in _VERBS else symbols[:1] not in "!")
    ]
    if not found and (meant := _without_slip(token)):
        return _look_up([*tokens[:start], meant, *tokens[start + 1 :]], start)
    end, symbols = max(found, key=lambda one: one[0], default=(start + 1, None))
    return symbols, end


def _phrases(first: str, tokens: list[str], start: int) -> Iterator[tuple[int, str]]:
    """The end and the symbols of each phrase that begins with `first`. Fillers may stand inside it."""
    meanings, beginnings = _lexicon()
    reached = [first]
    unfinished: list[str] = []
    for end, token in enumerate([*tokens[start + 1 :], ""], start + 1):
        yield from ((end, meanings[phrase]) for phrase in reached if phrase in meanings)
        unfinished = list(dict.fromkeys(phrase for phrase in reached + unfinished if phrase in beginnings))
        if not unfinished:
            return
        reached = [f"{phrase} {token}" for phrase in unfinished]
        if meanings.get(token) != "":
            unfinished = []


def _stems(token: str) -> Iterator[tuple[str, str]]:
    """The token, and what it may be an inflection of. The mark lets the grammar tell "land" from "stop landing"."""
    yield "", token
    for ending, mark in _ENDINGS.items():
        if (stem := token.removesuffix(ending)) != token and len(stem) >= (2 if mark else 3):
            undoubled = stem[:-1] if stem[-1] == stem[-2] else stem
            yield from ((mark, one) for one in ((stem, f"{stem}e", undoubled) if mark else (stem,)))


def _without_slip(token: str) -> str | None:
    """The one known word that is a slip away. A real word is never taken for a slip: "light" is not "right"."""
    from rapidfuzz.distance import OSA

    from homing.flight.commands.routing import is_english

    meanings, _ = _lexicon()
    near = {
        meanings[word]: word + plural
        for word in meanings
        for plural in ("s", "")
        # The first letter is where "east" and "west" differ. Short words lie close, so only swaps are forgiven in them.
        if word[0] == token[0] and " " not in word and OSA.distance(word + plural, token) == 1
        if len(word) > _SHORTEST_SLIP or sorted(word) == sorted(token)
    }
    is_slip = len(token) >= _SHORTEST_SLIP and len(near) == 1 and not is_english(token)
    return next(iter(near.values())) if is_slip else None


def _tidied(words: list[Word]) -> list[Word]:
    """A run of links is its strongest, and "a" is a number only before a unit."""
    kept = []
    for word, after in pairwise([*words, Word(".", None, "")]):
        if word.symbol == "another":
            kept += [Word("more", None, word.text)] + [Word("a", None, "")] * after.symbol.endswith("_UNIT")
        elif word.symbol != "a" or after.symbol.endswith("_UNIT"):
            kept.append(word)
    tidied: list[Word] = []
    for is_link, group in groupby(kept, key=lambda word: word.symbol in LINKS):
        run = list(group)
        if not is_link:
            tidied += run
        elif tidied and not (len(run) > 1 and {word.symbol for word in run} == {","} and tidied[-1].symbol != "right"):
            tidied.append(max(run, key=lambda word: LINKS.index(word.symbol)))
    return tidied[:-1] if tidied and tidied[-1].symbol in LINKS else tidied


@cache
def _lexicon() -> tuple[dict[str, str], set[str]]:
    """The symbols of each phrase, with "!" before a reason to refuse, and the runs of words that begin a longer one."""
    tables = tomllib.loads(read_data("words.toml"))
    entries = tables["words"] | {f"!{reason}": phrases for reason, phrases in tables["refusals"].items()}
    meanings = {
        phrase: symbols
        for symbols, listed in entries.items()
        for one in listed.split(",")
        for phrase in _spelled_out(one)
    }
    return meanings, {phrase[: space.start()] for phrase in meanings for space in re.finditer(" ", phrase)}


def _spelled_out(pattern: str) -> list[str]:
    if not (choice := re.search(r"\((.*?)\)(\??)", pattern)):
        return [" ".join(pattern.split())]
    options = choice[1].split("|") + [""] * len(choice[2])
    return [one for option in options for one in _spelled_out(pattern.replace(choice[0], option, 1))]
