"""Raw CDP."""

from contextlib import suppress

import aiohttp
from aiohttp import web

from cellwright_node.cdp.connection import CdpError
from cellwright_node.cdp.relay import Relay
from cellwright_node.routes.context import HOST, serving
from cellwright_node.session import Session, State
from cellwright_protocol.cdp import MAX_MESSAGE_BYTES, UNSEALED_REFUSAL
from cellwright_wire.errors import RATE_LIMITED
from cellwright_wire.sessions import CDP_NOT_ALLOWED, NODE_UNAVAILABLE, EndReason

routes = web.RouteTableDef()

MAX_CLIENTS = 32


def _admit(request: web.Request, session: Session) -> None:
    if session.spec.cdp_refusal:
        raise CDP_NOT_ALLOWED(session.spec.cdp_refusal)
    if not (session.seat.browser.sealed or request.app[HOST].settings.trust_cdp):  # It was adopted from other settings.
        raise CDP_NOT_ALLOWED(UNSEALED_REFUSAL)
    session.custody.require_scripts_allowed()
    if session.attendance.clients >= MAX_CLIENTS:
        raise RATE_LIMITED(f"This session has {MAX_CLIENTS} CDP clients already. Disconnect one.")


@routes.get("/sessions/{id}/cdp/version")
async def version(request: web.Request) -> web.Response:
    with serving(request) as session:
        _admit(request, session)
        return web.json_response(session.seat.browser.endpoint.version)


@routes.get("/sessions/{id}/cdp")
async def socket(request: web.Request) -> web.StreamResponse:
    with serving(request) as session:
        _admit(request, session)
        # The ping finds a replica that vanished without closing, whose socket would keep the session from idling.
        client = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False, decode_text=False, heartbeat=150)
        if not client.can_prepare(request):
            return web.Response(status=204)
        session.custody.allow_script()
        await session.recorder.before_action()  # So that a client does not meet the recorder's helper page.
        try:
            browser = await session.seat.browser.endpoint.connect()
        except (aiohttp.ClientError, TimeoutError):
            raise NODE_UNAVAILABLE("The browser did not take the connection. Try again shortly.") from None
        relay = Relay(session, client, browser)
        session.attendance.arrive()
        try:
            await client.prepare(request)
            await relay.run()
        finally:
            session.attendance.depart(cut_off=not relay.client_left)
            await browser.close()
        if session.is_abandoned:
            await session.stop(EndReason.CLOSED)
        elif session.state is State.SERVING:
            # The client's overrides went with it, and took ours along.
            with suppress(CdpError):
                await session.seat.engine.reapply()
        return client
