"""`homing serve`."""

import os
import re
import secrets
from typing import Annotated

import typer

from homing.cli.options import DEFAULT_WORKERS, DeviceOption, SiteArgument, WorkersOption
from homing.errors import InputError
from homing.extras import require_extra

commands = typer.Typer()


@commands.command()
def serve(
    folder: SiteArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on. By default, only this machine.")] = "127.0.0.1",
    workers: WorkersOption = DEFAULT_WORKERS,
    device: DeviceOption = "cpu",
) -> None:
    """Serve the console and the HTTP API. The tokens are HOMING_TOKEN and HOMING_ASKING_TOKEN, or else random."""
    require_extra("serve")
    from homing.service import server

    chosen, chosen_for_asking = _token_in("HOMING_TOKEN"), _token_in("HOMING_ASKING_TOKEN")
    if chosen and chosen == chosen_for_asking:
        raise InputError("HOMING_ASKING_TOKEN must differ from HOMING_TOKEN, or tablets could do everything.")
    token = chosen or secrets.token_urlsafe(24)
    asking_token = chosen_for_asking or (None if chosen else secrets.token_urlsafe(24))

    def announce(address: str) -> None:
        # A token that the user chose may be in use elsewhere, so it stays out of logs.
        print(f"Console: {address}/  (sign in with HOMING_TOKEN)" if chosen else f"Console: {address}/#token={token}")
        print(f"API:     {address}/docs")
        if chosen_for_asking or not asking_token:
            print(f"Asking:  {address}/ask  ({'sign in with' if asking_token else 'first set'} HOMING_ASKING_TOKEN)")
        else:
            print(f"Asking:  {address}/ask#token={asking_token}")
        if host not in ("127.0.0.1", "::1", "localhost"):
            print("Other machines may connect, and plain HTTP shows them the token. Put a TLS proxy in front.")
        print("Ctrl-C stops it.", flush=True)

    server.serve(folder, host, port, token, workers, device, announce, asking_token)


def _token_in(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[ -~]{0,1000}", token):
        raise InputError(f"{variable} must be printable ASCII, and at most 1,000 characters, to fit in a header.")
    return token
