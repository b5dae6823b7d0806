"""The client with which a tool calls this replica's own API, in process and with its caller's rights."""

import hashlib

import httpx2
from litestar import Litestar

from cellwright import AsyncCellwright
from cellwright.mcp.tools import Context

_RETRY_S = 10


class InProcess(httpx2.ASGITransport):
    """For one call of one tool."""

    def __init__(self, app: Litestar, idempotency_key: str | None = None) -> None:
        """With the call's own key, a repeat of the call repeats the keys of its requests, so nothing runs twice."""
        super().__init__(app)  # type: ignore[arg-type]
        self._idempotency_key = idempotency_key
        self._numbers: dict[str, int] = {}
        self.first_reply: httpx2.Response | None = None

    def context(self, origin: str, token: str) -> Context:
        return Context(AsyncCellwright(origin, token, retry_s=_RETRY_S, transport=self))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if self._idempotency_key and (own := request.headers.get("Idempotency-Key")):
            place = f"{self._idempotency_key} {self._numbers.setdefault(own, len(self._numbers))}"
            request.headers["Idempotency-Key"] = hashlib.sha256(place.encode()).hexdigest()
        reply = await super().handle_async_request(request)
        self.first_reply = self.first_reply or reply
        return reply
