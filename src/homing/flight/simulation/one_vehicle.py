"""The simulator for a single vehicle: the same dynamics and random numbers, traced into plain Python for speed."""

from typing import NamedTuple

from torch import Tensor

from homing.flight.readings import POSITION, QUATERNION, RATES, VELOCITY
from homing.flight.simulation import dynamics, sensors
from homing.flight.simulation.conditions import Physics
from homing.flight.simulation.scoring import judge_contact, may_touch_ground
from homing.flight.simulation.simulator import Simulator
from homing.flight.tracing.python import to_python
from homing.flight.tracing.tracer import trace
from homing.flight.trajectory import Array
from homing.flight.vehicle import Motion, flatten, unflatten


class Outcome(NamedTuple):
    position_m: list[float]
    impact_mps: float
    grounded: bool
    crashed: bool


class OneVehicle:
    def __init__(self, physics: Physics, start: Motion, seed: int = 0) -> None:
        self._simulator = simulator = Simulator(physics, start, seed=seed)
        self.first_thrust_n = float(simulator.state.thrust_n)
        self._state = flatten(simulator.state).tolist()

        def sense(state: Tensor, noise_draw: Tensor) -> list[Tensor]:
            return [flatten(sensors.sense(physics, unflatten(state, simulator.state), noise_draw.view(4, 3, 1)))]

        def step(
            state: Tensor, command: Tensor, gust_draw: Tensor, wander_draw: Tensor, ground: Tensor
        ) -> list[Tensor]:
            before, (ground_m, may_land) = unflatten(state, simulator.state), ground[:, None]
            now = dynamics.advance(physics, simulator.response, before, command[:, None], gust_draw[:, None], ground_m)
            if simulator.wanders:
                now = sensors.wander(physics, now, wander_draw.view(2, 3, 1))
            crashed, _ = judge_contact(now, now.motion.position_m, may_touch_ground(now, may_land))
            return [flatten(now), now.motion.position_m, flatten([now.impact_mps, now.grounded, crashed])]

        self._sense = to_python(trace(sense, [len(self._state), 12]))
        self._step = to_python(trace(step, [len(self._state), 4, 2, 6, 2]))

    def sense(self) -> tuple[list[float], list[float], list[float], list[float]]:
        """Position, velocity, quaternion and body rates."""
        (sensed,) = self._sense(self._state, self._draw_normal(12) if self._simulator.noisy else [0.0] * 12)
        return sensed[POSITION], sensed[VELOCITY], sensed[QUATERNION], sensed[RATES]

    def step(self, thrust_n: float, rates_radps: Array, ground_m: float = 0.0, *, may_land: bool = False) -> Outcome:
        """Advance 20 ms. Coming down on the ground is a crash unless the vehicle may land, and does so softly."""
        draws = self._draw_normal(2), self._draw_normal(6) if self._simulator.wanders else [0.0] * 6
        self._state, position_m, (impact_mps, grounded, crashed) = self._step(
            self._state, [thrust_n, *rates_radps.tolist()], *draws, [ground_m, may_land]
        )
        return Outcome(position_m, impact_mps, bool(grounded), bool(crashed))

    def _draw_normal(self, count: int) -> list[float]:
        return self._simulator.draw_normal(count).view(-1).tolist()
