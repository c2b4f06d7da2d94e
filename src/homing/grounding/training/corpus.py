"""All that the reader and the linker are fitted on, a building at a time."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from homing.grounding.gazetteer import texts_of
from homing.grounding.reading import LANGUAGES
from homing.grounding.spellings import Spellings
from homing.grounding.taught import TaughtName
from homing.grounding.training.buildings import MadeUp
from homing.grounding.training.kinds import FOLDS, kind_facts
from homing.grounding.training.mentions import Mention
from homing.grounding.training.patterns import Patterns, Piece, plain, read_text
from homing.grounding.training.public import clinc_examples, huric_examples
from homing.grounding.training.requests import Example, catalogue_requests, gibberish, make_request, teach_phrases
from homing.language.text import stem, terms
from homing.navigation.memory import Memory
from homing.world.generator.generate import generate

USER = "someone"
_REQUESTS_PER_BUILDING, _ERRANDS_PER_BUILDING = 40, 24
_HURIC_REPEATS = 5
_FIRST_GENERATED_SEED = 7_000_000


@dataclass
class Scene:
    """Requests, and the site that they were made at."""

    examples: list[Example]
    memory: Memory | None = None
    taught: list[TaughtName] = field(default_factory=list)
    names: Spellings = field(default_factory=Spellings)
    fold: int = FOLDS
    goals: list[str] = field(default_factory=list)
    """Where the building's generator meant each example to end, if it made them."""

    def __post_init__(self) -> None:
        if self.memory:
            texts = [text for _, text, source in texts_of(self.memory) if source != "thing"]
            self.names = Spellings([*texts, *(each.words for each in self.taught if not each.is_personal)])


def languages_with_text() -> list[str]:
    return [language for language in LANGUAGES if "one_stop" in read_text(language)]


def made_up_scenes(
    count: int, languages: Sequence[str], seed: int, chatter: Sequence[str] = (), *, held_out: bool = False
) -> Iterator[Scene]:
    """A language is drawn for each building's requests. Its map is mostly in that language, or in English."""
    rng = random.Random(seed)
    patterns = {language: Patterns(language, rng, held_out=held_out) for language in {"en", *languages}}
    for _ in range(count):
        spoken = rng.choice(languages)
        written = rng.choice([spoken] * 5 + ["en"] * 4 + [rng.choice(languages)])
        building = MadeUp(patterns[written], rng)
        phrases = teach_phrases(building, patterns[spoken], rng)
        examples = [
            make_request(building, patterns[spoken], rng, phrases, chatter) for _ in range(_REQUESTS_PER_BUILDING)
        ]
        taught = [TaughtName(id=0, words=room.label, place=room.id) for room in building.rooms if room.is_taught]
        yield Scene(
            [*examples, *(gibberish(rng) for _ in range(rng.random() < 0.3))],
            building.memory,
            taught + list(map(_entry, phrases)),
            fold=building.fold,
        )


def catalogue_scene(languages: Sequence[str], share: float) -> Scene:
    rng = random.Random(0)
    examples = (each for language in languages for each in catalogue_requests(Patterns(language, rng), rng))
    return Scene([each for each in examples if rng.random() < share])


def generated_scenes(count: int, seed: int) -> Iterator[Scene]:
    """The planner's own buildings and instructions, and requests there for names that they do not have."""
    rng = random.Random(seed)
    patterns = Patterns("en", rng)
    for number in range(_FIRST_GENERATED_SEED + seed, _FIRST_GENERATED_SEED + seed + count):
        is_route = number % 2 == 0
        building, errands = generate(
            number, _ERRANDS_PER_BUILDING, goal_only_share=float(not is_route), vague_share=0.3
        )
        examples = [
            Example.unmarked(
                text,
                "route" if is_route else "go",
                knows_spans=False,
                start=route[0],
                stop_count=None if is_route else 1,
            )
            for text, route, _ in errands
        ]
        if rng.random() < 0.5:  # as in scans, whose ids are hashes
            building = building.with_places(replace(each, has_generated_id=True) for each in building.places.values())
        memory = Memory.of(building)
        yield Scene(examples, memory, goals=[errand.route[-1] for errand in errands])
        yield Scene([_unknown_name(patterns, rng, memory) for _ in range(10)], memory, fold=number % FOLDS)


def _unknown_name(patterns: Patterns, rng: random.Random, memory: Memory) -> Example:
    names, start = read_text("en"), rng.choice(list(memory.visited))
    kinds = [[Piece(f"the {facts['names'][0]}", "head")] for facts in rng.sample(list(kind_facts().values()), 8)]
    words = Spellings(text for _, text, _ in texts_of(memory)).words
    has_few_views = len(memory.visited[start].place.views) < 12  # captions miss much that is there
    absent = [each for each in kinds if has_few_views and words.isdisjoint(map(stem, terms(plain(each))))]
    pieces = rng.choice(
        [
            patterns.fill("owned", owner=rng.choice(names["first_names"] + names["surnames"])),
            patterns.fill("called", name=rng.choice(names["nicknames"] + names["proper_names"])),
            patterns.fill("room", code=str(rng.randint(300, 999))),
            patterns.fill("personal"),
            *absent[:4],
        ]
    )
    example = Example.unmarked("go to ", "go", stops={1: Mention(pieces, {})}, stop_count=1, start=start)
    example.characters += [piece._replace(text=each, stop=1) for piece in pieces for each in piece.text]
    return example


def public_scenes(data: Path, clinc_parts: Sequence[str], most_clinc: int, *, with_huric: bool) -> Iterator[Scene]:
    rng = random.Random(0)
    for example, command in huric_examples(data) if with_huric else ():
        for _ in range(_HURIC_REPEATS):
            yield Scene([example], names=Spellings(each.words[0] for each in command.entities if rng.random() < 0.8))
    examples = clinc_examples(data, *clinc_parts)
    for example in rng.sample(examples, min(most_clinc, len(examples))):
        yield Scene(
            [example], names=Spellings(word for word in example.text.split() if len(word) > 4 and rng.random() < 0.05)
        )


def _entry(phrase: Mention) -> TaughtName:
    is_personal = any(piece.role == "mine" for piece in phrase.pieces)
    [place] = phrase.truth
    return TaughtName(
        id=0, words=plain(phrase.pieces), place=place, user=USER if is_personal else None, is_personal=is_personal
    )
