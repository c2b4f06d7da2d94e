"""Fitting recall's network to the outcomes at simulated sites."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from torch import Tensor

from homing.grounding.recall.network import RecallNetwork
from homing.learning.corpus import Corpus
from homing.learning.recall.records import Records
from homing.learning.recall.simulating import Trial, simulate_site
from homing.learning.schedules import Schedule, shuffled_forever
from homing.navigation.episodes import Episode
from homing.navigation.planner.model import Model
from homing.progress import Progress, silent
from homing.world.generator.deployment import generate_deployment

_FIRST_SEED = 2_000_000
"""Far from the seeds of the buildings that planners train on, and of those that studies test on."""
_REQUESTS_EACH, _REQUESTS_PER_SITE = 300, 12
_TRIALS_PER_STEP, _PASSES = 4, 3
_RATE, _REFITTING_RATE = 1e-2, 2e-3


def fit_recall(model: Model, buildings: int, progress: Progress = silent) -> bytes:
    """Recall weights from nothing, on so many generated buildings that the model has not seen."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = RecallNetwork()
    return fit(network, _records(model, list(_deployments(buildings)), progress), _RATE, progress)


def refit_recall(model: Model, held_out: Corpus, progress: Progress = silent) -> bytes:
    """The shipped weights, fitted further to this model and to episodes that it did not train on.

    Those are taken whole and as their last sentences. As many generated requests keep the other manners of asking.
    """
    recorded = [held_out, held_out.last_sentences()]
    corpora = [*recorded, *_deployments(2 * len(held_out.episodes) // _REQUESTS_EACH)]
    return fit(RecallNetwork.from_bytes(None), _records(model, corpora, progress), _REFITTING_RATE, progress)


def fit(network: RecallNetwork, records: Sequence[Records], rate: float, progress: Progress = silent) -> bytes:
    """The same network and records give the same weights."""
    rng = random.Random(0)
    sites = [each for each in records for _ in range(len(each.precedents) // _REQUESTS_PER_SITE)]
    trials = [trial for each in sites if (trial := simulate_site(each, rng))]
    schedule, stream = Schedule(_PASSES * len(trials) // _TRIALS_PER_STEP, rate), shuffled_forever(trials, rng)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.25, fused=True)
    for step in range(schedule.steps):
        optimiser.zero_grad()
        torch.cat([surprise(network, trial) for trial in islice(stream, _TRIALS_PER_STEP)]).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.param_groups[0]["lr"] = schedule.rate(step)
        optimiser.step()
        progress("Fitting recall", step + 1, schedule.steps)
    return network.to_bytes()


def surprise(network: RecallNetwork, trial: Trial) -> Tensor:
    """For each request, the mean of the negative log chances of its exact goal and of arriving near it."""
    log_chance = network(trial.evidence)
    near = (log_chance.exp() * trial.arrival).sum(1).clamp(min=1e-9).log()
    return -(log_chance.gather(1, trial.goals[:, None])[:, 0] + near) / 2


def _deployments(count: int) -> Iterator[Corpus]:
    for seed in range(_FIRST_SEED, _FIRST_SEED + count):
        building, errands = generate_deployment(seed, _REQUESTS_EACH)
        episodes = [Episode(f"{seed}_{number}", building.name, *errand) for number, errand in enumerate(errands)]
        yield Corpus({building.name: building}, episodes)


def _records(model: Model, corpora: Sequence[Corpus], progress: Progress) -> list[Records]:
    parts = [(corpus, scan) for corpus in corpora for scan in corpus.buildings]
    records = []
    for corpus, scan in parts:
        episodes = [episode for episode in corpus.episodes if episode.scan == scan]
        records.append(Records.of(model.network, corpus.buildings[scan], episodes))
        progress("Simulating sites", len(records), len(parts))
    return records
