"""Wall time of calls, and wall time and peak memory of commands."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import NamedTuple, TypeVar

from homing.errors import HomingError

Item = TypeVar("Item")
# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
_WATCHER = """
import resource, subprocess, sys, time
started_s = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started_s, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
RSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Timings:
    """Some features at one size, each by its name. Not every feature has every interface."""

    inputs: str
    command_line: dict[str, Cost]
    python_s: dict[str, float] = field(default_factory=dict)
    http_s: dict[str, float] = field(default_factory=dict)


def time_command(*arguments: object, **environment: str) -> Cost:
    command = [sys.executable, "-c", _WATCHER, sys.executable, "-m", "homing", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | environment)
    if result.returncode:
        raise HomingError(f"`homing {arguments[0]}` failed: {result.stderr.strip().splitlines()[-1]}")
    seconds, peak = map(float, result.stdout.split())
    return Cost(seconds, peak / RSS_UNITS_PER_MB)


def once_s(call: Callable[[], object]) -> float:
    started_s = perf_counter()
    call()
    return perf_counter() - started_s


def median_s(call: Callable[[Item], object], items: Iterable[Item]) -> float:
    return statistics.median(once_s(partial(call, item)) for item in items)
