"""Raw CDP."""

from contextlib import suppress

import aiohttp
from aiohttp import web

from cellwright_node.cdp.connection import CdpError
from cellwright_node.server.routes.context import HOST, serving, session_of
from cellwright_node.session.cdp_relay import Relay
from cellwright_node.session.lifecycle import State
from cellwright_node.session.services import Services
from cellwright_protocol.cdp import MAX_MESSAGE_BYTES, UNSEALED_REFUSAL
from cellwright_wire.errors import RATE_LIMITED
from cellwright_wire.sessions import CDP_NOT_ALLOWED, NODE_UNAVAILABLE, EndReason

routes = web.RouteTableDef()

MAX_CLIENTS = 32


def _admit(request: web.Request, services: Services) -> None:
    session = session_of(request)
    if session.spec.cdp_refusal:
        raise CDP_NOT_ALLOWED(session.spec.cdp_refusal)
    if not (
        services.context.browser.sealed or request.app[HOST].settings.trust_cdp
    ):  # It was adopted from other settings.
        raise CDP_NOT_ALLOWED(UNSEALED_REFUSAL)
    services.vault.require_scripts_allowed()
    if session.cdp_clients.count >= MAX_CLIENTS:
        raise RATE_LIMITED(f"This session has {MAX_CLIENTS} CDP clients already. Disconnect one.")


@routes.get("/sessions/{id}/cdp/version")
async def version(request: web.Request) -> web.Response:
    with serving(request) as services:
        _admit(request, services)
        return web.json_response(services.context.browser.endpoint.version)


@routes.get("/sessions/{id}/cdp")
async def socket(request: web.Request) -> web.StreamResponse:
    session = session_of(request)
    with serving(request) as services:
        _admit(request, services)
        # The ping finds a replica that vanished without closing, whose socket would keep the session from idling.
        client = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False, decode_text=False, heartbeat=150)
        if not client.can_prepare(request):
            return web.Response(status=204)
        services.vault.allow_script()
        await session.recorder.before_action()  # So that a client does not meet the recorder's helper page.
        try:
            browser = await services.context.browser.endpoint.connect()
        except (aiohttp.ClientError, TimeoutError):
            raise NODE_UNAVAILABLE("The browser did not take the connection. Try again shortly.") from None
        relay = Relay(session, services.context, client, browser, services.live.follow_client)
        session.cdp_clients.connected()
        try:
            await client.prepare(request)
            await relay.run()
        finally:
            session.cdp_clients.disconnected(cut_off=not relay.client_left)
            await browser.close()
        if session.is_abandoned:
            await session.stop(EndReason.CLOSED)
        elif session.state is State.SERVING:
            # The client's overrides went with it, and took ours along.
            with suppress(CdpError):
                await services.context.pages.reapply()
        return client
