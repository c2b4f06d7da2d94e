"""What the reader makes of a request, before any place is looked up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LANGUAGES = ("en", "es", "de", "fr", "it", "pt", "zh", "ja")
INTENTS = ("go", "route", "stop", "none")
"""A route is a trip given turn by turn. Its one stop, if it has any, is where it ends."""
OUTSIDE, INSIDE = 0, 1
OPENINGS = ("last", "before", "first", "after", "or")
"""Where a stop goes among those said so far: at the end, just before or after the previous one, at the start, or in
its stead. A word's span tag is OUTSIDE, INSIDE a stop, or 2 + one of these for the word that opens a stop."""
FLOORS = ("floor", "ground", "top", "basement", "here", "up", "down")
RELATIONS = ("next", "side", "opposite", "between", "in", "outside")
ROLES = ("head", "skip", "landmark", "landmark2", "thing", "without", "nearest", "mine", "detail", *FLOORS, *RELATIONS)
MOST_STOPS = 64


class Word(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Phrase:
    """One stop's words, and their parts."""

    text: str
    head: str
    """What the place is called. "Outside the lab" has none."""
    floor: str | None = None
    floor_words: str = ""
    relation: str | None = None
    landmarks: tuple[str, ...] = ()
    thing: str = ""
    lacks_thing: bool = False
    is_nearest: bool = False
    is_personal: bool = False
    has_detail: bool = False
    """It names a spot inside the place: "Ward 4B bed 12"."""
    alternatives: tuple["Phrase", ...] = ()

    @classmethod
    def of(cls, text: str, words: Sequence[Word], roles: dict[int, str]) -> "Phrase":
        """`roles` has the role of each of the stop's words, by the word's index."""

        def said(*wanted: str) -> str:
            return _joined(text, words, (index for index, role in roles.items() if role in wanted))

        found = list(roles.values())
        floor, relation = (_commonest(found, among) for among in (FLOORS, RELATIONS))
        head, landmarks = said("head", "mine"), tuple(filter(None, [said("landmark"), said("landmark2")]))
        if relation == "outside" and not landmarks:  # "go to the lab and wait outside"
            head, landmarks = "", (head,)
        return cls(
            text=said(*ROLES),
            head=head,
            floor=floor,
            floor_words=said(*FLOORS),
            relation=(relation or "in") if landmarks else None,
            landmarks=landmarks,
            thing=said("thing"),
            lacks_thing="without" in found,
            is_nearest="nearest" in found,
            is_personal="mine" in found,
            has_detail="detail" in found,
        )


@dataclass(frozen=True, kw_only=True)
class Reading:
    stops: tuple[Phrase, ...]
    """In the order that they are to be visited."""
    intents: dict[str, float]
    language: str = "en"
    english_chance: float = 1.0
    stops_chance: float = 1.0
    """That there are this many stops, in this order."""
    embedding: NDArray[np.float32] = field(repr=False, compare=False)

    @property
    def trip_chance(self) -> float:
        return self.intents["go"] + self.intents["route"]

    @property
    def route_share(self) -> float:
        """The chance that it is given turn by turn, if it is a trip."""
        return self.intents["route"] / max(self.trip_chance, 1e-9)


def in_order(openings: Sequence[str]) -> list[list[int]]:
    """The stops as they are to be visited, each as the numbers of its mentions: more than one for "A or B"."""
    order: list[list[int]] = []
    at = 0
    for number, opening in enumerate(openings):
        if opening == "or" and order:
            order[at].append(number)
        else:
            at = min({"before": at, "after": at + 1, "first": 0}.get(opening, len(order)), len(order))
            order.insert(at, [number])
    return order


def _commonest(roles: list[str], among: Sequence[str]) -> str | None:
    return max((role for role in roles if role in among), key=roles.count, default=None)


def _joined(text: str, words: Sequence[Word], indices: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for index in indices:
        if runs and runs[-1][1] == index - 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return " ".join(text[words[first].start : words[last].end] for first, last in runs).strip(" ,.!?;:。、")
