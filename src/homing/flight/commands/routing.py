"""The paper's routing: a task's score is the largest cosine similarity between the words and its example phrases."""

import tomllib
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from homing.flight.commands.rewriting import read_data
from homing.flight.plan import TASKS
from homing.language.encoder import load_encoder


def task_similarities(texts: Sequence[str]) -> list[dict[str, float]]:
    """For each text, the score of each task."""
    embeddings = load_encoder().embed(texts)
    scores = torch.stack([(embeddings @ examples.T).amax(1) for examples in _example_embeddings()], dim=1)
    return [dict(zip(TASKS, row, strict=True)) for row in scores.tolist()]


@cache
def _example_embeddings() -> tuple[Tensor, ...]:
    examples = tomllib.loads(read_data("examples.toml"))
    embeddings = load_encoder().embed([phrase for task in TASKS for phrase in examples[task]])
    return embeddings.split([len(examples[task]) for task in TASKS])
