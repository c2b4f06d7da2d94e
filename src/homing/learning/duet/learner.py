"""Running the network on many rollouts at once: to draw their moves, and for their loss."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from homing.hardware import mixed_precision
from homing.learning.duet.rollouts import Example, Rollout
from homing.navigation.duet.batch import SIZE_STEP, PanoramaBatch, StepBatch
from homing.navigation.duet.frozen import frozen
from homing.navigation.duet.network import DuetNetwork, Reading
from homing.navigation.duet.panorama import Look
from homing.navigation.duet.senses import Senses

Item = TypeVar("Item")
_VALUES_PER_CHUNK = {"cpu": 2**19, "cuda": 2**25}
_NARROW = 256


class Learner(nn.Module):
    def __init__(self, network: DuetNetwork, senses: Senses) -> None:
        super().__init__()
        self.network, self._senses = network, senses

    @torch.no_grad()
    def sample(self, rollouts: Sequence[Rollout]) -> None:
        """Walk the rollouts to their ends, side by side, drawing each move from the policy without dropout."""
        # On a CPU a narrow network's steps are so small that building bfloat16 kernels would take longer than they do.
        is_narrow = self.network.device.type == "cpu" and self.network.config.hidden_size <= _NARROW
        network = frozen(self.network, pack=False) if is_narrow else self.network
        with torch.inference_mode() if is_narrow else mixed_precision(network.device):
            reading, views = self._read(network, rollouts), _EncodedViews(network)
            while walking := [(number, each) for number, each in enumerate(rollouts) if not each.is_over]:
                examples = [rollout.examples[-1] for _, rollout in walking]
                views.add(examples)
                logits = _logits(network, reading, views, [number for number, _ in walking], examples).cpu()
                drawn = (logits - torch.empty_like(logits).exponential_().log()).numpy()
                for (_, rollout), scores in zip(walking, drawn, strict=True):
                    allowed = np.flatnonzero(rollout.can_choose())
                    rollout.choose(int(allowed[scores[allowed].argmax()]))

    def forward(self, rollouts: Sequence[Rollout], weights: Sequence[float]) -> Tensor:
        """The weighted sum of the cross-entropies of all steps."""
        reading, views, device = self._read(self.network, rollouts), _EncodedViews(self.network), self.network.device
        taught = [(number, each) for number, walk in enumerate(rollouts) for each in walk.examples]
        views.add(example for _, example in taught)
        losses = []
        for chunk in _chunks(self.network, taught, lambda each: len(each[1].step.step_ids)):
            numbers, examples = zip(*chunk, strict=True)
            logits = _call(self.network, _logits, self.network, reading, views, numbers, examples)
            targets = torch.tensor([-1 if each.target is None else each.target for each in examples], device=device)
            entropies = functional.cross_entropy(logits, targets, ignore_index=-1, reduction="none")
            losses.append((entropies * torch.tensor([weights[number] for number in numbers], device=device)).sum())
        return torch.stack(losses).sum()

    def _read(self, network: DuetNetwork, rollouts: Sequence[Rollout]) -> Reading:
        return network.read(self._senses.batch([each.lesson.text for each in rollouts], network.device))


def _logits(
    network: DuetNetwork, reading: Reading, views: "_EncodedViews", texts: Sequence[int], examples: Sequence[Example]
) -> Tensor:
    steps = StepBatch.of([example.step for example in examples], network.device)
    places = views.of_places(examples, steps.step_ids.shape[1])
    around = views.of_looks([example.step.look for example in examples], steps.view_positions.shape[1])
    return network(reading.rows(torch.tensor(texts, device=network.device)), places, around, steps)


class _EncodedViews:
    """One table of the rows of every panorama that is needed, each encoded once. Row 0 is zero, for STOP."""

    def __init__(self, network: DuetNetwork) -> None:
        self._network, self._device = network, network.device
        self._first_rows: dict[Look, int] = {}
        self._table = torch.zeros(1, network.config.hidden_size, device=network.device)
        self._dtype = torch.float32

    def add(self, examples: Iterable[Example]) -> None:
        looks = dict.fromkeys(look for example in examples for seen in example.sightings for look, _ in seen)
        missing = [look for look in looks if look not in self._first_rows]
        parts = [self._table]
        for chunk in _chunks(self._network, missing, lambda look: len(look.panorama.token_rows)):
            padded = chunk + chunk[:1] * (-len(chunk) % SIZE_STEP if len(chunk) > 4 * SIZE_STEP else 0)
            rows = _call(self._network, self._network.see, PanoramaBatch.of(padded, self._device))
            first = sum(map(len, parts))
            self._first_rows.update({look: first + number * rows.shape[1] for number, look in enumerate(chunk)})
            parts.append(rows.flatten(0, 1))
            self._dtype = rows.dtype
        if missing:
            self._table = torch.cat(parts)

    def of_places(self, examples: Sequence[Example], tokens: int) -> Tensor:
        bags = [seen for each in examples for seen in [(), *each.sightings, *[()] * (tokens - 1 - len(each.sightings))]]
        rows = np.array([self._first_rows[look] + row for seen in bags for look, row in seen])
        offsets = np.array([0, *accumulate(map(len, bags[:-1]))])
        means = functional.embedding_bag(self._tensor(rows), self._table, self._tensor(offsets), mode="mean")
        return means.view(len(examples), tokens, -1).to(self._dtype)

    def of_looks(self, looks: Sequence[Look], tokens: int) -> Tensor:
        firsts, sizes = np.array([(self._first_rows[look], len(look.panorama.token_rows)) for look in looks]).T
        token = np.arange(tokens)
        rows = np.where((token > 0) & (token <= sizes[:, None]), firsts[:, None] + token, 0)
        return functional.embedding(self._tensor(rows), self._table).to(self._dtype)

    def _tensor(self, numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(numbers).to(self._device)


def _chunks(network: DuetNetwork, items: Iterable[Item], tokens: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Items of like size go together, so that little is padding."""
    most_tokens = _VALUES_PER_CHUNK[network.device.type] // network.config.hidden_size
    rest = sorted(items, key=tokens, reverse=True)
    while rest:
        count = max(1, most_tokens // tokens(rest[0]))
        yield rest[:count]
        rest = rest[count:]


def _call(network: DuetNetwork, function: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """A wide network on a CPU keeps one chunk's activations at a time, computing each again for its gradient."""
    if network.training and network.device.type == "cpu" and network.config.hidden_size > _NARROW:
        return checkpoint(function, *arguments, use_reentrant=False)
    return function(*arguments)
