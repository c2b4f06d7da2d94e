"""The classical pilots: a geometric tracking controller, with or without a disturbance observer."""

from typing import NamedTuple

import torch
from torch import Tensor

from homing.flight import rotation
from homing.flight.controller import Controller, limit_command
from homing.flight.pilots import steering
from homing.flight.vehicle import GRAVITY_MPS2, TICK_S, Motion, Target

# The lowest value searched, a cautious one, and the highest.
GAINS = {
    "horizontal approach (1/s)": (0.3, 1.5, 15.0),
    "vertical approach (1/s)": (0.3, 2.0, 15.0),
    "horizontal damping (1/s)": (0.2, 2.0, 15.0),
    "vertical damping (1/s)": (0.2, 3.0, 20.0),
    "horizontal observer (1/s)": (0.1, 1.5, 30.0),
    "vertical observer (1/s)": (0.1, 2.0, 30.0),
    "attitude (1/s)": (1.0, 5.0, 25.0),
    "rate damping": (0.01, 0.2, 2.0),
    "feed-forward lead (s)": (0.01, 0.15, 0.48),
    "observer's thrust lag (s)": (0.021, 0.07, 0.3),
}
LARGEST_DISTURBANCE_MPS2 = 1.2 * GRAVITY_MPS2


class ObserverMemory(NamedTuple):
    velocity_mps: Tensor
    commanded_mps2: Tensor
    thrust_mps2: Tensor
    disturbance_mps2: Tensor


class GeometricController(Controller):
    """Feeds forward the nominal drag, and the reference's acceleration a little ahead of time."""

    gains: Tensor  # (gain, 1), or (gain, vehicle) to try many at once

    def __init__(self, *, observer: bool) -> None:
        super().__init__()
        self.observer = observer
        self.register_buffer("gains", torch.tensor([[cautious] for _, cautious, _ in GAINS.values()]))

    def start(self, sensed: Motion, target: Target) -> ObserverMemory:
        hover_mps2 = torch.full_like(target.yaw_rad, GRAVITY_MPS2)
        return ObserverMemory(sensed.velocity_mps, hover_mps2, hover_mps2, torch.zeros_like(sensed.velocity_mps))

    def forward(
        self, memory: ObserverMemory, sensed: Motion, target: Target, max_thrust_mps2: Tensor
    ) -> tuple[Tensor, ObserverMemory]:
        matrix = rotation.to_matrix(sensed.quaternion)
        disturbance_mps2 = self._observe(memory, sensed, matrix)
        command = self._steer(sensed, matrix, target, disturbance_mps2, max_thrust_mps2)
        # The observer expects each command to arrive one tick late, and then to pass through a lag.
        thrust_mps2 = memory.thrust_mps2.lerp(memory.commanded_mps2, TICK_S / self.gains[-1])
        return command, ObserverMemory(sensed.velocity_mps, command[0], thrust_mps2, disturbance_mps2)

    def _observe(self, memory: ObserverMemory, sensed: Motion, matrix: Tensor) -> Tensor:
        if not self.observer:
            return memory.disturbance_mps2
        measured_mps2 = (sensed.velocity_mps - memory.velocity_mps) / TICK_S
        expected_mps2 = memory.thrust_mps2 * matrix[:, 2] - steering.resistance_mps2(sensed.velocity_mps)
        steps = steering.per_axis(self.gains[4:6]) * TICK_S
        disturbance_mps2 = memory.disturbance_mps2.lerp(measured_mps2 - expected_mps2, steps)
        return rotation.shorten(disturbance_mps2, LARGEST_DISTURBANCE_MPS2)

    def _steer(
        self,
        motion: Motion,
        matrix: Tensor,
        target: Target,
        disturbance_mps2: Tensor,
        max_thrust_mps2: Tensor,
        delay_s: Tensor | float = 0.0,
    ) -> Tensor:
        approach, damping = map(steering.per_axis, self.gains[:4].split(2))
        attitude_per_s, rate_damping, lead_s, _ = self.gains[6:]
        error_m, error_mps = target.position_m - motion.position_m, target.velocity_mps - motion.velocity_mps
        planned_mps2 = steering.planned_acceleration_mps2(target, lead_s + delay_s)
        wanted_mps2 = planned_mps2 + steering.feedback_mps2(error_m, error_mps, approach, damping)
        wanted_mps2 = wanted_mps2 + steering.resistance_mps2(motion.velocity_mps) - disturbance_mps2
        wanted_b = rotation.to_body(matrix, steering.limit_thrust_vector(wanted_mps2, max_thrust_mps2))
        tilt_radps = attitude_per_s * steering.tilt_error_rad(wanted_b) - rate_damping * motion.rates_radps[:2]
        rates_radps = torch.cat([tilt_radps, steering.yaw_rate_radps(matrix, target.yaw_rad)])
        return limit_command(wanted_b[2], rates_radps, max_thrust_mps2)
