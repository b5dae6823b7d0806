"""WebDriver, classic and BiDi. Commands pass through to the ChromeDriver beside the session's browser."""

import json
from collections.abc import Awaitable
from io import BytesIO
from typing import Any

import aiohttp
from litestar import MediaType, Response, WebSocket, route, websocket
from litestar.params import FromPath

from cellwright_api.web.access import AnyRequest, Connection, caller_of, needs, origin_of, plane_of
from cellwright_api.web.problems import error_of
from cellwright_api.web.relay import relay
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.tickets import issue_ticket, redeem_ticket
from cellwright_core.workflows.routing.routes import MovedError, Route, find_route
from cellwright_plumbing.transport import read_capped
from cellwright_protocol import cdp
from cellwright_protocol.webdriver import IN_SESSION, KEEPALIVE_EVENT, MAX_COMMAND_BYTES, STATUS_HEADER, error_body
from cellwright_wire.errors import NOT_FOUND, TOO_LARGE, SessionClosedError
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import SESSION_SLEEPING

PATH = "/v1/sessions/{session_id:str}/webdriver/{rest:path}"

# The client sets how long a page or a script may take, and ChromeDriver keeps to that.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=3, sock_read=3600)


def _as_webdriver_error(request: AnyRequest, exception: Exception) -> Response[bytes]:
    """Selenium shows the message only of an error in its own form."""
    error = error_of(exception)
    if TOO_LARGE.matches(error):
        error = TOO_LARGE(f"A command may have {MAX_COMMAND_BYTES // 2**20} MiB. Send larger files by the files API.")
    if request.method == "POST" and request.url.path.endswith("/session"):
        kind = "session not created"
    elif isinstance(error, SessionClosedError) or SESSION_SLEEPING.matches(error):
        kind = "invalid session id"
    else:
        kind = "unknown error"
    body = error_body(kind, str(error))
    return Response(body, status_code=error.status, media_type=MediaType.JSON, headers=error.headers())


COMMANDS: dict[str, Any] = {
    "http_method": ["GET", "POST", "DELETE"],
    "opt": needs(Scope.SESSIONS_CDP) | {"repeatable": True},
    "request_max_body_size": MAX_COMMAND_BYTES,
    "exception_handlers": {Exception: _as_webdriver_error},
    "include_in_schema": False,
}
"""For each handler that takes WebDriver's commands."""


def path_after(connection: Connection, segment: str) -> str:
    """As it was sent, since a cookie's name in it may hold an encoded slash."""
    return "/" + connection.scope["raw_path"].decode().partition("?")[0].partition(f"/{segment}/")[2]


async def holder_of(connection: Connection, session_id: str, ticket: str, path: str) -> Caller:
    """A ticket has to be fresh to start a WebDriver session. After that, the session's secret id shows that it was."""
    plane, lapsed = plane_of(connection), IN_SESSION.fullmatch(path) is not None
    return await redeem_ticket(plane.db, plane.directory, plane.signer, "webdriver", session_id, ticket, lapsed=lapsed)


async def pass_command(request: AnyRequest, caller: Caller, session_id: str, path: str) -> Response[bytes]:
    target, command = await _route(request, caller, session_id, path), await request.body()

    async def send() -> tuple[int, bytes]:
        sent: dict[str, Any] = {"params": {"method": request.method, "path": path}, "data": BytesIO(command)}
        async with target.stream("POST", "/webdriver", timeout=_TIMEOUT, **sent) as response:
            return int(response.headers[STATUS_HEADER]), await read_capped(response, cdp.MAX_MESSAGE_BYTES)

    try:
        status, body = await send()
    except MovedError:  # It did not run, and Selenium would not try again.
        status, body = await send()
    if path == "/session" and status == 200:
        body = _with_our_sockets(request, target, body)
    return Response(body, status_code=status, media_type=MediaType.JSON)


async def _route(connection: Connection, caller: Caller, session_id: str, path: str) -> Route:
    """A WebDriver session goes with its browser, so a command to one wakes no session."""
    caller.require(Scope.SESSIONS_CDP)
    return await find_route(plane_of(connection), caller, session_id, wakes=path in ("/session", "/status"))


def _with_our_sockets(request: AnyRequest, target: Route, body: bytes) -> bytes:
    """Their ticket has expired already, so it serves this one WebDriver session and starts no other."""
    reply = json.loads(body)
    ticket = issue_ticket(target.plane.signer, "webdriver", target.session_id, target.caller.key_id, -60)
    origin = "ws" + origin_of(request).removeprefix("http")
    url = f"{origin}/v1/sessions/{target.session_id}/webdriver/{ticket}/session/{reply['value']['sessionId']}"
    capabilities = reply["value"]["capabilities"]
    capabilities |= {"se:cdp": f"{url}/se/cdp", "se:cdpVersion": capabilities.get("browserVersion")}
    if capabilities.get("webSocketUrl"):
        capabilities["webSocketUrl"] = f"{url}/se/bidi"
    return json.dumps(reply).encode()


def _ticket_and_path(connection: Connection) -> tuple[str | None, str]:
    """A client that can send a key in a header leaves the ticket out."""
    rest = path_after(connection, "webdriver")
    first, _, after = rest[1:].partition("/")
    return (first, "/" + after.lstrip("/")) if "." in first else (None, rest)


def _caller(connection: Connection, session_id: str) -> Awaitable[Caller]:
    ticket, path = _ticket_and_path(connection)
    return holder_of(connection, session_id, ticket, path) if ticket else caller_of(connection)


@route(PATH, **COMMANDS)
async def webdriver_command(request: AnyRequest, session_id: FromPath[str]) -> Response[bytes]:
    return await pass_command(request, await _caller(request, session_id), session_id, _ticket_and_path(request)[1])


@websocket(PATH, opt=needs(Scope.SESSIONS_CDP))
async def webdriver_socket(socket: WebSocket[Any, Any, Any], session_id: FromPath[str]) -> None:
    match = IN_SESSION.fullmatch(_ticket_and_path(socket)[1])
    path = f"/webdriver/{match['id']}{match['command']}" if match else ""

    async def admit() -> Route:
        target = await _route(socket, await _caller(socket, session_id), session_id, path)
        if not match or match["command"] not in ("/se/bidi", "/se/cdp"):
            raise NOT_FOUND("Start a WebDriver session with the capability webSocketUrl, and connect to its value.")
        return target

    keepalive = cdp.KEEPALIVE_EVENT if path.endswith("/cdp") else KEEPALIVE_EVENT
    await relay(socket, admit(), path, keepalive=keepalive, max_bytes=cdp.MAX_MESSAGE_BYTES)


ROUTES = [webdriver_command, webdriver_socket]
