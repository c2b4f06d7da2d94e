"""What every request passes before anything parses it: the token, and the limits on its body."""

import asyncio
import logging
import secrets

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from homing.service.access import is_for_visitors
from homing.service.problems import problem

MAX_BODY_BYTES = 256 * 1024
BODY_WAIT_S = 10
_POLICY = b"default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_SAFETY_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-cache"),
]


class Guard:
    def __init__(self, app: ASGIApp, token: str, asking_token: str | None) -> None:
        self._app, self._token, self._asking_token = app, token, asking_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        body = self._refusal(scope) or await _read_body(receive)
        if isinstance(body, Response):
            await body(scope, receive, send_safely)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # `curl -d` calls its JSON a form. No cookie is trusted here, so a real form can do no harm.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        try:
            await self._app(scope, replay, send_safely)
        except Exception as error:
            logging.getLogger("uvicorn.error").exception("%s %r failed", scope["method"], scope["path"])
            cause = f"The service failed with {type(error).__name__}. Its log has the details."
            await problem(503, cause)(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_operator, is_visitor = (
            bool(known)
            and scheme.lower() == "bearer"
            and secrets.compare_digest(token.strip().encode(), known.encode())
            for known in (self._token, self._asking_token or "")
        )
        scope.setdefault("state", {})["by_visitor"] = not is_operator
        if scope["path"].startswith("/api") and not is_operator:
            if not is_visitor:
                return problem(401, "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.")
            if not is_for_visitors(scope["method"], scope["path"]):
                return problem(403, "This needs the operator's token. The asking token can ask, and judge its trips.")
        return _too_large() if int(headers.get("content-length", 0)) > MAX_BODY_BYTES else None


async def _read_body(receive: Receive) -> bytes | Response:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_WAIT_S):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > MAX_BODY_BYTES:
                    return _too_large()
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        return problem(408, f"The body did not arrive within {BODY_WAIT_S} s.")
    return problem(400, "The connection closed before the body ended.")


def _too_large() -> Response:
    return problem(413, f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB.")
