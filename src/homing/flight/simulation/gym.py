"""The five tasks as Gymnasium environments. Importing this registers `homing/Flight-v0`.

An action is four values from -1 to 1: thrust from none to the maximum, and body rates within ±6 rad/s. An observation
is the 25 values that the paper's pilots see. `terminated` is a crash or a landing, and `truncated` is the time limit.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from homing.errors import InputError
from homing.extras import require_extra
from homing.flight.pilots.paper import OBSERVATION_SCALES, observe
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.episodes import Fleet
from homing.flight.simulation.rewards import Outcome, step_with_reward
from homing.flight.simulation.suites import PAPER_TRAINING
from homing.flight.simulation.tasks import TASKS, draw_episodes, find_task
from homing.flight.vehicle import MAX_RATE_RADPS

require_extra("gym")
import gymnasium  # noqa: E402

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

LARGEST_OBSERVATION = 100.0
MOST_VEHICLES = 65_536
POOL_PER_TASK = 1000


def _observation_space() -> gymnasium.Space[Any]:
    return gymnasium.spaces.Box(-LARGEST_OBSERVATION, LARGEST_OBSERVATION, (len(OBSERVATION_SCALES),))


def _action_space() -> gymnasium.Space[Any]:
    return gymnasium.spaces.Box(-1.0, 1.0, (4,))


class NumpyFleet:
    """A fleet behind arrays of (vehicle, value)."""

    def __init__(self, tasks: Sequence[str], condition: Condition, size: int, pool_per_task: int, seed: int) -> None:
        episodes = draw_episodes([find_task(task) for task in tasks], [condition], pool_per_task, seed)
        self._fleet = Fleet(episodes, size=size, seed=seed)
        self._actions = torch.zeros(4, size)

    def observe(self) -> Floats:
        observation = observe(self._fleet.simulator.sense(), self._fleet.target(), self._actions)
        return observation.clamp(-LARGEST_OBSERVATION, LARGEST_OBSERVATION).T.contiguous().numpy()

    def step(self, actions: ArrayLike) -> Outcome:
        values = torch.tensor(np.asarray(actions, dtype=np.float32))
        if values.shape != self._actions.T.shape or not values.isfinite().all():
            raise InputError("An action must be 4 finite numbers for each vehicle.")
        self._actions = values.T.clamp(-1, 1).contiguous()
        thrust_n = (self._actions[:1] + 1) / 2 * self._fleet.simulator.physics.max_thrust_n
        return step_with_reward(self._fleet, torch.cat([thrust_n, MAX_RATE_RADPS * self._actions[1:]]))

    def restart(self, ended: Flags) -> None:
        if ended.any():
            vehicles = torch.from_numpy(np.flatnonzero(ended))
            self._fleet.restart(vehicles)
            self._actions[:, vehicles] = 0


def _task_names(task: str | None) -> list[str]:
    if task is not None:
        find_task(task)
    return list(TASKS) if task is None else [task]


def _started(fleet: NumpyFleet | None) -> NumpyFleet:
    if fleet is None:
        raise gymnasium.error.ResetNeeded("Call reset() before step().")
    return fleet


class FlightEnv(gymnasium.Env[Floats, Floats]):
    """With no `task`, each episode is one of the five at random."""

    def __init__(self, task: str | None = None, condition: Condition = PAPER_TRAINING) -> None:
        self.observation_space, self.action_space = _observation_space(), _action_space()
        self._tasks, self._condition = _task_names(task), condition
        self._fleet: NumpyFleet | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._fleet = NumpyFleet(self._tasks, self._condition, 1, 1, int(self.np_random.integers(2**62)))
        return self._fleet.observe()[0], {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        fleet = _started(self._fleet)
        outcome = fleet.step([action])
        terminated, truncated = bool(outcome.terminated), bool(outcome.timed_out)
        if terminated or truncated:
            self._fleet = None
        info = {"crashed": bool(outcome.crashed), "landed": bool(outcome.landed)}
        return fleet.observe()[0], float(outcome.reward), terminated, truncated, info


class FlightVectorEnv(gymnasium.vector.VectorEnv[Floats, Floats, NDArray[Any]]):
    """One batched simulator. Between calls of `reset`, episodes come from a pool of 1,000 for each task."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(self, num_envs: int, task: str | None = None, condition: Condition = PAPER_TRAINING) -> None:
        if not 1 <= num_envs <= MOST_VEHICLES:
            raise InputError(f"num_envs must be from 1 to {MOST_VEHICLES}, not {num_envs}.")
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = _observation_space(), _action_space()
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self._tasks, self._condition = _task_names(task), condition
        self._fleet: NumpyFleet | None = None
        self._ended = np.zeros(num_envs, dtype=bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        fleet_seed = int(self.np_random.integers(2**62))
        self._fleet = NumpyFleet(self._tasks, self._condition, self.num_envs, POOL_PER_TASK, fleet_seed)
        self._ended[:] = False
        return self._fleet.observe(), {}

    def step(self, actions: Floats) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        fleet = _started(self._fleet)
        outcome, flying = fleet.step(actions), ~self._ended
        fleet.restart(self._ended)
        endings = outcome.crashed, outcome.landed, outcome.timed_out
        crashed, landed, truncated = (ending.numpy() & flying for ending in endings)
        self._ended = crashed | landed | truncated
        info = {"crashed": crashed, "_crashed": flying, "landed": landed, "_landed": flying}
        return fleet.observe(), outcome.reward.numpy() * flying, crashed | landed, truncated, info


gymnasium.register("homing/Flight-v0", f"{__name__}:FlightEnv", vector_entry_point=f"{__name__}:FlightVectorEnv")
