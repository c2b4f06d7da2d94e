"""Compares an exported pilot with the PyTorch original over a whole flight, and times both."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import onnxruntime
import torch
from torch import Tensor

from homing.flight.controller import Controller, in_newtons
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import Episodes, Fleet
from homing.flight.simulation.suites import CALM
from homing.flight.simulation.tasks import FIGURE_OF_EIGHT_S, draw_episodes, figure_of_eight
from homing.flight.trajectory import Array
from homing.flight.vehicle import GRAVITY_MPS2, flatten

TOLERANCE_M = 0.001
TIMED_FLIGHTS = 5


class Comparison(NamedTuple):
    """Differences are the largest in the flight, and times are medians."""

    steps: int
    thrust_difference_n: float
    rate_difference_radps: float
    position_difference_m: float
    step_us: float
    pytorch_step_us: float


def trial_for(mass_kg: float, max_thrust_n: float) -> Condition:
    """Noise, delay, gusts and a load to pick up, all mild enough for every pilot."""
    return replace(
        CALM,
        nominal_mass_kg=mass_kg,
        thrust_to_weight=max_thrust_n / mass_kg / GRAVITY_MPS2,
        wind_mps=2,
        gust_mps=0.5,
        mass_change=1.08,
        mass_change_at_s=6,
    )


def compare(model: bytes, controller: Controller, condition: Condition, seed: int = 0) -> Comparison:
    """Each flies its own copy of one vehicle, with the same gusts and noise, so that any difference can grow."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    episodes = draw_episodes([figure_of_eight], [condition], 1, seed, FIGURE_OF_EIGHT_S)
    original, pytorch_s = _fly_original(controller, episodes, seed)
    exported, feeds = _fly_exported(session, episodes, seed)
    exported_s = []
    for _ in range(TIMED_FLIGHTS):
        state = _first_state(session)
        for feed in feeds:
            start_s = time.perf_counter()
            _, state = session.run(None, feed | {"state": state})
            exported_s.append(time.perf_counter() - start_s)
    worst = (exported - original).abs().amax(0).flatten()
    differences = (float(part.max()) for part in worst.split([1, 3, 3]))
    return Comparison(episodes.ticks, *differences, *(1e6 * float(np.median(s)) for s in (exported_s, pytorch_s)))


@torch.inference_mode()
def _fly_original(controller: Controller, episodes: Episodes, seed: int) -> tuple[Tensor, list[float]]:
    fleet, physics = Fleet(episodes, seed=seed), episodes.physics
    memory, rows, times_s = None, [], []
    for _ in range(episodes.ticks):
        sensed, target = fleet.simulator.sense(), fleet.target()
        start_s = time.perf_counter()
        command, memory = controller(
            memory or controller.start(sensed, target), sensed, target, physics.max_thrust_mps2
        )
        times_s.append(time.perf_counter() - start_s)
        rows.append(_obey(fleet, in_newtons(command, physics.nominal_mass_kg)))
    return torch.stack(rows), times_s


def _fly_exported(
    session: onnxruntime.InferenceSession, episodes: Episodes, seed: int
) -> tuple[Tensor, list[dict[str, Array]]]:
    fleet = Fleet(episodes, seed=seed)
    state, rows, feeds = _first_state(session), [], []
    for _ in range(episodes.ticks):
        feed = {
            "sensed": flatten(fleet.simulator.sense())[None].numpy(),
            "target": flatten(fleet.target())[None].numpy(),
        }
        feeds.append(feed)
        command, state = session.run(None, feed | {"state": state})
        rows.append(_obey(fleet, torch.from_numpy(command).T))
    return torch.stack(rows), feeds


def _first_state(session: onnxruntime.InferenceSession) -> Array:
    return np.zeros(session.get_inputs()[-1].shape, np.float32)


def _obey(fleet: Fleet, command: Tensor) -> Tensor:
    """The command, and the position that it leads to."""
    fleet.simulator.step(command)
    return torch.cat([command, fleet.simulator.state.motion.position_m])
