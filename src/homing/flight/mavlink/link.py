"""One autopilot at the far end of a port: what it said last, and how long ago that was true."""

import math
from collections import deque
from collections.abc import Callable
from typing import Self

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.flight.mavlink.autopilots import AUTOPILOTS, MULTICOPTERS, Mode
from homing.flight.mavlink.port import OWN_SYSTEM, LinkError, Message, Peer, Port

STATE_MESSAGES = ("ATTITUDE_QUATERNION", "LOCAL_POSITION_NED")
DISCOVERY_S = 10.0
CENSUS_S = 1.5
POLL_S = 0.1
RETRY_S = 0.2
SILENCE_S = 1.0
OLDEST_MODE_S = 1.5  # Silence takes a second to notice, and one request for Hold may still follow.
REORDERING_S = 0.25
_CONSENTS = (mavlink.MAV_RESULT_ACCEPTED, mavlink.MAV_RESULT_IN_PROGRESS)
_OWN_HEARTBEAT = mavlink.MAVLink_heartbeat_message(
    mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE, 3
)


class Link:
    """`latest` has the newest message of each type, and `parameters` those that the autopilot has told."""

    def __init__(self, port: Port, heartbeat: Message) -> None:
        self.port, self.now_s = port, port.clock.now_s
        self.target = _sender(heartbeat)
        self.autopilot = AUTOPILOTS[heartbeat.autopilot]
        self.latest: dict[str, Message] = {"HEARTBEAT": heartbeat}
        self.parameters: dict[str, float] = {}
        self.accepted: set[int] = set()
        self.refused: set[int] = set()
        self.warning: str | None = None
        self.throttles: deque[float] = deque(maxlen=10)
        self.heard_s: dict[str, float] = {}
        self._heartbeat_s = self._read_s = self.now_s()
        self._heartbeat_at_request: Message = None
        self._polled_s = self._greeted_s = -math.inf
        self._stamps_ms = {name: deque[int](maxlen=400) for name in STATE_MESSAGES}
        self._pings_ns: deque[int] = deque(maxlen=round(SILENCE_S / POLL_S))
        self._clock_offsets_s: dict[int, float] = {}

    @classmethod
    def discover(cls, port: Port, system: int | None = None) -> Self:
        """Find the one autopilot on the port. Ground stations, cameras and gimbals have heartbeats too."""
        heard: dict[tuple[int, int], tuple[Peer, Message]] = {}
        deadline_s, greeted_s = port.clock.now_s() + DISCOVERY_S, -math.inf
        while (now_s := port.clock.now_s()) < deadline_s:
            if now_s - greeted_s >= 1:
                port.send(_OWN_HEARTBEAT)
                greeted_s = now_s
            for peer, message in port.receive():
                is_autopilot = message.get_type() == "HEARTBEAT" and message.autopilot in AUTOPILOTS
                if is_autopilot and system in (None, message.get_srcSystem()):
                    deadline_s = deadline_s if heard else now_s + CENSUS_S
                    heard[_sender(message)] = peer, message
        if not heard:
            which = "" if system is None else f" with system id {system}"
            raise LinkError(f"No PX4 or ArduPilot{which} sent a heartbeat on {port.address} in {DISCOVERY_S:g} s.")
        if len(heard) > 1:
            systems = ", ".join(str(number) for number, _ in sorted(heard))
            raise LinkError(f"Several autopilots are on {port.address}: systems {systems}. Choose one with --system.")
        ((peer, heartbeat),) = heard.values()
        if heartbeat.type not in MULTICOPTERS:
            raise LinkError(f"The vehicle is not a multicopter: its MAV_TYPE is {heartbeat.type}.")
        port.keep_to(peer)
        return cls(port, heartbeat)

    @property
    def mode(self) -> int:
        return self.latest["HEARTBEAT"].custom_mode

    @property
    def is_armed(self) -> bool:
        return bool(self.latest["HEARTBEAT"].base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def landed_state(self) -> int:
        return self.latest["EXTENDED_SYS_STATE"].landed_state

    @property
    def heartbeat_age_s(self) -> float:
        return self.now_s() - self._heartbeat_s

    @property
    def is_silent(self) -> bool:
        """Whether the mode is no longer known."""
        return self.heartbeat_age_s > SILENCE_S

    def state_age_s(self) -> float:
        """How old the state will be when a setpoint sent now arrives. Infinite if the autopilot no longer answers."""
        offsets_s = [self._clock_offsets_s[ping] for ping in self._pings_ns if ping in self._clock_offsets_s]
        if not (offsets_s and all(self._stamps_ms.values())):
            return math.inf
        # A reboot puts the autopilot's clock back, and so the last state into the future.
        return abs(self.now_s() - max(offsets_s) - min(stamps[-1] for stamps in self._stamps_ms.values()) / 1000)

    def state_rate_hz(self, window_s: float) -> float:
        """That of the rarer half of the state."""
        counts = (sum(stamps[-1] - each < 1000 * window_s for each in stamps) for stamps in self._stamps_ms.values())
        return min(counts) / window_s

    def require(self, *names: str) -> list[float]:
        """The values of parameters that cannot be done without."""
        if missing := [name for name in names if name not in self.parameters]:
            raise LinkError(f"{self.autopilot.name} did not tell {', '.join(missing)}.")
        return [self.parameters[name] for name in names]

    def command(self, command: int, *arguments: float) -> None:
        self.port.send(self._command_message(command, *arguments))

    def mode_request(self, mode: Mode) -> Message:
        return self._command_message(
            mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *mode.arguments
        )

    def ask_for(self, mode: Mode) -> None:
        """At most once for each heartbeat, and only soon after it: since then, the operator may have taken over."""
        if self.latest["HEARTBEAT"] is self._heartbeat_at_request or self.heartbeat_age_s > OLDEST_MODE_S:
            return
        self._heartbeat_at_request = self.latest["HEARTBEAT"]
        self.port.send(self.mode_request(mode))

    def update(self) -> None:
        """Wait a moment for news, and take in all that has come."""
        self._poll()
        for _, message in self.port.receive():
            if _sender(message) == self.target:
                self._take_in(message)
        self._read_s = self.now_s()

    def refresh_mode(self) -> None:
        """Wait briefly for a heartbeat that is newer than this call."""
        self.update()
        heartbeat, self._polled_s = self.latest["HEARTBEAT"], -math.inf
        self.keep_up(1.5 * POLL_S, lambda: self.latest["HEARTBEAT"] is not heartbeat)

    def keep_up(
        self,
        duration_s: float,
        until: Callable[[], object] = lambda: False,
        *,
        asking: Callable[[], None] = lambda: None,
        doing: Callable[[], None] | None = None,
    ) -> bool:
        """Keep `doing` (by default, updating) and `asking` again, until something holds. False if time ran out."""
        deadline_s, asked_s = self.now_s() + duration_s, -math.inf
        while not until():
            if (now_s := self.now_s()) >= deadline_s:
                return False
            if now_s - asked_s >= RETRY_S:
                asking()
                asked_s = now_s
            (doing or self.update)()
        return True

    def _command_message(self, command: int, *arguments: float) -> Message:
        return mavlink.MAVLink_command_long_message(*self.target, command, 0, *arguments, *[0] * (7 - len(arguments)))

    def _poll(self) -> None:
        now_s = self.now_s()
        if now_s - self._greeted_s >= 1:
            self.port.send(_OWN_HEARTBEAT)
            self._greeted_s = now_s
        if now_s - self._polled_s >= POLL_S:
            # Once a second is too slow to notice the operator, and PX4 will not stream heartbeats any faster.
            self.command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_HEARTBEAT)
            self._pings_ns.append(round(now_s * 1e9))
            self.port.send(mavlink.MAVLink_timesync_message(0, self._pings_ns[-1]))
            self._clock_offsets_s = {ping: s for ping, s in self._clock_offsets_s.items() if ping in self._pings_ns}
            self._polled_s = now_s

    def _take_in(self, message: Message) -> None:
        name = message.get_type()
        if name in STATE_MESSAGES:
            stamps_ms = self._stamps_ms[name]
            if stamps_ms and message.time_boot_ms <= stamps_ms[-1]:
                return
            stamps_ms.append(message.time_boot_ms)
        elif name == "HEARTBEAT":
            was_overtaken = (self.latest[name].get_seq() - message.get_seq()) % 256 < 128
            if was_overtaken and self.heartbeat_age_s < REORDERING_S:
                return
            self._heartbeat_s = self._read_s  # It may have waited in the socket since then.
        elif name == "TIMESYNC" and message.tc1 and message.ts1 in self._pings_ns:
            self._clock_offsets_s[message.ts1] = (message.ts1 - message.tc1) / 1e9
        elif name == "PARAM_VALUE" and message.param_id in self.autopilot.parameters:
            if math.isfinite(value := self.autopilot.decode(message)):
                self.parameters[message.param_id] = value
        elif name == "VFR_HUD":
            self.throttles.append(message.throttle / 100)
        elif name == "COMMAND_ACK" and message.target_system in (0, OWN_SYSTEM):
            (self.accepted if message.result in _CONSENTS else self.refused).add(message.command)
        elif name == "STATUSTEXT" and message.severity <= mavlink.MAV_SEVERITY_WARNING:
            self.warning = message.text.strip()
        self.latest[name], self.heard_s[name] = message, self.now_s()


def _sender(message: Message) -> tuple[int, int]:
    return message.get_srcSystem(), message.get_srcComponent()
