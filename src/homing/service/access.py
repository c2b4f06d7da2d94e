"""What the asking token may do. A call that is not listed here is the operator's alone."""

import re
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from homing.site.correcting import NotAllowedError
from homing.site.storage.trips import UnknownTripError

_FOR_VISITORS = re.compile(
    r"""GET\ /api/(token|map|map/picture|place|rules)
      | POST\ /api/(trips|dialogue)
      | (GET\ /api/trips/\d+(/picture)? | POST\ /api/trips/\d+/(feedback|undo) | DELETE\ /api/trips/\d+/feedback)""",
    re.VERBOSE | re.ASCII,
)
_TRIP = re.compile(r"/api/trips/(\d{1,18})(/.*)?")


def is_for_visitors(method: str, path: str) -> bool:
    return bool(_FOR_VISITORS.fullmatch(f"{method} {path}"))


async def by_visitor(request: Request) -> bool:
    """Whether the call came with the asking token, which may touch only the trips that it made."""
    if request.state.by_visitor and (path := request.scope["path"]).startswith("/api/trips/"):
        with suppress(UnknownTripError):  # refused alike, so that it cannot tell which trips there are
            trip = _TRIP.fullmatch(path)
            if trip and (await run_in_threadpool(request.app.state.crew.site.past_trip, int(trip[1]))).by_visitor:
                return True
        raise NotAllowedError("The asking token can reach only the trips that it made.")
    return bool(request.state.by_visitor)


ByVisitor = Annotated[bool, Depends(by_visitor)]
