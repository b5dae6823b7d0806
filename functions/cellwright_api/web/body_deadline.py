"""Wraps the app to give up on a request whose body has stopped coming. Granian has a deadline only for its head."""

import asyncio
import time
from typing import Any

from litestar.types import ASGIApp

from cellwright_wire.errors import PROBLEM_JSON, REQUEST_TIMEOUT, CellwrightError

_MIN_BYTES_PER_S = 500
_BODY_HEADERS = (b"content-length", b"transfer-encoding")


class BodyDeadline:
    def __init__(self, app: ASGIApp, timeout_s: float) -> None:
        self._app = app
        self._timeout_s = timeout_s

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        has_body = any(name in _BODY_HEADERS and value != b"0" for name, value in scope["headers"])
        exchange = _Exchange(receive, send, self._timeout_s, has_body=has_body)
        await self._app(scope, exchange.receive, exchange.send)


class _Exchange:
    """Waiting for the caller spends its time, and each byte earns some back. So a body of any size may take its time,
    and neither a silence nor a trickle can go on for long.
    """

    def __init__(self, receive: Any, send: Any, timeout_s: float, *, has_body: bool) -> None:
        self._receive, self._send = receive, send
        self._has_body = has_body
        self._timeout_s = self._left_s = timeout_s
        self._whole = self._replying = self._refused = False

    async def receive(self) -> Any:
        if self._whole:
            return await self._receive()
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._left_s):
                message = await self._receive()
        except TimeoutError:
            self._left_s = 0
            raise await self._refuse() from None
        earned_s = len(message.get("body", b"")) / _MIN_BYTES_PER_S
        self._left_s = min(self._left_s - (time.monotonic() - started) + earned_s, self._timeout_s)
        self._whole = not message.get("more_body")
        return message

    async def send(self, message: Any) -> None:
        if not self._replying and self._has_body and not self._whole:
            # Granian may drop a connection whose body was not read, so the caller must not send on it again.
            message = message | {"headers": [*message.get("headers", ()), (b"connection", b"close")]}
        self._replying = True
        if not self._refused:
            await self._send(message)

    async def _refuse(self) -> CellwrightError:
        """The reply is sent from here, since a handler that passes its body on would blame the next hop."""
        error = REQUEST_TIMEOUT(
            f"The request's body stopped for {self._timeout_s:g} s, or came at under {_MIN_BYTES_PER_S} bytes a "
            "second. Send it again."
        )
        if not self._replying:
            self._replying = self._refused = True
            headers = {"content-type": PROBLEM_JSON, "cache-control": "no-store", "connection": "close"}
            encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
            await self._send({"type": "http.response.start", "status": error.status, "headers": encoded})
            await self._send({"type": "http.response.body", "body": error.problem_json().encode()})
        return error
