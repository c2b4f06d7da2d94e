"""Whole requests, made up or public, with what the reader should make of them."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

from homing.grounding.reading import OPENINGS, in_order
from homing.grounding.training.buildings import MadeUp
from homing.grounding.training.kinds import bare, kind_facts, phrases_of
from homing.grounding.training.mentions import Mention, Mentions
from homing.grounding.training.patterns import Patterns, Piece, Pieces, Slot, plain, read_text
from homing.grounding.training.spelling import as_said, mistyped

_SHARES = {
    **{"bare": 9, "one_stop": 33, "one_stop_among_others": 11, "renumbered": 1, "at_a_spot": 1.5, "wait_outside": 0.3},
    **{"need_frame": 11, "two_stops": 13, "three_stops": 3, "four_stops": 0.7, "either": 0.8, "route": 6},
    **{"halt": 5, "no_trip": 13},
}
_INTENTS = {"route": "route", "halt": "stop", "no_trip": "none"}
_LONG_WORD = re.compile(r"\b[a-z]{5,}")
_PUNCTUATION = re.compile(r"(?<!\d)[.,;:!?¿¡、。\uff0c\uff01\uff1f]|[.,;:!?](?!\d)")


@dataclass
class Example:
    characters: Pieces
    """One piece for each character."""
    intent: str
    language: str | None = "en"
    """None where the text does not show it."""
    stops: dict[float, Mention] = field(default_factory=dict)
    knows_spans: bool = True
    knows_roles: bool = True
    stop_count: int | None = None
    start: str = ""

    @classmethod
    def unmarked(cls, text: str, intent: str, **known: object) -> "Example":
        return replace(cls([Piece(character, "skip") for character in text], intent), **known)  # type: ignore[arg-type]

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)


def openings_of(stops_as_said: list[float]) -> list[str]:
    """The tags that put these stops in the order of their numbers."""
    openings: list[str] = []
    for count in range(1, len(stops_as_said) + 1):
        said = stops_as_said[:count]
        fitting = (
            opening
            for opening in (["or"] if said[-1] % 1 else OPENINGS[:-1])
            if [said[number] for stop in in_order([*openings, opening]) for number in stop] == sorted(said)
        )
        openings.append(next(fitting, "last"))
    return openings


def make_request(
    building: MadeUp, patterns: Patterns, rng: random.Random, taught: list[Mention], chatter: Sequence[str]
) -> Example:
    """`taught` has whole phrases that were taught here, such as "my desk". `chatter` is what else people say."""
    start = rng.choice(list(building.memory.positions))
    mentions = Mentions(building, patterns, rng, start)
    stops: dict[float, Mention] = {}
    [key] = rng.choices(list(_SHARES), list(_SHARES.values()))

    def stop(number: float, mention: Mention | None = None) -> Pieces:
        if mention is None and number not in stops:
            chance = rng.random()
            is_taught = taught and chance < 0.04
            mention = (
                rng.choice(taught) if is_taught else _personal(patterns, taught) if chance < 0.06 else mentions.any()
            )
        if mention:
            stops.setdefault(number, mention)
        return [piece._replace(stop=number) for piece in stops[number].pieces]

    def mentioned() -> str:
        return plain(
            mentions.any().pieces if rng.random() < 0.3 else mentions.simple(rng.choice(building.rooms)).pieces
        )

    def an_object() -> str:
        kinds = [kind for room in building.rooms for kind in sorted(room.kinds)] if building.has_objects else []
        kind = rng.choice(kinds if kinds and rng.random() < 0.7 else building.kinds_here(things=True))
        return bare(rng.choice(phrases_of(kind, patterns.language, "names") or [building.name_of(kind)]))

    slots: dict[str, Slot] = {str(number): partial(stop, number) for number in range(1, 10)}
    slots |= {"or": lambda: stop(max(stops, default=1) // 1 + 0.5), "need": lambda: stop(1, mentions.need())}
    slots |= {"place": mentioned, "object": an_object, "person": partial(_person, patterns, rng)}
    slots["word"] = lambda: mentions.heads.of(rng.choice(building.rooms), loosely=True).name.lower() or an_object()
    if key == "renumbered" and key in patterns.lists and (halves := mentions.renumbered()):
        slots |= {"stem": stop(1, halves[0]), "code": [Piece(halves[1], "head", 1)], "wrong": halves[2]}
    elif key == "renumbered" or key not in patterns.lists:
        key = "one_stop"
    elif key in ("at_a_spot", "wait_outside"):
        stops[1] = mentions.spot() if key == "at_a_spot" else mentions.door()
    pattern = patterns.pick(key)
    slots["excuse"] = lambda: (
        plain(mentions.need().pieces) if rng.random() < 0.5 or not chatter else rng.choice(chatter)
    )
    slots["floor"] = lambda: plain(mentions.floor_apart()[1])
    if "{floor}" in pattern and "{1}" in pattern:
        stops[1], floor = mentions.floor_apart()
        slots["floor"] = [piece._replace(stop=1) for piece in floor]
    pieces = [
        each if each.role == "skip" else each._replace(stop=each.stop or 1)
        for each in patterns.expand(pattern, "skip", **slots)
    ]
    if key in ("one_stop", "two_stops", "three_stops") and rng.random() < 0.04:
        for _ in range(rng.choice([1, 1, 1, 2, 3, 6, 10])):
            pieces += patterns.fill("next_stop", "skip", **slots | {"1": partial(stop, len(stops) + 1)})
    space = [Piece(patterns.pick("space"), "skip")]
    if chatter and patterns.language == "en" and key not in _INTENTS and rng.random() < 0.05:
        pieces = [Piece(rng.choice(chatter) + rng.choice([", ", ". ", ", anyway ", ", so ", " "]), "skip"), *pieces]
    elif rng.random() < 0.18:
        pieces = patterns.fill("opener", "skip", **slots) + space + pieces
    if rng.random() < 0.14:
        pieces += [Piece(rng.choice(["", ",", "."]), "skip"), *space, *patterns.fill("closer", "skip", **slots)]
    said = {piece.stop for piece in pieces}
    stops = {number: mention for number, mention in stops.items() if number in said}
    is_bare = sum(len(piece.text.strip()) for piece in pieces if not piece.stop) < 3 and key != "need_frame"
    return Example(
        _as_typed(pieces, patterns, rng),
        _INTENTS.get(key, "go"),
        None if is_bare and patterns.language != "en" else patterns.language,
        stops,
        stop_count=sum(number % 1 == 0 for number in stops),
        start=start,
    )


def teach_phrases(building: MadeUp, patterns: Patterns, rng: random.Random) -> list[Mention]:
    mentions = Mentions(building, patterns, rng, building.rooms[0].id)
    phrases = [mentions.any() for _ in range(rng.choice([0, 0, 12]))]
    taught = [each for each in phrases if {"landmark", "thing"} & {piece.role for piece in each.pieces}]
    taught += [_personal(patterns, []) for _ in range(rng.choice([0, 1, 2]))]
    distinct = {plain(each.pieces): each for each in taught}.values()
    return [replace(each, truth={rng.choice(building.rooms).id: 1.0}) for each in distinct]


def catalogue_requests(patterns: Patterns, rng: random.Random) -> Iterator[Example]:
    """Every name and need said alone, so that the reader has met "PACU" and "peds", and misheard numbers."""
    for kind in kind_facts():
        for phrase in phrases_of(kind, patterns.language, "names", "short", "short", "short", "needs"):
            characters = _as_typed([Piece(bare(phrase), "head", 1)], patterns, rng)
            yield Example(characters, "go", patterns.language if patterns.language == "en" else None, stop_count=1)
        for name in phrases_of(kind, "en", "names")[:2] * 6 if kind_facts()[kind].get("is_numbered") else ():
            code = as_said(
                rng.choice("12244488") + rng.choice(["", "A", "B", "B", "C", "04"]), patterns, rng, misheard=True
            )
            stop = [Piece(f"{rng.choice([name, name, 'room', 'ward'])} {code}", "head", 1)]
            if patterns.language == "en":
                yield Example(
                    _as_typed(patterns.expand("[{send_to} ]{1}[ please]", "skip", **{"1": stop}), patterns, rng),
                    "go",
                    stop_count=1,
                )


def gibberish(rng: random.Random) -> Example:
    words = ("".join(rng.choices("qwrtpsdfghjklzxcvbnm0?!🙂", k=rng.randint(4, 7))) for _ in range(rng.randint(1, 3)))
    return Example.unmarked(" ".join(words), "none", language=None, stop_count=0)


def _personal(patterns: Patterns, taught: list[Mention]) -> Mention:
    pieces = patterns.fill("personal")
    return next((each for each in taught if plain(each.pieces) == plain(pieces)), Mention(pieces, {}))


def _person(patterns: Patterns, rng: random.Random) -> str:
    names = read_text("en")
    if rng.random() < 0.5:
        return rng.choice(names["first_names"])
    return patterns.say("titled", title=rng.choice(patterns.pick("titles")), name=rng.choice(names["surnames"]))


def _as_typed(pieces: Pieces, patterns: Patterns, rng: random.Random) -> Pieces:
    is_dictated, is_lower_case = rng.random() < 0.25, rng.random() < 0.4
    characters: Pieces = []
    for piece in pieces:
        text = _PUNCTUATION.sub("", piece.text) if is_dictated else piece.text
        if rng.random() < (0.06 if piece.stop else 0.015) and (words := _LONG_WORD.findall(text)):
            text = text.replace(word := rng.choice(words), mistyped(word, rng), 1)
        for character in text.lower() if is_lower_case else text:
            if character != " " or (characters and characters[-1].text != " "):
                characters.append(piece._replace(text=character))
    for (written, meant), _ in product(patterns.lists["contractions"], range(3)):
        if (at := "".join(each.text for each in characters).find(written)) >= 0:
            characters[at : at + len(written)] = [characters[at]._replace(text=each) for each in meant]
    if not is_lower_case and len(characters[0].text.upper()) == 1:
        characters[0] = characters[0]._replace(text=characters[0].text.upper())
    ending = "" if is_dictated else rng.choice(["", "", "", ".", ".", "!", "?"])
    return characters + [Piece(ending, "skip")] * bool(ending and characters[-1].text.isalnum())
