"""Fitting the reader."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from homing.grounding.reader import COUNTS, Outputs, Reader, Sentence, mark_names
from homing.grounding.reading import INSIDE, INTENTS, LANGUAGES, OPENINGS, OUTSIDE, ROLES, Word
from homing.grounding.training.corpus import Scene
from homing.grounding.training.fitting import best_temperature, fit, in_batches
from homing.grounding.training.patterns import Piece
from homing.grounding.training.requests import Example, openings_of
from homing.hardware import mixed_precision
from homing.progress import Progress

_UNKNOWN = -100
_BATCH, _TEXTS_AT_ONCE = 64, 4000
_NAMES_HIDDEN_SHARE = 0.15


class Lesson(NamedTuple):
    sentence: Sentence
    names: Tensor
    targets: Outputs


def marks_of(example: Example, words: Sequence[Word]) -> list[Piece]:
    return [example.characters[(start + end) // 2] for start, end in words]


def lessons_from(
    scenes: Sequence[Scene], reader: Reader, progress: Progress, *, language_only: bool = False
) -> list[Lesson]:
    """One for each example. `language_only` is for text that the reader need only know to be foreign."""
    examples, lessons = [(example, scene.names) for scene in scenes for example in scene.examples], []
    for at in range(0, len(examples), _TEXTS_AT_ONCE):
        part = examples[at : at + _TEXTS_AT_ONCE]
        sentences = reader.encode([example.text for example, _ in part], torch.bfloat16)
        for (example, names), sentence in zip(part, sentences, strict=True):
            targets = _targets(example, sentence.words)
            if language_only:
                targets = Outputs(*(torch.full_like(each, _UNKNOWN) for each in targets))._replace(
                    language=targets.language
                )
            lessons.append(Lesson(sentence, mark_names(sentence, [names]), targets))
        progress("Encoding requests", len(lessons), len(examples))
    return lessons


def fit_reader(
    reader: Reader, lessons: Sequence[Lesson], held_out: Sequence[Lesson], epochs: int, progress: Progress
) -> None:
    network = reader.network

    def outputs_and_targets(batch: Sequence[Lesson]) -> tuple[Outputs, Outputs]:
        names = torch.stack([each.names for each in batch])
        if network.training:
            names = names * (torch.rand(len(batch), 1) > _NAMES_HIDDEN_SHARE)
        with mixed_precision(torch.device("cpu")):
            outputs = network(torch.stack([each.sentence.states for each in batch]).float(), names)
        return outputs, Outputs(*map(torch.stack, zip(*(each.targets for each in batch), strict=True)))

    def loss_of(indices: list[int]) -> Tensor:
        pairs = zip(*outputs_and_targets([lessons[index] for index in indices]), strict=True)
        losses = [_loss(logits.float(), target) for logits, target in pairs]
        return (0.6 * losses[0] + 0.5 * losses[1] + losses[2] + 0.5 * losses[3] + 0.3 * losses[4]) / _BATCH

    lengths = [len(each.names) for each in lessons]
    fit(
        network,
        lambda rng: in_batches(lengths, _BATCH, rng),
        loss_of,
        epochs=epochs,
        learning_rate=2.5e-3,
        stage="Fitting the reader",
        progress=progress,
    )
    batches = in_batches([len(each.names) for each in held_out], _BATCH, random.Random(0))
    with torch.no_grad():
        judged = [outputs_and_targets([held_out[index] for index in batch]) for batch in batches]
    for number, head in enumerate(("intent", "stop_count")):
        logits, targets = (torch.cat([getattr(each[side], head) for each in judged]) for side in (0, 1))
        network.temperatures[number] = best_temperature(lambda heat: _loss(logits.float() / heat, targets))  # noqa: B023


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), ignore_index=_UNKNOWN, reduction="sum")


def _targets(example: Example, words: Sequence[Word]) -> Outputs:
    marks = marks_of(example, words)
    as_said = list(dict.fromkeys(mark.stop for mark in marks if mark.stop))
    unopened = dict(zip(as_said, openings_of(as_said), strict=True))
    spans = [
        OUTSIDE if not mark.stop else 2 + OPENINGS.index(unopened.pop(mark.stop)) if mark.stop in unopened else INSIDE
        for mark in marks
    ]
    roles = [ROLES.index(mark.role) if mark.stop and example.knows_roles else _UNKNOWN for mark in marks]
    count = _UNKNOWN if example.stop_count is None else min(example.stop_count, COUNTS - 1)
    language = LANGUAGES.index(example.language) if example.language else _UNKNOWN
    spans = spans if example.knows_spans else [_UNKNOWN] * len(spans)
    return Outputs(*map(torch.tensor, (spans, roles, INTENTS.index(example.intent), count, language)))
