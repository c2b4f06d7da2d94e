"""Fitting the linker."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from homing.grounding.candidates import Query
from homing.grounding.gazetteer import Gazetteer, texts_of
from homing.grounding.lexicon import Lexicon
from homing.grounding.linker import DESCRIBED, NONE, LinkerNetwork
from homing.grounding.linking import Linker, TaughtLabels
from homing.grounding.reader import Reader
from homing.grounding.reading import Phrase
from homing.grounding.training.corpus import USER, Scene
from homing.grounding.training.fitting import best_temperature, fit, in_batches
from homing.grounding.training.reader import Lesson, marks_of
from homing.progress import Progress

_BATCH, _ROW_STEP, _MOST_OUTCOMES, _SCENES_AT_ONCE = 128, 8, 6, 50
_NAVIGATOR_SUCCESS = 0.65
"""About how often the planner is right. A stop is left to it where the linker would do worse."""
_UNPARSED_SHARE = 0.03


class Case(NamedTuple):
    """Rows are padded to few lengths."""

    rows: Tensor
    distances: Tensor
    phrase: Tensor
    is_row: Tensor
    credit: Tensor  # [outcome, row + 2]: what each answer is worth, if that is the true outcome
    weights: Tensor  # [outcome]: the chance that it is


class _Question(NamedTuple):
    query: Query
    truth: dict[str, float]
    is_navigable: bool = False


def cases_from(
    scenes: Sequence[Scene], lessons: Sequence[Lesson], reader: Reader, lexicons: Sequence[Lexicon], progress: Progress
) -> list[Case]:
    """`lessons` are those of the scenes' examples, in order."""
    rng, taken, cases, network = random.Random(0), iter(lessons), [], LinkerNetwork()
    for at in range(0, len(scenes), _SCENES_AT_ONCE):
        part = [
            (each, list(_questions(each, taken, reader, rng)), lexicons[each.fold])
            for each in scenes[at : at + _SCENES_AT_ONCE]
        ]
        lexicons[0].embed(gist for scene, questions, lexicon in part for gist in _gists(scene, questions, lexicon))
        for scene, questions, lexicon in part:
            if scene.memory:
                linker = Linker(
                    network, Gazetteer(scene.memory, lexicon), TaughtLabels(scene.taught, USER, lexicon), USER
                )
                cases += [_case(linker, question) for question in questions]
        progress("Measuring places against requests", at + len(part), len(scenes))
    return cases


def fit_linker(cases: Sequence[Case], held_out: Sequence[Case], epochs: int, progress: Progress) -> LinkerNetwork:
    network = LinkerNetwork()

    def loss_of(chosen: Sequence[Case], temperature: float = 1.0) -> Tensor:
        batch = Case(*map(torch.stack, zip(*chosen, strict=True)))
        chances = (network(batch.rows.float(), *batch[1:4]) / temperature).softmax(1)
        worth = torch.einsum("bor,br->bo", batch.credit.float(), chances)
        return -(batch.weights * (worth + 1e-4).log()).sum() / _BATCH

    sizes = [len(each.rows) for each in cases]
    fit(
        network,
        lambda rng: in_batches(sizes, _BATCH, rng),
        lambda batch: loss_of([cases[index] for index in batch]),
        epochs=epochs,
        learning_rate=5e-3,
        stage="Fitting the linker",
        progress=progress,
    )
    batches = [
        [held_out[index] for index in batch]
        for batch in in_batches([len(each.rows) for each in held_out], _BATCH, random.Random(0))
    ]
    network.temperature.fill_(
        best_temperature(lambda heat: torch.stack([loss_of(batch, heat) for batch in batches]).sum())
    )
    return network


def _questions(scene: Scene, lessons: Iterator[Lesson], reader: Reader, rng: random.Random) -> Iterator[_Question]:
    for number, example in enumerate(scene.examples):
        sentence = next(lessons).sentence
        if scene.goals:
            with torch.inference_mode():
                reading = reader.interpret(sentence, [scene.names])
            for phrase in reading.stops[-1:]:
                query = Query(phrase=phrase, start=example.start, route_share=reading.route_share)
                goal = scene.goals[number]
                is_named = scene.memory and scene.memory.visited[goal].place.name and example.intent == "go"
                yield _Question(query, {goal: 1.0}, is_navigable=not is_named)
        marks = marks_of(example, sentence.words)
        for stop, mention in example.stops.items():
            phrase = Phrase.of(
                sentence.text, sentence.words, {at: mark.role for at, mark in enumerate(marks) if mark.stop == stop}
            )
            if phrase.head == phrase.text and example.intent == "go" and rng.random() < _UNPARSED_SHARE:
                start = max(sentence.text.find(phrase.text), 0)
                text = " ".join([*sentence.text[:start].split()[-rng.randint(1, 3) :], phrase.text])
                phrase = replace(phrase, text=text, head=text)  # with words that the reader should have left out
            query = Query(
                phrase=phrase,
                start=example.start,
                language=example.language or "en",
                route_share=float(example.intent == "route"),
                landmarks=mention.landmarks,
            )
            if phrase.text:
                yield _Question(_misparsed(query, mention.truth, rng), mention.truth)


def _misparsed(query: Query, truth: dict[str, float], rng: random.Random) -> Query:
    """The reader may take part of a place's name for a floor, a landmark or a spot inside, as in "Level 2 Lobby"."""
    phrase, words = query.phrase, query.phrase.head.split()
    if rng.random() > 2 * _UNPARSED_SHARE or len(words) < 3 or phrase.head != phrase.text or not truth:
        return query
    cut = rng.randrange(1, len(words))
    head, rest = rng.sample([" ".join(words[:cut]), " ".join(words[cut:])], 2)
    readings = [
        replace(phrase, head=head, relation=rng.choice(["in", "outside", "side"]), landmarks=(rest,)),
        replace(phrase, head=head, has_detail=True),
        replace(phrase, head=head),
    ]
    return replace(query, phrase=rng.choice(readings))


def _gists(scene: Scene, questions: Sequence[_Question], lexicon: Lexicon) -> Iterator[str]:
    texts = (
        [*(text for _, text, _ in texts_of(scene.memory)), *(each.words for each in scene.taught)]
        if scene.memory
        else []
    )
    yield from (lexicon.name(text).wording.gist for text in texts)
    for query, *_ in questions:
        yield from (lexicon.name(text, query.language).wording.gist for text in (query.phrase.head, query.phrase.thing))


def _case(linker: Linker, question: _Question) -> Case:
    labels, rows, distances, phrase, *_ = linker.candidates(question.query)
    size = (len(labels) // _ROW_STEP + 1) * _ROW_STEP
    places = np.array([label.place for label in labels] + [""] * (size + 2 - len(labels)))
    credit, weights = np.zeros((_MOST_OUTCOMES + 1, size + 2), np.float16), np.zeros(_MOST_OUTCOMES + 1, np.float32)
    found = [(place, chance) for place, chance in question.truth.items() if place in places]
    for outcome, (place, chance) in enumerate(found[:_MOST_OUTCOMES]):
        credit[outcome], weights[outcome] = places == place, chance * max(len(found) / _MOST_OUTCOMES, 1)
    credit[-1, NONE], weights[-1] = not question.is_navigable, max(1 - weights.sum(), 0)
    credit[:, DESCRIBED] = _NAVIGATOR_SUCCESS * question.is_navigable
    padding = [(0, size - len(labels)), (0, 0)]
    arrays = (
        np.pad(rows, padding).astype(np.float16),
        np.pad(distances, padding),
        phrase,
        np.arange(size) < len(labels),
    )
    return Case(*map(torch.from_numpy, (*arrays, credit, weights)))
