"""The paper's routing: a task's score is the largest cosine similarity between the words and its example phrases."""

import tomllib
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from homing.flight.commands.rewriting import read_data
from homing.flight.plan import TASKS
from homing.language.encoder import load_encoder

LEAST_PLEASANTRY = 0.5
PLEASANTRY_MARGIN = 0.1


def task_similarities(texts: Sequence[str]) -> list[dict[str, float]]:
    """For each text, the score of each task."""
    return _similarities(texts, TASKS)


def is_pleasantry(text: str) -> bool:
    """Whether the words are small talk, such as "that was lovely", and clearly ask for nothing."""
    (scores,) = _similarities([text], ("pleasantry", "not_pleasantry"))
    return scores["pleasantry"] >= max(LEAST_PLEASANTRY, scores["not_pleasantry"] + PLEASANTRY_MARGIN)


def _similarities(texts: Sequence[str], classes: tuple[str, ...]) -> list[dict[str, float]]:
    embeddings = load_encoder().embed(texts)
    scores = torch.stack([(embeddings @ examples.T).amax(1) for examples in _example_embeddings(classes)], dim=1)
    return [dict(zip(classes, row, strict=True)) for row in scores.tolist()]


@cache
def _example_embeddings(classes: tuple[str, ...]) -> tuple[Tensor, ...]:
    examples = tomllib.loads(read_data("examples.toml"))
    embeddings = load_encoder().embed([phrase for name in classes for phrase in examples[name]])
    return embeddings.split([len(examples[name]) for name in classes])
