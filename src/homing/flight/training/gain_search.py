"""Finds a classical pilot's gains by differential evolution on the hard suite."""

import numpy as np
import torch
from scipy.optimize import differential_evolution

from homing.flight.pilots.geometric import GAINS, GeometricController
from homing.flight.pilots.predictor import PredictorController
from homing.flight.simulation.episodes import Episodes, select_vehicles
from homing.flight.simulation.scoring import fly_episodes
from homing.flight.simulation.suites import HARD_SUITE, LIMITED_SUITE
from homing.flight.simulation.tasks import FIGURE_OF_EIGHT_S, draw_episodes, figure_of_eight
from homing.flight.trajectory import Array
from homing.progress import Progress, silent

GENERATIONS = 60
CANDIDATES = 48
EPISODES_PER_CASE = 8


def search_gains(
    controller: GeometricController, generations: int = GENERATIONS, *, seed: int = 0, progress: Progress = silent
) -> list[dict[str, float]]:
    """Leave the best gains in `controller`, and return the best mean error of each generation."""
    suite = LIMITED_SUITE if isinstance(controller, PredictorController) else HARD_SUITE
    cases = draw_episodes([figure_of_eight], list(suite.values()), EPISODES_PER_CASE, seed, FIGURE_OF_EIGHT_S)
    curve: list[dict[str, float]] = []

    def mean_errors_m(log_gains: Array) -> Array:
        candidates = log_gains.shape[1]
        copies = torch.arange(len(cases)).repeat(candidates)
        physics, start = select_vehicles(cases.physics, copies), select_vehicles(cases.start, copies)
        episodes = Episodes(physics, start, cases.reference[copies], cases.yaw_rad[copies], cases.lands[copies])
        controller.gains = torch.tensor(log_gains).float().exp().repeat_interleave(len(cases), dim=1)
        errors_m = fly_episodes(controller, episodes, seed=seed).rms_error_m.view(candidates, -1).mean(1)
        curve.append({"steps": (len(curve) + 1) * len(episodes) * episodes.ticks, "error_m": float(errors_m.min())})
        progress("searching gains", len(curve), generations + 1)
        return errors_m.double().numpy()

    # Most of the range crashes at the longest delay, and a search spread over all of it settles for that crash.
    lowest, cautious, highest = np.log(list(GAINS.values())).T
    spread = np.random.default_rng(seed).normal(0, 0.6, (CANDIDATES, len(GAINS)))
    best = differential_evolution(
        mean_errors_m,
        list(zip(lowest, highest, strict=True)),
        maxiter=generations,
        init=cautious + spread,
        mutation=(0.4, 0.8),
        recombination=0.9,
        tol=0,
        seed=seed,
        polish=False,
        updating="deferred",
        vectorized=True,
    )
    controller.gains = torch.tensor(best.x).float().exp()[:, None]
    return curve
