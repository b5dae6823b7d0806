"""Wraps the app to give each request an id, a log line and its place in the metrics."""

import re
import secrets
import time
from typing import Any

import structlog
from litestar.types import ASGIApp
from prometheus_client import Counter, Gauge, Histogram

from cellwright_plumbing.logs import REQUEST_ID_HEADER

log = structlog.get_logger()

REQUESTS = Counter("cellwright_requests", "Replies sent.", ["method", "route", "status"])
SECONDS = Histogram(
    "cellwright_request_seconds",
    "Time until the reply's head.",
    ["method", "route"],
    buckets=[0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30],
)
SOCKETS = Gauge("cellwright_open_sockets", "CDP and live-view sockets.")

_HEADER = REQUEST_ID_HEADER.lower().encode()
_USABLE_ID = re.compile(rb"[\w.-]{8,64}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_ROUTINE = ("/healthz", "/readyz", "/metrics", "/internal/")


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        given = next((value for name, value in scope["headers"] if name == _HEADER), b"")
        request_id = given if _USABLE_ID.fullmatch(given) else secrets.token_hex(8).encode()
        structlog.contextvars.bind_contextvars(request_id=request_id.decode())
        if scope["type"] == "websocket":
            with SOCKETS.track_inprogress():
                await self._app(scope, receive, send)
            return

        started = time.perf_counter()
        status, seconds = 0, 0.0

        async def send_with_id(message: Any) -> None:
            nonlocal status, seconds
            if message["type"] == "http.response.start":
                status, seconds = message["status"], time.perf_counter() - started
                message["headers"] = [*message.get("headers", ()), (_HEADER, request_id)]
            await send(message)

        await self._app(scope, receive, send_with_id)
        # By the route's pattern, and never with the query: a real URL holds ids, and may hold a ticket.
        route = scope.get("path_template") or "unknown"
        method = scope["method"] if scope["method"] in _METHODS else "other"
        REQUESTS.labels(method, route, status).inc()
        SECONDS.labels(method, route).observe(seconds)
        if not route.startswith(_ROUTINE):
            session = scope.get("path_params", {}).get("session_id")
            log.info("request", method=method, route=route, status=status, ms=round(seconds * 1000, 1), session=session)
