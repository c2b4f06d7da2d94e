"""The pilot that users hold: NumPy in and out, with the safeguards that a control law alone lacks."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from homing.errors import InputError
from homing.flight.controller import Controller
from homing.flight.flat_law import FlatLaw
from homing.flight.governor import Governor, Reference, sample
from homing.flight.pilots.geometric import GeometricController
from homing.flight.pilots.models import load_model
from homing.flight.readings import POSITION, QUATERNION, VELOCITY, Clock, Reading, SlipFilter, StateError, read_state
from homing.flight.trajectory import TOUCHDOWN_SPEED_MPS, Array, as_point
from homing.flight.vehicle import GRAVITY_MPS2, MASS_KG, MAX_THRUST_N, TICK_S

Heading = float | Callable[[float], float]

THRUST_TO_WEIGHT_RANGE = (1.1, 20.0)
LONGEST_DELAY_S = 1.0
DIVERGED_M = 1.5
DIVERGED_MPS = 3.0
DIVERGED_TILT_DEG = 70.0
TOUCHDOWN_S = 0.2
FALLING_MPS = 0.4
NO_THRUST = [0.0, 0.0, 0.0, 0.0]

logger = logging.getLogger(__name__)


class Pilot:
    """Flies one vehicle. Call `follow` with where to go, then `step` with each state, at about 50 Hz.

    `handover` is None until tracking diverges and the classical pilot takes over; then it says when and why.
    `landed` is true while the vehicle rests on the ground with its thrust cut.
    """

    def __init__(
        self, controller: Controller, fallback: Controller, mass_kg: float, max_thrust_n: float, delay_s: float = TICK_S
    ) -> None:
        self.mass_kg, self.max_thrust_n = as_point([mass_kg, max_thrust_n], "mass and maximum thrust", 2).tolist()
        if not self.mass_kg > 0:
            raise InputError(f"mass_kg must be positive, not {mass_kg}.")
        max_thrust_mps2 = self.max_thrust_n / self.mass_kg
        lowest, highest = THRUST_TO_WEIGHT_RANGE
        if not lowest <= max_thrust_mps2 / GRAVITY_MPS2 <= highest:
            raise InputError(
                f"max_thrust_n must be {lowest:g} to {highest:g} times the weight of "
                f"{self.mass_kg * GRAVITY_MPS2:.3g} N, not {max_thrust_n} N."
            )
        (delay_s,) = as_point([delay_s], "delay", 1).tolist()
        if not 0 <= delay_s <= LONGEST_DELAY_S:
            raise InputError(f"delay_s must be from 0 to {LONGEST_DELAY_S:g}, not {delay_s}.")
        self._laws = [
            FlatLaw(law, self.mass_kg, self.max_thrust_n, delay_s).in_python() for law in (controller, fallback)
        ]
        self._acceleration_limit_mps2 = min(max(0.8 * (max_thrust_mps2 - GRAVITY_MPS2), 2.0), 8.0)
        self._reference: Reference | None = None
        self._heading_deg: Heading | None = None
        self.reset()

    @classmethod
    def load(
        cls,
        mass_kg: float = MASS_KG,
        max_thrust_n: float = MAX_THRUST_N,
        model: str | Path = "default",
        *,
        delay_s: float = TICK_S,
    ) -> Self:
        """`model` is default, observer, predictor, pd, ppo-latent or ppo-mlp, or a file from `homing train-pilot`.

        Only the predictor uses `delay_s`. The default pilot finds its delay in flight.
        """
        # The fallback keeps its cautious gains: the searched ones track better, but tolerate fewer airframes.
        return cls(load_model(model).controller, GeometricController(observer=True), mass_kg, max_thrust_n, delay_s)

    def reset(self) -> None:
        """Forget the flight so far: the clock, what was adapted, and any hand-over. The reference stays."""
        self.handover: str | None = None
        self.landed = False
        self._clock: Clock | None = None
        self._slip = SlipFilter()
        self._governor: Governor | None = None
        self._memory: list[float] | None = None
        self._own_course: Reference | None = None
        self._yaw_rad: float | None = None
        self._command = NO_THRUST
        self._pressing_s = 0.0

    def follow(self, reference: Reference, heading_deg: Heading | None = None) -> None:
        """`reference(t)` gives x, y, z, and is asked up to 0.5 s ahead. Until it is set, the pilot holds its position.

        `heading_deg` is clockwise from north (+y): a number, or a function of time. None keeps the present heading.
        """
        if not callable(reference):
            raise InputError("The reference must be a function of time, such as `lambda t: (0, 0, 1)`.")
        if heading_deg is not None and not callable(heading_deg):
            as_point([heading_deg], "heading", 1)
        self._reference, self._heading_deg = reference, heading_deg

    def land(self) -> None:
        """Sink straight down from here until the ground stops the vehicle, at whatever height that is."""
        if self._governor is None:
            if not self.landed:
                raise InputError("The pilot cannot land before its first step.")
            return
        start_s, start_m = self._last.time_s, self._last.state[POSITION]
        sinking_mps = np.array([0.0, 0.0, -1.5 * TOUCHDOWN_SPEED_MPS])
        self._reference, self._own_course = None, lambda time_s: start_m + sinking_mps * max(time_s - start_s, 0.0)

    def step(
        self, t: float, position: ArrayLike, velocity: ArrayLike, quaternion_wxyz: ArrayLike, body_rates: ArrayLike
    ) -> tuple[float, Array]:
        """Thrust in newtons, and roll, pitch and yaw rates in rad/s. Raises `StateError` on a bad or stale state."""
        reading = read_state(t, position, velocity, quaternion_wxyz, body_rates)
        if self._clock is None:
            self._clock, due = Clock(reading), [reading]
        else:
            due = self._clock.resample(reading)
        self._last = reading
        for tick in due:
            self._tick(self._slip.correct(tick))
        thrust_n, *rates_radps = self._command
        return min(thrust_n, self.max_thrust_n), np.array(rates_radps)

    def _tick(self, reading: Reading) -> None:
        time_s, state = reading
        if self._own_course is None:
            self._own_course = lambda _: state[POSITION]
        reference = self._reference or self._own_course
        self._yaw_rad = self._wanted_yaw_rad(reading)
        if self.landed:
            if sample(reference, time_s)[2] < state[2] and state[VELOCITY][2] > -FALLING_MPS:
                return
            self.landed = False

        if self._governor is None:
            self._governor = Governor(time_s, state[POSITION], state[VELOCITY], self._acceleration_limit_mps2)
            self._memory = None
        position_m, velocity_mps, preview_mps2 = self._governor.advance(time_s, reference)
        error_m = position_m - state[POSITION]
        # The vehicle is put at the origin, so that float32 keeps its precision far from home.
        sensed = [0.0, 0.0, 0.0, *state[3:].tolist()]
        target = [*error_m.tolist(), *velocity_mps.tolist(), *preview_mps2.ravel().tolist(), self._yaw_rad]
        command, self._memory = self._laws[self.handover is not None](sensed, target, self._memory)
        trouble = _find_trouble(state, error_m, velocity_mps - state[VELOCITY], command)
        if trouble and self.handover is None:
            self.handover = f"at {time_s:.2f} s, {trouble}"
            logger.warning("The pilot handed over to the classical controller %s.", self.handover)
            self._governor = None
            self._tick(reading)
            return
        if not math.isfinite(sum(command)):
            raise StateError(f"No finite command exists for the state at {time_s:.2f} s. Call reset().")
        self._command = command
        self._watch_for_touchdown(state, error_m)

    def _wanted_yaw_rad(self, reading: Reading) -> float:
        heading_deg = self._heading_deg
        if callable(heading_deg):
            (heading_deg,) = as_point([heading_deg(reading.time_s)], "heading", 1).tolist()
        if heading_deg is not None:
            return math.radians((90 - heading_deg) % 360)
        w, x, y, z = reading.state[QUATERNION].tolist()
        return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)) if self._yaw_rad is None else self._yaw_rad

    def _watch_for_touchdown(self, state: Array, error_m: Array) -> None:
        """Told to go lower, with little thrust, and yet not sinking: something is holding the vehicle up."""
        light = self._command[0] < 0.6 * self.mass_kg * GRAVITY_MPS2
        pressing = error_m[2] < -0.03 and light and abs(state[VELOCITY][2]) < 0.2
        self._pressing_s = self._pressing_s + TICK_S if pressing else 0.0
        if self._pressing_s >= TOUCHDOWN_S:
            self.landed, self._governor, self._command, self._pressing_s = True, None, NO_THRUST, 0.0


def _find_trouble(state: Array, error_m: Array, error_mps: Array, command: list[float]) -> str | None:
    _, x, y, _ = state[QUATERNION].tolist()
    if not math.isfinite(sum(command)):
        return "its command was not finite"
    if math.hypot(*error_m.tolist()) > DIVERGED_M:
        return f"the vehicle was more than {DIVERGED_M:g} m off course"
    if math.hypot(*error_mps.tolist()) > DIVERGED_MPS:
        return f"the vehicle was moving off course at more than {DIVERGED_MPS:g} m/s"
    if 1 - 2 * (x * x + y * y) < math.cos(math.radians(DIVERGED_TILT_DEG)):
        return f"the vehicle tilted by more than {DIVERGED_TILT_DEG:g}°"
    return None
