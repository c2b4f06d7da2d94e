"""Fitting a trained planner's confidence on episodes that it did not train on."""

from dataclasses import replace

import numpy as np

from homing.learning.corpus import Corpus
from homing.learning.logistic import fit_logistic
from homing.navigation.planner.calibration import Calibration, log_odds
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import MapMode, arrived, run_episodes
from homing.progress import Progress

_TRIPS = {MapMode.KNOWN: 2000, MapMode.FRESH: 400}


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
    return Calibration(on_known_map=lines[MapMode.KNOWN], after_exploring=lines[MapMode.FRESH]), success_percent
