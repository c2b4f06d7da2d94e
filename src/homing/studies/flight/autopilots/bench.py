"""A running simulator, a ground station that records its truth, and a link to it that can be delayed."""

import math
import os
import select
import signal
import struct
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.errors import HomingError, InputError
from homing.flight.mavlink.port import Clock, Message, Peer, Port
from homing.flight.trajectory import Array
from homing.studies.flight.autopilots.simulators import HOMING_PORT, STATION_PORT, Case, Parameters, Px4, Simulator

ROUTES = Path("/proc/net/route")
STATION_SYSTEM = 255
SAMPLE_S = 0.02
SETTLING_S = 15.0
LONGEST_SILENCE_S = 60.0
METRES_PER_LATITUDE = 111_319.5e-7
GUST_MPS, GUST_S, GUST_STEP_S = 1.0, 2.0, 0.5


class MissingParameterError(HomingError):
    """This build of the simulator cannot fly the case."""


class Truth(NamedTuple):
    """A row for each sample. Positions are east, north and up from the first."""

    times_s: Array
    positions_m: Array
    speeds_mps: Array
    tilts_deg: Array
    rates_degps: Array  # of roll and pitch together


def require_isolation() -> None:
    """The simulators listen on every interface, and the study arms whatever calls its ports."""
    if not ROUTES.exists() or ROUTES.read_text().splitlines()[1:]:
        raise InputError(
            "This study must run on Linux, in a network namespace with only loopback: "
            "unshare -rn sh -c 'ip link set lo up && homing study autopilots ...'"
        )


class Bench(Clock):
    """It is also the clock of Homing's side, which then keeps to the simulator's time at any speed."""

    is_real_time = False

    def __init__(self, simulator: Simulator, case: Case, speed: float, station: Port) -> None:
        self.simulator, self.case, self._speed, self._station = simulator, case, speed, station
        self.latest: dict[str, Message] = {}
        self._stamp_s, self._now_s, self._heard_s = 0.0, 0.0, time.monotonic()
        self._samples: list[tuple[float, ...]] = []
        self._told: set[str] = set()
        self._gusts: np.random.Generator | None = None
        self._gust_mps, self._gusted_s = np.zeros(2), 0.0

    def now_s(self) -> float:
        since_s = min((time.monotonic() - self._heard_s) * self._speed, SAMPLE_S)
        self._now_s = max(self._now_s, self._stamp_s + since_s)
        return self._now_s

    def wait_for(self, descriptor: int) -> None:
        select.select([descriptor, self._station.fileno()], [], [], SAMPLE_S / 2 / self._speed)
        self._listen()

    def run(self, duration_s: float, until: Callable[[], object] = lambda: False) -> bool:
        """False if the time ran out."""
        end_s = self.now_s() + duration_s
        while not until():
            if self.now_s() >= end_s:
                return False
            self.wait_for(self._station.fileno())
        return True

    def prepare(self) -> None:
        """Start the stream of truth, and set the case's parameters."""
        while not self._samples:
            for name in ("ATTITUDE_QUATERNION", self.simulator.truth_message):
                self._stream(getattr(mavlink, f"MAVLINK_MSG_ID_{name}"), 1e6 * SAMPLE_S)
            time.sleep(0.2)
            self._listen()
        for name in self.latest.keys() - {
            "ATTITUDE_QUATERNION",
            self.simulator.truth_message,
            "HEARTBEAT",
            "STATUSTEXT",
        }:
            self._stream(self.latest[name].get_msgId(), -1)  # Decoding them would only cost time.
        self.set_parameters(self.simulator.parameters(self.case))

    def raise_wind(self) -> None:
        """Gradually, and then long enough for the autopilot's integrator to settle."""
        for step in range(1, math.ceil(self.case.wind_mps) + 1):
            weaker = self.case._replace(wind_mps=min(step, self.case.wind_mps))
            self.set_parameters(self.simulator.wind(weaker, (0.0, 0.0)))
            self.run(SETTLING_S if step >= self.case.wind_mps else 1.0)

    def set_parameters(self, values: Parameters) -> None:
        """Set parameters, and wait until each is confirmed."""
        self._told.clear()
        for _ in range(10):
            self._send(values)
            if self.run(0.5, lambda: self._told >= values.keys()):
                return
        raise MissingParameterError(f"This {self.simulator.name} has no {', '.join(values.keys() - self._told)}.")

    def start_gusts(self, seed: int) -> None:
        """The same seed gives every way of steering the same gusts."""
        if self.case.is_gusty:
            self._gusts, self._gust_mps = np.random.default_rng(seed), np.zeros(2)

    def truth(self, start_s: float, end_s: float = math.inf) -> Truth:
        """Between two times of the simulator's clock."""
        rows = np.array(self._samples)
        rows[:, 1:4] -= rows[0, 1:4]
        rows[:, 1:3] *= METRES_PER_LATITUDE * np.array([math.cos(math.radians(self._samples[0][2] / 1e7)), 1.0])
        rows = rows[(start_s <= rows[:, 0]) & (rows[:, 0] <= end_s)]
        return Truth(rows[:, 0], rows[:, 1:4], *rows[:, 4:].T)

    @property
    def speed_mps(self) -> float:
        return self._samples[-1][4]

    def _stream(self, number: int, interval_us: float) -> None:
        arguments = number, interval_us, *[0] * 5
        self._station.send(
            mavlink.MAVLink_command_long_message(1, 1, mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, 0, *arguments)
        )

    def _send(self, values: Parameters) -> None:
        for name, value in values.items():
            kind = mavlink.MAV_PARAM_TYPE_REAL32
            if isinstance(value, int) and isinstance(self.simulator, Px4):
                kind, (value,) = mavlink.MAV_PARAM_TYPE_INT32, struct.unpack("<f", struct.pack("<i", value))
            self._station.send(mavlink.MAVLink_param_set_message(1, 1, name.encode(), value, kind))

    def _listen(self) -> None:
        for peer, message in self._station.receive():
            name = message.get_type()
            if message.get_srcSystem() != 1:
                continue
            if not self.latest:
                self._station.keep_to(peer)
            self.latest[name] = message
            if name == "ATTITUDE_QUATERNION":
                self._stamp_s, self._heard_s = message.time_boot_ms / 1000, time.monotonic()
            elif name == self.simulator.truth_message and self._stamp_s:
                self._samples.append((self._stamp_s, *_read_truth(message)))
            elif name == "PARAM_VALUE":
                self._told.add(message.param_id)
        if time.monotonic() - self._heard_s > LONGEST_SILENCE_S:
            raise HomingError(f"The simulator of {self.simulator.name} has been silent for {LONGEST_SILENCE_S:g} s.")
        if self._gusts and self._stamp_s >= self._gusted_s + GUST_STEP_S:
            kept, self._gusted_s = math.exp(-GUST_STEP_S / GUST_S), self._stamp_s
            self._gust_mps = kept * self._gust_mps + GUST_MPS * math.sqrt(1 - kept**2) * self._gusts.normal(size=2)
            self._send(self.simulator.wind(self.case, (self._gust_mps[0], self._gust_mps[1])))


def _read_truth(message: Message) -> tuple[float, ...]:
    if message.get_type() == "SIM_STATE":
        place = message.lon_int, message.lat_int, message.alt
        speed_mps, x, y, rates_radps = (
            math.hypot(message.vn, message.ve, message.vd),
            message.q2,
            message.q3,
            (message.xgyro, message.ygyro),
        )
    else:
        place = message.lon, message.lat, message.alt / 1000
        speed_mps, rates_radps = (
            math.hypot(message.vx, message.vy, message.vz) / 100,
            (message.rollspeed, message.pitchspeed),
        )
        _, x, y, _ = message.attitude_quaternion
    tilt_deg = math.degrees(math.acos(max(1 - 2 * (x * x + y * y), -1.0)))
    return *place, speed_mps, tilt_deg, math.degrees(math.hypot(*rates_radps))


class _Impatient(Clock):
    def wait_for(self, descriptor: int) -> None:
        """The bench has waited already."""


class DelayedPort(Port):
    """Holds every message back for half of the case's delay, each way."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(f"udp:127.0.0.1:{HOMING_PORT}", bench)
        self._each_way_s = bench.case.delay_s / 2
        self._outgoing: deque[tuple[float, bytes]] = deque()
        self._incoming: deque[tuple[float, tuple[Peer, Message]]] = deque()

    def write(self, packet: bytes) -> None:
        self._outgoing.append((self.clock.now_s() + self._each_way_s, packet))
        self._flush()

    def receive(self) -> Iterator[tuple[Peer, Message]]:
        self._incoming += [(self.clock.now_s() + self._each_way_s, each) for each in super().receive()]
        self._flush()
        while self._incoming and self._incoming[0][0] <= self.clock.now_s():
            yield self._incoming.popleft()[1]

    def _flush(self) -> None:
        while self._outgoing and self._outgoing[0][0] <= self.clock.now_s():
            super().write(self._outgoing.popleft()[1])


@contextmanager
def running(simulator: Simulator, case: Case, speed: float) -> Iterator[Bench]:
    """A fresh simulator, with its vehicle on the ground."""
    require_isolation()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="homing-autopilot-")))
        station = stack.enter_context(closing(Port(f"udp:127.0.0.1:{STATION_PORT}", _Impatient(), STATION_SYSTEM)))
        command, settings = simulator.launch(case, folder, speed)
        output = stack.enter_context((folder / "output.txt").open("wb"))
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        stack.enter_context(process)
        stack.callback(_stop, process)
        bench = Bench(simulator, case, speed, station)
        bench.run(math.inf, lambda: "HEARTBEAT" in bench.latest or process.poll() is not None)
        if process.poll() is not None:
            said = (folder / "output.txt").read_text(errors="replace").strip()[-300:]
            raise HomingError(f"The simulator of {simulator.name} did not start. It said: {said}")
        bench.prepare()
        yield bench


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
