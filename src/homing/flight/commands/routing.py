"""The paper's routing: a task's score is the largest cosine similarity between the words and its example phrases."""

import tomllib
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from homing.flight.commands.rewriting import read_data
from homing.flight.plan import TASKS

if TYPE_CHECKING:
    from torch import Tensor

    from homing.language.encoder import SentenceEncoder

LEAST_PLEASANTRY = 0.5
PLEASANTRY_MARGIN = 0.1


def task_similarities(texts: Sequence[str]) -> list[dict[str, float]]:
    """For each text, the score of each task."""
    return _similarities(texts, TASKS)


def is_pleasantry(text: str) -> bool:
    """Whether the words are small talk, such as "that was lovely", and clearly ask for nothing."""
    (scores,) = _similarities([text], ("pleasantry", "not_pleasantry"))
    return scores["pleasantry"] >= max(LEAST_PLEASANTRY, scores["not_pleasantry"] + PLEASANTRY_MARGIN)


def is_english(word: str) -> bool:
    return word.isascii() and _encoder().tokenizer.has(word)


def _encoder() -> "SentenceEncoder":
    from homing.language.encoder import load_encoder  # Most commands are read without waiting for PyTorch.

    return load_encoder()


def _similarities(texts: Sequence[str], classes: tuple[str, ...]) -> list[dict[str, float]]:
    embeddings = _encoder().embed(texts)
    scores = [(embeddings @ examples.T).amax(1).tolist() for examples in _example_embeddings(classes)]
    return [dict(zip(classes, row, strict=True)) for row in zip(*scores, strict=True)]


@cache
def _example_embeddings(classes: tuple[str, ...]) -> tuple["Tensor", ...]:
    examples = tomllib.loads(read_data("examples.toml"))
    embeddings = _encoder().embed([phrase for name in classes for phrase in examples[name]])
    return embeddings.split([len(examples[name]) for name in classes])
