"""A controller for one vehicle as a function of flat vectors, which is what `Pilot` runs and what is exported."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from homing.flight.controller import Controller, in_newtons
from homing.flight.tracing.python import FloatFunction, to_python
from homing.flight.tracing.tracer import UntraceableError, trace
from homing.flight.vehicle import PREVIEW_TICKS, TICK_S, Motion, Target, flatten, unflatten

SENSED_SIZES = (3, 3, 4, 3)
TARGET_SIZES = (3, 3, 3 * len(PREVIEW_TICKS), 1)


class FlatLaw:
    """From what is sensed, the target and the state, to the command in newtons and rad/s, and the next state.

    A flight's first state is all zeros. Each later one is a 1, and then the controller's memory.
    """

    def __init__(self, controller: Controller, mass_kg: float, max_thrust_n: float, delay_s: float = TICK_S) -> None:
        self._controller, self._mass_kg = controller, torch.tensor([mass_kg])
        self._max_thrust_mps2, self._delay_s = torch.tensor([max_thrust_n / mass_kg]), torch.tensor([delay_s])
        sensed, target = torch.zeros(sum(SENSED_SIZES)), torch.zeros(sum(TARGET_SIZES))
        self.sizes = len(sensed), len(target), 1 + len(flatten(controller.start(*_unpack(sensed, target))))

    def __call__(self, sensed_row: Tensor, target_row: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        sensed, target = _unpack(sensed_row, target_row)
        first = self._controller.tell_delay(self._controller.start(sensed, target), self._delay_s)
        memory = unflatten(state[1:] + (1 - state[0]) * flatten(first), first)
        command, memory = self._controller(memory, sensed, target, self._max_thrust_mps2)
        return in_newtons(command, self._mass_kg), torch.cat([torch.ones(1), flatten(memory)])

    def in_python(self) -> Callable[[Sequence[float], Sequence[float], Sequence[float] | None], list[list[float]]]:
        """The same on lists of floats, with None for the first state. It is far quicker, if it can be traced."""
        run: FloatFunction
        try:
            run = to_python(trace(self, self.sizes))
        except UntraceableError:
            run = self._run_in_pytorch
        first_state = [0.0] * self.sizes[-1]
        return lambda sensed, target, state: run(sensed, target, state or first_state)

    @torch.inference_mode()
    def _run_in_pytorch(self, *inputs: Sequence[float]) -> list[list[float]]:
        return [output.flatten().tolist() for output in self(*map(torch.tensor, inputs))]


def _unpack(sensed_row: Tensor, target_row: Tensor) -> tuple[Motion, Target]:
    """The vehicle is put at the origin, so that a law never sees how far from home it is."""
    position_m, *rest = sensed_row[:, None].split(SENSED_SIZES)
    wanted_m, velocity_mps, accelerations_mps2, yaw_rad = target_row[:, None].split(TARGET_SIZES)
    target = Target(wanted_m - position_m, velocity_mps, accelerations_mps2.view(-1, 3, 1), yaw_rad[0])
    return Motion(torch.zeros(3, 1), *rest), target
