"""Trains any kind of pilot, from nothing, by the method that suits it."""

import time

import numpy as np

from homing.errors import InputError
from homing.flight.pilots.adaptive import AdaptiveController
from homing.flight.pilots.geometric import GeometricController
from homing.flight.pilots.models import PilotConfig, PilotModel, new_controller
from homing.flight.pilots.paper import PaperController
from homing.flight.simulation.simulator import seeded
from homing.flight.training import backprop, gain_search, ppo
from homing.hardware import pick_device
from homing.progress import Progress, silent

CURVE_POINTS = 100
LARGEST_BUDGET = 100.0


def train_pilot(
    kind: str,
    *,
    budget: float = 1.0,
    seed: int = 0,
    device: str = "cpu",
    compiled: bool = False,
    progress: Progress = silent,
) -> PilotModel:
    """`budget` scales the usual length of training. `compiled` is for the default pilot, and needs a C++ compiler."""
    if not 0 < budget <= LARGEST_BUDGET:
        raise InputError(f"The budget must be above 0 and at most {LARGEST_BUDGET:g}, not {budget}.")
    controller, hardware = new_controller(kind, seeded(seed).initial_seed()), pick_device(device)
    started_s = time.perf_counter()

    def share(usual: int) -> int:
        return max(round(usual * budget), 1)

    match controller:
        case AdaptiveController():
            curve = backprop.train_by_backprop(
                controller, share(backprop.UPDATES), seed=seed, device=hardware, compiled=compiled, progress=progress
            )
        case PaperController():
            curve = ppo.train_by_ppo(controller, share(ppo.STEPS), seed=seed, device=hardware, progress=progress)
        case GeometricController():
            curve = gain_search.search_gains(controller, share(gain_search.GENERATIONS), seed=seed, progress=progress)
        case _:
            raise InputError(f"The pilot {kind!r} has nothing to train.")
    spans = np.array_split(np.arange(len(curve)), min(len(curve), CURVE_POINTS))
    curve = [{key: float(f"{np.mean([curve[i][key] for i in span]):.5g}") for key in curve[0]} for span in spans]
    config = PilotConfig(kind=kind, seed=seed, training_s=round(time.perf_counter() - started_s, 1), curve=curve)
    return PilotModel(controller.requires_grad_(False), config)
