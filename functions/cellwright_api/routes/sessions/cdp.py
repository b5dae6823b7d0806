"""Raw CDP: the socket, and the discovery document that some clients ask for first."""

from typing import Any

import orjson
from litestar import WebSocket, get, websocket
from litestar.params import FromPath, FromQuery

from cellwright_api.web.access import AnyRequest, Connection, caller_of, needs, origin_of, plane_of
from cellwright_api.web.relay import relay
from cellwright_core.domains.keys.tickets import issue_ticket, redeem_ticket
from cellwright_core.workflows.routing.routes import Route, find_route
from cellwright_protocol.cdp import KEEPALIVE_EVENT, MAX_MESSAGE_BYTES
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import DEFAULT_TICKET_TTL_S

PATH = "/v1/sessions/{session_id:str}/cdp"


async def _admit(connection: Connection, session_id: str) -> Route:
    """By the URL's ticket, or by a key for clients that can send headers."""
    plane, ticket = plane_of(connection), connection.query_params.get("ticket")
    if ticket:
        caller = await redeem_ticket(plane.db, plane.directory, plane.signer, "cdp", session_id, ticket)
    else:
        caller = await caller_of(connection)
    caller.require(Scope.SESSIONS_CDP)
    return await find_route(plane, caller, session_id)


@websocket(PATH, opt=needs(Scope.SESSIONS_CDP))
async def cdp_socket(socket: WebSocket[Any, Any, Any], session_id: FromPath[str]) -> None:
    await relay(socket, _admit(socket, session_id), "/cdp", keepalive=KEEPALIVE_EVENT, max_bytes=MAX_MESSAGE_BYTES)


@get(f"{PATH}/json/version", tags=["sessions"], opt=needs(Scope.SESSIONS_CDP))
async def cdp_version(
    request: AnyRequest, session_id: FromPath[str], ticket: FromQuery[str | None] = None
) -> dict[str, str]:
    """Chromium's version, with the socket's URL. Use `cdp_url` with `http` for `ws` as the client's endpoint."""
    route = await _admit(request, session_id)
    version: dict[str, str] = orjson.loads(await route.call("GET", "/cdp/version"))
    # A ticket is never traded for a fresher one, or it would never expire.
    ticket = ticket or issue_ticket(route.plane.signer, "cdp", session_id, route.caller.key_id, DEFAULT_TICKET_TTL_S)
    url = f"ws{origin_of(request).removeprefix('http')}/v1/sessions/{session_id}/cdp?ticket={ticket}"
    return version | {"webSocketDebuggerUrl": url}


ROUTES = [cdp_socket, cdp_version]
