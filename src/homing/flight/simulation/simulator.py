"""A batch of simulated quadrotors, with its own random numbers."""

import torch
from torch import Tensor

from homing.errors import InputError
from homing.flight import rotation
from homing.flight.simulation import dynamics, sensors
from homing.flight.simulation.conditions import Physics
from homing.flight.vehicle import Motion, map_tensors


def hovering(position_m: Tensor, yaw_rad: Tensor) -> Motion:
    return Motion(position_m, torch.zeros_like(position_m), rotation.level(yaw_rad), torch.zeros_like(position_m))


def seeded(seed: int, device: torch.device | str = "cpu") -> torch.Generator:
    if not 0 <= seed < 2**63:
        raise InputError(f"A seed must be from 0 to 2^63 - 1, not {seed}.")
    return torch.Generator(device).manual_seed(seed)


class Simulator:
    """Runs on the device, and in the number format, of `start`. Gradients flow from the state to every command."""

    def __init__(self, physics: Physics, start: Motion, *, seed: int = 0, substeps: int = dynamics.SUBSTEPS) -> None:
        if not 1 <= substeps <= 1000:
            raise InputError(f"substeps must be from 1 to 1000, not {substeps}.")
        self.generator = seeded(seed, start.position_m.device)
        self.physics = map_tensors(lambda tensor: tensor.to(start.position_m), physics)
        self.response = dynamics.solve_response(self.physics, substeps)
        self.state = dynamics.start_state(self.physics, self.response, start, self.draw_normal(2))
        self.wanders = bool(physics.wander_m.any() or physics.jump_m.any())
        flaws = physics.noise_scale, physics.gyro_bias_radps, physics.vibration_radps
        self.noisy = self.wanders or any(flaw.any() for flaw in flaws)

    def step(self, command: Tensor, ground_m: Tensor | float = 0.0) -> None:
        """Advance 20 ms. `command` is (4, vehicle): thrust in newtons, then body rates in rad/s.

        `ground_m` is the height of the ground under each vehicle. It is zero where the vehicles start.
        """
        self.state = dynamics.advance(self.physics, self.response, self.state, command, self.draw_normal(2), ground_m)
        if self.wanders:
            self.state = sensors.wander(self.physics, self.state, self.draw_normal(2, 3))

    def sense(self) -> Motion:
        return sensors.sense(self.physics, self.state, self.draw_normal(4, 3)) if self.noisy else self.state.motion

    def draw_normal(self, *shape: int) -> Tensor:
        like = self.physics.mass_kg
        return torch.randn(*shape, len(like), generator=self.generator, device=like.device, dtype=like.dtype)
