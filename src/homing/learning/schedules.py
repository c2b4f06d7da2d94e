"""How fast to learn at each step, and in which order."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Schedule:
    """The rate warms up, holds, and falls in a line to almost nothing over the last 70% of the steps."""

    steps: int
    peak_rate: float

    def rate(self, step: int) -> float:
        warm_up = (step + 1) / min(60, 1 + self.steps / 10)
        return self.peak_rate * min(warm_up, 1.0, max((1 - step / self.steps) / 0.7, 0.02))


def shuffled_forever(items: Sequence[Item], rng: random.Random) -> Iterator[Item]:
    while items:
        yield from rng.sample(items, len(items))
