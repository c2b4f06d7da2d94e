"""DAgger on corrections, for either navigator: one update, or several users in turn."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch

from homing.learning.backbones import AnyModel
from homing.learning.corpus import Corpus
from homing.learning.corrections import Correction
from homing.learning.duet.adaptation import dagger as duet_dagger
from homing.learning.duet.presets import PUBLISHED_ADAPTATION, SMALL_ADAPTATION
from homing.learning.experts import ExpertKind
from homing.learning.planner import dagger as planner_dagger
from homing.navigation.planner.model import Model
from homing.progress import Progress, silent

SITE_PASSES = 3
_LEAST_ITERATIONS = 10


@dataclass(frozen=True, kw_only=True)
class Update:
    source: Corpus
    expert: ExpertKind = "spl"
    passes: float = 1.0
    """How often each correction is drawn."""
    seed: int = 0
    device: torch.device = torch.device("cpu")  # noqa: RUF009, it is immutable

    def __call__(self, model: AnyModel, corrections: Sequence[Correction], progress: Progress = silent) -> AnyModel:
        """One model for all the buildings that the corrections come from. With none, the model is unchanged."""
        if not corrections:
            return model
        iterations = max(_LEAST_ITERATIONS, math.ceil(self.passes * len(corrections) / _per_iteration(model)))
        dagger: Callable[..., AnyModel] = planner_dagger.dagger if isinstance(model, Model) else duet_dagger
        settings = {"expert": self.expert, "iterations": iterations, "seed": self.seed, "device": self.device}
        return dagger(model, corrections, self.source, **settings, progress=progress)

    def in_turn(self, model: AnyModel, stages: Iterable[Sequence[Correction]], progress: Progress = silent) -> AnyModel:
        """Continual adaptation: each stage starts from the last one's weights, and sees none of its corrections."""
        for corrections in stages:
            model = self(model, corrections, progress)
        return model


def _per_iteration(model: AnyModel) -> int:
    """How many corrections an iteration draws. DUET draws two batches, and every other time from the source."""
    if isinstance(model, Model):
        return planner_dagger.CORRECTIONS_PER_ITERATION
    return (SMALL_ADAPTATION if model.network.config.reads_captions else PUBLISHED_ADAPTATION).batch_size
