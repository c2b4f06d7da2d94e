"""Takes control, flies a course, and gives control back whatever happens."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.errors import HomingError
from homing.flight.mavlink.authority import CONFIRMATION_S, Authority, YieldedError, undisturbed
from homing.flight.mavlink.autopilots import PX4
from homing.flight.mavlink.conversions import State, position_setpoint
from homing.flight.mavlink.course import Course
from homing.flight.mavlink.health import LowBatteryError, check_continuity, check_health
from homing.flight.mavlink.link import SILENCE_S
from homing.flight.mavlink.port import LinkError, Message
from homing.flight.mavlink.preflight import Vehicle
from homing.flight.mavlink.reference import Reference
from homing.flight.mavlink.steering import Steering
from homing.flight.record import Flight
from homing.flight.trajectory import Array
from homing.flight.vehicle import TICK_S

STRAYED_M, STRAYED_DEG = 1.5, 15.0
MOST_TILT_DEG = 55.0
ARRIVED_M, ARRIVED_HEIGHT_M, ARRIVED_MPS = 0.5, 0.3, 0.8  # A hovering PX4 may report 0.5 m/s.
SETTLING_S, LONGEST_SETTLING_S = 1.0, 10.0
LONGEST_LIFT_OFF_S = 20.0
LONGEST_TOUCHDOWN_S, SLOWEST_LANDING_MPS = 20.0, 0.2
PAD_RADIUS_M = 1.5  # On a wandering GPS, PX4's own landing ends up to a metre away.
PRESSED_DOWN_M = np.array([0.0, 0.0, -1.0])  # PX4 takes off as soon as a setpoint is above its estimate.


@dataclass(frozen=True)
class Outcome:
    """How a flight ended. It was flown as planned only if there is no `cause`."""

    cause: str | None
    mode: str | None  # where a heartbeat showed the autopilot afterwards; None if it may still wait for setpoints
    flight: Flight | None  # from the hover at the start to that at the end
    start_s: float | None  # of `flight`, on the autopilot's clock
    landing_miss_m: float | None  # from the planned place, if the plan's landing was seen


def fly_over_link(vehicle: Vehicle, course: Course, steering: Steering, *, may_arm: bool = False) -> Outcome:
    """Call it from the main thread, which gets the signals."""
    steering.check(vehicle)
    check_armed(vehicle, may_arm)
    with undisturbed() as signals:
        return _Sortie(vehicle, course, steering, signals).run()


def check_armed(vehicle: Vehicle, may_arm: bool) -> None:
    """Nothing is armed without being told to."""
    if not (vehicle.link.is_armed or may_arm):
        raise LinkError("The vehicle is disarmed. Arm it yourself, or add --arm.")


class _Sortie:
    def __init__(self, vehicle: Vehicle, course: Course, steering: Steering, signals: list[str]) -> None:
        self._vehicle, self._course, self._steering, self._signals = vehicle, course, steering, signals
        self._link, self._autopilot = vehicle.link, vehicle.link.autopilot
        self._authority = Authority(vehicle.link, vehicle.mode, self._tick)
        self._state = vehicle.start
        self._steer: Callable[[State], Message | None] = self._stand_by
        self._reference: Reference | None = None
        self._landing_miss_m: float | None = None
        self._log: list[tuple[float, ...]] = []

    def run(self) -> Outcome:
        hold, land, cause = self._autopilot.hold, self._autopilot.land, None
        should_land = self._vehicle.is_on_ground
        try:
            with self._authority.guarded(self._steering.needs.stale_s):
                self._take_control()
                if self._vehicle.is_on_ground:
                    self._lift_off()
                should_land = False
                self._fly()
            should_land = self._course.ends_in_landing
        except YieldedError as error:
            return self._outcome(str(error), self._autopilot.mode_name(self._link.mode))
        except HomingError as error:
            cause, should_land = str(error), should_land or isinstance(error, LowBatteryError)
        except BaseException as error:
            cause = f"Homing failed with {error!r}."
        wanted, other = (land, hold) if should_land else (hold, land)
        mode = self._authority.hand_back(wanted, other)
        if cause is None and mode != wanted.name:
            cause = f"The plan was flown, but {wanted.name} was not confirmed."
        elif mode == wanted.name == land.name:
            self._await_landing()
            cause, mode = cause or self._judge_landing(), self._autopilot.mode_name(self._link.mode)
        return self._outcome(cause, mode)

    def _take_control(self) -> None:
        link, start = self._link, self._vehicle.start
        link.keep_up(1.2 * SILENCE_S)  # Catch up with the vehicle, which went unheard while the plan was read.
        self._watch()
        self._state = now = State.latest(link, self._vehicle.home_m)
        has_strayed = not math.dist(now.position_m, start.position_m) <= STRAYED_M
        if has_strayed or now.turned_from_deg(start.heading_deg) > STRAYED_DEG:
            raise LinkError("The vehicle has moved since the plan was made.")
        if (link.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND) != self._vehicle.is_on_ground:
            raise LinkError("The vehicle has taken off or landed since the plan was made.")
        link.keep_up(self._autopilot.priming_s, doing=self._tick)
        self._authority.take()

    def _stand_by(self, state: State) -> Message | None:
        if self._autopilot is not PX4:
            return None  # Guided holds by itself, and a setpoint would end its take-off.
        return self._go_to(state.position_m + PRESSED_DOWN_M * self._vehicle.is_on_ground, state)

    def _go_to(self, position_m: Array, state: State) -> Message:
        vehicle = self._vehicle
        return position_setpoint(
            self._link, state.time_s, (position_m + vehicle.home_m)[None], vehicle.start.heading_deg
        )

    def _lift_off(self) -> None:
        """It is left to the autopilot, which knows when its motors are up to speed and its feet are off the ground."""
        link, insist = self._link, self._authority.insist
        insist(partial(link.command, mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1), lambda: link.is_armed, "arm")
        rise_m = self._course.trajectory(0.0)[2] - self._course.plan.start[2]
        hover_m = self._state.position_m + np.array([0.0, 0.0, rise_m])

        def is_accepted() -> bool:
            return (
                mavlink.MAV_CMD_NAV_TAKEOFF in link.accepted or link.landed_state != mavlink.MAV_LANDED_STATE_ON_GROUND
            )

        if self._autopilot is PX4:
            self._steer = partial(self._go_to, hover_m)
        else:
            link.accepted.clear()
            insist(partial(link.command, mavlink.MAV_CMD_NAV_TAKEOFF, *[0] * 6, rise_m), is_accepted, "take off")
        if not link.keep_up(
            LONGEST_LIFT_OFF_S,
            lambda: link.landed_state == mavlink.MAV_LANDED_STATE_IN_AIR and self._is_at(hover_m, STRAYED_M),
            doing=self._tick,
        ):
            raise LinkError(f"The vehicle did not lift off to a hover in {LONGEST_LIFT_OFF_S:g} s.")
        link.keep_up(SETTLING_S, doing=self._tick)

    def _is_at(self, position_m: Array, radius_m: float = ARRIVED_M) -> bool:
        *level_m, up_m = self._state.position_m - position_m
        is_near = math.hypot(*level_m) <= radius_m and abs(up_m) <= ARRIVED_HEIGHT_M
        return is_near and math.hypot(*self._state.velocity_mps) <= ARRIVED_MPS

    def _fly(self) -> None:
        """Until the autopilot's own clock has passed the end, and the vehicle is there."""
        self._reference = reference = Reference(self._course, self._state)
        end_m, end_deg = reference(reference.end_s), reference.heading_deg(reference.end_s)
        self._steer = self._steering.follow(self._vehicle, reference, self._state)
        while self._state.time_s < reference.end_s + SETTLING_S:
            self._tick()
        while not (self._is_at(end_m) and self._state.turned_from_deg(end_deg) <= STRAYED_DEG):
            if self._state.time_s > reference.end_s + LONGEST_SETTLING_S:
                miss_m = math.dist(self._state.position_m, end_m)
                raise LinkError(f"The vehicle did not come to rest as planned, and ended {miss_m:.1f} m away.")
            self._tick()

    def _tick(self) -> None:
        """Answer a new state with one setpoint. With no new state, nothing is sent."""
        self._link.update()
        self._watch()
        before, state = self._state, State.latest(self._link, self._vehicle.home_m)
        if state.time_s == before.time_s:
            return
        self._state = state
        if (gap_s := state.time_s - before.time_s) > self._steering.needs.stale_s:
            raise LinkError(f"The state is stale: none was read for {1000 * gap_s:.0f} ms.")
        check_continuity(before, state)
        east_m, north_m, up_m = state.position_m.tolist()
        if breach := self._course.fence.breach((east_m, north_m, max(up_m, 0.0))):
            raise LinkError(f"The vehicle is {breach}.")
        if not state.upright >= math.cos(math.radians(MOST_TILT_DEG)):
            raise LinkError(f"The vehicle tilted by more than {MOST_TILT_DEG:g}°.")
        if self._reference:
            self._log.append((state.time_s, east_m, north_m, up_m))
            if math.dist(state.position_m, self._reference(state.time_s)) > (limit_m := self._steering.off_course_m):
                raise LinkError(f"The vehicle is more than {limit_m:g} m off course.")
        if setpoint := self._steer(state):
            self._link.port.send(setpoint)

    def _watch(self) -> None:
        link, needs = self._link, self._steering.needs
        self._authority.check()
        if self._signals:
            raise LinkError(f"Stopped by {self._signals[0].replace('SIGINT', 'Ctrl-C')}.")
        if link.is_silent or math.isinf(age_s := link.state_age_s()):
            raise LinkError(f"{self._autopilot.name} has not answered for {SILENCE_S:g} s.")
        if age_s > needs.stale_s:
            raise LinkError(f"The state is stale: {1000 * age_s:.0f} ms old.")
        if link.state_rate_hz(1.0) < needs.least_rate_hz / 2:
            raise LinkError(f"The state arrives at less than {needs.least_rate_hz / 2:g} Hz.")
        check_health(link, self._vehicle.least_battery_percent)

    def _await_landing(self) -> None:
        link, autopilot, pad_m = self._link, self._autopilot, self._course.plan.steps[-1].target
        link.keep_up(
            LONGEST_TOUCHDOWN_S + abs(self._state.position_m[2] - pad_m[2]) / SLOWEST_LANDING_MPS,
            lambda: not link.is_armed or link.mode != autopilot.land.number or link.is_silent or self._signals,
        )
        if autopilot is PX4 and not link.is_armed:  # It returns to Offboard, where it cannot be armed by hand.
            link.keep_up(CONFIRMATION_S, lambda: link.mode != autopilot.land.number)
            link.keep_up(
                CONFIRMATION_S,
                lambda: link.mode != autopilot.control.number,
                asking=partial(link.ask_for, autopilot.hold),
            )

    def _judge_landing(self) -> str | None:
        if self._link.is_armed:
            return "The plan was flown, but the touchdown was not seen."
        position_m = State.latest(self._link, self._vehicle.home_m).position_m
        self._landing_miss_m = miss_m = math.dist(position_m[:2], self._course.plan.steps[-1].target[:2])
        return None if miss_m <= PAD_RADIUS_M else f"The vehicle landed {miss_m:.1f} m from the planned place."

    def _outcome(self, cause: str | None, mode: str | None) -> Outcome:
        if not (self._reference and len(self._log) > 1):
            return Outcome(cause, mode, None, None, None)
        logged_s, *series = np.transpose(self._log)
        times_s = np.arange(logged_s[0], logged_s[-1], TICK_S)
        positions_m = np.transpose([np.interp(times_s, logged_s, values) for values in series])
        reference_m = np.array([self._reference(time_s) for time_s in times_s])
        flight = Flight(reference_m, positions_m, np.empty(0), not self._link.is_armed, None, None, None)
        return Outcome(cause, mode, flight, times_s[0], self._landing_miss_m)
