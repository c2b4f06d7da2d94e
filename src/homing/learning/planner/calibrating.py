"""Fitting a trained planner's confidence on episodes that it did not train on."""

import random
import string
import tomllib
from dataclasses import replace
from importlib.resources import files

import numpy as np
import torch

from homing.language.encoder import SentenceEncoder
from homing.learning.corpus import Corpus
from homing.learning.logistic import fit_logistic
from homing.learning.planner.lessons import encode_in_bulk
from homing.navigation.planner.calibration import Calibration, log_odds
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import MapMode, arrived, run_episodes
from homing.progress import Progress

_TRIPS = {MapMode.KNOWN: 2000, MapMode.FRESH: 400}
_EXAMPLE_REQUESTS = 500


def calibrate(model: Model, held_out: Corpus, progress: Progress) -> tuple[Calibration, dict[str, float]]:
    """The calibration, and the success rate in each map mode that it was fitted on."""
    planner = Planner(replace(model, calibration=Calibration()))
    lines, success_percent = {}, {}
    for mode, count in _TRIPS.items():
        corpus = held_out.sample(len(held_out.buildings), count)
        trips = run_episodes(planner, corpus.episodes, corpus.buildings, mode, progress)
        successes = [arrived(corpus.buildings[e.scan], trips[e.id].route[-1], e.goal) for e in corpus.episodes]
        odds = [[log_odds(trip.confidence)] for trip in trips.values()]
        slope, intercept = fit_logistic(odds, successes, prior=[1.0, 0.0], prior_weight=4.0)
        lines[mode], success_percent[mode.value] = (slope, intercept), 100 * float(np.mean(successes))
    texts = [episode.text for episode in held_out.sample(len(held_out.buildings), _EXAMPLE_REQUESTS).episodes]
    calibration = Calibration(
        on_known_map=lines[MapMode.KNOWN],
        after_exploring=lines[MapMode.FRESH],
        instruction_weights=_fit_instruction_weights(planner.encoder, texts),
    )
    return calibration, success_percent


def _fit_instruction_weights(encoder: SentenceEncoder, training_texts: list[str]) -> tuple[float, ...]:
    examples = tomllib.loads(files(__package__).joinpath("chatter.toml").read_text("utf-8"))
    requests, chatter = (
        [text.strip() for text in examples[name].strip().replace("\n", "|").split("|")]
        for name in ("requests", "not_requests")
    )
    rng = random.Random(0)
    for alphabet in [string.ascii_lowercase] * 40 + [string.digits, string.punctuation, "asdfghjkl"] * 8:
        chatter.append(" ".join("".join(rng.choices(alphabet, k=rng.randint(3, 9))) for _ in range(rng.randint(1, 5))))
    requests += training_texts + [episode.text for episode in Corpus.generated(range(4)).episodes]
    embeddings = torch.stack([text.embedding for text in encode_in_bulk(encoder, requests + chatter)]).numpy()
    outcomes = [True] * len(requests) + [False] * len(chatter)
    return fit_logistic(embeddings, outcomes, prior=np.zeros(embeddings.shape[1] + 1), prior_weight=0.01)
