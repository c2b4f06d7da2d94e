"""Who has the vehicle: asking the autopilot for control, noticing its loss, and giving it back."""

import gc
import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.flight.mavlink.autopilots import PX4, Mode
from homing.flight.mavlink.conversions import stop_setpoint
from homing.flight.mavlink.link import Link
from homing.flight.mavlink.port import LinkError
from homing.flight.mavlink.watchdog import watchdog
from homing.flight.trajectory import LONGEST_FLIGHT_S

CONFIRMATION_S = 1.5
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP")]


class YieldedError(LinkError):
    """Someone else has the vehicle, and it must not be touched again."""


@contextmanager
def undisturbed() -> Iterator[list[str]]:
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


class Authority:
    """`mode` is the one that the vehicle was checked in, and `tick` keeps setpoints flowing while an answer is due."""

    def __init__(self, link: Link, mode: int, tick: Callable[[], None]) -> None:
        self._link, self._control, self._tick = link, link.autopilot.control, tick
        self._allowed_modes, self._has_asked, self._was_armed = {mode}, False, link.is_armed
        self._feed: Callable[[], None] = lambda: None
        link.warning = None

    @contextmanager
    def guarded(self, hang_s: float) -> Iterator[None]:
        """Meanwhile a watchdog hands the vehicle back if this process dies, or if `check` is not called for so long."""
        link, port = self._link, self._link.port
        packets = port.encode(stop_setpoint(link))
        if link.autopilot is PX4:  # ArduPilot holds in Guided, and stops sooner there than in Brake.
            packets += port.encode(link.mode_request(PX4.hold))
        with watchdog(port.fileno(), packets, hang_s if port.clock.is_real_time else LONGEST_FLIGHT_S) as self._feed:
            yield

    def take(self) -> None:
        """Enter Offboard or Guided."""
        link, control = self._link, self._control
        self._has_asked = True
        self._allowed_modes.add(control.number)
        self.insist(partial(link.ask_for, control), lambda: link.mode == control.number, f"enter {control.name}")
        self._allowed_modes = {control.number}

    def insist(self, asking: Callable[[], None], until: Callable[[], bool], action: str) -> None:
        """Ask again and again, and raise with the autopilot's own reason if it does not comply."""
        self._link.warning = None
        if not self._link.keep_up(CONFIRMATION_S, until, asking=asking, doing=self._tick):
            raise LinkError(f"{self._link.autopilot.name} did not {action}.{self._reason}")

    def check(self) -> None:
        """Raises `YieldedError` if the vehicle is no longer Homing's to fly."""
        if self._link.mode not in self._allowed_modes:
            raise YieldedError(f"The operator or a failsafe changed the mode.{self._reason}")
        if self._was_armed and not self._link.is_armed:
            raise YieldedError("The vehicle was disarmed.")
        self._was_armed = self._link.is_armed
        if self._allowed_modes == {self._control.number}:
            self._feed()

    def hand_back(self, *choices: Mode) -> str | None:
        """The mode that a heartbeat then showed, or None if the autopilot may still be waiting for setpoints."""
        link, control = self._link, self._control.number
        if self._has_asked:
            if link.mode in self._allowed_modes:
                with suppress(Exception):  # Sending may be the very thing that failed.
                    link.port.send(stop_setpoint(link))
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
        return link.autopilot.mode_name(link.mode)

    @property
    def _reason(self) -> str:
        return f" It said {self._link.warning!r}." if self._link.warning else ""
