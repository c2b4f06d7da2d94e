"""One iteration of DAgger, as training and adaptation share it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from homing.errors import InputError, ModelError
from homing.hardware import mixed_precision
from homing.learning.duet.learner import Learner
from homing.learning.duet.lessons import Ground, Lesson
from homing.learning.duet.rollouts import Recollection, Rollout
from homing.learning.experts import ExpertKind
from homing.learning.muon import muon_and_adamw
from homing.learning.schedules import Schedule
from homing.navigation.duet.network import DuetNetwork
from homing.navigation.duet.senses import Senses

# cuDNN's attention builds a kernel for each shape, and here hardly any shape comes twice.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_TOKENS_ALIKE = 8


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are those with which GR-DUET was published."""

    batch_size: int = 4
    """An iteration has this many teacher-forced rollouts and this many sampled ones, in each process."""
    teacher_weight: float = 0.2
    expert: ExpertKind = "spl"
    trips_remembered: int = 50
    """A building's training memory is emptied after this many rollouts. With 0 there is none, as in DUET."""
    learning_rate: float = 1e-5
    weight_decay: float = 0.01
    most_gradient_norm: float = 40.0
    anneal: bool = False
    muon: bool = False
    teacher_only_share: float = 0.0
    """The share of the iterations, at the start, in which both batches are teacher-forced."""
    fresh_map_share: float = 0.0
    """The share of the rollouts that do without the training memory."""
    rollouts_together: int = 1
    """How many of a batch are from one building, which lets them share its encoded panoramas."""

    def __post_init__(self) -> None:
        if not (1 <= self.batch_size <= 1024 and 0 < self.learning_rate < 1):
            raise InputError("The batch size must be from 1 to 1024, and the learning rate between 0 and 1.")


class Trainer:
    def __init__(self, network: DuetNetwork, senses: Senses, recipe: Recipe, iterations: int, seed: str) -> None:
        self.recipe, self.learner, self._iterations, self._seed = recipe, Learner(network, senses), iterations, seed
        self.loss_of: nn.Module = self.learner
        """The learner, or the wrapper that shares its gradients among processes."""
        self.recollections: dict[Ground, Recollection] = {}
        self.optimisers = _optimisers(network, recipe)

    def iterate(self, number: int, forced: Sequence[Lesson], sampled: Sequence[Lesson]) -> float:
        """Roll out both batches and update the weights. The same number draws the same moves."""
        recipe, network = self.recipe, self.learner.network
        rng = random.Random(f"{self._seed} iteration {number}")
        torch.manual_seed(rng.getrandbits(63))
        expert = recipe.expert if number >= recipe.teacher_only_share * self._iterations else None
        rollouts = self.roll_out(forced, None, rng) + self.roll_out(sampled, expert, rng)
        weights = [recipe.teacher_weight / len(forced)] * len(forced) + [1 / len(sampled)] * len(sampled)
        network.train()
        with mixed_precision(network.device), sdpa_kernel(_ATTENTION):
            loss: Tensor = self.loss_of(rollouts, weights)
        loss.backward()
        network.eval()
        if not nn.utils.clip_grad_norm_(network.parameters(), recipe.most_gradient_norm, foreach=True).isfinite():
            raise ModelError(f"Training diverged at iteration {number}: the gradient is not finite.")
        rate = Schedule(self._iterations, recipe.learning_rate).rate(number) if recipe.anneal else recipe.learning_rate
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return loss.item()

    def roll_out(self, lessons: Sequence[Lesson], expert: ExpertKind | None, rng: random.Random) -> list[Rollout]:
        rollouts = self.begin(lessons, expert, rng)
        if expert:
            with sdpa_kernel(_ATTENTION):
                self.learner.sample(rollouts)
        self.remember(rollouts)
        return rollouts

    def begin(self, lessons: Sequence[Lesson], expert: ExpertKind | None, rng: random.Random) -> list[Rollout]:
        for ground in (lesson.ground for lesson in lessons):
            if ground not in self.recollections or self.recollections[ground].trips >= self.recipe.trips_remembered:
                self.recollections[ground] = Recollection(ground)
            self.recollections[ground].trips += 1
        maps = (
            Recollection(each.ground) if rng.random() < self.recipe.fresh_map_share else self.recollections[each.ground]
            for each in lessons
        )
        config = self.learner.network.config
        return [Rollout(lesson, known, config, expert) for lesson, known in zip(lessons, maps, strict=True)]

    def remember(self, rollouts: Sequence[Rollout]) -> None:
        if self.recipe.trips_remembered:
            for rollout in rollouts:
                self.recollections[rollout.lesson.ground].add(rollout.visited)


def batch_pairs(lessons: Sequence[Lesson], recipe: Recipe, seed: str) -> Iterator[tuple[list[Lesson], list[Lesson]]]:
    """For ever, a batch to teacher-force and a batch to sample. Every pass over the lessons has a new order."""
    rng, size = random.Random(seed), recipe.batch_size
    waiting: list[Lesson] = []
    while True:
        shuffled = rng.sample(lessons, len(lessons))
        waiting += shuffled if recipe.rollouts_together == 1 else _grouped(shuffled, recipe.rollouts_together)
        pairs = [waiting[first : first + 2 * size] for first in range(0, len(waiting) - 2 * size + 1, 2 * size)]
        del waiting[: 2 * size * len(pairs)]
        for pair in rng.sample(pairs, len(pairs)):
            yield pair[::2], pair[1::2]


def _grouped(lessons: Sequence[Lesson], together: int) -> list[Lesson]:
    """Runs of lessons from one building, which share panoramas. Texts of like length follow each other."""
    by_ground: dict[Ground, list[Lesson]] = {}
    for lesson in sorted(lessons, key=lambda lesson: len(lesson.text.ids) // _TOKENS_ALIKE):
        by_ground.setdefault(lesson.ground, []).append(lesson)
    groups = [some[first : first + together] for some in by_ground.values() for first in range(0, len(some), together)]
    groups.sort(key=lambda group: max(len(lesson.text.ids) for lesson in group))
    return [lesson for group in groups for lesson in group]


def _optimisers(network: DuetNetwork, recipe: Recipe) -> list[torch.optim.Optimizer]:
    hidden = [
        weight
        for name, weight in network.named_parameters()
        if recipe.muon and weight.dim() == 2 and min(weight.shape) >= network.config.hidden_size
        if "_embeddings.weight" not in name
    ]
    return muon_and_adamw(network, hidden, recipe.weight_decay, momentum=0.95, betas=(0.9, 0.999))
