"""Trains the default pilot by back-propagating its tracking error through the simulator."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from homing.flight import rotation
from homing.flight.controller import in_newtons
from homing.flight.pilots.adaptive import AdaptiveController, AdaptiveMemory
from homing.flight.simulation import dynamics, sensors
from homing.flight.simulation.conditions import Physics
from homing.flight.simulation.episodes import Fleet, replace_vehicles, select_vehicles
from homing.flight.training.curriculum import draw_lessons
from homing.flight.vehicle import Target, map_tensors
from homing.progress import Progress, silent

UPDATES = 1500


@dataclass(frozen=True, kw_only=True)
class Recipe:
    vehicles: int = 256
    window_ticks: int = 80
    lessons_per_kind: int = 100
    matrix_learning_rate: float = 0.015
    learning_rate: float = 0.002
    roughness_weight: float = 0.9
    effort_weight: float = 1.2
    effort_weight_per_wander_m: float = 30.0
    near_m: float = 0.01
    far_m: float = 0.15
    error_power: float = 0.7
    lost_m: float = 12.0


Tick = Callable[..., tuple[dynamics.State, AdaptiveMemory, Tensor]]


def _tick(
    controller: AdaptiveController,
    physics: Physics,
    response: dynamics.Response,
    state: dynamics.State,
    memory: AdaptiveMemory,
    target: Target,
    draws: Tensor,
) -> tuple[dynamics.State, AdaptiveMemory, Tensor]:
    """Sense, decide and move. The costs are (squared error, roughness, effort, recklessness) by vehicle.

    The error is from where the estimate puts the vehicle, since no pilot can know better.
    """
    sensed = sensors.sense(physics, state, draws[:4])
    command, next_memory = controller(memory, sensed, target, physics.max_thrust_mps2)
    change = (command - memory.commands[0]).square()
    motion = state.motion
    overspeed_mps = (rotation.length(motion.velocity_mps - target.velocity_mps) - 2.2).relu()
    costs = [
        (motion.position_m + state.estimate_errors[0] - target.position_m).square().sum(0),
        0.15 * change[0] + change[1] + change[2],
        motion.rates_radps[:2].square().sum(0),
        overspeed_mps.square() + 50 * (0.68 - motion.upright).relu().square(),
    ]
    state = dynamics.advance(physics, response, state, in_newtons(command, physics.nominal_mass_kg), draws[4, :2])
    state = sensors.wander(physics, state, draws[5:])
    return map_tensors(Tensor.contiguous, state), map_tensors(Tensor.contiguous, next_memory), torch.stack(costs)


def _fly_window(tick: Tick, fleet: Fleet, memory: AdaptiveMemory, ticks: int) -> tuple[AdaptiveMemory, Tensor]:
    simulator, costs = fleet.simulator, []
    for draws in simulator.draw_normal(ticks, 7, 3):
        simulator.state, memory, cost = tick(
            simulator.physics, simulator.response, simulator.state, memory, fleet.target(), draws
        )
        costs.append(cost)
    return memory, torch.stack(costs).mean(0)


def _loss(
    error_m: Tensor, roughness: Tensor, effort: Tensor, recklessness: Tensor, wander_m: Tensor, recipe: Recipe
) -> Tensor:
    """Concave in each cost, so that the few vehicles far from their targets neither dominate nor learn to lunge."""
    capped_m = recipe.far_m * (error_m / recipe.far_m).log1p()
    tracking = (1 + capped_m / recipe.near_m) ** recipe.error_power / recipe.error_power
    # Chasing an estimate's wander only shakes the vehicle, so effort costs more the more it wanders.
    effort_weight = recipe.effort_weight + recipe.effort_weight_per_wander_m * wander_m
    shaking = recipe.roughness_weight * (roughness + 1).sqrt() + effort_weight * (effort + 0.002).sqrt()
    return (tracking + shaking + 2 * (5 * recklessness).log1p()).mean()


def _restart(controller: AdaptiveController, fleet: Fleet, memory: AdaptiveMemory, ended: Tensor) -> AdaptiveMemory:
    vehicles = ended.nonzero()[:, 0]
    fleet.restart(vehicles)
    fresh = controller.start(fleet.simulator.sense(), fleet.target())
    fleet.simulator.state = map_tensors(_cut_history, fleet.simulator.state)
    return map_tensors(_cut_history, replace_vehicles(memory, vehicles, select_vehicles(fresh, vehicles)))


def _cut_history(tensor: Tensor) -> Tensor:
    """Keeps the gradient flag, so that a window's first tick needs no compiled graph of its own."""
    return tensor.detach().contiguous().requires_grad_(tensor.requires_grad)


def _optimisers(controller: AdaptiveController, recipe: Recipe) -> list[torch.optim.Optimizer]:
    head = controller.policy[-1].weight
    hidden = [weight for weight in controller.parameters() if weight.ndim == 2 and weight is not head]
    others = [weight for weight in controller.parameters() if weight.ndim != 2 or weight is head]
    return [
        torch.optim.Muon(hidden, lr=recipe.matrix_learning_rate, momentum=0.9, weight_decay=0.01),
        torch.optim.Adam(others, lr=recipe.learning_rate, betas=(0.9, 0.99)),
    ]


def train_by_backprop(
    controller: AdaptiveController,
    updates: int = UPDATES,
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    compiled: bool = False,
    recipe: Recipe = Recipe(),
    progress: Progress = silent,
) -> list[dict[str, float]]:
    """Train in place, and return the median tracking error of each update."""
    controller.to(device)
    fleet = Fleet(draw_lessons(recipe.lessons_per_kind, seed), size=recipe.vehicles, seed=seed, device=device)
    later_tick: Tick = torch.compile(_tick, dynamic=False) if compiled else _tick
    optimisers = _optimisers(controller, recipe)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda done: min((done + 1) / 20, 1.0, 1.4 * (1.01 - done / updates))
        )
        for optimiser in optimisers
    ]
    memory = controller.start(fleet.simulator.sense(), fleet.target())
    windows_per_flight = fleet.ticks // recipe.window_ticks
    curve, usual_norm = [], math.inf
    for update in range(updates):
        tick = partial(later_tick if update else _tick, controller)
        memory, (squared_m2, roughness, effort, recklessness) = _fly_window(tick, fleet, memory, recipe.window_ticks)
        error_m = (squared_m2 + 1e-6).sqrt()
        loss = _loss(error_m, roughness, effort, recklessness, fleet.simulator.physics.wander_m, recipe)
        controller.zero_grad()
        loss.backward()
        norm = float(torch.nn.utils.clip_grad_norm_(controller.parameters(), 1.5 * usual_norm if update else 1e9))
        if math.isfinite(norm):
            usual_norm = 0.9 * usual_norm + 0.1 * min(norm, 1.5 * usual_norm) if update else norm
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()

        state = fleet.simulator.state
        ended = (
            (state.tick + recipe.window_ticks > fleet.ticks) | ~(error_m < recipe.lost_m) | (state.motion.upright < 0)
        )
        if update < windows_per_flight:  # Stagger the flights, so that every window has some of each age.
            ended |= torch.arange(recipe.vehicles, device=device) % windows_per_flight == update
        memory = _restart(controller, fleet, memory, ended)
        steps = (update + 1) * recipe.vehicles * recipe.window_ticks
        curve.append({"steps": steps, "error_m": float(error_m.detach().median())})
        progress("training", update + 1, updates)
    controller.cpu()
    return curve
