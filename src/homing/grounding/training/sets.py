"""Requests with their right answers, and the buildings that they are made in."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from homing.errors import InputError
from homing.grounding.training.public import read_clinc, read_huric
from homing.world.building import Building, Link, Place

_HUB = "start"


class Case(NamedTuple):
    text: str
    start: str
    kind: str
    expect: str | list[list[str]]
    """The acceptable places of each stop; or "ask" where doubt is due, "stop" for a halt, "none" for no request."""
    user: str | None = None
    checked_stop: int | None = None
    """Where only one stop is known, its index."""
    language: str = "en"
    taught: tuple[str, str] | None = None
    """A request, and the place that it is corrected to before this one is made."""

    def is_met_by(self, stops: list[str]) -> bool:
        stops = stops if self.checked_stop is None else stops[self.checked_stop :][:1]
        if isinstance(self.expect, str) or len(stops) != len(self.expect):
            return False
        return all(stop in acceptable for stop, acceptable in zip(stops, self.expect, strict=True))


class RequestSet(NamedTuple):
    building: Building
    cases: list[Case]


def read_sets(folder: Path) -> list[RequestSet]:
    """Each `NAME.jsonl` with its building, `NAME.json`. A flat list of places is the first stop's."""
    sets = []
    for path in sorted(folder.glob("*.jsonl")):
        try:
            cases = [_case(json.loads(line)) for line in path.read_text("utf-8").splitlines() if line.strip()]
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise InputError(f"Each line of {path} must be JSON with text, start, kind and expect: {error}.") from error
        sets.append(RequestSet(Building.load(path.with_name(f"{path.name.split('.')[0]}.json")), cases))
    if not sets:
        raise InputError(f"{folder} has no requests: it needs NAME.jsonl beside a building NAME.json.")
    return sets


def huric_sets(data: Path, parts: Sequence[str]) -> Iterator[RequestSet]:
    """Commands with one goal. Each entity of a command's map is a place, named by the first word given for it."""
    for command in read_huric(data, parts):
        entities = {each.id: each for each in command.entities}
        if len(command.goals) == 1 and (goal := entities.get(command.goals[0].entity or "")):
            places = [Place(f"e{n}", each.position, each.words[0]) for n, each in enumerate(entities.values())]
            links = [Link(*ends) for place in places for ends in ((_HUB, place.id), (place.id, _HUB))]
            expect = [
                [place.id for place, each in zip(places, entities.values(), strict=True) if each.kind == goal.kind]
            ]
            case = Case(" ".join(command.tokens), _HUB, "one goal", expect, checked_stop=-1)
            yield RequestSet(Building("home", [Place(_HUB, (-2, -2, 0)), *places], links), [case])


def clinc_set(data: Path, part: str, building: Building) -> RequestSet:
    start = next(iter(building.places))
    return RequestSet(building, [Case(text, start, "out of scope", "ask") for text, _ in read_clinc(data, part)])


def _case(record: dict[str, Any]) -> Case:
    expect = record["expect"]
    is_first_stop = isinstance(expect, list) and isinstance(expect[0], str)
    checked: dict[str, Any] = {"expect": [expect], "checked_stop": 0} if is_first_stop else {"expect": expect}
    language = record.get("language", "other" if record["kind"] == "language" else "en")
    known = {"user": record.get("user"), "language": language, "taught": record.get("taught"), **checked}
    return Case(record["text"], record["start"], record["kind"], **known)
