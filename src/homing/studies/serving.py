"""Running `homing serve` in a process of its own, and calling it."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from homing.errors import HomingError

_ANSWER_WAIT_S = 120


class RefusalError(HomingError):
    """The service answered with an error."""


class Client(HTTPConnection):
    """One connection. It costs far less than a full HTTP library, whose time would count against the service."""

    def __init__(self, port: int, token: str) -> None:
        super().__init__("127.0.0.1", port, timeout=_ANSWER_WAIT_S)
        self._headers = {"Authorization": f"Bearer {token}"}

    def call(self, method: str, path: str, **body: Any) -> Any:
        self.request(method, f"/api/{path}", json.dumps(body).encode() if body else None, self._headers)
        response = self.getresponse()
        answer = json.loads(response.read() or b"null")
        if response.status >= 300:
            raise RefusalError(f"{method} {path} gave {response.status}: {answer['cause']}")
        return answer


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[str]
    port: int
    token: str
    asking_token: str

    def connect(self) -> Client:
        return Client(self.port, self.token)


@contextmanager
def served(site: Path, workers: int, launcher: Sequence[str] = ()) -> Iterator[Service]:
    """The service on a free port, until the block ends. `launcher` is a command to run it under."""
    token, asking_token = secrets.token_hex(), secrets.token_hex()
    command = [*launcher, sys.executable, "-m", "homing", "serve", str(site), "--port=0", f"--workers={workers}"]
    environment = os.environ | {"HOMING_TOKEN": token, "HOMING_ASKING_TOKEN": asking_token}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            if not (process.stdout and (address := re.search(r":(\d+)/", process.stdout.readline()))):
                raise HomingError(f"The service did not start on {site}.")
            yield Service(process, int(address[1]), token, asking_token)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
