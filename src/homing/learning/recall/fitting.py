"""Fitting recall's network to the outcomes at simulated sites."""

import random
from collections.abc import Sequence
from itertools import islice

import torch
from torch import Tensor

from homing.grounding.recall.network import RecallNetwork
from homing.learning.recall.simulating import Trial
from homing.learning.schedules import Schedule, shuffled_forever
from homing.progress import Progress, silent

_TRIALS_PER_STEP = 4


def fit(network: RecallNetwork, trials: Sequence[Trial], schedule: Schedule, progress: Progress = silent) -> None:
    """The same network and trials give the same weights."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    stream = shuffled_forever(trials, random.Random(0))
    for step in range(schedule.steps):
        optimiser.zero_grad()
        torch.cat([surprise(network, trial) for trial in islice(stream, _TRIALS_PER_STEP)]).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.param_groups[0]["lr"] = schedule.rate(step)
        optimiser.step()
        progress("Fitting recall", step + 1, schedule.steps)


def surprise(network: RecallNetwork, trial: Trial) -> Tensor:
    """For each request, the mean of the negative log chances of its exact goal and of arriving near it."""
    log_chance = network(trial.evidence)
    near = (log_chance.exp() * trial.arrival).sum(1).clamp(min=1e-9).log()
    return -(log_chance.gather(1, trial.goals[:, None])[:, 0] + near) / 2
