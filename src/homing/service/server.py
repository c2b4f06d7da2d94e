"""Putting the service together, and running it."""

import socket
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from homing.errors import HomingError, InputError
from homing.service.api import router
from homing.service.crew import Crew
from homing.service.guard import Guard
from homing.service.problems import explain

CONSOLE = Path(__file__).with_name("console")
MAX_HEADER_BYTES = 16 * 1024
_IDLE_CONNECTION_S = 75
_SHUTDOWN_WAIT_S = 10


def create_app(crew: Crew, token: str, asking_token: str | None = None) -> FastAPI:
    app = FastAPI(
        title="Homing",
        version=version("homing"),
        description="Every call needs the header `Authorization: Bearer TOKEN`. Errors are JSON with a `cause`.",
        docs_url=None,  # FastAPI's own pages load scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(
            (HomingError, RequestValidationError, HTTPException), partial(explain, crew.site.path)
        ),
    )
    app.state.crew = crew
    app.add_middleware(Guard, token=token, asking_token=asking_token)
    app.include_router(router)
    app.add_route("/", lambda request: FileResponse(CONSOLE / "index.html"))
    app.add_route("/ask", lambda request: FileResponse(CONSOLE / "ask.html"))
    app.add_route("/docs", lambda request: FileResponse(CONSOLE / "docs.html"))
    app.mount("/console", StaticFiles(directory=CONSOLE))
    return app


def serve(
    folder: Path,
    host: str,
    port: int,
    token: str,
    planners: int,
    device: str,
    on_ready: Callable[[str], None],
    asking_token: str | None = None,
) -> None:
    """Run until Ctrl-C or SIGTERM. `on_ready` gets the address, once the first trip would be quick."""
    with suppress(KeyboardInterrupt), closing(Crew(folder, device, planners)) as crew, _listen(host, port) as listener:
        crew.warm_up()
        config = uvicorn.Config(
            create_app(crew, token, asking_token),
            http="h11",  # the faster parsers put no limit on headers
            h11_max_incomplete_event_size=MAX_HEADER_BYTES,
            ws="none",
            log_level="warning",
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=_IDLE_CONNECTION_S,
            timeout_graceful_shutdown=_SHUTDOWN_WAIT_S,
        )
        on_ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(
            f"Cannot listen on port {port} of {host}: {error}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else an answer's body waits 40 ms for an ACK
    return listener
