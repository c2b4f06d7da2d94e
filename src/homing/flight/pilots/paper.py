"""The paper's two pilots: a PPO policy, and the same policy with a latent that each transition updates."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from homing.flight import rotation
from homing.flight.controller import Controller, limit_command
from homing.flight.pilots import steering
from homing.flight.vehicle import GRAVITY_MPS2, RATE_LAG_S, THRUST_LAG_S, TICK_S, Motion, Target

LATENT_SIZE = 32
STEP_SIZE = 0.1
HIDDEN_SIZE = 64
UPDATE_HIDDEN_SIZE = 106
FARTHEST_SUBGOAL_M = 1.0
# What each value is multiplied by, in the order of `observe` and `describe_transition`.
OBSERVATION_SCALES = (*[4.0] * 3, *[1.0] * 3, *[0.5] * 3, *[0.5] * 6, *[3.0] * 3, *[0.5] * 3, *[1.0] * 4)
TRANSITION_SCALES = (*[3.0] * 3, *[0.5] * 3, *[0.1] * 3, *[0.3] * 4, *[0.1] * 3, *[0.1] * 12)
ACTION_SCALES = (6.0, 3.0, 3.0, 1.0)
_RELU = partial(nn.ReLU, inplace=True)


class Trace(NamedTuple):
    """What a pilot keeps of the last tick."""

    motion: Motion
    actions: Tensor  # (age, channel, vehicle), newest first
    thrust_mps2: Tensor  # of the nominal vehicle


class PaperMemory(NamedTuple):
    latent: Tensor
    trace: Trace


def perceptron(inputs: int, outputs: int, activation: Callable[[], nn.Module] = _RELU) -> nn.Sequential:
    first, second = nn.Linear(inputs, HIDDEN_SIZE), nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE)
    return nn.Sequential(first, activation(), second, activation(), nn.Linear(HIDDEN_SIZE, outputs))


def observe(sensed: Motion, target: Target, last_action: Tensor) -> Tensor:
    """The state and the subgoal, in body axes: (25, vehicle)."""
    matrix = rotation.to_matrix(sensed.quaternion)
    subgoal_m = rotation.shorten(target.position_m - sensed.position_m, FARTHEST_SUBGOAL_M)
    vectors_w = [subgoal_m, target.velocity_mps - sensed.velocity_mps, sensed.velocity_mps]
    vectors_b = rotation.to_body(matrix, torch.stack([*vectors_w, *target.acceleration_mps2[[0, 2]]]))
    return torch.cat([vectors_b.flatten(0, 1), matrix[2] - steering.UP.to(matrix), sensed.rates_radps, last_action])


class PaperController(Controller):
    """With `latent`, `z ← (1 - α)·z + α·tanh f(transition)`. No gradient is taken in flight."""  # noqa: RUF002

    observation_scales: Tensor
    transition_scales: Tensor
    action_scales: Tensor

    def __init__(self, *, latent: bool) -> None:
        super().__init__()
        self.latent_size = LATENT_SIZE if latent else 0
        self.step_size = STEP_SIZE
        self.first_latent = torch.zeros(self.latent_size, 1)
        # Each has the activation with which it did better on validation conditions.
        self.policy = perceptron(len(OBSERVATION_SCALES) + self.latent_size, 4, nn.Tanh if latent else _RELU)
        if latent:
            hidden, last = (
                nn.Linear(len(TRANSITION_SCALES), UPDATE_HIDDEN_SIZE),
                nn.Linear(UPDATE_HIDDEN_SIZE, LATENT_SIZE),
            )
            self.update = nn.Sequential(hidden, nn.Tanh(), last, nn.Tanh())
            with torch.no_grad():  # The latent starts near zero, and with little say.
                hidden.bias.zero_()
                last.bias.zero_()
                self.policy.get_parameter("0.weight")[:, -LATENT_SIZE:] *= 0.1
        self.register_buffer("observation_scales", torch.tensor(OBSERVATION_SCALES)[:, None])
        self.register_buffer("transition_scales", torch.tensor(TRANSITION_SCALES)[:, None])
        self.register_buffer("action_scales", torch.tensor(ACTION_SCALES)[:, None])

    def start(self, sensed: Motion, target: Target) -> PaperMemory:
        zero = torch.zeros_like(target.yaw_rad)
        return PaperMemory(self.first_latent.to(zero) + zero, Trace(sensed, zero.repeat(3, 4, 1), zero + GRAVITY_MPS2))

    def forward(
        self, memory: PaperMemory, sensed: Motion, target: Target, max_thrust_mps2: Tensor
    ) -> tuple[Tensor, PaperMemory]:
        observation, _, latent = self.perceive(memory, sensed, target)
        action = self.policy(torch.cat([observation, latent]).T).T
        return self.act(PaperMemory(latent, memory.trace), sensed, action, max_thrust_mps2)

    def perceive(self, memory: PaperMemory, sensed: Motion, target: Target) -> tuple[Tensor, Tensor, Tensor]:
        """The scaled observation and transition, and the updated latent. Without a latent, the last two are empty."""
        observation = observe(sensed, target, memory.trace.actions[0]) * self.observation_scales
        if not self.latent_size:
            return observation, memory.latent, memory.latent
        transition = self.describe_transition(memory.trace, sensed) * self.transition_scales
        return observation, transition, memory.latent.lerp(self.update(transition.T).T, self.step_size)

    def act(
        self, memory: PaperMemory, sensed: Motion, action: Tensor, max_thrust_mps2: Tensor
    ) -> tuple[Tensor, PaperMemory]:
        wanted = action * self.action_scales
        command = limit_command(wanted[0] + GRAVITY_MPS2, wanted[1:], max_thrust_mps2)
        action = torch.cat([command[:1] - GRAVITY_MPS2, command[1:]]) / self.action_scales
        trace = memory.trace
        thrust_mps2 = trace.thrust_mps2.lerp(self._last_thrust_mps2(trace), 1 - math.exp(-TICK_S / THRUST_LAG_S))
        return command, PaperMemory(
            memory.latent, Trace(sensed, torch.cat([action[None], trace.actions[:-1]]), thrust_mps2)
        )

    def describe_transition(self, trace: Trace, sensed: Motion) -> Tensor:
        """The observed changes less the nominal model's, then the state and the last three actions: (28, vehicle)."""
        before = trace.motion
        matrix = (rotation.to_matrix(before.quaternion) + rotation.to_matrix(sensed.quaternion)) / 2
        start_share = THRUST_LAG_S / TICK_S * (1 - math.exp(-TICK_S / THRUST_LAG_S))
        thrust_mps2 = self._last_thrust_mps2(trace).lerp(trace.thrust_mps2, start_share)
        expected_mps2 = thrust_mps2 * matrix[:, 2] - steering.resistance_mps2(sensed.velocity_mps)
        unexplained_mps2 = (sensed.velocity_mps - before.velocity_mps) / TICK_S - expected_mps2
        wanted_radps = trace.actions[0, 1:] * self.action_scales[1:]
        expected_radps = before.rates_radps.lerp(wanted_radps, 1 - math.exp(-TICK_S / RATE_LAG_S))
        unexplained_b, velocity_b = rotation.to_body(matrix, torch.stack([unexplained_mps2, sensed.velocity_mps]))
        state = [
            velocity_b,
            matrix[2] - steering.UP.to(matrix),
            thrust_mps2[None] / GRAVITY_MPS2 - 1,
            sensed.rates_radps,
        ]
        return torch.cat([unexplained_b, sensed.rates_radps - expected_radps, *state, trace.actions.flatten(0, 1)])

    def _last_thrust_mps2(self, trace: Trace) -> Tensor:
        return GRAVITY_MPS2 + trace.actions[0, 0] * self.action_scales[0]
