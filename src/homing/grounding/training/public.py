"""Requests that people wrote: HuRIC's commands to house robots, and CLINC's requests to an assistant."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from homing.errors import InputError
from homing.grounding.training.patterns import Piece
from homing.grounding.training.requests import Example
from homing.language.text import spaced

HURIC_TRAINING = ("Release1", "Release2", "Robocup", "S4R", "Simpleset")
_MOVING = frozenset({"Motion", "Bringing", "Placing", "Arriving", "Cotheme", "Releasing"})
_REMARKS = frozenset({"Being_located", "Being_in_category"})
_PREPOSITIONS = re.compile(r"((to|into|in|on|onto|near|next|close|from|at|by|inside|towards?|over|under|front|of) )+")
_CLINC_MAY_BE_TRIPS = frozenset(
    {"directions", "distance", "uber", "gas", "find_phone", "lost_luggage", "restaurant_suggestion", "meal_suggestion"}
    | {"smart_home", "no", "jump_start", "oil_change_how"}
)


class Element(NamedTuple):
    frame: str
    role: str
    tokens: list[int]
    entity: str | None
    """What its head word stands for on the map."""


class Entity(NamedTuple):
    id: str
    kind: str
    words: list[str]
    position: tuple[float, float, float]


class Command(NamedTuple):
    tokens: list[str]
    elements: list[Element]
    entities: list[Entity]

    @property
    def goals(self) -> list[Element]:
        return [each for each in self.elements if each.role == "Goal" and each.frame in _MOVING]


def read_huric(data: Path, parts: Sequence[str]) -> Iterator[Command]:
    paths = sorted(path for part in parts for path in (data / "huric" / "en" / part).glob("*.hrc"))
    if not paths:
        raise InputError(f"{data} has no HuRIC commands in huric/en/{parts[0]}.")
    for root in (ElementTree.parse(path).getroot() for path in paths):
        grounded = {each.get("tokenId"): each.get("atom") for each in root.iter("lexicalGrounding")}
        elements = [
            Element(
                frame.attrib["name"],
                each.attrib["type"],
                [int(token.attrib["id"]) - 1 for token in each],
                grounded.get(each.get("semanticHead")),
            )
            for frame in root.iter("frame")
            for each in frame.iter("frameElement")
        ]
        entities = [
            Entity(
                each.attrib["atom"],
                spaced(each.attrib["type"]).lower(),
                [spaced(word.text or "") for word in each.iterfind(".//attribute[@name='lexical_references']/value")],
                (float(at.attrib["x"]), float(at.attrib["y"]), 0.0),
            )
            for each in root.iter("entity")
            for at in each.iter("coordinate")
        ]
        yield Command([each.attrib["surface"] for each in root.iterfind(".//tokens/token")], elements, entities)


def read_clinc(data: Path, *parts: str) -> list[tuple[str, str]]:
    """Texts and their intents."""
    path = data / "clinc" / "data_full.json"
    if not path.is_file():
        raise InputError(f"{data} has no CLINC requests in clinc/data_full.json.")
    document = json.loads(path.read_bytes())
    return [(text, intent) for part in parts for text, intent in document[part]]


def clinc_examples(data: Path, *parts: str) -> list[Example]:
    return [
        Example.unmarked(text, "stop" if intent == "cancel" else "none", stop_count=0)
        for text, intent in read_clinc(data, *parts)
        if intent not in _CLINC_MAY_BE_TRIPS
    ]


def huric_examples(data: Path) -> Iterator[tuple[Example, Command]]:
    """Those whose frames say what their stops are: remarks, and commands with one goal."""
    for command in read_huric(data, HURIC_TRAINING):
        if command.elements and {each.frame for each in command.elements} <= _REMARKS:
            yield Example.unmarked(" ".join(command.tokens), "none", stop_count=0), command
        elif len(goals := command.goals) == 1:
            sources = [each for each in command.elements if each.role == "Source" and each.frame == goals[0].frame]
            stop_of = {
                token: number for number, each in enumerate(sources + goals, 1) for token in _noun(command, each)
            }
            characters = [
                Piece(character, "head", stop_of.get(at, 0))
                for at, token in enumerate(command.tokens)
                for character in f"{token} "
            ]
            yield Example(characters[:-1], "go", knows_roles=False, stop_count=len(sources) + 1), command


def _noun(command: Command, element: Element) -> list[int]:
    leading = _PREPOSITIONS.match(" ".join(command.tokens[at] for at in element.tokens))
    return element.tokens[len(leading[0].split()) if leading else 0 :]
