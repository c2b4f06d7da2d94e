"""A small second process that tells the vehicle to stop and hold if this one is killed or hangs.

An autopilot keeps to the last body rates until its time-out, which is long enough to turn the vehicle over. And
with no transmitter switched on, stock PX4 then climbs to return home.
This file is also that process's script, so it imports only the standard library.
"""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

REPEATS = 3
REPEAT_S = 0.02


@contextmanager
def watchdog(link_descriptor: int, packets: bytes, hang_s: float) -> Iterator[Callable[[], None]]:
    """Call the function at every tick. From its first call on, the packets are sent if the calls stop."""
    arguments = str(link_descriptor), packets.hex(), str(hang_s)
    with subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, *arguments],
        stdin=subprocess.PIPE,
        bufsize=0,
        pass_fds=[link_descriptor],
        start_new_session=True,  # Signals from the terminal are not for it.
    ) as process:
        assert process.stdin
        pipe = process.stdin

        def feed() -> None:
            with suppress(BrokenPipeError):  # It has acted, and the next heartbeat will show that.
                pipe.write(b".")

        try:
            yield feed
        finally:
            process.kill()


def _watch(link_descriptor: int, packets: bytes, hang_s: float) -> None:
    if not os.read(0, 4096):
        return
    while select.select([0], [], [], hang_s)[0] and os.read(0, 4096):
        pass
    for _ in range(REPEATS):
        with suppress(OSError):
            os.write(link_descriptor, packets)
        time.sleep(REPEAT_S)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), bytes.fromhex(sys.argv[2]), float(sys.argv[3]))
