"""Filling in the patterns of `text/`, while keeping track of what each word is there for."""

import random
import re
import tomllib
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

TEXT_FOLDER = Path(__file__).with_name("text")
_MARKS = re.compile(r"(\{\w+\}|<\w+:|[()\[\]|>])")
_CLOSING = {"(": ")", "[": "]", "<": ">"}
_HELD_OUT_ONE_IN, _LEAST_TO_HOLD_OUT_OF = 16, 100


class Piece(NamedTuple):
    text: str
    role: str
    stop: float = 0
    """Which stop it belongs to, in the order of visiting. An alternative to stop 1 is 1.5, and 0 is no stop."""


Pieces = list[Piece]
Slot = str | Pieces | Callable[[], "str | Pieces"]


def plain(pieces: Iterable[Piece]) -> str:
    return " ".join("".join(piece.text for piece in pieces).split())


def in_role(pieces: Iterable[Piece], role: str) -> Pieces:
    return [piece._replace(role=role) for piece in pieces]


@cache
def read_text(language: str) -> dict[str, Any]:
    merged: dict[str, Any] = {"kinds": {}}
    for path in sorted((TEXT_FOLDER / language).glob("*.toml")):
        document = tomllib.loads(path.read_text("utf-8"))
        merged["kinds"] |= document.pop("kinds", {})
        merged |= {key: merged.get(key, []) + patterns for key, patterns in document.items()}
    return merged


class Patterns:
    """One language's. A few of the sentence patterns are kept apart, to calibrate on."""

    def __init__(self, language: str, rng: random.Random, *, held_out: bool = False) -> None:
        self.language, self._rng = language, rng
        self.lists = {key: each for key, each in read_text(language).items() if key != "kinds"}
        for key in ("one_stop", "one_stop_among_others", "two_stops", "route", "halt", "no_trip"):
            if len(patterns := self.lists.get(key, ())) >= _LEAST_TO_HOLD_OUT_OF:
                apart = {each for each in patterns if zlib.crc32(each.encode()) % _HELD_OUT_ONE_IN == 0}
                self.lists[key] = [each for each in patterns if (each in apart) == held_out]

    def pick(self, key: str) -> Any:
        return self._rng.choice(self.lists[key])

    def fill(self, key: str, role: str = "head", **slots: Slot) -> Pieces:
        """A pattern from a list. `role` is that of its own words, and of slots that are plain text."""
        return self.expand(self.pick(key), role, **slots)

    def say(self, key: str, **slots: Slot) -> str:
        return plain(self.fill(key, "head", **slots))

    def expand(self, pattern: str, role: str = "head", **slots: Slot) -> Pieces:
        return self._expand(_parse(pattern), role, slots)

    def _expand(self, choices: list[list[Any]], role: str, slots: dict[str, Slot]) -> Pieces:
        pieces: Pieces = []
        for part in self._rng.choice(choices):
            if isinstance(part, tuple):
                mark, inner = part
                if mark != "[" or self._rng.random() < 0.5:
                    pieces += self._expand(inner, mark[1:-1] or role, slots)
            elif not part.startswith("{"):
                pieces.append(Piece(part, role))
            elif (slot := slots.get(part[1:-1])) is None:
                pieces += self._expand(_parse(self.pick(part[1:-1])), role, slots)
            else:
                filling = slot() if callable(slot) else slot
                pieces += [Piece(filling, role)] if isinstance(filling, str) else filling
        return pieces


@cache
def _parse(pattern: str) -> list[list[Any]]:
    """Choices, each a list of texts, slots and (mark, choices)."""
    open_groups: list[tuple[str, list[list[Any]]]] = [("", [[]])]
    for part in filter(None, _MARKS.split(pattern)):
        mark, choices = open_groups[-1]
        if part[0] in _CLOSING:
            open_groups.append((part, [[]]))
        elif part == "|":
            choices.append([])
        elif mark and part == _CLOSING[mark[0]]:
            group = open_groups.pop()
            open_groups[-1][1][-1].append(group)
        else:
            choices[-1].append(part)
    if len(open_groups) > 1:
        raise ValueError(f"A bracket is left open in the pattern {pattern!r}.")
    return open_groups[0][1]
