"""Takes control, flies a course, and gives control back whatever happens."""

import gc
import logging
import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from homing.errors import HomingError
from homing.flight.mavlink.autopilots import Mode
from homing.flight.mavlink.conversions import State, setpoint
from homing.flight.mavlink.course import Course
from homing.flight.mavlink.link import SILENCE_S
from homing.flight.mavlink.port import LinkError
from homing.flight.mavlink.preflight import Vehicle
from homing.flight.mission import SETTLING_S, Flight
from homing.flight.pilot import Pilot
from homing.flight.trajectory import Array
from homing.flight.vehicle import TICK_S

STALE_S = 0.25
SLOWEST_STATE_HZ = 25
CONFIRMATION_S = 1.5
STRAYED_M = 0.5
STRAYED_DEG = 15.0
# ArduPilot keeps its motors still for 2 s after arming, and PX4 spools them up for 1 s.
SPOOLING_S = 3.0
IDLE_SHARE = 0.3  # of the hover throttle. Below it, the motors have too little left to steer with.
DRIFT_FADE_S = 2.0
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP")]
NO_ROTATION = np.zeros(3)


@dataclass(frozen=True)
class Outcome:
    cause: str | None  # why the flight was cut short
    mode: str | None  # where a heartbeat showed the autopilot afterwards; None if it may still wait for setpoints
    flight: Flight | None


class _YieldedError(LinkError):
    """Someone else has the vehicle, and it must not be touched again."""


def fly_over_link(vehicle: Vehicle, course: Course, pilot: Pilot, *, may_arm: bool = False) -> Outcome:
    """Call it from the main thread, which gets the signals."""
    if not (vehicle.link.is_armed or may_arm):
        raise LinkError("The vehicle is disarmed. Arm it yourself, or add --arm.")
    with _undisturbed() as signals:
        return _Controls(vehicle, course, pilot, signals).run()


@contextmanager
def _undisturbed() -> Iterator[list[str]]:
    """Signals are only noted, so that none, however often it comes, cuts a hand-back short."""
    noted: list[str] = []
    gc.freeze()  # Collecting all of PyTorch's objects would take several ticks.
    logging.disable()  # A paused terminal would block the loop.
    handlers = {each: signal.signal(each, lambda *_, name=each.name: noted.append(name)) for each in STOP_SIGNALS}
    try:
        yield noted
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        logging.disable(logging.NOTSET)
        gc.unfreeze()


class _Controls:
    def __init__(self, vehicle: Vehicle, course: Course, pilot: Pilot, signals: list[str]) -> None:
        self._vehicle, self._course, self._pilot, self._signals = vehicle, course, pilot, signals
        self._link, self._autopilot = vehicle.link, vehicle.link.autopilot
        self._state = vehicle.start
        self._allowed_modes = {vehicle.mode}
        self._has_asked = False
        self._was_armed = vehicle.link.is_armed
        self._idle_throttle = IDLE_SHARE * vehicle.thrust.hover_throttle
        self._ground_throttle = 0.0 if vehicle.is_on_ground else None  # None from lift-off on
        self._start_s = math.inf
        self._log: list[tuple[float, ...]] = []

    def run(self) -> Outcome:
        hold, land, cause = self._autopilot.hold, self._autopilot.land, None
        try:
            self._take_control()
            self._fly()
        except _YieldedError as error:
            return Outcome(str(error), self._autopilot.mode_name(self._link.mode), self._flight())
        except HomingError as error:
            cause = str(error)
        except BaseException as error:
            cause = f"Homing failed with {error!r}."
        should_land = self._ground_throttle is not None or (self._course.ends_in_landing and cause is None)
        mode = self._hand_back((land, hold) if should_land else (hold, land))
        if cause is None and mode != (wanted := (land if should_land else hold).name):
            cause = f"The plan was flown, but {wanted} was not confirmed."
        return Outcome(cause, mode, self._flight())

    def _take_control(self) -> None:
        link, control, start = self._link, self._autopilot.control, self._vehicle.start
        self._pilot.follow(lambda _: start.position_m, start.heading_deg)
        self._pilot.reset()
        link.keep_up(1.2 * SILENCE_S)  # Catch up with the vehicle, which went unheard while the command was read.
        link.keep_up(self._autopilot.priming_s, doing=self._tick)
        self._watch()
        now = State.latest(link, self._vehicle.home_m)
        turned_deg = abs((now.heading_deg - start.heading_deg + 180) % 360 - 180)
        if not (math.dist(now.position_m, start.position_m) <= STRAYED_M and turned_deg <= STRAYED_DEG):
            raise LinkError("The vehicle has moved since the plan was made.")
        self._pilot.reset()  # It has been steering to no effect.
        self._has_asked, link.warning = True, None
        self._allowed_modes.add(control.number)
        self._insist(partial(link.ask_for, control), lambda: link.mode == control.number, f"enter {control.name}")
        self._allowed_modes = {control.number}
        if self._vehicle.is_on_ground:
            self._insist(partial(link.command, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1), lambda: link.is_armed, "arm")
            self._ground_throttle = self._idle_throttle
            link.keep_up(SPOOLING_S, doing=self._tick)

    def _insist(self, asking: Callable[[], None], until: Callable[[], bool], action: str) -> None:
        if not self._link.keep_up(CONFIRMATION_S, until, asking=asking, doing=self._tick):
            said = f" It said {self._link.warning!r}." if self._link.warning else ""
            raise LinkError(f"{self._autopilot.name} did not {action}.{said}")

    def _fly(self) -> None:
        course, self._state = self._course, State.latest(self._link, self._vehicle.home_m)
        self._start_s = start_s = self._state.time_s
        # The estimate has drifted since the plan was made. Closing that gap on the ground would tip the vehicle over.
        drift_m = self._state.position_m - course.trajectory(0.0)

        def reference(time_s: float) -> Array:
            return course.trajectory(time_s - start_s) + drift_m * math.exp(-max(time_s - start_s, 0) / DRIFT_FADE_S)

        self._pilot.follow(reference, lambda time_s: course.heading_deg(time_s - start_s))
        self._ground_throttle = None
        self._link.keep_up(course.trajectory.duration_s + SETTLING_S, doing=self._tick)

    def _tick(self) -> None:
        """Answer a new state with one setpoint. With no new state, nothing is sent."""
        self._link.update()
        self._watch()
        state = State.latest(self._link, self._vehicle.home_m)
        if state.time_s == self._state.time_s:
            return
        self._state = state
        east_m, north_m, up_m = state.position_m.tolist()
        if breach := self._course.fence.breach((east_m, north_m, max(up_m, 0.0))):
            raise LinkError(f"The vehicle is {breach}.")
        self._send(*(self._steer(state) if self._ground_throttle is None else (self._ground_throttle, NO_ROTATION)))

    def _watch(self) -> None:
        link = self._link
        if link.mode not in self._allowed_modes:
            raise _YieldedError("The operator or a failsafe changed the mode.")
        if self._was_armed and not link.is_armed:
            raise _YieldedError("The vehicle was disarmed.")
        self._was_armed = link.is_armed
        if self._signals:
            raise LinkError(f"Stopped by {self._signals[0].replace('SIGINT', 'Ctrl-C')}.")
        if link.is_silent or math.isinf(age_s := link.state_age_s()):
            raise LinkError(f"{self._autopilot.name} has not answered for {SILENCE_S:g} s.")
        if age_s > STALE_S:
            raise LinkError(f"The state is stale: {1000 * age_s:.0f} ms old.")
        if link.state_rate_hz(1.0) < SLOWEST_STATE_HZ:
            raise LinkError(f"The state arrives at less than {SLOWEST_STATE_HZ} Hz.")
        if link.latest["HEARTBEAT"].system_status >= mavlink.MAV_STATE_CRITICAL:
            raise LinkError(f"{self._autopilot.name} reports a failsafe or a fault.")

    def _steer(self, state: State) -> tuple[float, Array]:
        thrust_n, rates_radps = self._pilot.step(*state)
        if self._pilot.handover:
            raise LinkError(f"The pilot lost track: {self._pilot.handover.partition(', ')[2]}.")
        if self._pilot.landed:
            raise LinkError("The vehicle does not sink when told to. It has met something, or its thrust is misjudged.")
        if state.time_s >= self._start_s:
            self._log.append((state.time_s - self._start_s, *state.position_m, thrust_n))
        return max(self._vehicle.thrust.throttle(thrust_n, state.upright), self._idle_throttle), rates_radps

    def _send(self, throttle: float, rates_radps: Array) -> None:
        self._link.port.send(setpoint(self._link, self._state.time_s, throttle, rates_radps))

    def _hand_back(self, choices: tuple[Mode, Mode]) -> str | None:
        link, control = self._link, self._autopilot.control.number
        if self._has_asked:
            if link.mode in self._allowed_modes:
                # Either autopilot keeps to the last rates until it changes mode, which could roll the vehicle over.
                throttle = self._vehicle.thrust.hover_throttle if self._ground_throttle is None else 0.0
                with suppress(Exception):  # Sending may be the very thing that failed.
                    self._send(throttle, NO_ROTATION)
            link.refresh_mode()  # The operator may have been quicker.
            if self._allowed_modes != {control}:  # The request for control may yet be granted.
                link.keep_up(CONFIRMATION_S, lambda: link.mode == control)
            for mode in choices:
                link.refused.clear()
                link.keep_up(
                    CONFIRMATION_S,
                    lambda: link.mode != control or mavlink.MAV_CMD_DO_SET_MODE in link.refused,
                    asking=partial(link.ask_for, mode),
                )
            if not link.keep_up(CONFIRMATION_S, lambda: link.mode != control) or link.is_silent:
                return None
        return self._autopilot.mode_name(link.mode)

    def _flight(self) -> Flight | None:
        if not self._log:
            return None
        logged_s, *series = np.transpose(self._log)
        times_s = np.arange(0, logged_s[-1], TICK_S)
        *position_m, thrusts_n = (np.interp(times_s, logged_s, values) for values in series)
        reference_m = np.array([self._course.trajectory(time_s) for time_s in times_s])
        return Flight(reference_m, np.transpose(position_m), thrusts_n, False, None, None, None)
