"""Errors as the service answers them: a status, and JSON with the cause."""

import json
import os
from http import HTTPStatus
from pathlib import Path

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from homing.errors import HomingError, InputError, ModelError
from homing.service.errors import BusyError, UnknownDriveError, WorkerError
from homing.site.correcting import NotAllowedError
from homing.site.storage.database import StorageError
from homing.site.storage.taught import UnknownNameError
from homing.site.storage.trips import UnknownTripError

_STATUSES: dict[type[Exception], int] = {
    UnknownTripError: 404,
    UnknownDriveError: 404,
    UnknownNameError: 404,
    NotAllowedError: 403,
    InputError: 422,
    BusyError: 429,
    StorageError: 503,
    ModelError: 503,
    WorkerError: 503,
    HomingError: 409,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}


def problem(status: int, cause: str) -> Response:
    content = json.dumps({"error": HTTPStatus(status).phrase, "cause": " ".join(cause.split())})
    return Response(content, status, _HEADERS.get(status), "application/json")


def cause_of(error: Exception, site_folder: Path) -> str:
    """Without the server's own folders, which are no client's business."""
    cause = str(error).replace(f"{site_folder}{os.sep}", "the site's ").replace(str(site_folder), "the site")
    return "The" + cause[3:] if cause.startswith("the site") else cause


async def explain(site_folder: Path, request: object, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return problem(422, _first_fault(error))
    if isinstance(error, HTTPException):
        causes = {404: "There is nothing at this address. /docs lists the calls.", 400: "The body is not valid JSON."}
        response = problem(error.status_code, causes.get(error.status_code, f"{error.detail}."))
        response.headers.update(error.headers or {})
        return response
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return problem(status, cause_of(error, site_folder))


def _first_fault(error: RequestValidationError) -> str:
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON: {fault['ctx']['error']}, at character {fault['loc'][1] + 1}."
    if fault["loc"] == ("body",):
        return "The body must be a JSON object."
    field = ".".join(map(str, fault["loc"][1:]))[:100]
    complaint = "No such field" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    return f"{field}: {complaint}."
