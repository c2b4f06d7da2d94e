"""MAVLink messages in and out of a UDP socket or a serial port, and the log of them.

`pymavlink.mavutil` is avoided: it shares its port with other programs, writes to everyone it has heard, and runs or
replays an address that names a file.
"""

import io
import re
import select
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import serial
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from homing.errors import HomingError, InputError

OWN_SYSTEM = 245
LONGEST_WAIT_S = 0.01
MOST_READS_AT_ONCE = 1000
DEFAULT_BAUD = 921600
_UDP = re.compile(r"(udp|udpin|udpout):([\w.-]{1,253}):([0-9]{1,5})", re.ASCII)
_SERIAL = re.compile(r"(?:serial:)?(/.+?)(?:[:,]([1-9][0-9]{3,6}))?", re.ASCII)

Message = Any
Peer = Any


class LinkError(HomingError):
    """The vehicle cannot be reached, or is not fit to be flown."""


class Clock:
    """Real time. A simulation that does not keep to it brings its own."""

    is_real_time = True

    def now_s(self) -> float:
        return time.monotonic()

    def wait_for(self, descriptor: int) -> None:
        """Return when there is something to read, or after a moment."""
        select.select([descriptor], [], [], LONGEST_WAIT_S)


class _Udp(socket.socket):
    def __init__(self, address: tuple[str, int], *, calls: bool) -> None:
        super().__init__(socket.AF_INET, socket.SOCK_DGRAM)
        self.setblocking(False)
        self._peer: Peer = None
        try:
            (self.keep_to if calls else self.bind)(address)
        except BaseException:
            self.close()
            raise

    def keep_to(self, peer: Peer) -> None:
        self.connect(peer)
        self._peer = self.getpeername()

    def take(self) -> tuple[Peer, bytes]:
        datagram, peer = self.recvfrom(2**16)
        return peer, datagram if self._peer in (None, peer) else b""


class _Serial:
    def __init__(self, device: str, baud: int) -> None:
        line = serial.Serial(device, baud, exclusive=True)
        # pyserial's own write spins while the line is full, and its file is already non-blocking.
        self._file, self.fileno, self.close = io.FileIO(line.fileno(), "r+", closefd=False), line.fileno, line.close
        self.send = self._file.write

    def keep_to(self, peer: Peer) -> None:
        """A line has only one other end."""

    def take(self) -> tuple[Peer, bytes]:
        if not (chunk := self._file.read(4096)):
            raise BlockingIOError
        return None, chunk


def _open(address: str) -> _Udp | _Serial:
    try:
        if (match := _UDP.fullmatch(address)) and 0 < int(match[3]) < 2**16:
            return _Udp((match[2], int(match[3])), calls=match[1] == "udpout")
        if match := _SERIAL.fullmatch(address):
            return _Serial(match[1], int(match[2] or DEFAULT_BAUD))
    except (OSError, ValueError) as error:
        raise LinkError(f"Cannot open {address}: {error}.") from None
    raise InputError(
        f"A link is udp:HOST:PORT to listen, udpout:HOST:PORT to call, or /dev/DEVICE:BAUD, not {address[:80]!r}."
    )


class Port:
    """This computer's end of a link. `send` takes a message."""

    def __init__(self, address: str, clock: Clock | None = None, system: int = OWN_SYSTEM) -> None:
        self.address, self.clock = address, clock or Clock()
        self._channel = _open(address)
        self._parsers: dict[Peer, mavlink.MAVLink] = {}
        self._log: BinaryIO = io.BytesIO()
        self.log_error: OSError | None = None
        encoder = mavlink.MAVLink(self, system, mavlink.MAV_COMP_ID_ONBOARD_COMPUTER)
        self.send, self.encode = encoder.send, lambda message: message.pack(encoder)
        self.keep_to, self.fileno = self._channel.keep_to, self._channel.fileno

    def log_to(self, path: Path) -> None:
        """Write all messages, those so far too, to a new `.tlog`. It is unbuffered, so it outlasts a crash."""
        assert isinstance(self._log, io.BytesIO)
        backlog, self._log = self._log.getvalue(), path.open("xb", buffering=0)
        self._log.write(backlog)

    def write(self, packet: bytes) -> None:
        """Send a message that is already encoded."""
        # A packet that cannot be sent is one more lost packet. Raising would cut a hand-back short.
        with suppress(OSError):
            self._channel.send(packet)
        self._record(packet)

    def receive(self) -> Iterator[tuple[Peer, Message]]:
        """Wait a moment for news, and give all that has come."""
        self.clock.wait_for(self.fileno())
        for _ in range(MOST_READS_AT_ONCE):
            try:
                peer, chunk = self._channel.take()
            except OSError:
                return
            for message in self._parser(peer).parse_buffer(chunk) or ():
                if message.get_type() != "BAD_DATA":
                    self._record(message.get_msgbuf())
                    yield peer, message

    def close(self) -> None:
        """Close the link and its log."""
        self._channel.close()
        self._log.close()

    def _record(self, packet: bytes) -> None:
        try:
            self._log.write((time.time_ns() // 1000).to_bytes(8) + packet)
        except OSError as error:  # A full disk is no reason to stop flying.
            self.log_error = error

    def _parser(self, peer: Peer) -> mavlink.MAVLink:
        if peer not in self._parsers:
            self._parsers[peer] = mavlink.MAVLink(None)
            self._parsers[peer].robust_parsing = True
        return self._parsers[peer]
