"""The loop that both networks are trained with."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from homing.progress import Progress

Batch = TypeVar("Batch")


def fit(
    network: nn.Module,
    batches_of_an_epoch: Callable[[random.Random], Sequence[Batch]],
    loss_of: Callable[[Batch], Tensor],
    *,
    epochs: int,
    learning_rate: float,
    stage: str,
    progress: Progress,
) -> None:
    rng = random.Random(0)
    batches = [batch for _ in range(epochs) for batch in batches_of_an_epoch(rng)]
    optimiser = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.05, fused=True)
    network.train()
    for done, batch in enumerate(batches, 1):
        optimiser.param_groups[0]["lr"] = learning_rate * min(20 * done / len(batches), 1.02 - done / len(batches))
        optimiser.zero_grad()
        loss_of(batch).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        progress(stage, done, len(batches))
    network.eval()


def in_batches(sizes: Sequence[int], most: int, rng: random.Random) -> list[list[int]]:
    """Shuffled indices. Those in a batch have one size."""
    by_size: dict[int, list[int]] = {}
    for index in rng.sample(range(len(sizes)), len(sizes)):
        by_size.setdefault(sizes[index], []).append(index)
    batches = [each[at : at + most] for each in by_size.values() for at in range(0, len(each), most)]
    return rng.sample(batches, len(batches))


@torch.no_grad()
def best_temperature(loss_at: Callable[[float], Tensor]) -> float:
    return min((1.1**power for power in range(-5, 12)), key=lambda temperature: float(loss_at(temperature)))
