"""What people call a room, and which rooms those words truly fit."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from anyascii import anyascii
from rapidfuzz import process

from homing.grounding.training.buildings import MadeUp, Person, Room
from homing.grounding.training.kinds import (
    all_names,
    bare,
    ending_alike,
    fold_of,
    kind_facts,
    kinds_called,
    phrases_of,
    with_article,
)
from homing.grounding.training.patterns import Patterns, Piece, Pieces, read_text
from homing.grounding.training.spelling import as_said, misheard, mistyped, other_code, other_surname, spelt_out
from homing.language.codes import Agreement, agreement, words_and_codes
from homing.language.text import folded, name_key, spaced

Fit = Callable[[Room], float]
"""0 where the words do not fit. Only the rooms that fit best are meant, unless more is said."""
_AS_A_THING, _IN_ITS_STEAD, _OF_THE_KIND, _BY_ITS_NAME = 1.0, 1.5, 2.0, 3.0


@dataclass(frozen=True)
class Head:
    pieces: Pieces
    fit: Fit
    name: str = ""
    """Without its article, where it can take other words round it."""
    any_will_do: bool = False
    is_thing: bool = False
    doubt: float = 0.0
    """The chance that the speaker means no place on this map, although some fit."""


class Heads:
    """In the language of `patterns`, which need not be the map's."""

    def __init__(self, building: MadeUp, patterns: Patterns, rng: random.Random) -> None:
        self._building, self._patterns, self._rng, self._language = building, patterns, rng, patterns.language

    def of(self, room: Room, *, loosely: bool = False) -> Head:
        """`loosely` asks for the kind alone, where the room has one."""
        rng = self._rng
        kinds = sorted(room.kinds)
        if loosely and kinds:
            return self.kind(rng.choice(kinds), room)
        ways: list[Callable[[], Head]] = [lambda: self._label(room)] * (1 if room.door_code else 2) * bool(room.label)
        ways += [lambda: self.kind(rng.choice(kinds), room)] * (1 if room.code or room.owner else 5) * bool(kinds)
        ways += [lambda: self._numbered(room, room.code)] * 7 * bool(room.code)
        ways += [lambda: self._numbered(replace(room, name=""), room.door_code)] * 2 * bool(room.door_code)
        ways += [lambda: self._by_job(room.job)] * 3 * bool(room.job)
        ways += [lambda: self._owned(room.owner)] * 8 if room.owner else []  # type: ignore[arg-type]
        ways += [lambda: self._called(room.proper, room)] * 5 * bool(room.proper)
        ways += [lambda: self._modified(room, room.modifier)] * 3 * (bool(room.modifier) and self._is_native)
        ways += (
            [lambda: self._by_last_word(room)]
            * (1 + 2 * self._building.has_objects)
            * (bool(kinds) and self._is_native)
        )
        ways += [lambda: self._initials(room)] * (len(room.name.split()) > 1 + (rng.random() < 0.7))
        ways += [lambda: self.thing(rng.choice(room.things))] * bool(room.things)
        if not ways or (rng.random() < 0.02 and not room.is_taught):
            return Head([Piece(spaced(room.id), "head")], lambda other: other.id == room.id)
        return rng.choice(ways)()

    def near_miss(self, room: Room) -> Head:
        """Words for a place that is not here, and that are easily taken for this room's."""
        rng, names = self._rng, read_text("en")
        if room.door_code and rng.random() < 0.3:
            return self._numbered(Room(), other_code(room.door_code, rng))
        if room.code and rng.random() < 0.7:
            return self._numbered(room, other_code(room.code, rng))
        if room.owner:
            title, first, last = room.owner
            alike = _most_alike(last or first, names["surnames" if last else "first_names"])
            other = rng.choice([alike, other_surname(last or first, rng), self._building.person().last or alike])
            if first and last and rng.random() < 0.25:
                return self._owned(Person(title, _most_alike(first, names["first_names"]), last), in_full=True)
            return self._owned(Person(title, first, other) if last else Person(title, other, ""))
        if room.proper:
            alike = _most_alike(room.proper, names["proper_names"] + names["nicknames"])
            return self._called(alike, room)
        if room.name and (manner := rng.random()) < 0.6:
            if manner < 0.1:
                return self._numbered(room, str(rng.randint(1, 12)))
            if manner < 0.35 and self._is_native:
                return self._modified(room, self._patterns.say("other"))
            others = {name: kind for kind, name in all_names(self._language) if kind not in room.kinds}
            name = _most_alike(room.name, list(others))
            return self.kind(others[name], phrase=name)
        if digits := re.findall(r"\d+", room.door) if rng.random() < 0.1 else []:
            return self._numbered(Room(), digits[0])
        return self.absent()

    def absent(self) -> Head:
        """Words that were chosen with no room in mind. Some will fit one all the same."""
        rng, names, manner = self._rng, read_text("en"), self._rng.random()
        if manner < 0.15:
            return self._owned(self._building.person())
        if manner < 0.35:
            return self._called(rng.choice(names["nicknames"] + names["proper_names"]), Room())
        if manner < 0.43:
            return self._numbered(Room(), self._building.code(Room(floor=rng.randint(0, 5), slot=rng.randint(0, 20))))
        return self.kind(rng.choice(self._building.kinds_here() if manner < 0.8 else list(kind_facts())))

    def halves(self, room: Room) -> tuple[Head, str, str]:
        """A numbered room's kind and number, and a number that was said first by mistake."""
        kind = self.kind(self._rng.choice(sorted(room.kinds)), room).name if room.name else "room"
        head = Head([Piece(kind, "head")], lambda other: other.label == room.label)
        return head, room.code, other_code(room.code, self._rng)

    def need(self, kind: str) -> Head | None:
        needs = phrases_of(kind, self._language, "needs")
        if not needs:
            return None
        need = self._rng.choice([each for each in needs if fold_of(each) == self._building.fold] or needs)
        return replace(
            self.kind(kind, phrase=need),
            pieces=[Piece(need, "head")],
            name="",
            any_will_do=not kind_facts()[kind].get("is_numbered"),
        )

    def kind(self, kind: str, room: Room | None = None, phrase: str = "") -> Head:
        rng, facts, names = self._rng, kind_facts(), self._names(kind)
        own = [name for name in names if room and bare(name) == room.name and rng.random() < 0.4]
        phrase = phrase or rng.choice(own or names[: rng.choice([3, 20])])
        name, kinds = bare(phrase), kinds_called(phrase, self._language) | {kind}
        instead = {other for each in kinds for other in facts[each].get("also", ())}
        key = name_key(name)

        def fit(other: Room) -> float:
            plainness = 0.2 * (not (other.modifier or other.code or other.proper or other.owner))
            if key == name_key(other.name):
                return _BY_ITS_NAME + plainness
            own = name_key(other.name)
            if f" {own}".endswith(f" {key}"):  # "the shop" for the gift shop
                return _OF_THE_KIND + 0.5
            if kinds & other.kinds:
                return _OF_THE_KIND + plainness
            if own and facts[kind].get("is_thing") and key.endswith(f" {own}"):  # "the side table" for the table
                return _OF_THE_KIND
            if any(
                key == name_key(each) or kinds & kinds_called(each, self._building.language) for each in other.things
            ):
                return _AS_A_THING + 0.7 * facts[kind].get("is_thing", False)
            return _IN_ITS_STEAD * bool(instead & other.kinds)

        pieces = [Piece(with_article(phrase, self._patterns) if rng.random() < 0.8 else name, "head")]
        is_thing = facts[kind].get("is_thing", False)
        if own and self._language == "en" and rng.random() < 0.14:
            pieces = [Piece(f"the {misheard(name, rng)}", "head")]
        elif name.isupper() and name.isalpha() and self._language == "en" and rng.random() < 0.2:
            pieces = [Piece(f"the {spelt_out(name, rng)}", "head")]
        elif rng.random() < (0.25 if is_thing else 0.12):
            pieces = self._patterns.fill("looking" if is_thing else "padded", name=name)
        return Head(pieces, fit, name, facts[kind].get("any_will_do", False), is_thing)

    def thing(self, text: str) -> Head:
        kinds = sorted(kinds_called(text, self._building.language))
        if kinds and not (self._is_native and self._rng.random() < 0.5):
            return replace(self.kind(self._rng.choice(kinds)), is_thing=True)
        last_word = text.split()[-1] if self._language == "en" and self._rng.random() < 0.15 else text
        ending = f" {name_key(last_word)}"

        def fit(other: Room) -> float:
            is_seen = any(f" {name_key(each)}".endswith(ending) for each in other.things)
            return _BY_ITS_NAME if f" {name_key(other.name)}".endswith(ending) else float(is_seen)

        return Head([Piece(self._patterns.pick("the") + last_word, "head")], fit, last_word, is_thing=True)

    @property
    def _is_native(self) -> bool:
        return self._language == self._building.language

    def _names(self, kind: str) -> list[str]:
        return phrases_of(kind, self._language, "names", "short") or phrases_of(kind, "en", "names")

    def _label(self, room: Room) -> Head:
        label = spaced(room.label)
        name = label if self._rng.random() < 0.4 else label.lower()
        article = self._patterns.pick("the") if self._rng.random() < 0.6 and not (room.code or room.owner) else ""
        any_will_do = any(kind_facts()[kind].get("any_will_do") for kind in room.kinds)
        return Head([Piece(article + name, "head")], lambda other: other.label == room.label, name, any_will_do)

    def _by_last_word(self, room: Room) -> Head:
        """A broader name ("the pharmacy" for the outpatient pharmacy), or for a thing a narrower ("the side table")."""
        is_thing = any(kind_facts()[kind].get("is_thing") for kind in room.kinds)
        alike = ending_alike(room.name, self._language)
        longer = [
            (kind, name)
            for kind, name in alike
            if name.endswith(f" {room.name}") and kind_facts()[kind].get("is_thing")
        ]
        shorter = [(kind, name) for kind, name in alike if room.name.endswith(f" {name}")]
        kind, name = self._rng.choice((longer if is_thing else []) + shorter or [(min(room.kinds), "")])
        return self.kind(kind, room, name)

    def _by_job(self, job: list[str]) -> Head:
        return Head(self._patterns.fill("owned", owner=f"the {self._rng.choice(job)}"), lambda other: other.job == job)

    def _initials(self, room: Room) -> Head:
        initials = "".join(word[0] for word in room.name.split() if word not in ("and", "of")).upper()
        return Head([Piece(self._patterns.pick("the") + initials, "head")], lambda other: other.name == room.name)

    def _modified(self, room: Room, modifier: str) -> Head:
        kind = self.kind(self._rng.choice(sorted(room.kinds)), room)
        name = self._patterns.say("other_name", other=modifier, name=kind.name)
        pieces = [Piece(self._patterns.pick("the") + name, "head")]
        if kinds := sorted(kinds_called(name, self._language)):
            return replace(self.kind(kinds[0], phrase=name), pieces=pieces)
        if any(other.modifier == modifier and kind.fit(other) >= _OF_THE_KIND for other in self._building.rooms):
            return Head(pieces, lambda other: kind.fit(other) * (other.modifier == modifier), name)
        return Head(pieces, lambda other: kind.fit(other) * (not other.modifier), name, doubt=0.85)

    def _numbered(self, room: Room, code: str) -> Head:
        rng = self._rng
        if rng.random() < 0.15 and (digits := re.sub(r"^[A-Z]+[- ]?|[A-Z]$", "", code)):
            code = digits
        kind = self.kind(rng.choice(sorted(room.kinds)), room) if room.name and rng.random() < 0.75 else None
        said = as_said(code, self._patterns, rng)
        pieces = (
            self._patterns.fill("numbered", name=kind.name, code=said)
            if kind
            else self._patterns.fill("room", code=said)
        )
        if kind and re.fullmatch("[1-9]", code) and "nth" in self._patterns.lists and rng.random() < 0.12:
            ordinal = self._patterns.expand(self._patterns.lists["ordinals"][int(code[0]) - 1])
            pieces = self._patterns.fill("nth", name=kind.name, ordinal=ordinal)

        def fit(other: Room) -> float:
            is_kind = kind is None or kind.fit(other) >= _IN_ITS_STEAD
            code_fit = max(_code_fit(code, other.code), _code_fit(code, other.door_code))
            if not code_fit or not (is_kind or (len(code) > 2 and not other.name)):
                return 0
            return code_fit + (0.5 * is_kind if kind else 0.5 * (not other.name))

        return Head(pieces, fit, doubt=0.5 * (kind is None and code.isalpha()))

    def _owned(self, person: Person, *, in_full: bool = False) -> Head:
        rng, (title, first, last) = self._rng, person
        if first and last and not in_full:
            first, last = rng.choice([(first, last), (first, last), ("", last), ("", last), (first, "")])
        elif rng.random() < 0.15 and not in_full:  # the map has only part of the name
            first = first or self._building.person().first
        title = rng.choice([title, title, None, rng.randrange(len(self._patterns.lists["titles"]))]) if last else None
        spelt = mistyped(last, rng) if len(last) > 4 and not in_full and rng.random() < 0.12 else last
        spelt = spelt if set(spelt) == set(last) else last  # any other slip gives another surname
        said_title = "" if title is None else rng.choice(self._patterns.lists["titles"][title])
        owner = self._patterns.say("titled", title=said_title, name=f"{first} {spelt}")

        def fit(other: Room) -> float:
            pairs = zip((first, last), other.owner[1:], strict=True) if other.owner else ()
            same = [folded(said) == folded(own) for said, own in pairs if said and own]
            return sum(same) * all(same)

        return Head(
            self._patterns.fill(
                "owned", owner=anyascii(owner) if self._language == "en" and rng.random() < 0.5 else owner
            ),
            fit,
        )

    def _called(self, proper: str, room: Room) -> Head:
        pieces = self._patterns.fill("called", name=proper if self._rng.random() < 0.5 else proper.lower())
        if room.name and self._rng.random() < 0.4:
            kind = self.kind(self._rng.choice(sorted(room.kinds)), room)
            pieces = [Piece(self._rng.choice(["{0} {1}", "{1} {0}"]).format(proper, kind.name), "head")]
        return Head(pieces, lambda other: other.proper == proper)


def _code_fit(said: str, own: str) -> float:
    (said_words, said_codes), (own_words, own_codes) = words_and_codes(f"room {said}"), words_and_codes(f"room {own}")
    if not own or not set(said_words) <= set(own_words) or bool(said_codes) != bool(own_codes):
        return 0
    found = agreement(said_codes[0], own_codes[0]) if said_codes else Agreement.SAME
    has_all_digits = re.findall(r"\d", said) == re.findall(r"\d", own)
    return 2 if found >= Agreement.REGROUPED and said_words == own_words else float(bool(found) and has_all_digits)


def _most_alike(word: str, among: list[str]) -> str:
    return next(other for other, *_ in process.extract(word, among, limit=4) if folded(other) != folded(word))
