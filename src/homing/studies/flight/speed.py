"""How fast the simulator, PPO and `Pilot.step` run, beside Crazyflow and Stable-Baselines3 in the same process."""

import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from homing.flight.mission import fly_in_simulation, outdoor_condition
from homing.flight.pilot import Pilot
from homing.flight.pilots.paper import HIDDEN_SIZE, PaperController
from homing.flight.simulation.conditions import draw_physics
from homing.flight.simulation.one_vehicle import OneVehicle
from homing.flight.simulation.simulator import Simulator, hovering, seeded
from homing.flight.simulation.suites import PAPER_TRAINING
from homing.flight.simulation.tasks import TASKS
from homing.flight.training import ppo
from homing.flight.trajectory import Trajectory, TrajectoryBuilder
from homing.flight.vehicle import GRAVITY_MPS2, TICK_S
from homing.progress import Progress
from homing.studies.flight.charts import new_figure
from homing.studies.report import Report, Table

SUBSTEPS = 10
BATCH_SIZES = (1024, 4096, 16384)
PPO_ROLLOUTS = 20
PILOT_STEPS = 3000


def _best_steps_per_s(prepare: Callable[[int], Callable[[], object]]) -> float:
    """Each simulator is timed at the batch size that suits it best, after a warm-up."""
    rates = []
    for size in BATCH_SIZES:
        step = prepare(size)
        rates.append(10 * size / min(timeit.repeat(step, number=10, repeat=6)[1:]))
    return max(rates)


def _homing_simulator(size: int) -> Callable[[], object]:
    start = hovering(torch.tensor([[0.0], [0.0], [100.0]]).repeat(1, size), torch.zeros(size))
    simulator = Simulator(draw_physics([PAPER_TRAINING], size, seeded(0)), start, substeps=SUBSTEPS)
    command = torch.tensor([[GRAVITY_MPS2], [0.1], [0.1], [0.1]]).repeat(1, size)
    return torch.inference_mode()(lambda: simulator.step(command))


def _crazyflow(size: int, dynamics: str, control: str) -> Callable[[], object]:
    import crazyflow
    import jax

    simulation = crazyflow.Sim(n_worlds=size, dynamics=dynamics, control=control, freq=round(SUBSTEPS / TICK_S))
    command = jax.numpy.tile(jax.numpy.array([0.1, 0.1, 0.1, 0.5]), (size, 1, 1))

    def step() -> None:
        getattr(simulation, f"{control}_control")(command)
        simulation.step(SUBSTEPS)
        jax.block_until_ready(simulation.data)

    return step


def _homing_ppo(recipe: ppo.Recipe, latent: bool) -> float:
    times_s: list[float] = []
    steps = recipe.vehicles * recipe.rollout_ticks
    controller = PaperController(latent=latent)
    ppo.train_by_ppo(controller, (PPO_ROLLOUTS + 1) * steps, progress=lambda *_: times_s.append(time.perf_counter()))
    return PPO_ROLLOUTS * steps / (times_s[-1] - times_s[0])


def _stable_baselines(recipe: ppo.Recipe) -> float:
    """The same simulator, tasks, networks, batch sizes and epochs."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecEnv

    from homing.flight.simulation.gym import FlightEnv, NumpyFleet

    fleet = NumpyFleet(list(TASKS), PAPER_TRAINING, recipe.vehicles, recipe.episodes_per_task, seed=0)

    class Adapter(VecEnv):
        reset = staticmethod(fleet.observe)
        close = set_attr = env_method = env_is_wrapped = get_attr = staticmethod(lambda *_: [None])

        def step_async(self, actions: Any) -> None:
            self.outcome = fleet.step(actions)

        def step_wait(self) -> tuple[Any, ...]:
            ended = (self.outcome.terminated | self.outcome.timed_out).numpy()
            fleet.restart(ended)
            return fleet.observe(), self.outcome.reward.numpy(), ended, [{}] * recipe.vehicles

    spaces, steps = FlightEnv(), recipe.vehicles * recipe.rollout_ticks
    learner = PPO(
        "MlpPolicy",
        Adapter(recipe.vehicles, spaces.observation_space, spaces.action_space),
        n_steps=recipe.rollout_ticks,
        batch_size=steps // recipe.minibatches,
        n_epochs=recipe.epochs,
        policy_kwargs={"net_arch": [HIDDEN_SIZE] * 2, "activation_fn": torch.nn.ReLU},
        device="cpu",
    ).learn(steps)
    return PPO_ROLLOUTS * steps / timeit.timeit(lambda: learner.learn(PPO_ROLLOUTS * steps), number=1)


def pilot_step_ms() -> dict[str, float]:
    """In a closed loop, including the calls of the reference."""
    start = hovering(torch.tensor([[0.0], [0.0], [2.0]]), torch.zeros(1))
    vehicle, pilot = OneVehicle(draw_physics([outdoor_condition(3)], 1, seeded(0)), start), Pilot.load()
    pilot.follow(_circles())
    durations_ms = []
    for tick in range(PILOT_STEPS):
        state = [np.array(part) for part in vehicle.sense()]
        started_s = time.perf_counter()
        command = pilot.step(tick * TICK_S, *state)
        durations_ms.append(1000 * (time.perf_counter() - started_s))
        vehicle.step(*command)
    return {"median": float(np.median(durations_ms)), "p99": float(np.percentile(durations_ms, 99))}


def times_real_time() -> float:
    """Of one whole simulated flight, including the loading and tracing of the pilot."""
    started_s = time.perf_counter()
    flight = fly_in_simulation(_circles(), outdoor_condition(3))
    return flight.times_s[-1] / (time.perf_counter() - started_s)


def _circles() -> Trajectory:
    return TrajectoryBuilder((0, 0, 2)).orbit((1, 0, 2), laps=10, speed_mps=1).build()


def study_speed(*, progress: Progress) -> Report:
    flight_speed, step_ms, recipe = times_real_time(), pilot_step_ms(), ppo.Recipe()
    contests: dict[str, dict[str, Callable[[], float]]] = {
        f"simulator, {SUBSTEPS} substeps": {
            "Homing": lambda: _best_steps_per_s(_homing_simulator),
            "Crazyflow, rotor model": lambda: _best_steps_per_s(
                lambda n: _crazyflow(n, "first_principles", "body_rate")
            ),
            "Crazyflow, simplest model": lambda: _best_steps_per_s(lambda n: _crazyflow(n, "so_rpy", "attitude")),
        },
        "PPO": {
            "Homing": lambda: _homing_ppo(recipe, latent=False),
            "Homing, with the latent": lambda: _homing_ppo(recipe, latent=True),
            "Stable-Baselines3": lambda: _stable_baselines(recipe),
        },
    }
    figure, axes = new_figure(len(contests), 1, (8, 4))
    results, rows = {}, []
    for panel, (contest, entrants) in zip(axes, contests.items(), strict=True):
        results[contest] = rates = {name: measure() for name, measure in entrants.items()}
        rows += [[contest, name, f"{rate:,.0f}", f"{rates['Homing'] / rate:.1f}"] for name, rate in rates.items()]
        panel.barh(list(rates), np.array(list(rates.values())) / 1000)
        panel.set(xlabel=f"{contest}: thousand control steps per second", ylim=(len(rates) - 0.5, -0.5))
        progress("timing", len(results), len(contests))
    tables = [
        Table("Control steps per second", ["what", "whose", "steps per second", "Homing ÷ this"], rows),
        Table("Pilot.step (ms)", list(step_ms), [[f"{value:.3f}" for value in step_ms.values()]]),
        Table("One simulated flight", ["times real time"], [[f"{flight_speed:.0f}"]]),
    ]
    figures = {"steps_per_s": results, "pilot_step_ms": step_ms, "times_real_time": flight_speed}
    return Report(figures, tables, {"flight-speed": figure})
