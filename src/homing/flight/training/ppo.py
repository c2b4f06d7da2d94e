"""Proximal policy optimisation for the paper's pilots. The latent's update is trained end to end with the policy."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from homing.flight.controller import in_newtons
from homing.flight.pilots.paper import OBSERVATION_SCALES, PaperController, PaperMemory, perceptron
from homing.flight.rotation import length
from homing.flight.simulation.episodes import Fleet, replace_vehicles, select_vehicles
from homing.flight.simulation.rewards import step_with_reward
from homing.flight.simulation.suites import PAPER_TRAINING
from homing.flight.simulation.tasks import TASKS, draw_episodes
from homing.hardware import mixed_precision
from homing.progress import Progress, silent

STEPS = 12_000_000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    vehicles: int = 2048
    rollout_ticks: int = 32
    epochs: int = 4
    minibatches: int = 16
    learning_rate: float = 2e-3
    discount: float = 0.98
    trace_decay: float = 0.9
    clip: float = 0.2
    value_weight: float = 0.5
    first_deviation: float = 0.4
    episodes_per_task: int = 1000


class Rollout(NamedTuple):
    """Each field is (vehicle, tick, ...), so that a minibatch of whole vehicles is one gather."""

    observations: Tensor
    transitions: Tensor
    first_latents: Tensor  # (vehicle, value): before the first tick
    episode_numbers: Tensor  # how many episodes the vehicle had ended in this rollout
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


class Learner(nn.Module):
    """A pilot with what only training needs: a critic, and noise to explore with."""

    def __init__(self, controller: PaperController, recipe: Recipe) -> None:
        super().__init__()
        self.controller, self.recipe = controller, recipe
        self.critic = perceptron(len(OBSERVATION_SCALES) + controller.latent_size, 1)
        self.log_deviation = nn.Parameter(torch.full((4,), math.log(recipe.first_deviation)))
        with torch.no_grad():
            for parameter in controller.policy[-1].parameters():
                parameter.mul_(0.01)

    def replay_latents(self, rollout: Rollout) -> Tensor:
        """Every tick's latent in one product, which is possible because the update is linear in the latent."""
        step_size, numbers = self.controller.step_size, rollout.episode_numbers
        ticks = torch.arange(numbers.shape[1], device=numbers.device)
        decay = (step_size * (1 - step_size) ** (ticks[:, None] - ticks)).tril()
        weights = decay * (numbers[:, :, None] == numbers[:, None])
        carried = ((1 - step_size) ** (ticks + 1) * (numbers == 0))[:, :, None] * rollout.first_latents[:, None]
        return torch.baddbmm(carried, weights, self.controller.update(rollout.transitions))

    def loss(self, rollout: Rollout) -> Tensor:
        with mixed_precision(rollout.actions.device):
            inputs = rollout.observations
            if self.controller.latent_size:
                latents = self.replay_latents(rollout)
                inputs = torch.cat([inputs.to(latents), latents], dim=-1)
            inputs = inputs.flatten(0, 1)  # With three dimensions, an in-place activation copies its whole gradient.
            means, values = self.controller.policy(inputs), self.critic(inputs.detach())
        deviations = (rollout.actions - means.view_as(rollout.actions)) * (-self.log_deviation).exp()
        ratios = (self.log_probability(deviations) - rollout.log_probabilities).exp()
        advantages = (rollout.advantages - rollout.advantages.mean()) / (rollout.advantages.std() + 1e-8)
        clipped = ratios.clamp(1 - self.recipe.clip, 1 + self.recipe.clip)
        surrogate = torch.minimum(ratios * advantages, clipped * advantages).mean()
        value_loss = nn.functional.huber_loss(values.view_as(rollout.returns).float(), rollout.returns)
        return self.recipe.value_weight * value_loss - surrogate

    def log_probability(self, deviations: Tensor) -> Tensor:
        """Up to a constant, which cancels in PPO's ratio."""
        return -0.5 * deviations.square().sum(-1) - self.log_deviation.sum()


@torch.no_grad()
def collect(learner: Learner, fleet: Fleet, memory: PaperMemory) -> tuple[Rollout, PaperMemory, dict[str, float]]:
    controller, recipe, simulator = learner.controller, learner.recipe, fleet.simulator
    first_latents, target, rows = memory.latent.T.contiguous(), fleet.target(), []
    noises = simulator.draw_normal(recipe.rollout_ticks, 4).mT
    for noise in noises:
        sensed = simulator.sense()
        observation, transition, latent = controller.perceive(memory, sensed, target)
        inputs = torch.cat([observation, latent]).T
        action = controller.policy(inputs) + noise * learner.log_deviation.exp()
        memory = PaperMemory(latent, memory.trace)
        command, memory = controller.act(memory, sensed, action.T, simulator.physics.max_thrust_mps2)
        outcome = step_with_reward(fleet, in_newtons(command, simulator.physics.nominal_mass_kg))
        value, ended, target = learner.critic(inputs)[:, 0], outcome.terminated | outcome.timed_out, outcome.target
        # A time-out is no end for the vehicle, so it keeps the value of flying on.
        reward = outcome.reward + recipe.discount * value * outcome.timed_out
        rows.append((observation.T, transition.T, action, value, reward, ended))
        if len(vehicles := ended.nonzero()[:, 0]):
            fleet.restart(vehicles)
            target = fleet.target()
            fresh = controller.start(select_vehicles(simulator.sense(), vehicles), select_vehicles(target, vehicles))
            memory = replace_vehicles(memory, vehicles, fresh)

    observations, transitions, actions, values, rewards, ends = (torch.stack(row, 1) for row in zip(*rows, strict=True))
    observation, _, latent = controller.perceive(memory, simulator.sense(), target)
    advantages = estimate_advantages(rewards, values, learner.critic(torch.cat([observation, latent]).T), ends, recipe)
    numbers = ends.cumsum(1) - ends.long()
    log_probabilities = learner.log_probability(noises).T.contiguous()
    rollout = Rollout(
        observations, transitions, first_latents, numbers, actions, log_probabilities, advantages, advantages + values
    )
    error_m = length(simulator.state.motion.position_m - target.position_m).median()
    return rollout, memory, {"reward": float(rewards.mean()), "error_m": float(error_m)}


def estimate_advantages(rewards: Tensor, values: Tensor, last_values: Tensor, ends: Tensor, recipe: Recipe) -> Tensor:
    """Generalised advantage estimation over (vehicle, tick)."""
    discounts = recipe.discount * ~ends
    advantages = rewards + discounts * torch.cat([values[:, 1:], last_values], dim=1) - values
    for tick in reversed(range(rewards.shape[1] - 1)):
        advantages[:, tick] += recipe.trace_decay * discounts[:, tick] * advantages[:, tick + 1]
    return advantages


def train_by_ppo(
    controller: PaperController,
    steps: int = STEPS,
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    recipe: Recipe = Recipe(),
    progress: Progress = silent,
) -> list[dict[str, float]]:
    """Train in place on all five tasks, and return each rollout's mean reward and median error."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed + 1)
        learner = Learner(controller, recipe).to(device)
    episodes = draw_episodes(list(TASKS.values()), [PAPER_TRAINING], recipe.episodes_per_task, seed)
    fleet = Fleet(episodes, size=recipe.vehicles, seed=seed, device=device)
    memory = controller.start(fleet.simulator.sense(), fleet.target())
    optimiser = torch.optim.Adam(learner.parameters(), lr=recipe.learning_rate, eps=1e-5, fused=True)
    rollouts = math.ceil(steps / (recipe.vehicles * recipe.rollout_ticks))
    curve = []
    for done in range(rollouts):
        rollout, memory, summary = collect(learner, fleet, memory)
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * (1 - done / rollouts)
        for _ in range(recipe.epochs):
            order = torch.randperm(recipe.vehicles, generator=fleet.simulator.generator, device=device)
            for vehicles in order.chunk(recipe.minibatches):
                optimiser.zero_grad()
                learner.loss(Rollout(*(field.index_select(0, vehicles) for field in rollout))).backward()
                nn.utils.clip_grad_norm_(learner.parameters(), 1.0, foreach=True)
                optimiser.step()
        curve.append({"steps": (done + 1) * recipe.vehicles * recipe.rollout_ticks, **summary})
        progress("training", done + 1, rollouts)
    controller.cpu()
    return curve
