"""HTTP between the platform's own parts: a bearer, over a Unix socket, loopback, or TLS pinned by fingerprint."""

import asyncio
import signal
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import aiohttp
import structlog
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import BaseModel, ValidationError

from cellwright_plumbing.logs import REQUEST_ID_HEADER
from cellwright_plumbing.tokens import same_secret
from cellwright_wire.errors import (
    INTERNAL,
    PROBLEM_JSON,
    REQUEST_TIMEOUT,
    UNAUTHORIZED,
    CellwrightError,
    ErrorCode,
    error_from_reply,
)
from cellwright_wire.hosts import is_loopback_host
from cellwright_wire.problems import invalid_request

log = structlog.get_logger()
M = TypeVar("M", bound=BaseModel)

BAD_NODE_REPLY = ErrorCode("bad_node_reply", 502)
_MAX_PROBLEM_BYTES = 2**20
_SILENCE_S = 60.0
"""For a request's head, and for more of its body. It outlasts a client's idle connections and a replica's patience."""


def require_private(url: str, *, allow_insecure: bool) -> None:
    """Refuses plain HTTP that would leave this machine."""
    parts = urlsplit(url)
    if parts.scheme != "http" or is_loopback_host(parts.hostname or ""):
        return
    if not allow_insecure:
        raise ValueError(f"{url} is plain HTTP off loopback. Use https, or set CELLWRIGHT_ALLOW_INSECURE_TRANSPORT.")
    log.warning("secrets travel in plain HTTP, as allow_insecure_transport permits", url=url)


def open_client(endpoint: str, bearer: str, fingerprint: str | None = None) -> aiohttp.ClientSession:
    """A client whose requests take a path alone."""
    connector: aiohttp.BaseConnector
    if endpoint.startswith("unix://"):
        connector = aiohttp.UnixConnector(endpoint.removeprefix("unix://"), limit=0)
        endpoint = "http://localhost"
    else:
        pin = aiohttp.Fingerprint(bytes.fromhex(fingerprint)) if fingerprint else True
        connector = aiohttp.TCPConnector(limit=0, ssl=pin)
    return aiohttp.ClientSession(
        endpoint,
        connector=connector,
        headers={"Authorization": f"Bearer {bearer}"},
        middlewares=[_pass_request_id],
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        skip_auto_headers=["User-Agent", "Accept", "Accept-Encoding"],
        timeout=aiohttp.ClientTimeout(sock_connect=3, sock_read=125),
    )


async def _pass_request_id(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    if request_id := structlog.contextvars.get_contextvars().get("request_id"):
        request.headers[REQUEST_ID_HEADER] = request_id
    return await send(request)


async def raise_problem(response: aiohttp.ClientResponse) -> None:
    if response.status >= 400:
        body = await read_capped(response, _MAX_PROBLEM_BYTES)
        raise error_from_reply(response.status, body, response.headers.get("Retry-After"))


async def read_capped(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    """A node runs hostile pages, so what it sends is read only up to a limit."""
    chunks, size = [], 0
    async for chunk in response.content.iter_any():
        chunks.append(chunk)
        if (size := size + len(chunk)) > max_bytes:
            raise BAD_NODE_REPLY(f"A part of the service sent more than the {max_bytes} bytes that it may.")
    return b"".join(chunks)


def guard(bearer: str) -> Middleware:
    """Checks the bearer, and turns errors into problem documents."""
    expected = f"Bearer {bearer}"

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        structlog.contextvars.bind_contextvars(request_id=request.headers.get(REQUEST_ID_HEADER))
        try:
            if not same_secret(request.headers.get("Authorization", ""), expected):
                raise UNAUTHORIZED("This service answers only to the plane's bearer.")
            _watch_body(request.content)
            return await handler(request)
        except CellwrightError as known:
            error = known
        except web.HTTPException:
            raise
        except Exception:
            log.exception("request failed", path=request.path)
            error = INTERNAL("Something went wrong on our side. The operator's log has the cause.")
        body = error.problem_json()
        reply = web.Response(text=body, status=error.status, headers=error.headers(), content_type=PROBLEM_JSON)
        if REQUEST_TIMEOUT.matches(error):
            request.content.feed_eof()  # Or aiohttp would go on reading what is left, and log our own error.
            reply.force_close()
        return reply

    return middleware


def _watch_body(body: aiohttp.StreamReader, seen_bytes: int = -1) -> None:
    """Fails the handler's read once a body has stopped coming, as it does when the sender's host is lost."""
    if body.is_eof() or body.exception():
        return
    if body.total_bytes == seen_bytes:
        body.set_exception(REQUEST_TIMEOUT(f"The request's body stopped for {_SILENCE_S:g} s. Send it again."))
    else:
        asyncio.get_running_loop().call_later(_SILENCE_S, _watch_body, body, body.total_bytes)


async def read_body(request: web.Request, model: type[M]) -> M:
    try:
        return model.model_validate_json(await request.read())
    except ValidationError as error:
        raise invalid_request(error) from None


def json_reply(model: BaseModel) -> web.Response:
    return web.Response(text=model.model_dump_json(), content_type="application/json")


@asynccontextmanager
async def listening(
    app: web.Application, url: str, tls_cert: Path | None = None, tls_key: Path | None = None
) -> AsyncIterator[None]:
    parts = urlsplit(url)
    context = None
    if parts.scheme == "https":
        if tls_cert is None or tls_key is None:
            raise ValueError(f"Listening on {url} needs CELLWRIGHT_TLS_CERT and CELLWRIGHT_TLS_KEY.")
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(tls_cert, tls_key)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, keepalive_timeout=_SILENCE_S)
    await runner.setup()
    try:
        if parts.scheme == "unix":
            await web.UnixSite(runner, url.removeprefix("unix://"), backlog=1024).start()
        else:
            await web.TCPSite(runner, parts.hostname, parts.port, ssl_context=context, backlog=1024).start()
        yield
    finally:
        await runner.cleanup()


def stop_signal() -> asyncio.Event:
    """An event that SIGTERM or Ctrl-C sets."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
