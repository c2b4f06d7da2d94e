"""The paper's routing: a task's score is the largest cosine similarity between the words and its example phrases."""

import tomllib
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from homing.flight.commands.phrase import Phrase
from homing.flight.commands.words import read_data
from homing.flight.plan import TASKS

if TYPE_CHECKING:
    from torch import Tensor

    from homing.language.encoder import SentenceEncoder

LEAST_SIMILARITY = 0.1
LEAST_MARGIN = 0.02


def task_similarities(texts: Sequence[str]) -> list[dict[str, float]]:
    """For each text, the score of each task."""
    embeddings = _encoder().embed(texts)
    scores = [(embeddings @ examples.T).amax(1).tolist() for examples in _example_embeddings()]
    return [dict(zip(TASKS, row, strict=True)) for row in zip(*scores, strict=True)]


def choose_task(step: Phrase, tasks: Sequence[str], similarities: dict[str, float]) -> str:
    """The most similar of the tasks that the grammar leaves open, if it is similar at all and clearly ahead."""
    best, second, *_ = sorted(tasks, key=similarities.__getitem__, reverse=True)
    if similarities[best] < LEAST_SIMILARITY:
        step.refuse("it does not sound like a flight command")
    if similarities[best] - similarities[second] < LEAST_MARGIN:
        step.refuse(f"it may mean {best} or {second}")
    return best


def is_english(word: str) -> bool:
    """Whether the encoder knows this as a whole word."""
    return word.isascii() and _encoder().tokenizer.has(word)


def _encoder() -> "SentenceEncoder":
    from homing.language.encoder import load_encoder  # Most commands are read without waiting for PyTorch.

    return load_encoder()


@cache
def _example_embeddings() -> tuple["Tensor", ...]:
    examples = tomllib.loads(read_data("examples.toml"))
    embeddings = _encoder().embed([phrase for task in TASKS for phrase in examples[task]])
    return embeddings.split([len(examples[task]) for task in TASKS])
